// One run of a compilation.
#pragma once

#include "compilation.hpp"
#include "event.hpp"
#include "memory.hpp"

namespace nnship::nnapi {

class Execution {
public:
    explicit Execution(std::shared_ptr<const Compilation> compilation);
    ~Execution();

    void Bind(bool output, int32_t index, const ANeuralNetworksOperandType* type, const void* buffer,
              size_t length);
    void Bind(bool output, int32_t index, const ANeuralNetworksOperandType* type,
              std::shared_ptr<Memory> memory, size_t offset, size_t length);
    void SetMeasuring(bool measure);
    void SetTimeout(uint64_t nanoseconds);
    void RequireUnstarted() const;

    void Compute();
    Event Start();
    // `timeout` counts from when the dependencies have ended.
    Event StartAfter(std::vector<Event> dependencies, uint64_t timeout);

    // Also gives the shape of an output whose buffer was too small.
    const Shape& OutputShape(int32_t index) const;
    void RequireOutputFits(int32_t index) const;
    uint64_t Duration(int32_t code) const;
    const Compilation& Source() const { return *m_Compilation; }

private:
    enum class State { Preparing, Running, Succeeded, TooSmall, Failed };

    struct Argument {
        bool bound = false;
        bool fits = true;
        Shape shape;
        std::shared_ptr<uint8_t> bytes; // null if it is omitted
        size_t length = 0;
        std::shared_ptr<Memory> described;
    };

    Argument& Unbound(bool output, int32_t index);
    Operand Declared(bool output, int32_t index, const ANeuralNetworksOperandType* type) const;
    void Fill(bool output, int32_t index, const Operand& operand, std::shared_ptr<uint8_t> bytes,
              size_t length);
    void RequireReady() const;
    Event Launch(std::vector<Event> dependencies, uint64_t timeout);
    void Run(const std::vector<Event>& dependencies, Deadline deadline, uint64_t timeoutAfterDependencies);
    void RunPlan(const Deadline& deadline);

    const std::shared_ptr<const Compilation> m_Compilation;
    std::vector<Argument> m_Inputs;
    std::vector<Argument> m_Outputs;
    std::atomic<State> m_State{State::Preparing};
    std::shared_future<void> m_Running;
    uint64_t m_Timeout = 0;
    bool m_Measuring = false;
    Clock::duration m_Computing{};
    Clock::duration m_Waiting{};
    Clock::duration m_AfterWaiting{};
};

} // namespace nnship::nnapi
