#include "watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace {

struct Events {
    const int descriptor = inotify_init1(IN_CLOEXEC);
    ~Events() { close(descriptor); }
};

} // namespace

void Watch(const std::string& folder, const std::function<void(const std::string&)>& arrived) {
    const Events events;
    if (inotify_add_watch(events.descriptor, folder.c_str(), IN_CLOSE_WRITE | IN_MOVED_TO) >= 0) {
        std::fprintf(stderr, "watching %s\n", folder.c_str());
        alignas(inotify_event) char buffer[4096];
        for (ssize_t size = 0; (size = read(events.descriptor, buffer, sizeof buffer)) > 0;) {
            for (const char* next = buffer; next < buffer + size;) {
                const auto* event = reinterpret_cast<const inotify_event*>(next);
                if (event->mask & IN_IGNORED) {
                    throw std::runtime_error(folder + " is gone");
                }
                // rsync and others write under a hidden name first.
                if (event->len > 0 && event->name[0] != '.') {
                    arrived(folder + "/" + event->name);
                }
                next += sizeof *event + event->len;
            }
        }
    }
    throw std::system_error(errno, std::generic_category(), "cannot watch " + folder);
}
