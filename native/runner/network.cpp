#include "network.hpp"

#include "backends.hpp"

#include <armnn/IStrategy.hpp>
#include <common/include/ProfilingGuid.hpp>

#include <algorithm>
#include <functional>
#include <sstream>
#include <stdexcept>

namespace nnship {
namespace {

class Visitor : public armnn::IStrategy {
public:
    using Visit = std::function<void(const armnn::IConnectableLayer&, armnn::LayerBindingId)>;
    explicit Visitor(Visit visit) : m_Visit(std::move(visit)) {}

    void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor&,
                         const std::vector<armnn::ConstTensor>&, const char*,
                         const armnn::LayerBindingId id) override {
        m_Visit(*layer, id);
    }

private:
    Visit m_Visit;
};

// The public API tells a layer's backend only in its Graphviz output.
std::string BackendInDot(const std::string& dot, std::uint64_t guid) {
    const std::string label = "\\lBackendID : ";
    const size_t found = dot.find(label, dot.find("Guid : " + std::to_string(guid) + "\\l"));
    if (found == std::string::npos) {
        throw std::runtime_error("Arm NN names no backend for layer " + std::to_string(guid));
    }
    const size_t start = found + label.size();
    return dot.substr(start, dot.find('\\', start) - start);
}

} // namespace

void Network::Parse(const std::string& modelPath) {
    m_ModelPath = modelPath;
    m_Parsed = m_Parser->CreateNetworkFromBinaryFile(modelPath.c_str());
}

void Network::Optimize(const Options& options, unsigned threads, std::vector<std::string>& messages) {
    armnn::OptimizerOptionsOpaque settings;
    auto creation = RuntimeOptions();
    if (std::count(options.backends.begin(), options.backends.end(), "GpuAcc") > 0) {
        m_GpuCache.emplace(m_ModelPath, options);
        creation.m_EnableGpuProfiling = options.profiledRuns > 0;
        creation.m_BackendOptions.push_back(m_GpuCache->ForRuntime());
        settings.AddModelOption(m_GpuCache->ForModel());
    }
    m_Runtime = armnn::IRuntime::Create(creation);
    settings.SetReduceFp32ToFp16(options.fp16);
    settings.AddModelOption(armnn::BackendOptions(
        "CpuAcc", {{"FastMathEnabled", options.fastMath}, {"NumberOfThreads", threads}}));
    const std::vector<armnn::BackendId> backends(options.backends.begin(), options.backends.end());
    m_Optimized = armnn::Optimize(*m_Parsed, backends, m_Runtime->GetDeviceSpec(), settings,
                                  armnn::Optional<std::vector<std::string>&>(messages));
    if (!m_Optimized) {
        throw std::runtime_error("Arm NN could not optimise the network");
    }
    Visitor visitor([this](const armnn::IConnectableLayer& layer, armnn::LayerBindingId id) {
        m_Layers.push_back({layer.GetGuid(), layer.GetName(), layer.GetType(), id});
    });
    m_Optimized->ExecuteStrategy(visitor);
}

Json Network::Layers() const {
    std::ostringstream stream;
    m_Optimized->SerializeToDot(stream);
    const std::string dot = stream.str();
    std::vector<Json> layers;
    for (const Layer& layer : m_Layers) {
        layers.push_back(Json::Object({{"name", layer.name},
                                       {"type", armnn::GetLayerTypeAsCString(layer.type)},
                                       {"backend", BackendInDot(dot, layer.guid)}}));
    }
    return layers;
}

void Network::Load() {
    std::string error;
    if (m_Runtime->LoadNetwork(m_Id, std::move(m_Optimized), error) != armnn::Status::Success) {
        throw std::runtime_error(error);
    }
    for (const Layer& layer : m_Layers) {
        if (layer.type == armnn::LayerType::Input) {
            m_Inputs.push_back({layer.binding, m_Runtime->GetInputTensorInfo(m_Id, layer.binding), {}});
        } else if (layer.type == armnn::LayerType::Output) {
            m_Outputs.push_back({layer.binding, m_Runtime->GetOutputTensorInfo(m_Id, layer.binding), {}});
        }
    }
    for (Binding& input : m_Inputs) {
        input.info.SetConstant();
        input.data.resize(input.info.GetNumBytes());
        m_InputTensors.emplace_back(input.id, armnn::ConstTensor(input.info, input.data.data()));
    }
    for (Binding& output : m_Outputs) {
        output.data.resize(output.info.GetNumBytes());
        m_OutputTensors.emplace_back(output.id, armnn::Tensor(output.info, output.data.data()));
    }
    if (m_GpuCache) {
        // The tuner runs each kernel many times, which spoils the answer of one that works in place.
        if (m_GpuCache->IsFilling()) {
            Run();
        }
        m_GpuCache->Keep();
    }
}

void Network::Run() {
    if (m_Runtime->EnqueueWorkload(m_Id, m_InputTensors, m_OutputTensors) != armnn::Status::Success) {
        throw std::runtime_error("Arm NN reported that the inference failed");
    }
}

void Network::StartProfiling() {
    m_Runtime->GetProfiler(m_Id)->EnableProfiling(true);
}

void Network::WriteProfile(std::ostream& stream) const {
    const auto profiler = m_Runtime->GetProfiler(m_Id);
    profiler->Print(stream);
    profiler->EnableProfiling(false); // or it prints itself again when destroyed
}

Json Describe(const std::vector<Binding>& bindings) {
    std::vector<Json> described;
    for (const Binding& binding : bindings) {
        std::vector<unsigned> shape;
        for (unsigned axis = 0; axis < binding.info.GetNumDimensions(); ++axis) {
            shape.push_back(binding.info.GetShape()[axis]);
        }
        described.push_back(Json::Object({{"tensor", binding.TensorIndex()},
                                          {"type", armnn::GetDataTypeName(binding.info.GetDataType())},
                                          {"shape", shape}}));
    }
    return described;
}

} // namespace nnship
