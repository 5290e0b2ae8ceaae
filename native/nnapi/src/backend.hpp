// All that the rest of the runtime asks of Arm NN.
#pragma once

#include "step.hpp"

namespace nnship::nnapi {

class Analysis;

std::string ArmnnVersion();
bool HasBackend(const std::string& backend);

// Throws Error if the operation is invalid, and Unsupported if it has no form in Arm NN.
std::vector<Shape> OutputShapes(const Analysis& analysis, uint32_t operation);
// Asks Arm NN's optimiser about the operation alone. Empty if the backend takes it.
std::string BackendRefusal(const Analysis& analysis, uint32_t operation, const std::string& backend);
// Throws Unsupported if the backend turns the operations down.
std::unique_ptr<Step> LoadOnBackend(const Analysis& analysis, const Indices& operations,
                                    const std::string& backend);

} // namespace nnship::nnapi
