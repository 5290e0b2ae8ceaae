#include "network.hpp"

#include "backends.hpp"
#include "layers.hpp"
#include "runner/digest.hpp"

#include <armnn/ArmNN.hpp>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

namespace nnship {
namespace {

struct Binding {
    armnn::LayerBindingId id;
    armnn::TensorInfo info;
    std::vector<std::uint8_t> data;
};

// Arm NN's own file of a network's kernels, which also serves a build without nnship's patches.
armnn::BackendOptions GpuModelOptions(const Settings& settings) {
    armnn::BackendOptions options("GpuAcc", {{"FastMathEnabled", settings.fastMath}});
    if (!settings.gpu.kernels.empty()) {
        constexpr size_t bytesWithBuildId = 4096; // another build may have other kernels under the same names
        const std::string path = settings.gpu.kernels + "/" +
                                 Digest().AddFile(ArmnnLibrary(), bytesWithBuildId).Text() + ".network";
        // Arm NN writes only to a file that exists.
        const bool isNew = std::ofstream(path, std::ios::app).good() && std::filesystem::is_empty(path);
        options.AddOption({"SaveCachedNetwork", isNew});
        options.AddOption({"CachedNetworkFilePath", path});
    }
    return options;
}

class ArmnnNetwork : public Network {
public:
    ArmnnNetwork(std::unique_ptr<ArmnnParser> parser, Settings settings)
        : m_Parser(std::move(parser)), m_Settings(std::move(settings)) {}

    void Parse() override { m_Parsed = m_Parser->Parse(m_Settings.modelPath); }

    void Optimize() override {
        const std::vector<armnn::BackendId> backends(m_Settings.backends.begin(), m_Settings.backends.end());
        armnn::OptimizerOptionsOpaque options;
        auto creation = RuntimeOptions();
        if (std::count(m_Settings.backends.begin(), m_Settings.backends.end(), "GpuAcc") > 0) {
            creation.m_EnableGpuProfiling = m_Settings.willProfile;
            creation.m_BackendOptions.push_back(
                armnn::BackendOptions("GpuAcc", {{"TuningFile", m_Settings.gpu.tuning},
                                                 {"TuningLevel", m_Settings.gpu.tuningLevel}}));
            options.AddModelOption(GpuModelOptions(m_Settings));
        }
        m_Runtime = armnn::IRuntime::Create(creation);
        options.SetReduceFp32ToFp16(m_Settings.fp16);
        options.AddModelOption(armnn::BackendOptions(
            "CpuAcc", {{"FastMathEnabled", m_Settings.fastMath}, {"NumberOfThreads", m_Settings.threads}}));
        m_Optimized = armnn::Optimize(*m_Parsed, backends, m_Runtime->GetDeviceSpec(), options,
                                      armnn::Optional<std::vector<std::string>&>(m_Messages));
        if (!m_Optimized) {
            throw std::runtime_error("Arm NN could not optimise the network");
        }
        m_Layers = ListLayers(*m_Optimized);
    }

    void Load() override {
        std::string error;
        if (m_Runtime->LoadNetwork(m_Id, std::move(m_Optimized), error) != armnn::Status::Success) {
            throw std::runtime_error(error);
        }
        Bind();
    }

    std::optional<std::vector<Json>> Layers() override {
        const LayerBackends backends(*m_Optimized);
        std::vector<Json> layers;
        for (const ArmnnLayer& layer : m_Layers) {
            layers.push_back(Json::Object({{"name", layer.name},
                                           {"type", armnn::GetLayerTypeAsCString(layer.type)},
                                           {"backend", backends.Of(layer)}}));
        }
        return layers;
    }

    std::vector<std::string> Messages() override { return m_Messages; }
    std::vector<Tensor> Inputs() override { return Tensors(m_Inputs); }
    std::vector<Tensor> Outputs() override { return Tensors(m_Outputs); }

    void Run() override {
        if (m_Runtime->EnqueueWorkload(m_Id, m_InputTensors, m_OutputTensors) != armnn::Status::Success) {
            throw std::runtime_error("Arm NN reported that the inference failed");
        }
    }

    bool HasProfiler() override { return true; }
    void StartProfiling() override { m_Runtime->GetProfiler(m_Id)->EnableProfiling(true); }

    void WriteProfile(std::ostream& stream) override {
        const auto profiler = m_Runtime->GetProfiler(m_Id);
        profiler->Print(stream);
        profiler->EnableProfiling(false); // or it prints itself again when destroyed
    }

private:
    void Bind() {
        for (const ArmnnLayer& layer : m_Layers) {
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
    }

    std::vector<Tensor> Tensors(std::vector<Binding>& bindings) const {
        std::vector<Tensor> tensors;
        for (auto& [id, info, data] : bindings) {
            std::vector<std::int64_t> shape;
            for (unsigned axis = 0; axis < info.GetNumDimensions(); ++axis) {
                shape.push_back(info.GetShape()[axis]);
            }
            tensors.push_back({m_Parser->TensorIndex(id), armnn::GetDataTypeName(info.GetDataType()), shape,
                               data.data(), data.size()});
        }
        return tensors;
    }

    // The parser owns the constant tensors, so it must outlive the rest.
    const std::unique_ptr<ArmnnParser> m_Parser;
    const Settings m_Settings;
    armnn::IRuntimePtr m_Runtime{nullptr, &armnn::IRuntime::Destroy};
    armnn::INetworkPtr m_Parsed{nullptr, &armnn::INetwork::Destroy};
    armnn::IOptimizedNetworkPtr m_Optimized{nullptr, &armnn::IOptimizedNetwork::Destroy};
    armnn::NetworkId m_Id = 0;
    std::vector<std::string> m_Messages;
    std::vector<ArmnnLayer> m_Layers;
    std::vector<Binding> m_Inputs;
    std::vector<Binding> m_Outputs;
    armnn::InputTensors m_InputTensors;
    armnn::OutputTensors m_OutputTensors;
};

} // namespace

std::unique_ptr<Network> NewArmnnNetwork(std::unique_ptr<ArmnnParser> parser, const Settings& settings) {
    return std::make_unique<ArmnnNetwork>(std::move(parser), settings);
}

} // namespace nnship
