// A model and its devices, with a plan for each set of input shapes.
#pragma once

#include "plan.hpp"

#include <optional>

namespace nnship::nnapi {

using InputShapes = std::vector<std::optional<Shape>>; // nothing for an omitted input

class Compilation {
public:
    Compilation(std::shared_ptr<const Model> model, DeviceList devices, bool named);

    void SetTimeout(uint64_t nanoseconds);
    void Finish();

    void RequireUnfinished() const;
    void RequireFinished() const;
    void RequireOneDevice() const;
    const Model& Source() const { return *m_Model; }
    uint64_t Id() const { return m_Id; }
    // The plan for the shapes as declared, which must all be known.
    const Plan& FixedPlan() const;
    std::shared_ptr<const Plan> PlanFor(const InputShapes& shapes, const Deadline& deadline) const;

private:
    enum class State { Open, Failed, Finished };

    const std::shared_ptr<const Model> m_Model;
    const DeviceList m_Devices;
    const bool m_Named; // the client chose the devices
    const uint64_t m_Id;
    State m_State = State::Open;
    uint64_t m_Timeout = 0;
    std::shared_ptr<const Plan> m_Fixed;
    mutable std::mutex m_Planning;
    mutable std::vector<std::pair<InputShapes, std::shared_ptr<const Plan>>> m_Recent; // latest last
};

} // namespace nnship::nnapi
