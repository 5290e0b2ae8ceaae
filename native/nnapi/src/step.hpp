// One partition, ready to run.
#pragma once

#include "operand.hpp"

#include <chrono>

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

    void Check() const {
        Require(Clock::now() <= m_Moment, "the time-out has passed",
                ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
    }

    Deadline Sooner(const Deadline& other) const { return m_Moment < other.m_Moment ? *this : other; }

private:
    Clock::time_point m_Moment = Clock::time_point::max();
};

class Step {
public:
    struct Layer {
        std::string name;
        std::string type;
    };

    virtual ~Step() = default;
    // `buffers` has an entry for each operand. Returns the time spent computing, without any wait for its
    // turn.
    virtual Clock::duration Run(const std::vector<void*>& buffers, const Deadline& deadline) = 0;
    virtual void StartProfiling() {}
    virtual std::string FinishProfiling() { return ""; }

    Indices outputs; // the operands that it writes to buffers
    std::vector<Layer> layers;
};

} // namespace nnship::nnapi
