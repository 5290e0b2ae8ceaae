#include "opencl.hpp"

#include "folders.hpp"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>

namespace nnship {
namespace {

// The little of OpenCL's C interface that is needed, so that no build needs its headers.
using GetPlatforms = int32_t(uint32_t, void**, uint32_t*);
using GetDevices = int32_t(void*, uint64_t, uint32_t, void**, uint32_t*);
using GetDeviceInfo = int32_t(void*, uint32_t, size_t, void*, size_t*);
constexpr uint64_t typeGpu = 4;
constexpr uint32_t deviceName = 0x102B;
constexpr uint32_t driverVersion = 0x102D;
constexpr uint32_t deviceVersion = 0x102F;
constexpr uint32_t deviceExtensions = 0x1030;
constexpr uint32_t nonUniformGroups = 0x1065; // a boolean, so as text it is empty when false

// Without nnship's patches, Arm NN asks more of a driver.
#ifdef NNSHIP_UNPATCHED_OPENCL
constexpr bool isPatched = false;
#else
constexpr bool isPatched = true;
#endif
const std::string versionedLoader = "libOpenCL.so.1";

// The drivers that an ICD loader would open, in brackets.
std::string InstalledDrivers() {
    const char* named = std::getenv("OCL_ICD_VENDORS");
    const std::filesystem::path vendors = named != nullptr ? named : "/etc/OpenCL/vendors";
    std::string names;
    for (const auto& file : vendors.extension() == ".icd" ? std::vector{vendors} : EntriesOf(vendors)) {
        if (std::string library; file.extension() == ".icd" && std::ifstream(file) >> library) {
            names += (names.empty() ? "" : ", ") + library;
        }
    }
    return names.empty() ? "" : " (" + names + ")";
}

template <typename Function> Function* Find(void* library, const char* name) {
    return reinterpret_cast<Function*>(dlsym(library, name));
}

OpenCl Problem(const std::string& text) {
    return {"", text};
}

OpenCl FindGpu(void* library) {
    auto* getPlatforms = Find<GetPlatforms>(library, "clGetPlatformIDs");
    auto* getDevices = Find<GetDevices>(library, "clGetDeviceIDs");
    auto* getInfo = Find<GetDeviceInfo>(library, "clGetDeviceInfo");
    if (getPlatforms == nullptr || getDevices == nullptr || getInfo == nullptr) {
        return Problem("the GPU driver was built without OpenCL");
    }
    std::array<void*, isPatched ? 16 : 1> platforms{};
    if (const int32_t error = getPlatforms(platforms.size(), platforms.data(), nullptr);
        error != 0 || platforms[0] == nullptr) {
        return Problem("OpenCL has no platform (error " + std::to_string(error) + "); `probe` tells why");
    }
    void* device = nullptr;
    if (std::none_of(platforms.begin(), platforms.end(), [&](void* platform) {
            return platform != nullptr && getDevices(platform, typeGpu, 1, &device, nullptr) == 0;
        })) {
        return Problem(isPatched ? "no OpenCL platform has a GPU; `probe` tells why"
                                 : "the first OpenCL platform has no GPU");
    }
    const auto text = [&](uint32_t what) {
        std::array<char, 16384> buffer{};
        getInfo(device, what, buffer.size() - 1, buffer.data(), nullptr);
        return std::string(buffer.data());
    };
    // Arm NN would take such a device, and then fail at its first kernel.
    if (!isPatched && text(deviceVersion).rfind("OpenCL 2.", 0) != 0 && text(nonUniformGroups).empty() &&
        text(deviceExtensions).find("cl_arm_non_uniform_work_group_size") == std::string::npos) {
        return Problem(
            text(deviceName) +
            " has no non-uniform work-groups, which Compute Library needs without nnship's patches");
    }
    return {text(deviceName) + ", " + text(deviceVersion) + ", " + text(driverVersion), ""};
}

} // namespace

OpenCl FindOpenCl(const std::function<void(const std::string&)>& willCall) {
    for (const std::string name :
         {"libOpenCL.so", "libGLES_mali.so", "libmali.so", versionedLoader.c_str()}) {
        willCall(name + (name.rfind("libOpenCL", 0) == 0 ? InstalledDrivers() : ""));
        // Never closed: drivers keep threads.
        if (void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
            return isPatched || name != versionedLoader
                       ? FindGpu(library)
                       : Problem("there is a libOpenCL.so.1, but without nnship's patches Compute Library "
                                 "looks for libOpenCL.so; add that link");
        }
    }
    return Problem("there is no OpenCL driver: no libOpenCL.so, libGLES_mali.so or libmali.so loads");
}

} // namespace nnship
