#include "event.hpp"

#include "errors.hpp"

#include <cerrno>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace nnship::nnapi {
namespace {

int Duplicate(int descriptor) {
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    Require(copy >= 0, "the fence's file descriptor cannot be duplicated");
    return copy;
}

} // namespace

Event::Event(int fence)
    : m_Fence(new int(Duplicate(fence)), [](const int* descriptor) {
          close(*descriptor);
          delete descriptor;
      }) {}

void Event::Wait() const {
    if (!m_Fence) {
        return m_Execution.get();
    }
    pollfd fence{*m_Fence, POLLIN, 0};
    while (poll(&fence, 1, -1) < 0 && errno == EINTR) {
    }
    Require((fence.revents & POLLIN) != 0, "the fence ended in an error", ANEURALNETWORKS_OP_FAILED);
}

void Event::Settle() const {
    if (!m_Fence) {
        m_Execution.wait();
    }
}

bool Event::HasFailed() const {
    if (m_Fence || m_Execution.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        return false;
    }
    try {
        m_Execution.get();
        return false;
    } catch (...) {
        return true;
    }
}

int Event::DuplicateFence() const {
    Require(m_Fence != nullptr, "an execution's event has no fence; wait on the event");
    return Duplicate(*m_Fence);
}

} // namespace nnship::nnapi
