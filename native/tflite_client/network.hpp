// One TF Lite model on its way through TF Lite's NNAPI delegate and our runtime.
// It takes the place of the runner's file of the same name, so both routes share the rest of the runner.
#pragma once

#include "json.hpp"
#include "options.hpp"

#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

namespace nnship {

struct Binding {
    int tensor;
    std::string type;
    std::vector<int> shape;
    std::vector<std::uint8_t> data;

    int TensorIndex() const { return tensor; }
};

class Network {
public:
    Network();
    ~Network();

    void Parse(const std::string& modelPath);
    // Delegates and compiles. Fills `messages` with the reasons for refusing operators, even when it throws.
    void Optimize(const Options& options, unsigned threads, std::vector<std::string>& messages);
    Json Layers() const { return m_Layers; }
    void Load();
    void Run();
    void StartProfiling();
    void WriteProfile(std::ostream& stream) const;

    size_t LayerCount() const { return m_Layers.size(); }
    std::vector<Binding>& Inputs() { return m_Inputs; }
    const std::vector<Binding>& Outputs() const { return m_Outputs; }

private:
    struct State;

    void Survey(std::vector<std::string>& messages);

    std::unique_ptr<State> m_State;
    std::vector<Json> m_Layers;
    std::vector<Binding> m_Inputs;
    std::vector<Binding> m_Outputs;
};

Json Describe(const std::vector<Binding>& bindings);

} // namespace nnship
