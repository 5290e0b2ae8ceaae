// All that the rest of the runtime asks of Arm NN.
#pragma once

#include "kernel_cache.hpp"
#include "step.hpp"

namespace nnship::nnapi {

class Analysis;

std::string ArmnnVersion();
bool HasBackend(const std::string& backend);

// Asks Arm NN's optimiser about the operation alone. Empty if the backend takes it.
std::string BackendRefusal(const Analysis& analysis, uint32_t operation, const std::string& backend);
// Throws Unsupported if the backend turns the operations down.
std::unique_ptr<Step> LoadOnBackend(const Analysis& analysis, const Indices& operations,
                                    const std::string& backend, const CachePlace& place);

} // namespace nnship::nnapi
