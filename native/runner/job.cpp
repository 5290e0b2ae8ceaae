#include "job.hpp"

#include "backends.hpp"
#include "machine.hpp"
#include "network.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace nnship {
namespace {

// Arm NN's profiler cannot be cleared, and printing it takes time that is quadratic in its events.
constexpr size_t mostProfiledEvents = 4000;
constexpr unsigned mostThreads = 64; // Arm NN ignores more

using Fields = std::initializer_list<std::pair<const char*, Json>>;

// A line at a time, so that a crash keeps what was known before it.
void Record(const std::string& folder, Fields fields) {
    std::ofstream file(folder + "/out/result.jsonl", std::ios::app);
    if (!(file << "\n" + Json::Object(fields).Text() + "\n" << std::flush)) {
        throw std::system_error(errno, std::generic_category(), "cannot write the result in " + folder);
    }
}

class Job {
public:
    Job(Options options, std::string folder) : m_Options(std::move(options)), m_Folder(std::move(folder)) {}

    void Run() {
        try {
            Load();
            for (unsigned index = 0; index < m_Options.cases; ++index) {
                RunCase(index);
            }
            if (m_Options.cases > 0) {
                Measure();
                Profile();
            }
        } catch (const std::exception& error) {
            Record(m_Folder, {{"error", error.what()}, {"messages", m_Messages}});
        }
    }

private:
    template <typename Work> double Milliseconds(Work work) {
        alarm(m_Options.timeoutSeconds);
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }

    double Infer() {
        return Milliseconds([this] { m_Network.Run(); });
    }

    void DropUnavailableBackends() {
        std::vector<std::string>& backends = m_Options.backends;
        std::vector<Json> dropped;
        std::string reasons;
        for (const auto& [backend, reason] : UnavailableBackends(backends)) {
            backends.erase(std::remove(backends.begin(), backends.end(), backend), backends.end());
            dropped.push_back(Json::Object({{"backend", backend}, {"reason", reason}}));
            reasons += "; " + backend + ": " + reason;
        }
        if (!dropped.empty()) {
            Record(m_Folder, {{"stage", "load"}, {"unavailable", dropped}});
        }
        if (backends.empty()) {
            throw std::runtime_error("no backend that was asked for can start" + reasons);
        }
    }

    void Load() {
        Record(m_Folder, {{"stage", "pin"}});
        m_Cpus = Pin(m_Options.cpus, m_Options.sysfs);
        DropUnavailableBackends();
        const auto cores = static_cast<unsigned>(m_Cpus.size());
        const unsigned threads = std::min(m_Options.threads != 0 ? m_Options.threads : cores, mostThreads);
        Record(m_Folder, {{"stage", "parse"}, {"cpus", m_Cpus}, {"threads", threads}});
        double loading = Milliseconds([this] { m_Network.Parse(m_Folder + "/model.tflite"); });
        Record(m_Folder, {{"stage", "optimize"}});
        loading += Milliseconds([&] { m_Network.Optimize(m_Options, threads, m_Messages); });
        Record(m_Folder, {{"stage", "load"}, {"layers", m_Network.Layers()}, {"messages", m_Messages}});
        loading += Milliseconds([this] { m_Network.Load(); });
        Record(m_Folder, {{"stage", "run"},
                          {"load_ms", loading},
                          {"inputs", Describe(m_Network.Inputs())},
                          {"outputs", Describe(m_Network.Outputs())}});
    }

    void RunCase(unsigned index) {
        for (Binding& input : m_Network.Inputs()) {
            const std::string path = TensorFile("in", index, input);
            if (std::filesystem::file_size(path) != input.data.size()) {
                throw std::runtime_error(path + " should hold " + std::to_string(input.data.size()) +
                                         " bytes");
            }
            std::ifstream file(path, std::ios::binary);
            if (!file.read(reinterpret_cast<char*>(input.data.data()), std::streamsize(input.data.size()))) {
                throw std::runtime_error("cannot read " + path);
            }
        }
        const double milliseconds = Infer();
        if (index == 0) {
            Record(m_Folder, {{"first_ms", milliseconds}});
        }
        for (const Binding& output : m_Network.Outputs()) {
            const std::string path = TensorFile("out", index, output);
            std::ofstream file(path, std::ios::binary);
            file.write(reinterpret_cast<const char*>(output.data.data()),
                       std::streamsize(output.data.size()));
            if (!file.flush()) {
                throw std::system_error(errno, std::generic_category(), "cannot write " + path);
            }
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
        Record(m_Folder,
               {{"times_ms", times}, {"before", before}, {"after", after}, {"peak_kb", usage.ru_maxrss}});
    }

    // Last, because only steady inferences have the same events, which the profiler needs to merge them.
    void Profile() {
        if (m_Options.profiledRuns == 0) {
            return;
        }
        Record(m_Folder, {{"stage", "profile"}});
        m_Network.StartProfiling();
        std::vector<double> times(
            std::clamp<size_t>(mostProfiledEvents / m_Network.LayerCount(), 1, m_Options.profiledRuns));
        std::generate(times.begin(), times.end(), [this] { return Infer(); });
        std::ofstream file(m_Folder + "/out/profile.txt");
        m_Network.WriteProfile(file);
        Record(m_Folder, {{"profiled_ms", times}});
    }

    std::string TensorFile(const std::string& side, unsigned index, const Binding& binding) const {
        return m_Folder + "/" + side + "/" + std::to_string(index) + "-" +
               std::to_string(binding.TensorIndex()) + ".bin";
    }

    Options m_Options;
    const std::string m_Folder;
    std::vector<unsigned> m_Cpus;
    std::vector<std::string> m_Messages;
    Network m_Network;
};

[[noreturn]] void RunChild(const Options& options, const std::string& folder) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    if (std::freopen((folder + "/out/log.txt").c_str(), "w", stdout) != nullptr) {
        dup2(STDOUT_FILENO, STDERR_FILENO);
    }
    alarm(options.timeoutSeconds);
    // Destroyed before the exit, because a corrupted heap often shows only then.
    Job(options, folder).Run();
    std::fflush(nullptr);
    _exit(0);
}

} // namespace

void RunIsolated(const Options& options, const std::string& folder) {
    std::filesystem::remove_all(folder + "/out");
    std::filesystem::create_directory(folder + "/out");
    const pid_t child = fork();
    if (child == 0) {
        RunChild(options, folder);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot run a child process");
    }
    Record(folder, {{"signal", WIFSIGNALED(status) ? WTERMSIG(status) : 0},
                    {"exit", WIFEXITED(status) ? WEXITSTATUS(status) : 0}});
}

} // namespace nnship
