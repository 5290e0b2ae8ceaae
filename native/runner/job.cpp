#include "job.hpp"

#include "gpu_cache.hpp"
#include "machine.hpp"
#include "opencl.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <system_error>
#include <typeinfo>
#include <unistd.h>

namespace nnship {
namespace {

// Printing a profile can take time that is quadratic in its events.
constexpr size_t mostProfiledEvents = 4000;
constexpr unsigned mostThreads = 64;
constexpr unsigned sustainedWindows = 20;
constexpr size_t mostTimesAWindow = 100000;

// A line at a time, so that a crash keeps what was known before it.
void AppendResult(const std::string& folder, const Json& object) {
    std::ofstream file(folder + "/out/result.jsonl", std::ios::app);
    if (!(file << "\n" + object.Text() + "\n" << std::flush)) {
        throw std::system_error(errno, std::generic_category(), "cannot write the result in " + folder);
    }
}

std::string LogPath(const std::string& folder) {
    return folder + "/out/log.txt";
}

Json Describe(const std::vector<Tensor>& tensors) {
    std::vector<Json> described;
    for (const Tensor& tensor : tensors) {
        described.push_back(
            Json::Object({{"tensor", tensor.index}, {"type", tensor.type}, {"shape", tensor.shape}}));
    }
    return described;
}

void ReadTensor(const std::string& path, const Tensor& tensor) {
    if (std::filesystem::file_size(path) != tensor.size) {
        throw std::runtime_error(path + " should hold " + std::to_string(tensor.size) + " bytes");
    }
    std::ifstream file(path, std::ios::binary);
    if (!file.read(static_cast<char*>(tensor.data), std::streamsize(tensor.size))) {
        throw std::runtime_error("cannot read " + path);
    }
}

void WriteTensor(const std::string& path, const Tensor& tensor) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(static_cast<const char*>(tensor.data), std::streamsize(tensor.size)).flush()) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

class Job {
public:
    Job(Runtime& runtime, Options options, std::string folder)
        : m_Runtime(runtime), m_Options(std::move(options)), m_Folder(std::move(folder)) {}

    void Run() {
        try {
            Start();
            Load();
            for (unsigned index = 0; index < m_Options.cases; ++index) {
                RunCase(index);
            }
            if (m_Options.cases > 0) {
                Measure();
                Sustain();
                Profile();
            }
        } catch (const std::exception& error) {
            Record({{"error", error.what()}});
            RecordMessages();
        }
        RecordExtraFields();
    }

private:
    void Record(std::initializer_list<std::pair<const char*, Json>> fields) const {
        AppendResult(m_Folder, Json::Object(fields));
    }

    void RecordMessages() {
        Record({{"messages", m_Network ? m_Network->Messages() : std::vector<std::string>()}});
    }

    void RecordExtraFields() {
        if (const std::optional<Json> fields = m_Network ? m_Network->ExtraFields() : std::nullopt) {
            AppendResult(m_Folder, *fields);
        }
    }

    // As soon as the network knows them, so that they outlast a failure to load it.
    void RecordLayers() {
        if (m_LayerCount) {
            return;
        }
        if (const auto layers = m_Network->Layers()) {
            m_LayerCount = layers->size();
            Record({{"layers", *layers}});
            RecordMessages();
        }
    }

    template <typename Work> double Milliseconds(Work work) {
        alarm(m_Options.timeoutSeconds);
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }

    double Infer() {
        return Milliseconds([this] { m_Network->Run(); });
    }

    bool Wants(const char* backend) const {
        return std::count(m_Options.backends.begin(), m_Options.backends.end(), backend) > 0;
    }

    // Returns why there is no GPU, or nothing.
    std::string StartOpenCl() {
        const OpenCl found = FindOpenCl(
            [this](const std::string& files) { Record({{"stage", "opencl"}, {"gpu_driver", files}}); });
        m_GpuDriver = found.driver;
        Record({{"gpu_driver", m_GpuDriver}});
        return found.problem;
    }

    void DropUnavailableBackends() {
        std::vector<std::string>& backends = m_Options.backends;
        std::vector<Json> dropped;
        std::string reasons;
        const auto drop = [&](const std::string& backend, const std::string& reason) {
            backends.erase(std::remove(backends.begin(), backends.end(), backend), backends.end());
            dropped.push_back(Json::Object({{"backend", backend}, {"reason", reason}}));
            reasons += "; " + backend + ": " + reason;
        };
        if (const std::string problem = Wants("GpuAcc") ? StartOpenCl() : ""; !problem.empty()) {
            drop("GpuAcc", problem);
        }
        // Arm NN would open the driver all the same, and a faulty one would then stop the CPU's backends too.
        if (!Wants("GpuAcc") && (Wants("CpuAcc") || Wants("CpuRef"))) {
            setenv("ARMNN_NO_OPENCL", "1", 1);
        }
        for (const auto& [backend, reason] : m_Runtime.UnavailableBackends(backends)) {
            drop(backend, reason);
        }
        if (!dropped.empty()) {
            Record({{"stage", "load"}, {"unavailable", dropped}});
        }
        if (backends.empty()) {
            throw std::runtime_error("no backend that was asked for can start" + reasons);
        }
    }

