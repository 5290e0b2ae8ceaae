#include "backend.hpp"

#include "lowering.hpp"
#include "settings.hpp"

#include <armnn/BackendHelper.hpp>
#include <armnn/BackendRegistry.hpp>
#include <armnn/IProfiler.hpp>
#include <armnn/IRuntime.hpp>
#include <armnn/IStrategy.hpp>
#include <armnn/Version.hpp>

#include <dlfcn.h>
#include <fstream>
#include <shared_mutex>
#include <sstream>

namespace nnship::nnapi {
namespace {

struct Armnn {
    armnn::IRuntimePtr runtime = armnn::IRuntime::Create({});
    std::mutex loading;        // optimising and loading touch state that the backends share
    std::shared_mutex running; // the profiler swaps Compute Library's one scheduler, so it runs alone
};

// Never destroyed: clients free their objects from static destructors too.
Armnn& Shared() {
    static auto* shared = new Armnn;
    return *shared;
}

// Elsewhere, float16 would only add conversions.
bool ComputesInFloat16(const std::string& backend) {
    const armnn::TensorInfo half({1, 8}, armnn::DataType::Float16);
    const armnn::ActivationDescriptor relu(armnn::ActivationFunction::ReLu);
    return backend != "CpuRef" &&
           armnn::GetILayerSupportByBackendId(backend).IsActivationSupported(half, half, relu);
}

// Upstream's reason on one line, without its preamble and source location.
std::string ReasonIn(std::string message) {
    const std::string opening = "(reason: ";
    if (const size_t start = message.find(opening); start != std::string::npos) {
        const size_t from = start + opening.size();
        const std::string reason = message.substr(from, message.rfind("), falling back") - from);
        message = reason.empty() ? message.substr(0, start) : reason;
    }
    if (const size_t file = message.find(".cpp:");
        file != std::string::npos && message.rfind("in ", 0) == 0) {
        message.erase(0, message.find(' ', file) + 1);
    }
    std::replace(message.begin(), message.end(), '\n', ' ');
    message.erase(message.find_last_not_of(' ') + 1);
    return message.empty() ? "Arm NN gave no reason" : message;
}

// The caller holds the loading lock.
armnn::IOptimizedNetworkPtr Optimize(const Graph& graph, const KernelCache& cache) {
    const std::string& backend = graph.backend;
    constexpr unsigned long mostThreads = 64; // Arm NN ignores more
    const auto threads =
        static_cast<unsigned>(std::min(std::strtoul(Setting("THREADS").c_str(), nullptr, 10), mostThreads));
    armnn::OptimizerOptionsOpaque options;
    options.SetReduceFp32ToFp16(graph.analysis.model.relaxed && ComputesInFloat16(backend));
    // Given any options, CpuRef fails to load.
    if (backend != "CpuRef") {
        options.AddModelOption(armnn::BackendOptions(
            backend, {{"FastMathEnabled", Setting("FAST_MATH") == "1"}, {"NumberOfThreads", threads}}));
    }
    if (!cache.Path().empty()) {
        options.AddModelOption(armnn::BackendOptions(
            backend, {{"SaveCachedNetwork", cache.IsFilling()}, {"CachedNetworkFilePath", cache.Path()}}));
    }
    std::vector<std::string> messages;
    try {
        auto optimized = armnn::Optimize(*graph.network, {backend}, Shared().runtime->GetDeviceSpec(),
                                         options, armnn::Optional<std::vector<std::string>&>(messages));
        RequireSupport(optimized != nullptr, "Arm NN could not optimise it");
        return optimized;
    } catch (const armnn::Exception& error) {
        throw Unsupported(ReasonIn(messages.empty() ? error.what() : messages.front()));
    }
}

// All that a partition's compiled kernels depend on, beside the model and the driver.
std::string Identity(const Graph& graph, const Indices& operations) {
    // The start of Arm NN's library holds its build id.
    std::string text(4096, 0);
    Dl_info library{};
    dladdr(&armnn::BackendRegistryInstance(), &library);
    std::ifstream(library.dli_fname, std::ios::binary)
        .read(text.data(), static_cast<std::streamsize>(text.size()));
    text += Setting("FAST_MATH") + (graph.analysis.model.relaxed ? "relaxed" : "");
    for (const uint32_t index : operations) {
        const Operation& operation = graph.analysis.model.operations[index];
        text += operation.Name() + Shown(operation.inputs);
        for (const uint32_t output : operation.outputs) {
            text += Shown(graph.analysis.operands[output].shape);
        }
    }
    return text;
}

class LayerLister : public armnn::IStrategy {
public:
    void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor&,
                         const std::vector<armnn::ConstTensor>&, const char*,
                         const armnn::LayerBindingId) override {
        layers.push_back({layer->GetName(), armnn::GetLayerTypeAsCString(layer->GetType())});
    }

