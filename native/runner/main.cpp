// nnship-runner: runs TF Lite models on the device for nnship.
#include "job.hpp"
#include "json.hpp"
#include "options.hpp"

#include <armnn/BackendRegistry.hpp>
#include <armnn/Version.hpp>

#include <algorithm>
#include <iostream>

namespace {

nnship::Json Info() {
    std::vector<std::string> backends;
    for (const armnn::BackendId& id : armnn::BackendRegistryInstance().GetBackendIds()) {
        backends.push_back(id.Get());
    }
    std::sort(backends.begin(), backends.end());
    return nnship::Json::Object(
        {{"protocol", nnship::protocolVersion}, {"armnn", ARMNN_VERSION}, {"backends", backends}});
}

} // namespace

int main(int count, char** values) {
    const std::vector<std::string> arguments(values + 1, values + count);
    try {
        if (arguments == std::vector<std::string>{"info"}) {
            std::cout << Info().Text() << '\n';
        } else if (!arguments.empty() && arguments.front() == "run") {
            const nnship::Options options = nnship::ParseOptions({arguments.begin() + 1, arguments.end()});
            for (const std::string& folder : options.jobs) {
                nnship::RunIsolated(options, folder);
            }
        } else {
            throw std::invalid_argument("usage: nnship-runner info | run [OPTIONS] FOLDER...");
        }
    } catch (const std::exception& error) {
        std::cerr << "nnship-runner: " << error.what() << '\n';
        return 2;
    }
    return 0;
}