    void Start() {
        Record({{"stage", "pin"}});
        if (const std::string name = m_Runtime.Name(); !name.empty()) {
            Record({{"runtime", name}});
        }
        m_Cpus = Pin(m_Options.cpus, m_Options.sysfs);
        DropUnavailableBackends();
        const auto cores = static_cast<unsigned>(m_Cpus.size());
        Settings settings;
        settings.modelPath = m_Folder + "/model.tflite";
        settings.logPath = LogPath(m_Folder);
        settings.backends = m_Options.backends;
        settings.threads = std::min(m_Options.threads != 0 ? m_Options.threads : cores, mostThreads);
        settings.fp16 = m_Options.fp16;
        settings.fastMath = m_Options.fastMath;
        settings.willRun = m_Options.cases > 0;
        settings.willProfile = m_Options.profiledRuns > 0;
        // `check` loads each operator alone, and a batch runs many small models. Their kernels would push out
        // those that are worth keeping.
        if (Wants("GpuAcc") && settings.willRun && m_Options.batch == 1) {
            settings.gpu = m_GpuCache.emplace(settings, m_GpuDriver, typeid(m_Runtime).name()).Files();
        }
        Record({{"stage", "parse"}, {"cpus", m_Cpus}, {"threads", settings.threads}});
        // The patched Compute Library reads it, whichever runtime leads there.
        m_Options.gemm.empty() ? unsetenv("NNSHIP_GEMM") : setenv("NNSHIP_GEMM", m_Options.gemm.c_str(), 1);
        m_Network = m_Runtime.NewNetwork(settings);
    }

    void Load() {
        double loading = Milliseconds([this] { m_Network->Parse(); });
        Record({{"stage", "optimize"}});
        loading += Milliseconds([this] { m_Network->Optimize(); });
        RecordLayers();
        Record({{"stage", "load"}});
        loading += Milliseconds([this] { m_Network->Load(); });
        RecordLayers();
        if (m_GpuCache) {
            // The tuner runs each kernel many times, which spoils the answer of one that works in place.
            if (m_GpuCache->Files().tuningLevel > 0) {
                StartCase(0);
                loading += Infer();
            }
            m_GpuCache->Keep();
        }
        RecordExtraFields();
        Record({{"stage", "run"},
                {"load_ms", loading},
                {"inputs", Describe(m_Network->Inputs())},
                {"outputs", Describe(m_Network->Outputs())}});
    }

    void StartCase(unsigned index) {
        for (const Tensor& input : m_Network->Inputs()) {
            ReadTensor(TensorFile("in", index, input), input);
        }
        m_Network->StartCase();
    }

    void RunCase(unsigned index) {
        StartCase(index);
        const double milliseconds = Infer();
        const std::vector<Tensor> outputs = m_Network->Outputs();
        if (index == 0) {
            Record({{"first_ms", milliseconds}, {"outputs", Describe(outputs)}});
        }
        for (const Tensor& output : outputs) {
            WriteTensor(TensorFile("out", index, output), output);
        }
    }

    void Measure() {
        if (m_Options.runs == 0) {
            return;
        }
        for (unsigned run = 0; run < m_Options.warmup; ++run) {
            Infer();
        }
        const Json before = Conditions(m_Cpus, m_Options.sysfs);
        std::vector<double> times(m_Options.runs);
        std::generate(times.begin(), times.end(), [this] { return Infer(); });
        const Json after = Conditions(m_Cpus, m_Options.sysfs);
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        Record({{"times_ms", times}, {"before", before}, {"after", after}, {"peak_kb", usage.ru_maxrss}});
    }

