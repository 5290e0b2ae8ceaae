// The partitions that are not an Arm NN network.
#pragma once

#include "plan.hpp"

namespace nnship::nnapi {

std::unique_ptr<Step> NewPluginStep(const Analysis& analysis, const Indices& operations);
std::unique_ptr<Step> NewCpuStep(const Analysis& analysis, const Indices& operations, Planner& planner,
                                 const Deadline& deadline);
// Plans its operations when it runs, from the shapes and the parameters that they have then.
std::unique_ptr<Step> NewLateStep(const Analysis& analysis, const Indices& operations, Planner& planner);

} // namespace nnship::nnapi
