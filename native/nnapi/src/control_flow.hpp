// IF and WHILE, which run other models. Their kernels only check them.
#pragma once

#include "kernel.hpp"
#include "plan.hpp"

namespace nnship::nnapi {

void RunControlFlow(Kernel& op, const Planner& planner, Computation& computation);

} // namespace nnship::nnapi
