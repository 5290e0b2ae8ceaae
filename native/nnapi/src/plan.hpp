// A model with fixed shapes, divided among devices and loaded on them.
#pragma once

#include "analysis.hpp"
#include "step.hpp"

namespace nnship::nnapi {

struct Placement {
    std::string type;
    DeviceList candidates; // the first is the device that runs it
    uint32_t partition = 0;
    std::string refusals;
};

class Plan {
public:
    Plan(std::shared_ptr<const Analysis> source, const DeviceList& devices, const Deadline& deadline);

    // `buffers` has an entry for each operand; those that are null and needed get scratch space.
    Clock::duration Run(std::vector<void*> buffers, const Deadline& deadline) const;

    const std::shared_ptr<const Analysis> analysis;
    std::vector<Placement> placements;
    std::vector<std::unique_ptr<Step>> steps;

private:
    const Device& Choose(uint32_t operation);
    void Refuse(uint32_t operation, const std::string& reason);
    size_t LoadPartition(size_t start);
};

} // namespace nnship::nnapi
