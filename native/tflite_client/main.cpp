// nnship-nnapi-runner: runs TF Lite models through TF Lite's NNAPI delegate and our NNAPI runtime.
#include "armnn_network/runtime.hpp"
#include "placements.hpp"
#include "resolver.hpp"

#include <tensorflow/lite/core/interpreter.h>
#include <tensorflow/lite/core/interpreter_builder.h>
#include <tensorflow/lite/core/model_builder.h>
#include <tensorflow/lite/delegates/nnapi/nnapi_delegate.h>
#include <tensorflow/lite/nnapi/nnapi_implementation.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <unistd.h>

namespace nnship {
namespace {

void Configure(const Settings& settings) {
    std::string backends;
    for (const std::string& backend : settings.backends) {
        backends += backend + ",";
    }
    setenv("NNSHIP_NNAPI_BACKENDS", backends.c_str(), 1);
    setenv("NNSHIP_NNAPI_THREADS", std::to_string(settings.threads).c_str(), 1);
    setenv("NNSHIP_NNAPI_FAST_MATH", settings.fastMath ? "1" : "0", 1);
}

// Lets the delegate target the runtime's own CPU device too, which it otherwise leaves out by name.
const NnApi* WithCpuDevice() {
    static const NnApi api = [] {
        NnApi copy = *NnApiImplementation();
        copy.ANeuralNetworksDevice_getName = [](const ANeuralNetworksDevice*, const char** name) {
            *name = "";
            return static_cast<int>(ANEURALNETWORKS_NO_ERROR);
        };
        return copy;
    }();
    return &api;
}

// Keeps TF Lite's first complaint, which is the cause of the rest.
struct Complaints : tflite::ErrorReporter {
    int Report(const char* format, va_list arguments) override {
        char text[512];
        const int length = std::vsnprintf(text, sizeof text, format, arguments);
        first = first.empty() ? text : first;
        return length;
    }

    void Require(bool condition) const {
        if (!condition) {
            throw std::runtime_error(RuntimeError().empty() ? "TF Lite: " + first
                                                            : "NNAPI: " + RuntimeError());
        }
    }

    std::string first;
};

// A copy of one of the interpreter's tensors, whose own memory an inference may reuse.
struct Buffer {
    int tensor;
    std::vector<std::uint8_t> data;
};

class NnapiNetwork : public Network {
public:
    explicit NnapiNetwork(Settings settings) : m_Settings(std::move(settings)) {}

    void Parse() override {
        std::ifstream stream(m_Settings.modelPath, std::ios::binary);
        m_File.assign(std::istreambuf_iterator<char>(stream), {});
        m_Model = tflite::FlatBufferModel::VerifyAndBuildFromBuffer(m_File.data(), m_File.size(), nullptr,
                                                                    &m_Complaints);
        m_Complaints.Require(m_Model &&
                             tflite::InterpreterBuilder(*m_Model, m_Resolver)(&m_Interpreter) == kTfLiteOk);
    }

    // Delegates and compiles.
    void Optimize() override {
        if (access("/dev/shm", W_OK) != 0) {
            throw std::runtime_error(
                "the device has no writable /dev/shm, which TF Lite's NNAPI delegate needs");
        }
        Configure(m_Settings);
        tflite::StatefulNnApiDelegate::Options options;
        options.allow_fp16 = m_Settings.fp16;
        options.max_number_delegated_partitions = 0;            // no limit
        options.disable_debugging_diagnostics_callbacks = true; // only Android's support library has them
        // Only then does it ask the devices. Otherwise it keeps back what Android's CPU code gets wrong.
        options.disallow_nnapi_cpu = true;
        // The runtime's own CPU device is as slow as CpuRef, so it is allowed whenever that is.
        const bool allowCpu =
            std::count(m_Settings.backends.begin(), m_Settings.backends.end(), "CpuRef") > 0;
        m_Delegate = std::make_unique<tflite::StatefulNnApiDelegate>(
            allowCpu ? WithCpuDevice() : NnApiImplementation(), options);
        m_Complaints.Require(m_Interpreter->ModifyGraphWithDelegate(m_Delegate.get()) == kTfLiteOk);
        Survey();
    }

    void Load() override {
        m_Complaints.Require(m_Interpreter->AllocateTensors() == kTfLiteOk);
        m_Inputs = Buffers(m_Interpreter->inputs());
        m_Outputs = Buffers(m_Interpreter->outputs());
    }

