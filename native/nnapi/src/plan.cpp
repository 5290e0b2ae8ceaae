#include "plan.hpp"

#include "backend.hpp"
#include "steps.hpp"

#include <algorithm>

namespace nnship::nnapi {
namespace {

std::string OnOneLine(std::string lines) {
    for (size_t at = 0; (at = lines.find('\n', at)) != std::string::npos;) {
        lines.replace(at, 1, "; ");
    }
    return lines;
}

} // namespace

const Plan& Planner::PlanOf(const Model& model, const Deadline& deadline) {
    auto& plan = plans[&model];
    if (!plan) {
        plan = std::make_unique<Plan>(model.analysis, devices, *this, deadline);
    }
    return *plan;
}

Plan::Plan(std::shared_ptr<const Analysis> source, const DeviceList& devices, Planner& planner,
           const Deadline& deadline)
    : analysis(std::move(source)), placements(analysis->model.operations.size()) {
    const Model& model = analysis->model;
    for (const uint32_t index : analysis->order) {
        if (!analysis->Fault(index).empty()) {
            throw Error(ANEURALNETWORKS_BAD_DATA, model.Describe(index) + ": " + analysis->Fault(index));
        }
        const Operation& operation = model.operations[index];
        placements[index].type = operation.Name();
        std::copy_if(devices.begin(), devices.end(), std::back_inserter(placements[index].candidates),
                     [&](const Device* device) { return device->plugin.get() == operation.plugin; });
    }
    for (size_t next = 0; next < analysis->order.size(); deadline.Check()) {
        const Indices operations = NextPartition(next);
        const Device* device = Choose(operations[0]);
        try {
            steps.push_back(device == nullptr ? NewLateStep(*analysis, operations, planner)
                            : device->plugin  ? NewPluginStep(*analysis, operations)
                            : device->backend.empty()
                                ? NewCpuStep(*analysis, operations, planner, deadline)
                                : LoadOnBackend(*analysis, operations, device->backend, planner.cache));
        } catch (const Unsupported& refusal) {
            // It took each alone, but not all together, so the next device gets its chance.
            for (const uint32_t operation : operations) {
                Refuse(operation, refusal.what());
            }
            continue;
        }
        steps.back()->device = device;
        next += operations.size();
        Log(Level::Info, "partition " + std::to_string(steps.size() - 1) +
                             (device != nullptr ? " on " + device->name : " is planned when it runs") + ": " +
                             std::to_string(operations.size()) + " operations, from " +
                             model.Describe(operations[0]));
    }
    for (const uint32_t operation : analysis->order) {
        if (const Placement& placement = placements[operation]; !placement.refusals.empty()) {
            Log(Level::Warning, model.Describe(operation) + " falls back to " +
                                    placement.candidates[0]->name + "; " + OnOneLine(placement.refusals));
        }
    }
}

// Null if the choice must wait until the operation runs. The CPU device needs to know nothing beforehand.
const Device* Plan::Choose(uint32_t index) {
    const Operation& operation = analysis->model.operations[index];
    Placement& placement = placements[index];
    while (!placement.candidates.empty()) {
        const Device* device = placement.candidates[0];
        if (device != &CpuDevice() && analysis->IsOpen(index) &&
            (operation.plugin != nullptr || operation.definition->HasLayers())) {
            return nullptr;
        }
        const std::string reason = analysis->Refusal(index, *device);
        if (reason.empty()) {
            return device;
        }
        Refuse(index, reason);
    }
    throw Error(ANEURALNETWORKS_BAD_DATA,
                "none of the devices takes " + analysis->model.Describe(index) +
                    (placement.refusals.empty() ? "" : "; " + OnOneLine(placement.refusals)));
}

void Plan::Refuse(uint32_t operation, const std::string& reason) {
    Placement& placement = placements[operation];
    placement.refusals +=
        (placement.refusals.empty() ? "" : "\n") + placement.candidates[0]->name + ": " + reason;
    placement.candidates.erase(placement.candidates.begin());
}

// The longest run of operations that share a device. One that is planned late computes none of its own
// parameters, so that all of it can be planned at once.
Indices Plan::NextPartition(size_t start) {
    const Indices& order = analysis->order;
    const Device* device = Choose(order[start]);
    std::set<uint32_t> written;
    Indices operations;
    for (size_t at = start; at < order.size() && Choose(order[at]) == device; ++at) {
        const Operation& operation = analysis->model.operations[order[at]];
        const auto isWritten = [&](uint32_t operand) { return written.count(operand) > 0; };
        if (device == nullptr &&
            std::any_of(operation.parameters.begin(), operation.parameters.end(), isWritten)) {
            break;
        }
        written.insert(operation.outputs.begin(), operation.outputs.end());
        operations.push_back(order[at]);
        placements[order[at]].partition = static_cast<uint32_t>(steps.size());
    }
    return operations;
}

// Until every output's shape is known the run goes on, so that the client learns them all.
void Plan::StopIfOutputsCannotFit(Frame& frame) const {
    bool fit = true;
    for (const uint32_t index : analysis->model.outputs) {
        const Operand& output = analysis->operands[index];
        if (!output.Known()) {
            return;
        }
        Buffer& buffer = frame.buffers[index];
        buffer.shape = output.shape;
        fit = fit && (!buffer.bytes || buffer.length >= output.Bytes());
    }
    Require(fit, "an output's buffer is too small", ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
}

void Plan::Run(Frame& frame) const {
    StopIfOutputsCannotFit(frame);
    for (const auto& step : steps) {
        frame.computation.devices.insert(step->device);
        step->Run(frame);
    }
    frame.computation.deadline.Check();
}

} // namespace nnship::nnapi