    std::vector<Step::Layer> layers;
};

class NetworkStep : public Step {
public:
    NetworkStep(const Graph& graph, const KernelCache& cache) : m_Operands(graph.analysis.operands) {
        for (const uint32_t operand : graph.inputs) {
            m_Inputs.emplace_back(operand, InfoOf(graph.analysis.operands[operand]));
            m_Inputs.back().second.SetConstant();
        }
        for (const uint32_t operand : graph.outputs) {
            m_Outputs.emplace_back(operand, InfoOf(graph.analysis.operands[operand]));
        }
        const std::lock_guard lock(Shared().loading);
        armnn::IOptimizedNetworkPtr optimized = Optimize(graph, cache);
        LayerLister lister;
        optimized->ExecuteStrategy(lister);
        layers = std::move(lister.layers);
        std::string error;
        if (Shared().runtime->LoadNetwork(m_Id, std::move(optimized), error) != armnn::Status::Success) {
            throw Unsupported(ReasonIn(error));
        }
        cache.Keep();
    }

    ~NetworkStep() override {
        const std::lock_guard lock(Shared().loading);
        Shared().runtime->GetProfiler(m_Id)->EnableProfiling(false); // or it prints itself
        Shared().runtime->UnloadNetwork(m_Id);
    }

    void Run(Frame& frame) override {
        armnn::InputTensors read;
        armnn::OutputTensors written;
        for (const auto& [operand, info] : m_Inputs) {
            const void* constant = m_Operands[operand].value.get();
            const void* bytes = constant != nullptr ? constant : frame.buffers[operand].bytes.get();
            Require(bytes != nullptr, "a required input is omitted");
            read.emplace_back(static_cast<int>(operand), armnn::ConstTensor(info, bytes));
        }
        for (const auto& [operand, info] : m_Outputs) {
            written.emplace_back(static_cast<int>(operand),
                                 armnn::Tensor(info, frame.Place(m_Operands[operand], operand)));
        }
        const std::lock_guard turn(m_OneRun);
        std::unique_lock alone(Shared().running, std::defer_lock);
        std::shared_lock together(Shared().running, std::defer_lock);
        m_Profiling ? alone.lock() : together.lock();
        frame.computation.deadline.Check();
        const auto start = Clock::now();
        Require(Shared().runtime->EnqueueWorkload(m_Id, read, written) == armnn::Status::Success,
                "Arm NN reported that the inference failed", ANEURALNETWORKS_OP_FAILED);
        frame.computation.busy += Clock::now() - start;
    }

    void StartProfiling() override {
        const std::scoped_lock locks(m_OneRun, Shared().loading);
        Shared().runtime->GetProfiler(m_Id)->EnableProfiling(m_Profiling = true);
    }

    std::string FinishProfiling() override {
        const std::scoped_lock locks(m_OneRun, Shared().loading);
        RequireState(m_Profiling, "the profiler was not started");
        std::ostringstream text;
        Shared().runtime->GetProfiler(m_Id)->Print(text);
        Shared().runtime->GetProfiler(m_Id)->EnableProfiling(m_Profiling = false);
        return text.str();
    }

private:
    const Operands& m_Operands;
    armnn::NetworkId m_Id = 0;
    std::vector<std::pair<uint32_t, armnn::TensorInfo>> m_Inputs;
    std::vector<std::pair<uint32_t, armnn::TensorInfo>> m_Outputs;
    std::mutex m_OneRun; // Arm NN binds a run's buffers before it takes its own lock
    bool m_Profiling = false;
};

} // namespace

std::string ArmnnVersion() {
    return ARMNN_VERSION;
}

bool HasBackend(const std::string& backend) {
    return Shared().runtime->GetDeviceSpec().GetSupportedBackends().count(backend) > 0;
}

std::string BackendRefusal(const Analysis& analysis, uint32_t operation, const std::string& backend) {
    try {
        const Graph graph(analysis, {operation}, backend);
        const std::lock_guard lock(Shared().loading);
        Optimize(graph, KernelCache({}, ""));
        return "";
    } catch (const Unsupported& refusal) {
        return refusal.what();
    }
}

std::unique_ptr<Step> LoadOnBackend(const Analysis& analysis, const Indices& operations,
                                    const std::string& backend, const CachePlace& place) {
    const Graph graph(analysis, operations, backend);
    // The other backends compile nothing.
    if (backend != "GpuAcc" || place.folder.empty()) {
        return std::make_unique<NetworkStep>(graph, KernelCache({}, ""));
    }
    const std::string identity = Identity(graph, operations);
    const KernelCache cache(place, identity);
    try {
        return std::make_unique<NetworkStep>(graph, cache);
    } catch (const std::exception&) {
        if (!cache.Discard()) {
            throw;
        }
    }
    // The file was damaged, or another driver's.
    return std::make_unique<NetworkStep>(graph, KernelCache(place, identity));
}

} // namespace nnship::nnapi
