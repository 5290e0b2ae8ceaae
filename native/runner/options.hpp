// The runner's command line. docs/runner.md describes the protocol.
#pragma once

#include <string>
#include <vector>

namespace nnship {

constexpr unsigned protocolVersion = 1;

struct Options {
    std::vector<std::string> jobs; // folders
    std::vector<std::string> backends;
    std::string cpus = "big";
    std::string gemm; // the family of matrix kernels to prefer
    std::string sysfs = "/sys";
    unsigned cases = 1; // 0 loads the model without running it
    unsigned batch = 1; // jobs that share a process
    unsigned threads = 0;
    unsigned warmup = 0;
    unsigned runs = 0;
    unsigned profiledRuns = 0;
    unsigned sustainSeconds = 0;
    unsigned timeoutSeconds = 0; // for each stage and each inference
    bool fp16 = false;
    bool fastMath = false;
};

// Throws std::invalid_argument.
Options ParseOptions(const std::vector<std::string>& arguments,
                     const std::vector<std::string>& defaultBackends);

std::vector<std::string> Split(const std::string& text, char separator);

} // namespace nnship
