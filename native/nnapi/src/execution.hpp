// A compilation with its inputs and outputs. It runs once, unless it is made reusable.
#pragma once

#include "compilation.hpp"
#include "event.hpp"
#include "memory.hpp"

namespace nnship::nnapi {

constexpr uint64_t defaultLoopTimeout = 2'000'000'000;
constexpr uint64_t longestLoopTimeout = 15'000'000'000;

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
    void SetLoopTimeout(uint64_t nanoseconds);
    void SetReusable(bool reusable);
    void SetPadded(bool padded);

    void Compute();
    Event Start();
    // `timeout` counts from when the dependencies have ended.
    Event StartAfter(std::vector<Event> dependencies, uint64_t timeout);

    // Also gives the shape of an output whose buffer was too small.
    const Shape& OutputShape(int32_t index) const;
    void RequireOutputFits(int32_t index) const;
    uint64_t Duration(int32_t code) const;
    bool RanOn(const Device& device) const;
    const Compilation& Source() const { return *m_Compilation; }

private:
    enum class State { Preparing, Running, Succeeded, TooSmall, Failed };

    struct Argument {
        bool bound = false;
        bool fits = true;
        Shape shape;                    // as far as the client gave it
        std::shared_ptr<uint8_t> bytes; // null if it is omitted
        size_t length = 0;
        std::shared_ptr<Memory> described;
        Shape found{}; // by the latest computation
    };

    Argument& Unbound(bool output, int32_t index);
    Operand Declared(bool output, int32_t index, const ANeuralNetworksOperandType* type) const;
    void Fill(bool output, int32_t index, const Operand& operand, std::shared_ptr<uint8_t> bytes,
              size_t length);
    void RequireUnstarted() const;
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
    bool m_Reusable = false;
    bool m_Padded = false;
    uint64_t m_LoopTimeout = defaultLoopTimeout;
    Computation m_Latest;
    Clock::duration m_Waiting{};
    Clock::duration m_AfterWaiting{};
};

} // namespace nnship::nnapi
