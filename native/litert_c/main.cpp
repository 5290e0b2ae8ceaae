// nnship-litert-runner: runs models in LiteRT's C library: alone, with Arm NN's delegate, or with another.
#include "armnn_delegate.hpp"
#include "interpreter.hpp"
#include "runner/runtime.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>

namespace nnship {
namespace {

// The options that come before the protocol's own.
struct DelegateChoice {
    std::string armnn;
    std::string external;
    DelegateOptions options;
};

struct Partition {
    const char* device; // none where TF Lite ran it
    const char* backend;
    std::vector<int> operators;
    std::optional<unsigned> network; // Arm NN's
};

struct KernelTimes {
    Timed first;
    std::vector<double> milliseconds;
};

class LiteRtNetwork : public Network {
public:
    LiteRtNetwork(const DelegateChoice& choice, ArmnnDelegate* armnn, Settings settings)
        : m_Choice(choice), m_Armnn(armnn), m_Settings(std::move(settings)) {}

    void Parse() override {
        Explained([this] { m_Interpreter.emplace(m_Settings.modelPath); });
    }

    void Optimize() override {
        if (m_Armnn) {
            m_Delegate = m_Armnn->Create(m_Settings);
        } else if (!m_Choice.external.empty()) {
            m_Delegate = CreateDelegate(m_Choice.external, m_Choice.options);
        }
        Explained(
            [this] { m_Interpreter->Compile(m_Delegate.get(), m_Settings.threads, m_Settings.willProfile); });
    }

    void Load() override {
        Explained([this] { m_Interpreter->Allocate(); });
        m_Partitions = Partitions();
    }

    // Arm NN loads its networks only once their tensors are allocated.
    std::optional<std::vector<Json>> Layers() override {
        if (!m_Partitions) {
            return std::nullopt;
        }
        std::vector<Json> layers;
        for (const Partition& part : *m_Partitions) {
            if (part.network) {
                const std::vector<Json> own = m_Armnn->Layers(*part.network);
                layers.insert(layers.end(), own.begin(), own.end());
                continue;
            }
            for (const int number : part.operators) {
                layers.push_back(Json::Object({{"name", "Node:0:" + std::to_string(number)},
                                               {"type", "Node"},
                                               {"backend", part.backend}}));
            }
        }
        return layers;
    }

    std::vector<std::string> Messages() override {
        return m_Armnn ? ArmnnDelegate::RefusalsIn(Log()) : std::vector<std::string>();
    }

    std::optional<Json> ExtraFields() override {
        std::vector<Json> partitions, times;
        for (const Partition& part : m_Partitions.value_or(std::vector<Partition>())) {
            partitions.push_back(Json::Object(
                {{"device", part.device ? Json(part.device) : Json()},
                 {"backend", part.network ? m_Armnn->Backends(*part.network) : part.backend},
                 {"operators", part.operators},
                 {"inferences", part.network ? Json(m_Armnn->Inferences(*part.network)) : Json()}}));
        }
        for (const KernelTimes& kernel : m_Times) {
            times.push_back(Json::Object({{"operators", OperatorsOf(kernel.first.node)},
                                          {"kernel", kernel.first.kernel},
                                          {"times_ms", kernel.milliseconds}}));
        }
        const auto unavailable = m_Armnn ? ArmnnDelegate::UnavailableIn(Log()) : std::vector<Json>();
        if (unavailable.empty()) { // an empty list would replace the core's
            return Json::Object({{"partitions", partitions}, {"kernel_times", times}});
        }
        return Json::Object(
            {{"unavailable", unavailable}, {"partitions", partitions}, {"kernel_times", times}});
    }

    std::vector<Tensor> Inputs() override {
        std::vector<Tensor> tensors = Described(m_Interpreter->Inputs());
        for (Tensor& tensor : tensors) {
            tensor.data = m_Interpreter->InputData(tensor.index);
        }
        return tensors;
    }

    std::vector<Tensor> Outputs() override { return Described(m_Interpreter->Outputs()); }
    void StartCase() override { m_Interpreter->ResetVariables(); }

    void Run() override {
        Explained([this] { m_Interpreter->Invoke(); });
        if (m_IsProfiling) {
            KeepTimes();
        }
    }

    bool HasProfiler() override { return true; }

    void StartProfiling() override {
        m_IsProfiling = true;
        m_Interpreter->StartProfiling();
        if (m_Armnn) {
            m_Armnn->StartProfiling();
        }
    }

    void WriteProfile(std::ostream& stream) override {
        for (const Partition& part : *m_Partitions) {
            stream << (part.network ? m_Armnn->Profile(*part.network) + "\f" : "");
        }
    }

private:
    // LiteRT's calls give only a status. The cause is the first error that they print.
    template <typename Work> void Explained(Work work) {
        try {
            work();
        } catch (const std::runtime_error& error) {
            std::istringstream lines(Log());
            for (std::string line; std::getline(lines, line);) {
                if (line.rfind("ERROR: ", 0) == 0 &&
                    line.find("not supported by armnn") == std::string::npos) {
                    throw std::runtime_error(std::string(error.what()) + ": " + line.substr(7));
                }
            }
            throw;
        }
    }

