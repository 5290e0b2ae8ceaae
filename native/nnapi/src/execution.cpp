#include "execution.hpp"

#include <algorithm>

namespace nnship::nnapi {

Execution::Execution(std::shared_ptr<const Compilation> compilation)
    : m_Compilation(std::move(compilation)), m_Inputs(m_Compilation->Source().inputs.size()),
      m_Outputs(m_Compilation->Source().outputs.size()) {
    m_Compilation->RequireFinished();
}

Execution::~Execution() {
    if (m_Running.valid()) {
        m_Running.wait();
    }
}

void Execution::RequireUnstarted() const {
    RequireState(m_State == State::Preparing, "the execution has started");
}

Execution::Argument& Execution::Unbound(bool output, int32_t index) {
    RequireUnstarted();
    std::vector<Argument>& side = output ? m_Outputs : m_Inputs;
    Require(index >= 0 && static_cast<size_t>(index) < side.size(), "the model has no such input or output");
    Argument& argument = side[static_cast<size_t>(index)];
    RequireState(!argument.bound, "this input or output was set before");
    return argument;
}

Operand Execution::Declared(bool output, int32_t index, const ANeuralNetworksOperandType* type) const {
    const Model& model = m_Compilation->Source();
    Operand operand = model.operands[(output ? model.outputs : model.inputs)[static_cast<size_t>(index)]];
    if (type != nullptr) {
        const Operand given(*type);
        Require(given.SameType(operand), "the type may differ from the model's only in its open dimensions");
        operand.Refine(given.shape);
    }
    return operand;
}

void Execution::Fill(bool output, int32_t index, const Operand& operand, std::shared_ptr<uint8_t> bytes,
                     size_t length) {
    if (bytes) {
        Require(output || operand.Known(), "an input needs all of its dimensions; give them in its type");
        Require(!operand.Known() || length == operand.Bytes() || (m_Padded && length > operand.Bytes()),
                "the length is not the operand's size");
    }
    Unbound(output, index) = {true, true, operand.shape, std::move(bytes), length, nullptr};
}

void Execution::Bind(bool output, int32_t index, const ANeuralNetworksOperandType* type, const void* buffer,
                     size_t length) {
    Unbound(output, index);
    const std::shared_ptr<uint8_t> borrowed(std::shared_ptr<void>(),
                                            static_cast<uint8_t*>(const_cast<void*>(buffer)));
    Fill(output, index, Declared(output, index, type), borrowed, length);
}

void Execution::Bind(bool output, int32_t index, const ANeuralNetworksOperandType* type,
                     std::shared_ptr<Memory> memory, size_t offset, size_t length) {
    Argument& argument = Unbound(output, index);
    Operand operand = Declared(output, index, type);
    if (!memory->Described()) {
        return Fill(output, index, operand, memory->Region(offset, length, output), length);
    }
    Require(offset == 0 && length == 0, "memory made from a description takes an offset and a length of 0");
    const auto bytes = memory->Whole({m_Compilation->Id(), output, static_cast<uint32_t>(index)});
    operand.Refine(memory->Described()->shape);
    Fill(output, index, operand, bytes, operand.Bytes());
    argument.described = std::move(memory);
}

void Execution::SetMeasuring(bool measure) {
    m_Compilation->RequireOneDevice();
    RequireUnstarted();
    m_Measuring = measure;
}

void Execution::SetTimeout(uint64_t nanoseconds) {
    m_Compilation->RequireOneDevice();
    RequireUnstarted();
    m_Timeout = nanoseconds;
}

void Execution::SetLoopTimeout(uint64_t nanoseconds) {
    RequireUnstarted();
    m_LoopTimeout = std::clamp<uint64_t>(nanoseconds, 1, longestLoopTimeout);
}

void Execution::SetReusable(bool reusable) {
    RequireUnstarted();
    m_Reusable = reusable;
}

void Execution::SetPadded(bool padded) {
    RequireUnstarted();
    for (const auto* side : {&m_Inputs, &m_Outputs}) {
        RequireState(std::none_of(side->begin(), side->end(), [](const Argument& it) { return it.bound; }),
                     "an input or an output is set already");
    }
    m_Padded = padded;
}

void Execution::RequireReady() const {
    const State state = m_State;
    RequireState(state != State::Running, "the execution is running");
    RequireState(state == State::Preparing || m_Reusable, "the execution has run, and is not reusable");
    const auto bound = [](const Argument& argument) { return argument.bound; };
    Require(std::all_of(m_Inputs.begin(), m_Inputs.end(), bound), "an input is not set");
    Require(std::all_of(m_Outputs.begin(), m_Outputs.end(), bound), "an output is not set");
}

void Execution::Compute() {
    RequireReady();
    m_State = State::Running;
    Run({}, Deadline(m_Timeout), 0);
}

Event Execution::Start() {
    RequireReady();
    return Launch({}, 0);
}

Event Execution::StartAfter(std::vector<Event> dependencies, uint64_t timeout) {
    RequireReady();
    if (timeout > 0) {
        m_Compilation->RequireOneDevice();
    }
    for (const Event& dependency : dependencies) {
        Require(!dependency.HasFailed(), "a dependency has failed");
    }
    const Model& model = m_Compilation->Source();
    for (size_t index = 0; index < m_Outputs.size(); ++index) {
        Operand operand = model.operands[model.outputs[index]];
        operand.Refine(m_Outputs[index].shape);
        Require(!m_Outputs[index].bytes || operand.Known(),
                "with dependencies, outputs need all of their dimensions");
    }
    return Launch(std::move(dependencies), timeout);
}

Event Execution::Launch(std::vector<Event> dependencies, uint64_t timeout) {
    const State before = m_State.exchange(State::Running);
    try {
        // Moved out when the thread starts, so that a chain of executions does not keep its whole past.
        auto work = [this, waitFor = std::move(dependencies), deadline = Deadline(m_Timeout),
                     timeout]() mutable { Run(std::vector<Event>(std::move(waitFor)), deadline, timeout); };
        m_Running = std::async(std::launch::async, std::move(work)).share();
    } catch (const std::exception&) {
        m_State = before;
        throw Error(ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT, "no thread could be started");
    }
    return Event(m_Running);
}

void Execution::Run(const std::vector<Event>& dependencies, Deadline deadline,
                    uint64_t timeoutAfterDependencies) {
    const auto end = [this](State state) {
        for (const Argument& output : m_Outputs) {
            if (output.described) {
                output.described->initialized = state == State::Succeeded;
            }
        }
        m_State = state;
    };
    for (Argument& output : m_Outputs) {
        output.fits = true;
    }
    try {
        const auto start = Clock::now();
        for (const Event& dependency : dependencies) {
            dependency.Settle();
            Require(!dependency.HasFailed(), "a dependency has failed", ANEURALNETWORKS_OP_FAILED);
            dependency.Wait();
        }
        m_Waiting = Clock::now() - start;
        RunPlan(deadline.Sooner(Deadline(timeoutAfterDependencies)));
        m_AfterWaiting = Clock::now() - start - m_Waiting;
    } catch (...) {
        const bool fit =
            std::all_of(m_Outputs.begin(), m_Outputs.end(), [](const Argument& it) { return it.fits; });
        end(fit ? State::Failed : State::TooSmall);
        throw;
    }
    end(State::Succeeded);
}

void Execution::RunPlan(const Deadline& deadline) {
    const Model& model = m_Compilation->Source();
    m_Latest = {deadline, m_LoopTimeout};
    Frame frame(model.operands.size(), m_Latest);
    for (size_t index = 0; index < m_Inputs.size(); ++index) {
        const Argument& input = m_Inputs[index];
        Require(!input.described || input.described->initialized, "an input's memory has not been written",
                ANEURALNETWORKS_OP_FAILED);
        frame.buffers[model.inputs[index]] = {input.bytes, input.length, input.shape};
    }
    for (size_t index = 0; index < m_Outputs.size(); ++index) {
        frame.buffers[model.outputs[index]] = {m_Outputs[index].bytes, m_Outputs[index].length};
    }
    try {
        m_Compilation->MainPlan().Run(frame);
    } catch (const Error& error) {
        // Android finds a bad shape or parameter only by running the operation, which then fails.
        if (error.code != ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
            throw Error(error.code == ANEURALNETWORKS_BAD_DATA ? ANEURALNETWORKS_OP_FAILED : error.code,
                        error.what());
        }
    }
    Operands results = Picked(model.operands, model.outputs);
    for (size_t index = 0; index < m_Outputs.size(); ++index) {
        results[index].Refine(m_Outputs[index].shape);
        results[index].Settle(frame.buffers[model.outputs[index]].shape);
    }
    bool allFit = true;
    for (size_t index = 0; index < m_Outputs.size(); ++index) {
        Argument& output = m_Outputs[index];
        output.found = results[index].shape;
        output.fits = !output.bytes || output.length >= results[index].Bytes();
        allFit = allFit && output.fits;
    }
    Require(allFit, "an output's buffer is too small; ask for its dimensions",
            ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
}

const Shape& Execution::OutputShape(int32_t index) const {
    const State state = m_State;
    RequireState(state == State::Succeeded || state == State::TooSmall,
                 "the execution has not ended, or it failed");
    Require(index >= 0 && static_cast<size_t>(index) < m_Outputs.size(), "the model has no such output");
    return m_Outputs[static_cast<size_t>(index)].found;
}

void Execution::RequireOutputFits(int32_t index) const {
    Require(m_Outputs[static_cast<size_t>(index)].fits, "this output's buffer was too small",
            ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
}

uint64_t Execution::Duration(int32_t code) const {
    Require(code >= ANEURALNETWORKS_DURATION_ON_HARDWARE && code <= ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER,
            "the duration code is unknown");
    RequireState(m_State == State::Succeeded, "the execution has not ended, or it failed");
    const Clock::duration byCode[] = {m_Latest.busy, m_Waiting + m_AfterWaiting, m_Latest.busy,
                                      m_AfterWaiting};
    return m_Measuring ? static_cast<uint64_t>(std::chrono::nanoseconds(byCode[code]).count()) : UINT64_MAX;
}

bool Execution::RanOn(const Device& device) const {
    RequireState(m_State == State::Succeeded, "the execution has not ended, or it failed");
    return m_Latest.devices.count(&device) > 0;
}

} // namespace nnship::nnapi
