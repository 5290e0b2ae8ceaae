#include "compilation.hpp"

#include <algorithm>
#include <atomic>

namespace nnship::nnapi {
namespace {

// Each plan holds its own copy of the weights.
constexpr size_t plansKept = 4;

std::atomic<uint64_t> compilationsMade{0};

} // namespace

Compilation::Compilation(std::shared_ptr<const Model> model, DeviceList devices, bool named)
    : m_Model(std::move(model)), m_Devices(std::move(devices)), m_Named(named), m_Id(++compilationsMade) {
    m_Model->RequireFinished();
}

void Compilation::RequireUnfinished() const {
    RequireState(m_State == State::Open, "the compilation is finished");
}

void Compilation::RequireFinished() const {
    RequireState(m_State == State::Finished, "the compilation is not finished, or it failed");
}

void Compilation::RequireOneDevice() const {
    Require(m_Named && m_Devices.size() == 1, "this needs a compilation created for exactly one device");
}

void Compilation::SetTimeout(uint64_t nanoseconds) {
    RequireUnfinished();
    RequireOneDevice();
    m_Timeout = nanoseconds;
}

void Compilation::Finish() {
    RequireUnfinished();
    m_State = State::Failed;
    const Analysis& analysis = *m_Model->analysis;
    for (const uint32_t operation : m_Model->order) {
        const Plugin* plugin = m_Model->operations[operation].plugin;
        const auto owns = [plugin](const Device* device) { return device->plugin.get() == plugin; };
        const std::string& obstacle = analysis.Obstacle(operation);
        if (!obstacle.empty() || std::none_of(m_Devices.begin(), m_Devices.end(), owns)) {
            throw Error(ANEURALNETWORKS_BAD_DATA, "none of the devices takes " +
                                                      m_Model->Describe(operation) +
                                                      (obstacle.empty() ? "" : ": " + obstacle));
        }
    }
    if (analysis.ShapesKnown()) {
        m_Fixed = std::make_shared<Plan>(m_Model->analysis, m_Devices, Deadline(m_Timeout));
    }
    m_State = State::Finished;
}

const Plan& Compilation::FixedPlan() const {
    RequireFinished();
    RequireState(m_Fixed != nullptr, "the model's inputs do not have fixed shapes");
    return *m_Fixed;
}

std::shared_ptr<const Plan> Compilation::PlanFor(const InputShapes& shapes, const Deadline& deadline) const {
    if (m_Fixed && std::count(shapes.begin(), shapes.end(), std::nullopt) == 0) {
        return m_Fixed;
    }
    const std::lock_guard lock(m_Planning);
    const auto found =
        std::find_if(m_Recent.begin(), m_Recent.end(), [&](const auto& it) { return it.first == shapes; });
    if (found != m_Recent.end()) {
        std::rotate(found, found + 1, m_Recent.end());
        return m_Recent.back().second;
    }
    Operands operands = m_Model->operands;
    for (size_t input = 0; input < shapes.size(); ++input) {
        Operand& operand = operands[m_Model->inputs[input]];
        if (shapes[input]) {
            operand.Refine(*shapes[input]);
        } else {
            operand.lifetime = Lifetime::Omitted;
        }
    }
    const auto analysis = std::make_shared<Analysis>(*m_Model, std::move(operands));
    m_Recent.emplace_back(shapes, std::make_shared<Plan>(analysis, m_Devices, deadline));
    if (m_Recent.size() > plansKept) {
        m_Recent.erase(m_Recent.begin());
    }
    return m_Recent.back().second;
}

} // namespace nnship::nnapi
