// The OpenCL kernels that GpuAcc compiled for one partition, kept in the folder that setCaching named.
#pragma once

#include <string>

namespace nnship::nnapi {

// Empty if the client asked for no caching.
struct CachePlace {
    std::string folder;
    std::string token; // in hexadecimal
};

class KernelCache {
public:
    // `partition` tells the partitions of one model apart. It keeps nothing in a folder that it cannot write.
    KernelCache(const CachePlace& place, const std::string& partition);
    KernelCache(const KernelCache&) = delete;
    KernelCache& operator=(const KernelCache&) = delete;
    ~KernelCache();

    // The file for Arm NN to read or to fill, or empty.
    const std::string& Path() const { return IsFilling() ? m_Filling : m_Kept; }
    bool IsFilling() const { return !m_Filling.empty(); }
    // Until this is called, a new file has another name, so that no process reads half of one.
    void Keep() const;
    // Deletes a file that was being read, and tells whether there was one.
    bool Discard() const;

private:
    std::string m_Kept;
    std::string m_Filling;
};

} // namespace nnship::nnapi
