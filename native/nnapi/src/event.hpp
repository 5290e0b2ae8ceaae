// Something to wait for: an execution, or a fence.
#pragma once

#include <future>
#include <memory>

namespace nnship::nnapi {

class Event {
public:
    explicit Event(std::shared_future<void> execution) : m_Execution(std::move(execution)) {}
    explicit Event(int fence);

    // Throws what the execution threw.
    void Wait() const;
    // Returns once the execution, if there is one, no longer uses the client's buffers.
    void Settle() const;
    bool HasFailed() const;
    int DuplicateFence() const;

private:
    std::shared_future<void> m_Execution;
    std::shared_ptr<const int> m_Fence;
};

} // namespace nnship::nnapi
