#include "plan.hpp"

#include "backend.hpp"

#include <algorithm>

namespace nnship::nnapi {
namespace {

class PluginStep : public Step {
public:
    PluginStep(const Analysis& analysis, const Indices& operations)
        : m_Analysis(analysis), m_Operations(operations) {
        for (const uint32_t index : operations) {
            const Operation& operation = analysis.model.operations[index];
            outputs.insert(outputs.end(), operation.outputs.begin(), operation.outputs.end());
            layers.push_back({operation.Name() + ":0:" + std::to_string(index), operation.Name()});
        }
    }

    Clock::duration Run(const std::vector<void*>& buffers, const Deadline& deadline) override {
        const auto start = Clock::now();
        for (const uint32_t index : m_Operations) {
            deadline.Check();
            const Operation& operation = m_Analysis.model.operations[index];
            operation.plugin->Compute(operation, m_Analysis.operands, buffers);
        }
        return Clock::now() - start;
    }

private:
    const Analysis& m_Analysis;
    const Indices m_Operations;
};

std::string OnOneLine(std::string lines) {
    for (size_t at = 0; (at = lines.find('\n', at)) != std::string::npos;) {
        lines.replace(at, 1, "; ");
    }
    return lines;
}

} // namespace

Plan::Plan(std::shared_ptr<const Analysis> source, const DeviceList& devices, const Deadline& deadline)
    : analysis(std::move(source)) {
    const Model& model = analysis->model;
    for (const Operation& operation : model.operations) {
        placements.emplace_back().type = operation.Name();
        std::copy_if(devices.begin(), devices.end(), std::back_inserter(placements.back().candidates),
                     [&](const Device* device) { return device->plugin.get() == operation.plugin; });
    }
    for (size_t next = 0; next < model.order.size();) {
        next = LoadPartition(next);
        deadline.Check();
    }
    for (const uint32_t operation : model.order) {
        if (const Placement& placement = placements[operation]; !placement.refusals.empty()) {
            Log(Level::Warning, model.Describe(operation) + " falls back to " +
                                    placement.candidates[0]->name + "; " + OnOneLine(placement.refusals));
        }
    }
}

const Device& Plan::Choose(uint32_t operation) {
    Placement& placement = placements[operation];
    while (!placement.candidates.empty()) {
        const std::string reason = analysis->Refusal(operation, *placement.candidates[0]);
        if (reason.empty()) {
            return *placement.candidates[0];
        }
        Refuse(operation, reason);
    }
    throw Error(ANEURALNETWORKS_BAD_DATA,
                "none of the devices takes " + analysis->model.Describe(operation) +
                    (placement.refusals.empty() ? "" : "; " + OnOneLine(placement.refusals)));
}

void Plan::Refuse(uint32_t operation, const std::string& reason) {
    Placement& placement = placements[operation];
    placement.refusals +=
        (placement.refusals.empty() ? "" : "\n") + placement.candidates[0]->name + ": " + reason;
    placement.candidates.erase(placement.candidates.begin());
}

// Loads the longest run of operations that share a device, and returns where the next run starts.
size_t Plan::LoadPartition(size_t start) {
    const Indices& order = analysis->model.order;
    const Device& device = Choose(order[start]);
    Indices operations;
    for (size_t at = start; at < order.size() && &Choose(order[at]) == &device; ++at) {
        operations.push_back(order[at]);
        placements[order[at]].partition = static_cast<uint32_t>(steps.size());
    }
    try {
        steps.push_back(device.plugin ? std::make_unique<PluginStep>(*analysis, operations)
                                      : LoadOnBackend(*analysis, operations, device.backend));
    } catch (const Unsupported& refusal) {
        // It took each alone, but not all together, so the next device gets its chance.
        for (const uint32_t operation : operations) {
            Refuse(operation, refusal.what());
        }
        return start;
    }
    Log(Level::Info, "partition " + std::to_string(steps.size() - 1) + " on " + device.name + ": " +
                         std::to_string(operations.size()) + " operations, from " +
                         analysis->model.Describe(order[start]));
    return start + operations.size();
}

Clock::duration Plan::Run(std::vector<void*> buffers, const Deadline& deadline) const {
    std::vector<std::unique_ptr<uint8_t[]>> scratch;
    Clock::duration computing{};
    for (const auto& step : steps) {
        for (const uint32_t output : step->outputs) {
            if (buffers[output] == nullptr) {
                scratch.push_back(std::make_unique<uint8_t[]>(analysis->operands[output].Bytes()));
                buffers[output] = scratch.back().get();
            }
        }
        computing += step->Run(buffers, deadline);
    }
    deadline.Check();
    return computing;
}

} // namespace nnship::nnapi
