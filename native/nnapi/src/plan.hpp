// A model's operations, divided among devices and loaded on them.
#pragma once

#include "analysis.hpp"
#include "kernel_cache.hpp"
#include "step.hpp"

namespace nnship::nnapi {

class Plan;

// What all the plans of a compilation share.
struct Planner {
    // One plan serves each IF and WHILE that calls the model. For use while the compilation is finished.
    const Plan& PlanOf(const Model& model, const Deadline& deadline);

    DeviceList devices;
    CachePlace cache{};
    std::map<const Model*, std::unique_ptr<const Plan>> plans{};
};

struct Placement {
    std::string type;
    DeviceList candidates; // the first is the device that runs it
    uint32_t partition = 0;
    std::string refusals;
};

class Plan {
public:
    Plan(std::shared_ptr<const Analysis> source, const DeviceList& devices, Planner& planner,
         const Deadline& deadline);

    void Run(Frame& frame) const;

    const std::shared_ptr<const Analysis> analysis;
    std::vector<Placement> placements;
    std::vector<std::unique_ptr<Step>> steps;

private:
    const Device* Choose(uint32_t operation);
    void Refuse(uint32_t operation, const std::string& reason);
    Indices NextPartition(size_t start);
    void StopIfOutputsCannotFit(Frame& frame) const;
};

} // namespace nnship::nnapi