    std::optional<std::vector<Json>> Layers() override { return m_Layers; }
    std::vector<std::string> Messages() override { return m_Messages; }
    std::vector<Tensor> Inputs() override { return Tensors(m_Inputs); }
    std::vector<Tensor> Outputs() override { return Tensors(m_Outputs); }

    void StartCase() override { m_Complaints.Require(m_Interpreter->ResetVariableTensors() == kTfLiteOk); }

    void Run() override {
        for (const auto& [tensor, data] : m_Inputs) {
            std::memcpy(m_Interpreter->tensor(tensor)->data.raw, data.data(), data.size());
        }
        m_Complaints.Require(m_Interpreter->Invoke() == kTfLiteOk);
        for (auto& [tensor, data] : m_Outputs) {
            std::memcpy(data.data(), m_Interpreter->tensor(tensor)->data.raw, data.size());
        }
    }

    bool HasProfiler() override { return true; }

    void StartProfiling() override {
        for (const Delegated& delegated : m_Delegated) {
            StartProfiler(delegated);
        }
    }

    void WriteProfile(std::ostream& stream) override {
        for (const Delegated& delegated : m_Delegated) {
            stream << FinishProfiler(delegated);
        }
    }

private:
    void Survey() {
        const TfLiteContext& context = *m_Interpreter->primary_subgraph().context();
        unsigned partitions = 0;
        for (const int index : m_Interpreter->execution_plan()) {
            const auto& [node, registration] = *m_Interpreter->node_and_registration(index);
            if (node.delegate != nullptr) {
                m_Delegated.push_back(ViewOf(node));
                partitions += DescribeLayers(m_Delegated.back(), partitions, m_Layers, m_Messages);
                continue;
            }
            const std::string type =
                tflite::EnumNameBuiltinOperator(tflite::BuiltinOperator(registration.builtin_code));
            const std::string objection = DelegateObjection(context, node, registration);
            m_Messages.push_back(objection.empty() ? "refused by NNAPI: no device takes it"
                                                   : "refused by the delegate: " + objection);
            if (!Resolver::CanRun(context, node, registration)) {
                throw std::runtime_error(type +
                                         " is not delegated to NNAPI, and this client has no kernel for it");
            }
            m_Layers.push_back(Json::Object({{"name", type + ":0:" + std::to_string(index)},
                                             {"type", type},
                                             {"backend", "TfLite"},
                                             {"device", Json()},
                                             {"partition", partitions++}}));
        }
    }

    std::vector<Buffer> Buffers(const std::vector<int>& tensors) const {
        std::vector<Buffer> buffers;
        for (const int index : tensors) {
            buffers.push_back({index, std::vector<std::uint8_t>(m_Interpreter->tensor(index)->bytes)});
        }
        return buffers;
    }

    std::vector<Tensor> Tensors(std::vector<Buffer>& buffers) const {
        std::vector<Tensor> tensors;
        for (auto& [index, data] : buffers) {
            const TfLiteTensor& tensor = *m_Interpreter->tensor(index);
            const std::vector<std::int64_t> shape(tensor.dims->data, tensor.dims->data + tensor.dims->size);
            tensors.push_back({index, TfLiteTypeGetName(tensor.type), shape, data.data(), data.size()});
        }
        return tensors;
    }

    const Settings m_Settings;
    Complaints m_Complaints;
    Resolver m_Resolver;
    std::string m_File;
    std::unique_ptr<tflite::FlatBufferModel> m_Model;
    std::unique_ptr<tflite::StatefulNnApiDelegate> m_Delegate;
    std::unique_ptr<tflite::Interpreter> m_Interpreter; // after all that it points to
    std::vector<Delegated> m_Delegated;
    std::vector<Json> m_Layers;
    std::vector<std::string> m_Messages;
    std::vector<Buffer> m_Inputs;
    std::vector<Buffer> m_Outputs;
};

class NnapiRuntime : public ArmnnRuntime {
public:
    std::unique_ptr<Network> NewNetwork(const Settings& settings) override {
        return std::make_unique<NnapiNetwork>(settings);
    }
};

} // namespace
} // namespace nnship

int main(int count, char** values) {
    nnship::NnapiRuntime runtime;
    return nnship::RunnerMain(runtime, {values + 1, values + count});
}
