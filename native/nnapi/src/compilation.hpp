// A model, its devices and its plan.
#pragma once

#include "plan.hpp"

namespace nnship::nnapi {

class Compilation {
public:
    Compilation(std::shared_ptr<const Model> model, DeviceList devices, bool named);

    void SetTimeout(uint64_t nanoseconds);
    void SetCaching(const char* folder, const uint8_t* token);
    void Finish();

    void RequireUnfinished() const;
    void RequireFinished() const;
    void RequireOneDevice() const;
    bool IsFinished() const { return m_Plan != nullptr; }
    const Model& Source() const { return *m_Model; }
    uint64_t Id() const { return m_Id; }
    const Plan& MainPlan() const;
    // The same, if none of it is left to be planned when it runs.
    const Plan& FixedPlan() const;

private:
    const std::shared_ptr<const Model> m_Model;
    Planner m_Planner;
    const bool m_Named; // the client chose the devices
    const uint64_t m_Id;
    bool m_Open = true;
    uint64_t m_Timeout = 0;
    const Plan* m_Plan = nullptr;
};

} // namespace nnship::nnapi
