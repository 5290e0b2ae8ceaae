// One model in one runtime: what the core needs in order to load it, run it and time it.
#pragma once

#include "json.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace nnship {

// Where GpuAcc keeps its work between runs. The paths are empty when nothing is kept.
struct GpuFiles {
    std::string kernels; // a folder
    std::string tuning;
    int tuningLevel = 0; // above 0 when the model is new
};

// What a job asks of its network.
struct Settings {
    std::string modelPath;
    std::string logPath;               // holds what the job has printed
    std::vector<std::string> backends; // those that can start, in order of preference
    unsigned threads = 1;
    bool fp16 = false;
    bool fastMath = false;
    bool willRun = false; // false when the model is only loaded
    bool willProfile = false;
    GpuFiles gpu;
};

// An input or an output. The network owns the bytes.
struct Tensor {
    int index; // in the name of its file
    std::string type;
    std::vector<std::int64_t> shape;
    void* data;
    std::size_t size;
};

// Any method may throw a std::exception, which becomes the job's `error`.
class Network {
public:
    Network() = default;
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    virtual ~Network() = default;

    // The stages of loading, in this order. Each has the time-out, and together they are `load_ms`.
    virtual void Parse() = 0;
    virtual void Optimize() {}
    virtual void Load() {}

    // Objects with a name, a type and a backend. Asked after Optimize, and after Load if that was too early.
    virtual std::optional<std::vector<Json>> Layers() = 0;
    // The runtime's reasons for refusing layers. Also asked after a failure, at any stage.
    virtual std::vector<std::string> Messages() { return {}; }
    // An object with more fields for the result. Asked after Load, and again when the job ends or fails.
    virtual std::optional<Json> ExtraFields() { return std::nullopt; }

    // The core writes each case to these, and then calls StartCase, which is not timed.
    virtual std::vector<Tensor> Inputs() = 0;
    virtual void StartCase() {}
    // One inference, which is timed.
    virtual void Run() = 0;
    // Their bytes are read only after a Run, and their shapes may wait until then to be right.
    virtual std::vector<Tensor> Outputs() = 0;

    virtual bool HasProfiler() { return false; }
    virtual void StartProfiling() {}
    virtual void WriteProfile(std::ostream&) {}
};

} // namespace nnship
