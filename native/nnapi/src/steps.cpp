#include "steps.hpp"

#include "control_flow.hpp"
#include "kernel.hpp"

#include <algorithm>
#include <cstring>

namespace nnship::nnapi {
namespace {

// Each plan holds its own copy of the weights.
constexpr size_t plansKept = 4;

// Runs its operations one at a time.
class SerialStep : public Step {
public:
    SerialStep(const Analysis& analysis, const Indices& operations)
        : m_Analysis(analysis), m_Operations(operations) {
        for (const uint32_t index : operations) {
            const std::string name = analysis.model.operations[index].Name();
            layers.push_back({name + ":0:" + std::to_string(index), name});
        }
    }

    void Run(Frame& frame) override {
        const auto start = Clock::now();
        const Clock::duration before = frame.computation.busy;
        for (const uint32_t index : m_Operations) {
            frame.computation.deadline.Check();
            Compute(index, frame);
        }
        frame.computation.busy = before + (Clock::now() - start);
    }

protected:
    virtual void Compute(uint32_t index, Frame& frame) = 0;

    const Analysis& m_Analysis;
    const Indices m_Operations;
};

class PluginStep : public SerialStep {
public:
    using SerialStep::SerialStep;

private:
    void Compute(uint32_t index, Frame& frame) override {
        const Operation& operation = m_Analysis.model.operations[index];
        operation.plugin->Compute(operation, m_Analysis.operands, frame);
    }
};

class CpuStep : public SerialStep {
public:
    CpuStep(const Analysis& analysis, const Indices& operations, Planner& planner, const Deadline& deadline)
        : SerialStep(analysis, operations), m_Planner(planner) {
        for (const uint32_t index : operations) {
            for (const uint32_t input : analysis.model.operations[index].inputs) {
                if (const auto& called = analysis.operands[input].model) {
                    planner.PlanOf(*called, deadline);
                }
            }
        }
    }

private:
    void Compute(uint32_t index, Frame& frame) override {
        const Operation& operation = m_Analysis.model.operations[index];
        try {
            Kernel kernel(operation, m_Analysis.operands, &frame);
            operation.CallsModels() ? RunControlFlow(kernel, m_Planner, frame.computation)
                                    : operation.definition->kernel(kernel);
        } catch (const Error& error) {
            throw Error(error.code, m_Analysis.model.Describe(index) + ": " + error.what());
        }
    }

    const Planner& m_Planner;
};

class LateStep : public Step {
public:
    LateStep(const Analysis& analysis, const Indices& operations, Planner& planner)
        : m_Analysis(analysis), m_Operations(operations), m_Planner(planner), m_Devices(planner.devices) {
        std::set<uint32_t> written;
        for (const uint32_t index : operations) {
            const Operation& operation = analysis.model.operations[index];
            for (const uint32_t input : operation.inputs) {
                if (written.count(input) == 0 && analysis.operands[input].lifetime != Lifetime::Constant) {
                    m_Reads.emplace(input, false);
                }
            }
            for (const uint32_t input : operation.DecidingValues(analysis.operands)) {
                m_Reads[input] = true;
            }
            written.insert(operation.outputs.begin(), operation.outputs.end());
        }
        // CpuRef has promised to take them, whatever they turn out to be.
        const auto promised = [](const Device* each) { return each->backend == "CpuRef"; };
        if (m_Devices.back() != &CpuDevice() && std::any_of(m_Devices.begin(), m_Devices.end(), promised)) {
            m_Devices.push_back(&CpuDevice());
        }
    }

    void Run(Frame& frame) override { PlanFor(frame)->Run(frame); }

private:
    std::string Key(const Frame& frame) const {
        std::string key;
        for (const auto& [index, byValue] : m_Reads) {
            const Operand operand = frame.Actual(m_Analysis.operands[index], index);
            key += operand.value ? Shown(operand.shape) : "-";
            if (byValue && operand.value) {
                key.append(reinterpret_cast<const char*>(operand.value.get()), operand.Bytes());
            }
        }
        return key;
    }

    std::shared_ptr<const Plan> PlanFor(const Frame& frame) {
        std::string key = Key(frame);
        const std::lock_guard lock(m_Planning);
        const auto found =
            std::find_if(m_Recent.begin(), m_Recent.end(), [&](const auto& it) { return it.first == key; });
        if (found != m_Recent.end()) {
            std::rotate(found, found + 1, m_Recent.end());
            return m_Recent.back().second;
        }
        Operands operands = m_Analysis.operands;
        for (const auto& [index, byValue] : m_Reads) {
            Operand& operand = operands[index] = frame.Actual(operands[index], index);
            if (byValue && operand.value) {
                operand.lifetime = Lifetime::Constant;
                operand.OwnValue();
            } else {
                operand.value.reset();
            }
        }
        const auto analysis = std::make_shared<Analysis>(m_Analysis.model, std::move(operands), m_Operations);
        m_Recent.emplace_back(std::move(key), std::make_shared<Plan>(analysis, m_Devices, m_Planner,
                                                                     frame.computation.deadline));
        if (m_Recent.size() > plansKept) {
            m_Recent.erase(m_Recent.begin());
        }
        return m_Recent.back().second;
    }

    const Analysis& m_Analysis;
    const Indices m_Operations;
    Planner& m_Planner;
    DeviceList m_Devices;
    std::map<uint32_t, bool> m_Reads; // the operands from outside, and whether the plan depends on each value
    std::mutex m_Planning;
    std::vector<std::pair<std::string, std::shared_ptr<const Plan>>> m_Recent; // latest last
};

} // namespace

std::unique_ptr<Step> NewPluginStep(const Analysis& analysis, const Indices& operations) {
    return std::make_unique<PluginStep>(analysis, operations);
}

std::unique_ptr<Step> NewCpuStep(const Analysis& analysis, const Indices& operations, Planner& planner,
                                 const Deadline& deadline) {
    return std::make_unique<CpuStep>(analysis, operations, planner, deadline);
}

std::unique_ptr<Step> NewLateStep(const Analysis& analysis, const Indices& operations, Planner& planner) {
    return std::make_unique<LateStep>(analysis, operations, planner);
}

} // namespace nnship::nnapi
