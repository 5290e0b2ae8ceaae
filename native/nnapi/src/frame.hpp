// The values of a model's operands during one run of it.
#pragma once

#include "operand.hpp"

#include <chrono>
#include <set>

namespace nnship::nnapi {

using Clock = std::chrono::steady_clock;

class Deadline {
public:
    Deadline() = default;
    // 0 is no limit, and so is a time too long for the clock.
    explicit Deadline(uint64_t nanoseconds) {
        if (nanoseconds > 0 && nanoseconds < INT64_MAX / 2) {
            m_Moment = Clock::now() + std::chrono::nanoseconds(nanoseconds);
        }
    }

    void Check(const char* message = "the time-out has passed") const {
        Require(Clock::now() <= m_Moment, message, ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
    }

    Deadline Sooner(const Deadline& other) const { return m_Moment < other.m_Moment ? *this : other; }

private:
    Clock::time_point m_Moment = Clock::time_point::max();
};

// What the frames of one computation share.
struct Computation {
    Deadline deadline;
    uint64_t loopTimeout = 0;
    Clock::duration busy{}; // without planning, or any wait for a turn
    std::set<const ANeuralNetworksDevice*> devices{};
};

struct Buffer {
    std::shared_ptr<uint8_t> bytes; // null until it is written, and for an omitted input
    size_t length = 0;
    Shape shape{};
};

class Frame {
public:
    Frame(size_t operands, Computation& shared) : buffers(operands), computation(shared) {}

    // The operand with the shape and the value that it has in this run.
    Operand Actual(Operand operand, uint32_t index) const;
    // Where to write a result: in the client's buffer if there is one that holds it, or else in a new one.
    uint8_t* Place(const Operand& result, uint32_t index);

    std::vector<Buffer> buffers;
    Computation& computation;
};

} // namespace nnship::nnapi
