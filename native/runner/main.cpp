// nnship-runner: runs TF Lite models on the device for nnship.
#include "backends.hpp"
#include "job.hpp"
#include "json.hpp"
#include "options.hpp"

#include <armnn/Version.hpp>

#include <iostream>

namespace {

nnship::Json Info() {
    return nnship::Json::Object({{"protocol", nnship::protocolVersion},
                                 {"armnn", ARMNN_VERSION},
                                 {"backends", nnship::RegisteredBackends()}});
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
