#include "gpu_cache.hpp"

#include "digest.hpp"
#include "folders.hpp"

#include <cstdlib>
#include <unistd.h>

namespace nnship {
namespace {

namespace fs = std::filesystem;

constexpr size_t mostModelsKept = 32;
constexpr int rapidTuning = 1;
// nnship's patches make Compute Library and Arm NN read these.
constexpr const char* kernelsVariable = "ARM_COMPUTE_PROGRAM_CACHE";
constexpr const char* tuningFileVariable = "ARMNN_GPU_TUNING_FILE";
constexpr const char* tuningLevelVariable = "ARMNN_GPU_TUNING_LEVEL";

fs::path CacheRoot() {
    if (const char* named = std::getenv("NNSHIP_GPU_CACHE")) {
        return named;
    }
    const char* home = std::getenv("HOME");
#ifdef __ANDROID__
    home = std::getenv("TMPDIR");
#endif
    return home != nullptr ? fs::path(home) / ".cache/nnship/opencl" : fs::path();
}

void RemoveKernels(const fs::path& folder) {
    std::error_code ignored;
    for (const fs::path& file : EntriesOf(folder)) {
        fs::remove(file, ignored);
    }
    fs::remove(folder, ignored);
}

void DropOldest(const fs::path& folder) {
    std::error_code ignored;
    std::vector<std::pair<fs::file_time_type, fs::path>> models;
    for (const fs::path& entry : EntriesOf(folder)) {
        if (fs::is_directory(entry, ignored)) {
            models.emplace_back(fs::last_write_time(entry, ignored), entry);
        }
    }
    std::sort(models.rbegin(), models.rend());
    for (size_t index = mostModelsKept; index < models.size(); ++index) {
        RemoveKernels(models[index].second);
    }
}

} // namespace

GpuCache::GpuCache(const Settings& settings, const std::string& driver, const std::string& route) {
    const fs::path root = CacheRoot();
    if (root.empty()) {
        return;
    }
    const fs::path folder = root / Digest().Add(driver).Text();
    Digest model;
    for (const std::string& backend : settings.backends) {
        model.Add(backend);
    }
    const std::string precision{settings.fp16 ? 'h' : 'f', settings.fastMath ? 'f' : 'e'};
    m_Kept = folder / (model.Add(route).Add(precision).AddFile(settings.modelPath).Text() + ".kernels");
    const fs::path inUse = m_Kept.string() + "." + std::to_string(getpid());
    std::error_code error;
    fs::create_directories(folder, error);
    RemoveKernels(inUse); // of a run that crashed, and had this process's number
    fs::rename(m_Kept, inUse, error);
    const bool isNew = static_cast<bool>(error);
    if (isNew && !fs::create_directory(inUse, error)) {
        return;
    }
    m_Files = {inUse, folder / "tuning.csv", isNew ? rapidTuning : 0};
    setenv(kernelsVariable, m_Files.kernels.c_str(), 1);
    setenv(tuningFileVariable, m_Files.tuning.c_str(), 1);
    setenv(tuningLevelVariable, std::to_string(m_Files.tuningLevel).c_str(), 1);
}

GpuCache::~GpuCache() {
    if (!m_Files.kernels.empty()) {
        RemoveKernels(m_Files.kernels);
        for (const char* variable : {kernelsVariable, tuningFileVariable, tuningLevelVariable}) {
            unsetenv(variable);
        }
    }
}

void GpuCache::Keep() {
    if (!m_Files.kernels.empty()) {
        std::error_code ignored;
        fs::last_write_time(m_Files.kernels, fs::file_time_type::clock::now(), ignored);
        fs::rename(m_Files.kernels, m_Kept, ignored);
        DropOldest(m_Kept.parent_path());
    }
}

} // namespace nnship
