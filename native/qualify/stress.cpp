#include "trials.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <dirent.h>
#include <fstream>
#include <malloc.h>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <unistd.h>

namespace nnship {
namespace {

using Clock = std::chrono::steady_clock;

constexpr unsigned stretches = 10;         // memory is read between them, while nothing runs
constexpr unsigned secondsOfSilence = 300; // with no execution ending, the process is hung

double SecondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

// Every sample's inputs, one after another, in one memory object.
Owned<ANeuralNetworksMemory> SharedInputs(const Case& source) {
    Bytes all;
    for (const Tensors& sample : source.samples) {
        for (const Bytes& input : sample) {
            all.insert(all.end(), input.begin(), input.end());
        }
    }
    return SharedMemory(all);
}

Json Usage(double seconds, uint64_t executions) {
#if __GLIBC_PREREQ(2, 33)
    const auto heap = mallinfo2();
#else
    const auto heap = mallinfo();
#endif
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    int descriptors = 0;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
    while (folder && readdir(folder.get()) != nullptr) {
        ++descriptors;
    }
    return Json::Object({{"seconds", seconds},
                         {"executions", executions},
                         {"heap_kb", (heap.uordblks + heap.hblkhd) / 1024},
                         {"resident_kb", pages * (sysconf(_SC_PAGESIZE) / 1024)},
                         {"descriptors", descriptors}});
}

class Load {
public:
    explicit Load(const Case& source) : m_Source(source) {
        for (const Tensors& sample : source.samples) {
            m_Answers.push_back(Compute(source, m_Compilation.get(), sample));
        }
    }

    // Takes the four ways to compute in turn.
    void RunOne(uint64_t number, ANeuralNetworksBurst* burst) {
        constexpr unsigned ways = 4;
        const auto sample = static_cast<size_t>(number / ways % m_Answers.size());
        Tensors outputs = m_Source.EmptyOutputs();
        const auto execution = NewExecution(m_Compilation.get());
        size_t offset = 0;
        for (const Bytes& input : m_Source.samples[sample]) {
            offset += sample * input.size();
        }
        int32_t index = 0;
        for (const Bytes& input : m_Source.samples[sample]) {
            Check(ANeuralNetworksExecution_setInputFromMemory(execution.get(), index++, nullptr,
                                                              m_Inputs.get(), offset, input.size()));
            offset += input.size();
        }
        SetOutputs(execution.get(), outputs);
        if (number % ways < 2) {
            Check(number % ways == 0 ? ANeuralNetworksExecution_compute(execution.get())
                                     : ANeuralNetworksExecution_burstCompute(execution.get(), burst));
        } else {
            ANeuralNetworksEvent* event = nullptr;
            Check(number % ways == 2 ? ANeuralNetworksExecution_startCompute(execution.get(), &event)
                                     : ANeuralNetworksExecution_startComputeWithDependencies(
                                           execution.get(), nullptr, 0, 0, &event));
            const Owned<ANeuralNetworksEvent> owned(event, ANeuralNetworksEvent_free);
            Check(ANeuralNetworksEvent_wait(event));
        }
        wrong += outputs != m_Answers[sample] ? 1 : 0;
    }

    void Work(uint64_t untilCount, Clock::time_point untilTime) {
        ANeuralNetworksBurst* burst = nullptr;
        Attempt([&] { Check(ANeuralNetworksBurst_create(m_Compilation.get(), &burst)); });
        const Owned<ANeuralNetworksBurst> owned(burst, ANeuralNetworksBurst_free);
        for (uint64_t number = started++; number < untilCount || Clock::now() < untilTime;
             number = started++) {
            Attempt([&] { RunOne(number, burst); });
            ++ended;
            alarm(secondsOfSilence);
        }
        --started;
    }

    // A service also loads and drops models while it answers.
    void CompileAnother() {
        Attempt([this] {
            const auto model = m_Source.Build();
            wrong +=
                Compute(m_Source, Compile(model.get(), nullptr).get(), m_Source.samples[0]) != m_Answers[0]
                    ? 1
                    : 0;
        });
    }

    std::vector<Json> Answers() const {
        std::vector<Json> answers;
        for (const Tensors& answer : m_Answers) {
            answers.emplace_back(Hex(answer));
        }
        return answers;
    }

    std::atomic<uint64_t> started{0};
    std::atomic<uint64_t> ended{0};
    std::atomic<uint64_t> wrong{0};
    std::atomic<uint64_t> failed{0};
    std::string firstFailure;

private:
    template <typename Task> void Attempt(Task task) {
        try {
            task();
        } catch (const std::exception& error) {
            if (failed++ == 0) {
                firstFailure = error.what();
            }
        }
    }

    const Case& m_Source;
    const Owned<ANeuralNetworksModel> m_Model = m_Source.Build();
    const Owned<ANeuralNetworksCompilation> m_Compilation = Compile(m_Model.get(), nullptr);
    const Owned<ANeuralNetworksMemory> m_Inputs = SharedInputs(m_Source);
    std::vector<Tensors> m_Answers; // from one thread alone
};

} // namespace

void Stress(const Case& source, unsigned threads, uint64_t executions, unsigned seconds) {
    alarm(secondsOfSilence);
    Load load(source);
    Print({{"answers", load.Answers()}});
    const auto start = Clock::now();
    for (unsigned stretch = 1; stretch <= stretches; ++stretch) {
        const auto until = start + std::chrono::milliseconds(uint64_t{seconds} * 1000 * stretch / stretches);
        std::vector<std::thread> workers;
        for (unsigned worker = 0; worker < threads; ++worker) {
            workers.emplace_back([&] { load.Work(executions * stretch / stretches, until); });
        }
        load.CompileAnother();
        for (std::thread& worker : workers) {
            worker.join();
        }
        Print({{"usage", Usage(SecondsSince(start), load.ended)}});
    }
    Print({{"executions", load.ended.load()},
           {"wrong", load.wrong.load()},
           {"failed", load.failed.load()},
           {"first_failure", load.firstFailure}});
}

void Recover(const Case& source, unsigned rounds) {
    for (unsigned round = 0; round < rounds; ++round) {
        int busy[2];
        if (pipe(busy) != 0) {
            throw std::runtime_error("cannot make a pipe");
        }
        const pid_t victim = StartChild([&] {
            alarm(secondsOfSilence);
            Load load(source);
            close(busy[1]);
            load.Work(UINT64_MAX, {});
        });
        close(busy[1]);
        // This returns when the child closes its end. Each round then strikes at another moment.
        char nothing = 0;
        const bool ready = read(busy[0], &nothing, 1) == 0;
        close(busy[0]);
        std::this_thread::sleep_for(std::chrono::milliseconds(ready ? 20 + 7 * round : 0));
        kill(victim, SIGKILL);
        const int killed = ExitCodeOf(victim);
        const auto start = Clock::now();
        const int code = ExitCodeOf(StartChild([&] {
            alarm(secondsOfSilence);
            const std::vector<Json> answers = Load(source).Answers();
            Print({{"round", round}, {"answers", answers}, {"seconds", SecondsSince(start)}});
        }));
        Print({{"round", round}, {"victim_exit", killed}, {"exit", code}});
    }
}

} // namespace nnship
