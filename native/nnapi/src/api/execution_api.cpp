// The C functions for executions, bursts and events.
#include "handles.hpp"

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation* compilation,
                                    ANeuralNetworksExecution** execution) {
    return nn::Create(__func__, {compilation}, execution,
                      [&] { return new ANeuralNetworksExecution(compilation->compilation); });
}

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution* execution, int32_t index,
                                      const ANeuralNetworksOperandType* type, const void* buffer,
                                      size_t length) {
    return nn::Call(__func__, {execution, nn::Array(buffer, length)},
                    [&] { execution->Bind(false, index, type, buffer, length); });
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                const ANeuralNetworksOperandType* type,
                                                const ANeuralNetworksMemory* memory, size_t offset,
                                                size_t length) {
    return nn::Call(__func__, {execution, memory},
                    [&] { execution->Bind(false, index, type, memory->memory, offset, length); });
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution* execution, int32_t index,
                                       const ANeuralNetworksOperandType* type, void* buffer, size_t length) {
    return nn::Call(__func__, {execution, nn::Array(buffer, length)},
                    [&] { execution->Bind(true, index, type, buffer, length); });
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                 const ANeuralNetworksOperandType* type,
                                                 const ANeuralNetworksMemory* memory, size_t offset,
                                                 size_t length) {
    return nn::Call(__func__, {execution, memory},
                    [&] { execution->Bind(true, index, type, memory->memory, offset, length); });
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution* execution, bool measure) {
    return nn::Call(__func__, {execution}, [&] { execution->SetMeasuring(measure); });
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution* execution, uint64_t duration) {
    return nn::Call(__func__, {execution}, [&] { execution->SetTimeout(duration); });
}

int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution* execution, uint64_t duration) {
    return nn::Call(__func__, {execution}, [&] { execution->SetLoopTimeout(duration); });
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution* execution, bool reusable) {
    return nn::Call(__func__, {execution}, [&] { execution->SetReusable(reusable); });
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution* execution, bool enable) {
    return nn::Call(__func__, {execution}, [&] { execution->SetPadded(enable); });
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution* execution) {
    return nn::Call(__func__, {execution}, [&] { execution->Compute(); });
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution* execution, ANeuralNetworksBurst* burst) {
    return nn::Call(__func__, {execution, burst}, [&] {
        nn::Require(burst->compilation == execution->Source().Id(),
                    "the burst belongs to another compilation");
        const std::unique_lock lock(burst->inUse, std::try_to_lock);
        nn::RequireState(lock.owns_lock(), "the burst is in use");
        execution->Compute();
    });
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution* execution, ANeuralNetworksEvent** event) {
    return nn::Create(__func__, {execution}, event,
                      [&] { return new ANeuralNetworksEvent{execution->Start()}; });
}

int ANeuralNetworksExecution_startComputeWithDependencies(ANeuralNetworksExecution* execution,
                                                          const ANeuralNetworksEvent* const* dependencies,
                                                          uint32_t num_dependencies, uint64_t duration,
                                                          ANeuralNetworksEvent** event) {
    return nn::Create(__func__, {execution, nn::Array(dependencies, num_dependencies)}, event, [&] {
        std::vector<nn::Event> events;
        for (uint32_t index = 0; index < num_dependencies; ++index) {
            nn::NotNull(dependencies[index]);
            events.push_back(dependencies[index]->event);
        }
        return new ANeuralNetworksEvent{execution->StartAfter(std::move(events), duration)};
    });
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution* execution, int32_t index,
                                                  uint32_t* rank) {
    return nn::Call(__func__, {execution, rank}, [&] {
        *rank = static_cast<uint32_t>(execution->OutputShape(index).size());
        execution->RequireOutputFits(index);
    });
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution* execution, int32_t index,
                                                        uint32_t* dimensions) {
    return nn::Call(__func__, {execution, dimensions}, [&] {
        const nn::Shape& shape = execution->OutputShape(index);
        nn::Require(!shape.empty(), "a scalar has no dimensions");
        std::copy(shape.begin(), shape.end(), dimensions);
        execution->RequireOutputFits(index);
    });
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution* execution, int32_t durationCode,
                                         uint64_t* duration) {
    return nn::Call(__func__, {execution, duration}, [&] { *duration = execution->Duration(durationCode); });
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution* execution) {
    delete execution;
}

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation* compilation, ANeuralNetworksBurst** burst) {
    return nn::Create(__func__, {compilation}, burst, [&] {
        compilation->compilation->RequireFinished();
        return new ANeuralNetworksBurst{compilation->compilation->Id()};
    });
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst* burst) {
    delete burst;
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int sync_fence_fd, ANeuralNetworksEvent** event) {
    return nn::Create(__func__, {}, event,
                      [&] { return new ANeuralNetworksEvent{nn::Event(sync_fence_fd)}; });
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent* event, int* sync_fence_fd) {
    return nn::Call(__func__, {sync_fence_fd}, [&] {
        *sync_fence_fd = -1;
        nn::NotNull(event);
        *sync_fence_fd = event->event.DuplicateFence();
    });
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent* event) {
    return nn::Call(__func__, {event}, [&] { event->event.Wait(); });
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent* event) {
    if (event != nullptr) {
        event->event.Settle();
    }
    delete event;
}
