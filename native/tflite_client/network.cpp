#include "network.hpp"

#include "placements.hpp"
#include "resolver.hpp"

#include <tensorflow/lite/core/interpreter.h>
#include <tensorflow/lite/core/interpreter_builder.h>
#include <tensorflow/lite/core/model_builder.h>
#include <tensorflow/lite/delegates/nnapi/nnapi_delegate.h>

#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <unistd.h>

namespace nnship {
namespace {

void Configure(const Options& options, unsigned threads) {
    std::string backends;
    for (const std::string& backend : options.backends) {
        backends += backend + ",";
    }
    setenv("NNSHIP_NNAPI_BACKENDS", backends.c_str(), 1);
    setenv("NNSHIP_NNAPI_THREADS", std::to_string(threads).c_str(), 1);
    setenv("NNSHIP_NNAPI_FAST_MATH", options.fastMath ? "1" : "0", 1);
}

std::vector<Binding> Bindings(const tflite::Interpreter& interpreter, const std::vector<int>& tensors) {
    std::vector<Binding> bindings;
    for (const int index : tensors) {
        const TfLiteTensor& tensor = *interpreter.tensor(index);
        bindings.push_back({index,
                            TfLiteTypeGetName(tensor.type),
                            {tensor.dims->data, tensor.dims->data + tensor.dims->size},
                            std::vector<std::uint8_t>(tensor.bytes)});
    }
    return bindings;
}

} // namespace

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

struct Network::State {
    Complaints complaints;
    Resolver resolver;
    std::string file;
    std::unique_ptr<tflite::FlatBufferModel> model;
    std::unique_ptr<tflite::StatefulNnApiDelegate> delegate;
    std::unique_ptr<tflite::Interpreter> interpreter;
    std::vector<Delegated> delegated;
};

Network::Network() : m_State(std::make_unique<State>()) {}
Network::~Network() = default;

void Network::Parse(const std::string& modelPath) {
    State& it = *m_State;
    std::ifstream stream(modelPath, std::ios::binary);
    it.file.assign(std::istreambuf_iterator<char>(stream), {});
    it.model = tflite::FlatBufferModel::VerifyAndBuildFromBuffer(it.file.data(), it.file.size(), nullptr,
                                                                 &it.complaints);
    it.complaints.Require(it.model &&
                          tflite::InterpreterBuilder(*it.model, it.resolver)(&it.interpreter) == kTfLiteOk);
}

void Network::Optimize(const Options& options, unsigned threads, std::vector<std::string>& messages) {
    if (access("/dev/shm", W_OK) != 0) {
        throw std::runtime_error("the device has no writable /dev/shm, which TF Lite's NNAPI delegate needs");
    }
    Configure(options, threads);
    tflite::StatefulNnApiDelegate::Options settings;
    settings.allow_fp16 = options.fp16;
    settings.max_number_delegated_partitions = 0; // no limit
    m_State->delegate = std::make_unique<tflite::StatefulNnApiDelegate>(settings);
    m_State->complaints.Require(m_State->interpreter->ModifyGraphWithDelegate(m_State->delegate.get()) ==
                                kTfLiteOk);
    Survey(messages);
}

void Network::Survey(std::vector<std::string>& messages) {
    const TfLiteContext& context = *m_State->interpreter->primary_subgraph().context();
    unsigned partitions = 0;
    for (const int index : m_State->interpreter->execution_plan()) {
        const auto& [node, registration] = *m_State->interpreter->node_and_registration(index);
        if (node.delegate != nullptr) {
            m_State->delegated.push_back(ViewOf(node));
            partitions += DescribeLayers(m_State->delegated.back(), partitions, m_Layers, messages);
            continue;
        }
        const std::string type =
            tflite::EnumNameBuiltinOperator(tflite::BuiltinOperator(registration.builtin_code));
        const std::string objection = DelegateObjection(context, node, registration);
        messages.push_back(objection.empty() ? "refused by NNAPI: no device takes it"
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

void Network::Load() {
    tflite::Interpreter& interpreter = *m_State->interpreter;
    m_State->complaints.Require(interpreter.AllocateTensors() == kTfLiteOk);
    m_Inputs = Bindings(interpreter, interpreter.inputs());
    m_Outputs = Bindings(interpreter, interpreter.outputs());
}

void Network::Run() {
    tflite::Interpreter& interpreter = *m_State->interpreter;
    for (const Binding& input : m_Inputs) {
        std::memcpy(interpreter.tensor(input.tensor)->data.raw, input.data.data(), input.data.size());
    }
    m_State->complaints.Require(interpreter.Invoke() == kTfLiteOk);
    for (Binding& output : m_Outputs) {
        std::memcpy(output.data.data(), interpreter.tensor(output.tensor)->data.raw, output.data.size());
    }
}

void Network::StartProfiling() {
    for (const Delegated& delegated : m_State->delegated) {
        StartProfiler(delegated);
    }
}

void Network::WriteProfile(std::ostream& stream) const {
    for (const Delegated& delegated : m_State->delegated) {
        stream << FinishProfiler(delegated);
    }
}

Json Describe(const std::vector<Binding>& bindings) {
    std::vector<Json> described;
    for (const Binding& it : bindings) {
        described.push_back(Json::Object({{"tensor", it.tensor}, {"type", it.type}, {"shape", it.shape}}));
    }
    return described;
}

} // namespace nnship
