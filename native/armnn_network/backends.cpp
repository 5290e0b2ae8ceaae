#include "backends.hpp"

#include <armnn/BackendRegistry.hpp>

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>

namespace nnship {

std::string ArmnnLibrary() {
    Dl_info found{};
    // The registry is an object inside the library; a function's address may be the program's stub.
    return dladdr(&armnn::BackendRegistryInstance(), &found) != 0 ? found.dli_fname : "";
}

armnn::IRuntime::CreationOptions RuntimeOptions() {
    armnn::IRuntime::CreationOptions options;
    const auto folder = std::filesystem::path(ArmnnLibrary()).parent_path() / "armnn-backends";
    if (std::filesystem::is_directory(folder)) {
        options.m_DynamicBackendsPath = std::filesystem::canonical(folder);
    }
    return options;
}

std::vector<std::string> RegisteredBackends() {
    // Dynamic backends are registered only while a runtime lives.
    const auto options = RuntimeOptions();
    armnn::IRuntimePtr runtime{nullptr, &armnn::IRuntime::Destroy};
    if (!options.m_DynamicBackendsPath.empty()) {
        runtime = armnn::IRuntime::Create(options);
    }
    std::vector<std::string> backends;
    for (const armnn::BackendId& id : armnn::BackendRegistryInstance().GetBackendIds()) {
        backends.push_back(id.Get());
    }
    std::sort(backends.begin(), backends.end());
    return backends;
}

std::map<std::string, std::string> UnavailableBackends(const std::vector<std::string>& wanted) {
    std::map<std::string, std::string> reasons;
    armnn::IRuntimePtr runtime{nullptr, &armnn::IRuntime::Destroy};
    for (const std::string& backend : wanted) {
        if (backend == "CpuAcc" || backend == "CpuRef") {
            continue;
        }
        if (!runtime) {
            runtime = armnn::IRuntime::Create(RuntimeOptions());
        }
        if (runtime->GetDeviceSpec().GetSupportedBackends().count(backend) == 0) {
            reasons[backend] = "Arm NN could not start it";
        }
    }
    return reasons;
}

} // namespace nnship
