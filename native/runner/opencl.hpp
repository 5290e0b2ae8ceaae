// What the board's OpenCL driver is, found as Compute Library and Arm NN find it.
#pragma once

#include <functional>
#include <string>

namespace nnship {

struct OpenCl {
    std::string driver;  // the GPU's name and its driver's version
    std::string problem; // empty when there is a GPU
};

// `willCall` is told the driver's files before any of their code runs, since that may crash or hang.
OpenCl FindOpenCl(const std::function<void(const std::string&)>& willCall);

} // namespace nnship
