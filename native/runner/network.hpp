// One TF Lite model on its way through Arm NN: parsed, optimised, loaded, run.
#pragma once

#include "gpu_cache.hpp"
#include "json.hpp"
#include "options.hpp"

#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace nnship {

struct Binding {
    armnn::LayerBindingId id;
    armnn::TensorInfo info;
    std::vector<std::uint8_t> data;

    // The parser keeps the subgraph's index in the low byte.
    int TensorIndex() const { return id >> 8; }
};

class Network {
public:
    void Parse(const std::string& modelPath);
    // Fills `messages` with the backends' reasons for refusing layers, even when it throws.
    void Optimize(const Options& options, unsigned threads, std::vector<std::string>& messages);
    Json Layers() const;
    void Load();
    void Run();
    void StartProfiling();
    void WriteProfile(std::ostream& stream) const;

    size_t LayerCount() const { return m_Layers.size(); }
    std::vector<Binding>& Inputs() { return m_Inputs; }
    const std::vector<Binding>& Outputs() const { return m_Outputs; }

private:
    struct Layer {
        std::uint64_t guid;
        std::string name;
        armnn::LayerType type;
        armnn::LayerBindingId binding;
    };

    // The parser owns the constant tensors, so it must outlive the rest.
    armnnTfLiteParser::ITfLiteParserPtr m_Parser = armnnTfLiteParser::ITfLiteParser::Create();
    std::string m_ModelPath;
    std::optional<GpuCache> m_GpuCache;
    armnn::IRuntimePtr m_Runtime{nullptr, &armnn::IRuntime::Destroy};
    armnn::INetworkPtr m_Parsed{nullptr, &armnn::INetwork::Destroy};
    armnn::IOptimizedNetworkPtr m_Optimized{nullptr, &armnn::IOptimizedNetwork::Destroy};
    armnn::NetworkId m_Id = 0;
    std::vector<Layer> m_Layers;
    std::vector<Binding> m_Inputs;
    std::vector<Binding> m_Outputs;
    armnn::InputTensors m_InputTensors;
    armnn::OutputTensors m_OutputTensors;
};

Json Describe(const std::vector<Binding>& bindings);

} // namespace nnship