    // Runs without a pause, and reads the board at the end of each window, while it is still under load.
    void Sustain() {
        const auto start = std::chrono::steady_clock::now();
        const auto elapsed = [start] {
            return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        };
        std::vector<Json> windows;
        const double length = static_cast<double>(m_Options.sustainSeconds) / sustainedWindows;
        while (elapsed() < m_Options.sustainSeconds) {
            const double end = (std::floor(elapsed() / length) + 1) * length;
            std::vector<double> times;
            size_t runs = 0;
            do {
                times.resize(std::min(runs + 1, mostTimesAWindow));
                times[runs++ % mostTimesAWindow] = Infer();
            } while (elapsed() < end);
            std::sort(times.begin(), times.end());
            windows.push_back(Json::Object({{"seconds", elapsed()},
                                            {"runs", runs},
                                            {"p50_ms", times[times.size() / 2]},
                                            {"conditions", Conditions(m_Cpus, m_Options.sysfs)}}));
        }
        if (!windows.empty()) {
            Record({{"sustained", windows}});
        }
    }

    // Last, because only steady inferences have the same events, which a profiler needs to merge them.
    void Profile() {
        if (m_Options.profiledRuns == 0 || !m_Network->HasProfiler()) {
            return;
        }
        Record({{"stage", "profile"}});
        m_Network->StartProfiling();
        const size_t layers = std::max<size_t>(m_LayerCount.value_or(1), 1);
        std::vector<double> times(std::clamp<size_t>(mostProfiledEvents / layers, 1, m_Options.profiledRuns));
        std::generate(times.begin(), times.end(), [this] { return Infer(); });
        std::ofstream file(m_Folder + "/out/profile.txt");
        m_Network->WriteProfile(file);
        Record({{"profiled_ms", times}});
    }

    std::string TensorFile(const std::string& side, unsigned index, const Tensor& tensor) const {
        return m_Folder + "/" + side + "/" + std::to_string(index) + "-" + std::to_string(tensor.index) +
               ".bin";
    }

    Runtime& m_Runtime;
    Options m_Options;
    const std::string m_Folder;
    std::vector<unsigned> m_Cpus;
    std::optional<size_t> m_LayerCount;
    std::string m_GpuDriver;
    std::optional<GpuCache> m_GpuCache;
    std::unique_ptr<Network> m_Network;
};

using Folders = std::vector<std::string>;

[[noreturn]] void RunChild(Runtime& runtime, const Options& options, const Folders& folders) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    for (const std::string& folder : folders) {
        if (std::freopen(LogPath(folder).c_str(), "w", stdout) != nullptr) {
            dup2(STDOUT_FILENO, STDERR_FILENO);
        }
        alarm(options.timeoutSeconds);
        // Destroyed before the exit, because a corrupted heap often shows only then.
        Job(runtime, options, folder).Run();
        std::fflush(nullptr);
    }
    _exit(0);
}

// The process's status, as waitpid gives it.
int RunInChild(Runtime& runtime, const Options& options, const Folders& folders) {
    for (const std::string& folder : folders) {
        std::filesystem::remove_all(folder + "/out");
        std::filesystem::create_directory(folder + "/out");
    }
    const pid_t child = runtime.Fork();
    if (child == 0) {
        RunChild(runtime, options, folders);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot run a child process");
    }
    return status;
}

void RecordEnd(const std::string& folder, int status) {
    AppendResult(folder, Json::Object({{"signal", WIFSIGNALED(status) ? WTERMSIG(status) : 0},
                                       {"exit", WIFEXITED(status) ? WEXITSTATUS(status) : 0}}));
}

// Tells whether the job's process died.
bool DiesAlone(Runtime& runtime, const Options& options, const std::string& folder) {
    const int status = RunInChild(runtime, options, {folder});
    RecordEnd(folder, status);
    return status != 0;
}

// Runs jobs in one process until it dies, and returns how many now have a result.
size_t RunBatch(Runtime& runtime, const Options& options, Folders folders) {
    const int status = RunInChild(runtime, options, folders);
    while (status != 0 && folders.size() > 1 && !std::filesystem::exists(LogPath(folders.back()))) {
        folders.pop_back();
    }
    for (const std::string& folder : folders) {
        RecordEnd(folder, &folder == &folders.back() ? status : 0);
    }
    if (status != 0 && folders.size() > 1 && !DiesAlone(runtime, options, folders.back())) {
        // An earlier job did the damage. If none shows it alone, the death must still be told.
        const auto dies = [&](const std::string& folder) { return DiesAlone(runtime, options, folder); };
        if (std::count_if(folders.begin(), folders.end() - 1, dies) == 0) {
            RecordEnd(folders.back(), status);
        }
    }
    return folders.size();
}

} // namespace

void RunJobs(Runtime& runtime, const Options& options) {
    for (auto next = options.jobs.begin(); next != options.jobs.end();) {
        const auto count = std::min(static_cast<std::ptrdiff_t>(options.batch), options.jobs.end() - next);
        next += static_cast<std::ptrdiff_t>(RunBatch(runtime, options, {next, next + count}));
    }
}

} // namespace nnship
