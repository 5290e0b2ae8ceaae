// The OpenCL tuning file, and one model's compiled kernels, kept on the board between runs.
#pragma once

#include "network.hpp"

#include <filesystem>
#include <string>

namespace nnship {

// While it lives, the environment names its files, and that is how they reach Arm NN on every route.
class GpuCache {
public:
    // Keeps nothing where it has no folder that it can write to. Each `route` has its own kernels.
    GpuCache(const Settings& settings, const std::string& driver, const std::string& route);
    GpuCache(const GpuCache&) = delete;
    GpuCache& operator=(const GpuCache&) = delete;
    ~GpuCache();

    const GpuFiles& Files() const { return m_Files; }
    // Until this is called the kernels have another name, so that ones which fail are not read again.
    void Keep();

private:
    std::filesystem::path m_Kept;
    GpuFiles m_Files;
};

} // namespace nnship
