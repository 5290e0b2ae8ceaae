// What the test programs share: short names for the API, and a way to build small models.
#pragma once

#include <android/NeuralNetworksExtensions.h>
#include <nnship/nnapi_report.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#define NN(name) ANeuralNetworks##name
#define CODE(name) ANEURALNETWORKS_##name
#define EXPECT(condition) Expect((condition), #condition, __LINE__)
#define GIVES(result, call)                                                                                  \
    Expect((call) == ANEURALNETWORKS_##result, #call " should give " #result, __LINE__)
#define OK(call) GIVES(NO_ERROR, call)

using List = std::vector<uint32_t>;
using Floats = std::vector<float>;

inline void Expect(bool condition, const char* text, int line) {
    if (!condition) {
        std::printf("line %d: %s (last error: %s)\n", line, text, Nnship_getLastError());
        std::fflush(stdout);
        _exit(1);
    }
}

template <typename Object, void (*release)(Object*)> struct Handle {
    Handle() = default;
    Handle(const Handle&) = delete;
    ~Handle() { release(it); }
    operator Object*() const { return it; }
    Object* it = nullptr;
};

#define HANDLE(name) Handle<NN(name), NN(name##_free)>

struct Model : HANDLE(Model) {
    Model() { OK(NN(Model_create)(&it)); }

    int TryOperand(int32_t type, const List& shape = {}, float scale = 0, int32_t zero = 0) {
        const NN(OperandType) described{type, uint32_t(shape.size()), shape.data(), scale, zero};
        const int result = NN(Model_addOperand)(it, &described);
        count += result == 0;
        return result;
    }

    uint32_t Tensor(const List& shape, int32_t type = CODE(TENSOR_FLOAT32), float scale = 0,
                    int32_t zero = 0) {
        OK(TryOperand(type, shape, scale, zero));
        return count - 1;
    }

    template <typename Value>
    uint32_t Constant(int32_t type, const List& shape, const std::vector<Value>& values) {
        OK(NN(Model_setOperandValue)(it, Tensor(shape, type), values.data(), values.size() * sizeof(Value)));
        return count - 1;
    }

    uint32_t Int(int32_t value) { return Constant<int32_t>(CODE(INT32), {}, {value}); }

    int Operation(int32_t type, const List& in, const List& out) {
        return NN(Model_addOperation)(it, type, in.size(), in.data(), out.size(), out.data());
    }

    int Identify(const List& in, const List& out) {
        return NN(Model_identifyInputsAndOutputs)(it, in.size(), in.data(), out.size(), out.data());
    }

    int Finish(const List& in, const List& out) {
        OK(Identify(in, out));
        return NN(Model_finish)(it);
    }

    uint32_t count = 0;
};

// x + x
struct Doubling : Model {
    explicit Doubling(const List& shape = {4}) {
        const uint32_t x = Tensor(shape), y = Tensor(shape);
        OK(Operation(CODE(ADD), {x, x, Int(0)}, {y}));
        OK(Finish({x}, {y}));
    }
};

inline NN(Device) * DeviceNamed(const std::string& wanted) {
    uint32_t count = 0;
    OK(NN(_getDeviceCount)(&count));
    for (uint32_t index = 0; index < count; ++index) {
        NN(Device)* device = nullptr;
        const char* name = nullptr;
        OK(NN(_getDevice)(index, &device));
        OK(NN(Device_getName)(device, &name));
        if (name == wanted) {
            return device;
        }
    }
    return nullptr;
}

struct Compilation : HANDLE(Compilation) {
    explicit Compilation(NN(Model) * model, const NN(Device) * device = nullptr, bool finish = true) {
        OK(device ? NN(Compilation_createForDevices)(model, &device, 1, &it)
                  : NN(Compilation_create)(model, &it));
        if (finish) {
            OK(NN(Compilation_finish)(it));
        }
    }
};

struct Execution : HANDLE(Execution) {
    explicit Execution(NN(Compilation) * compilation) { OK(NN(Execution_create)(compilation, &it)); }
    Execution(NN(Compilation) * compilation, const Floats& in, Floats& out) : Execution(compilation) {
        OK(NN(Execution_setInput)(it, 0, nullptr, in.data(), in.size() * 4));
        OK(NN(Execution_setOutput)(it, 0, nullptr, out.data(), out.size() * 4));
    }
};

struct Memory : HANDLE(Memory) {
    explicit Memory(const Floats& values, int protection = PROT_READ | PROT_WRITE)
        : file(memfd_create("test", 0)) {
        EXPECT(write(file, values.data(), values.size() * 4) == ssize_t(values.size() * 4));
        OK(NN(Memory_createFromFd)(values.size() * 4, protection, file, 0, &it));
    }
    ~Memory() { close(file); }

    Floats Read(size_t count) const {
        Floats values(count);
        EXPECT(pread(file, values.data(), count * 4, 0) == ssize_t(count * 4));
        return values;
    }

    const int file;
};
