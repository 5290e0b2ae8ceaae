#include "compilation.hpp"

#include <atomic>

namespace nnship::nnapi {
namespace {

std::atomic<uint64_t> compilationsMade{0};

} // namespace

Compilation::Compilation(std::shared_ptr<const Model> model, DeviceList devices, bool named)
    : m_Model(std::move(model)), m_Planner{std::move(devices)}, m_Named(named), m_Id(++compilationsMade) {
    m_Model->RequireFinished();
}

void Compilation::RequireUnfinished() const {
    RequireState(m_Open, "the compilation is finished");
}

void Compilation::RequireFinished() const {
    RequireState(IsFinished(), "the compilation is not finished, or it failed");
}

void Compilation::RequireOneDevice() const {
    Require(m_Named && m_Planner.devices.size() == 1,
            "this needs a compilation created for exactly one device");
}

void Compilation::SetTimeout(uint64_t nanoseconds) {
    RequireUnfinished();
    RequireOneDevice();
    m_Timeout = nanoseconds;
}

void Compilation::SetCaching(const char* folder, const uint8_t* token) {
    RequireUnfinished();
    m_Planner.cache = {folder, ""};
    for (size_t index = 0; index < ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN; ++index) {
        m_Planner.cache.token +=
            {"0123456789abcdef"[token[index] / 16], "0123456789abcdef"[token[index] % 16]};
    }
}

void Compilation::Finish() {
    RequireUnfinished();
    m_Open = false;
    m_Plan = &m_Planner.PlanOf(*m_Model, Deadline(m_Timeout));
}

const Plan& Compilation::MainPlan() const {
    RequireFinished();
    return *m_Plan;
}

const Plan& Compilation::FixedPlan() const {
    for (const uint32_t operation : m_Model->order) {
        if (MainPlan().steps[m_Plan->placements[operation].partition]->device == nullptr) {
            throw Error(ANEURALNETWORKS_BAD_STATE,
                        m_Model->Describe(operation) +
                            " has no device until its shapes and parameters are known");
        }
    }
    return *m_Plan;
}

} // namespace nnship::nnapi
