// Preloaded, it makes the real runtime misbehave in the way that FAULT names.
#include <android/NeuralNetworks.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

static bool Fault(const char* name) {
    return std::strcmp(std::getenv("FAULT"), name) == 0;
}

static thread_local void* latestOutput;

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution* execution, int32_t index,
                                       const ANeuralNetworksOperandType* type, void* buffer, size_t length) {
    return REAL(ANeuralNetworksExecution_setOutput)(execution, index, type, latestOutput = buffer, length);
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution* execution, ANeuralNetworksBurst* burst) {
    static std::atomic<int> calls;
    const int result = REAL(ANeuralNetworksExecution_burstCompute)(execution, burst);
    if (Fault("race") && ++calls == 10) {
        *static_cast<char*>(latestOutput) ^= 1;
    } else if (Fault("leak")) {
        static void* volatile lost;
        lost = std::malloc(64 * 1024);
    }
    return result;
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel* model, ANeuralNetworksOperationType type,
                                      uint32_t inputCount, const uint32_t* inputs, uint32_t outputCount,
                                      const uint32_t* outputs) {
    if (Fault("kernels") && type == ANEURALNETWORKS_NEG) {
        std::raise(SIGSEGV);
    }
    const int32_t given = Fault("kernels") && type == ANEURALNETWORKS_EXP ? ANEURALNETWORKS_SIN : type;
    return REAL(ANeuralNetworksModel_addOperation)(model, given, inputCount, inputs, outputCount, outputs);
}

// A lock file that a killed process leaves behind.
int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation* compilation) {
    if (Fault("lock") && open(std::getenv("FAULT_FILE"), O_CREAT | O_EXCL, 0600) < 0) {
        return ANEURALNETWORKS_UNAVAILABLE_DEVICE;
    }
    return REAL(ANeuralNetworksCompilation_finish)(compilation);
}
