// libnnshipEventClock.so: preloaded, it makes a program's clocks count the perf event that NNSHIP_EVENT
// names, one to a microsecond. Each runtime's own profiler then reports that event for each layer.
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <linux/perf_event.h>
#include <memory>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

struct Event {
    const char* name;
    std::uint32_t type;
    std::uint64_t config;
    std::uint64_t armNumber; // in Arm's architecture, or 0
};

// On Arm the kernel's own cache misses are the first level's, most of which cost little. 0x17 is the
// second's.
constexpr std::array<Event, 3> events{{{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0x11},
                                       {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 0x17},
                                       {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0}}};
constexpr std::uint64_t perSecond = 1000000;
constexpr const char* units = "/sys/bus/event_source/devices";

[[noreturn]] void Refuse(const char* reason) {
    std::fprintf(stderr, "%s\n", reason);
    _exit(3);
}

// Its descriptors last as long as the process, whose clocks may be read until the end.
class Counter {
public:
    Counter() {
        const char* const wanted = std::getenv("NNSHIP_EVENT");
        for (const Event& event : events) {
            if (wanted && std::strcmp(wanted, event.name) == 0) {
                OpenOnEachKindOfCore(event);
                if (m_Count == 0) {
                    Open(event.type, event.config);
                }
                return;
            }
        }
        Refuse("NNSHIP_EVENT names no event");
    }

    // It includes threads and child processes, which inherit the counter.
    std::uint64_t Read() const {
        std::uint64_t total = 0;
        for (std::size_t index = 0; index < m_Count; ++index) {
            std::uint64_t value = 0;
            if (read(m_Descriptors[index], &value, sizeof value) != sizeof value) {
                Refuse("the perf counter was lost");
            }
            total += value;
        }
        return total;
    }

private:
    // Big and little cores have a unit each, and the kernel's generic event would count on only one of them.
    void OpenOnEachKindOfCore(const Event& event) {
        const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(units), closedir);
        while (const dirent* unit = folder && event.armNumber ? readdir(folder.get()) : nullptr) {
            std::array<char, 400> path{};
            std::snprintf(path.data(), path.size(), "%s/%s/type", units, unit->d_name);
            const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.data(), "r"), std::fclose);
            std::array<char, 16> type{};
            if (std::strncmp(unit->d_name, "armv", 4) == 0 && file && m_Count < m_Descriptors.size() &&
                std::fgets(type.data(), type.size(), file.get())) {
                Open(static_cast<std::uint32_t>(std::atoi(type.data())), event.armNumber);
            }
        }
    }

    void Open(std::uint32_t type, std::uint64_t config) {
        perf_event_attr wanted{};
        wanted.size = sizeof wanted;
        wanted.type = type;
        wanted.config = config;
        wanted.inherit = wanted.exclude_kernel = wanted.exclude_hv = 1;
        const long descriptor = syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0) {
            Refuse(errno == EACCES || errno == EPERM
                       ? "perf events are not allowed; `sysctl kernel.perf_event_paranoid=2` allows them"
                       : "its kernel has no such perf event");
        }
        m_Descriptors[m_Count++] = static_cast<int>(descriptor);
    }

    std::array<int, 8> m_Descriptors{};
    std::size_t m_Count = 0;
};

const Counter& Shared() {
    static const Counter counter;
    return counter;
}

// So that a refusal comes before any work. Another library may still ask the time sooner.
__attribute__((constructor)) void OpenAtTheStart() {
    Shared();
}

template <typename Number> int Tell(Number* time, Number fractionPerMicrosecond) {
    if (time) {
        const std::uint64_t count = Shared().Read();
        time[0] = static_cast<Number>(count / perSecond);
        time[1] = static_cast<Number>(count % perSecond) * fractionPerMicrosecond;
    }
    return 0;
}

} // namespace

// By their symbols, since a 32-bit C library has each for two sizes of time_t, and its headers declare only
// one.
int ClockTime(int, long* time) asm("clock_gettime");
int ClockTime64(int, std::int64_t* time) asm("__clock_gettime64");
int TimeOfDay(long* time, void*) asm("gettimeofday");
int TimeOfDay64(std::int64_t* time, void*) asm("__gettimeofday64");

int ClockTime(int, long* time) {
    return Tell<long>(time, 1000);
}

int ClockTime64(int, std::int64_t* time) {
    return Tell<std::int64_t>(time, 1000);
}

int TimeOfDay(long* time, void*) {
    return Tell<long>(time, 1);
}

int TimeOfDay64(std::int64_t* time, void*) {
    return Tell<std::int64_t>(time, 1);
}