    std::string Log() const {
        std::fflush(nullptr);
        std::ostringstream text;
        text << std::ifstream(m_Settings.logPath).rdbuf();
        return text.str();
    }

    std::vector<Partition> Partitions() const {
        std::vector<Partition> found;
        unsigned networks = 0;
        for (const Step& step : m_Interpreter->Plan()) {
            if (step.delegate && step.delegate != m_Delegate.get()) {
                found.push_back({nullptr, "XNNPACK", step.operators, std::nullopt});
            } else if (step.delegate && m_Armnn) {
                found.push_back({"armnn", "", step.operators, networks++});
            } else if (step.delegate) {
                found.push_back({"external", "External", step.operators, std::nullopt});
            } else if (!found.empty() && found.back().backend == std::string("TfLite")) {
                found.back().operators.push_back(step.node);
            } else {
                found.push_back({nullptr, "TfLite", step.operators, std::nullopt});
            }
        }
        return found;
    }

    std::vector<int> OperatorsOf(std::optional<int> node) const {
        const std::vector<Step>& plan = m_Interpreter->Plan();
        const auto step =
            std::find_if(plan.begin(), plan.end(), [node](const Step& it) { return it.node == node; });
        return step == plan.end() ? std::vector<int>() : step->operators;
    }

    // Steady inferences have the same events in the same order. A loop that turns a varying number of times
    // does not.
    void KeepTimes() {
        const std::vector<Timed> times = m_Interpreter->TakeTimes();
        if (m_Times.size() != times.size()) {
            m_Times.clear();
        }
        for (size_t place = 0; place < times.size(); ++place) {
            if (place == m_Times.size()) {
                m_Times.push_back({times[place], {}});
            }
            m_Times[place].milliseconds.push_back(times[place].milliseconds);
        }
    }

    std::vector<Tensor> Described(const std::vector<int>& indices) const {
        static const std::map<TfLiteType, const char*> names{
            {kTfLiteFloat32, "float32"}, {kTfLiteFloat16, "float16"}, {kTfLiteBool, "bool"},
            {kTfLiteUInt8, "uint8"},     {kTfLiteInt8, "int8"},       {kTfLiteInt16, "int16"},
            {kTfLiteInt32, "int32"},     {kTfLiteInt64, "int64"}};
        std::vector<Tensor> tensors;
        for (const int index : indices) {
            const TfLiteTensor& tensor = m_Interpreter->TensorAt(index);
            const char* type = names.count(tensor.type) != 0 ? names.at(tensor.type) : "other";
            tensors.push_back({index,
                               type,
                               {tensor.dims->data, tensor.dims->data + tensor.dims->size},
                               tensor.data.raw,
                               tensor.bytes});
        }
        return tensors;
    }

    const DelegateChoice& m_Choice;
    ArmnnDelegate* const m_Armnn;
    const Settings m_Settings;
    OwnedDelegate m_Delegate{nullptr, nullptr}; // it must outlive the interpreter
    std::optional<Interpreter> m_Interpreter;
    std::optional<std::vector<Partition>> m_Partitions;
    bool m_IsProfiling = false;
    std::vector<KernelTimes> m_Times;
};

class LiteRtRuntime : public Runtime {
public:
    explicit LiteRtRuntime(DelegateChoice choice) : m_Choice(std::move(choice)) {}

    RuntimeInfo Info() override { return {"litert", LITERT_VERSION, {"XNNPACK", "TfLite"}}; }
    std::vector<std::string> DefaultBackends() override { return {"CpuAcc"}; }
    std::string Name() override { return "ai-edge-litert " LITERT_VERSION; }

    void Prepare() override {
        if (!m_Choice.armnn.empty()) {
            m_Armnn.emplace(m_Choice.armnn);
        }
    }

    std::unique_ptr<Network> NewNetwork(const Settings& settings) override {
        return std::make_unique<LiteRtNetwork>(m_Choice, m_Armnn ? &*m_Armnn : nullptr, settings);
    }

private:
    const DelegateChoice m_Choice;
    std::optional<ArmnnDelegate> m_Armnn;
};

DelegateChoice TakeDelegateChoice(std::vector<std::string>& arguments) {
    DelegateChoice choice;
    for (; arguments.size() > 1; arguments.erase(arguments.begin(), arguments.begin() + 2)) {
        const std::string &flag = arguments[0], &value = arguments[1];
        if (flag == "--delegate") {
            choice.armnn = value;
        } else if (flag == "--external") {
            choice.external = value;
        } else if (const size_t equals = value.find('='); flag == "--option" && equals != std::string::npos) {
            choice.options.emplace_back(value.substr(0, equals), value.substr(equals + 1));
        } else {
            break;
        }
    }
    return choice;
}

} // namespace
} // namespace nnship

int main(int count, char** values) {
    std::vector<std::string> arguments(values + 1, values + count);
    nnship::LiteRtRuntime runtime(nnship::TakeDelegateChoice(arguments));
    return nnship::RunnerMain(runtime, arguments);
}
