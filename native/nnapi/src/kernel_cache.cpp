#include "kernel_cache.hpp"

#include "errors.hpp"
#include "fingerprint.hpp"

#include <cstdio>
#include <cstdlib>
#include <sys/stat.h>
#include <unistd.h>

namespace nnship::nnapi {
namespace {

bool HasContents(const std::string& path) {
    struct stat file{};
    return stat(path.c_str(), &file) == 0 && file.st_size > 0;
}

} // namespace

KernelCache::KernelCache(const CachePlace& place, const std::string& partition) {
    if (place.folder.empty()) {
        return;
    }
    const uint64_t digest = Fingerprint(reinterpret_cast<const uint8_t*>(partition.data()), partition.size());
    m_Kept = place.folder + "/" + place.token + "-" + std::to_string(digest) + ".kernels";
    if (HasContents(m_Kept)) {
        Log(Level::Info, "reading compiled kernels from " + m_Kept);
        return;
    }
    // Arm NN writes only to a file that exists.
    m_Filling = m_Kept + ".XXXXXX";
    if (const int file = mkstemp(m_Filling.data()); file >= 0) {
        close(file);
    } else {
        Log(Level::Warning, "no compiled kernels are kept, since " + place.folder + " cannot be written");
        m_Kept = m_Filling = "";
    }
}

KernelCache::~KernelCache() {
    if (IsFilling()) {
        std::remove(m_Filling.c_str());
    }
}

void KernelCache::Keep() const {
    if (HasContents(m_Filling) && std::rename(m_Filling.c_str(), m_Kept.c_str()) == 0) {
        Log(Level::Info, "kept compiled kernels in " + m_Kept);
    }
}

bool KernelCache::Discard() const {
    return !IsFilling() && std::remove(m_Kept.c_str()) == 0;
}

} // namespace nnship::nnapi
