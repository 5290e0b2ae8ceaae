// The C ABI's contract, one scenario a run.
#include "api.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <sys/eventfd.h>
#include <utility>

namespace {

const Floats ones{1, 2, 3, 4}, twos{2, 4, 6, 8};

bool Supports(const char* name, const Model& model, size_t operation = 0) {
    const NN(Device)* device = DeviceNamed(name);
    bool supported[8] = {};
    OK(NN(Model_getSupportedOperationsForDevices)(model, &device, 1, supported));
    return supported[operation];
}

void devices() {
    const NN(Device)* reference = DeviceNamed("armnn-CpuRef");
    int32_t type = 0;
    int64_t level = 0;
    const char* version = "";
    OK(NN(Device_getType)(reference, &type));
    OK(NN(Device_getFeatureLevel)(reference, &level));
    OK(NN(Device_getVersion)(reference, &version));
    OK(NN(Device_wait)(reference));
    EXPECT(type == CODE(DEVICE_CPU) && level == 31 && *version != 0);
    uint32_t count = 0;
    NN(Device)* last = nullptr;
    OK(NN(_getDeviceCount)(&count));
    OK(NN(_getDevice)(count - 1, &last));
    EXPECT(last == DeviceNamed("nnapi-reference") && NN(_getRuntimeFeatureLevel)() == 31);
    NN(Device)* none = nullptr;
    GIVES(BAD_DATA, NN(_getDevice)(99, &none));
    const NN(Device) * twice[] = {reference, reference};
    Doubling model;
    HANDLE(Compilation) compilation;
    GIVES(BAD_DATA, NN(Compilation_createForDevices)(model, twice, 2, &compilation.it));
    GIVES(BAD_DATA, NN(Compilation_createForDevices)(model, twice, 0, &compilation.it));
}

void bad_operands() {
    Model model;
    GIVES(BAD_DATA, model.TryOperand(99));
    GIVES(BAD_DATA, model.TryOperand(CODE(INT32), {1}));
    GIVES(BAD_DATA, model.TryOperand(CODE(TENSOR_FLOAT32), {1}, 0.5));
    GIVES(BAD_DATA, model.TryOperand(CODE(TENSOR_FLOAT32), {65536, 65536, 65536, 65536}));
    for (const float scale : {0.F, -1.F, NAN, INFINITY}) {
        GIVES(BAD_DATA, model.TryOperand(CODE(TENSOR_QUANT8_ASYMM), {1}, scale));
    }
    GIVES(BAD_DATA, model.TryOperand(CODE(TENSOR_QUANT8_ASYMM), {1}, 1, 256));
    GIVES(BAD_DATA, model.TryOperand(CODE(TENSOR_QUANT8_ASYMM_SIGNED), {1}, 1, 128));
    GIVES(BAD_DATA, model.TryOperand(CODE(TENSOR_QUANT16_SYMM), {1}, 1, 1));
    GIVES(UNEXPECTED_NULL, NN(Model_addOperand)(model, nullptr));
    const NN(OperandType) noDimensions{CODE(TENSOR_FLOAT32), 1, nullptr, 0, 0};
    GIVES(BAD_DATA, NN(Model_addOperand)(model, &noDimensions));
    const uint32_t x = model.Tensor({4}), open = model.Tensor({0});
    GIVES(BAD_DATA, NN(Model_setOperandValue)(model, x, ones.data(), 12));
    GIVES(BAD_DATA, NN(Model_setOperandValue)(model, open, ones.data(), 4));
    GIVES(BAD_DATA, NN(Model_setOperandValue)(model, -1, ones.data(), 16));
    GIVES(UNEXPECTED_NULL, NN(Model_setOperandValue)(model, x, nullptr, 16));
    const uint32_t filter = model.Tensor({4, 2}, CODE(TENSOR_QUANT8_SYMM_PER_CHANNEL));
    const NN(SymmPerChannelQuantParams) wrongAxis{1, 4, ones.data()}, right{0, 4, ones.data()},
        none{0, 4, nullptr};
    GIVES(BAD_DATA, NN(Model_setOperandSymmPerChannelQuantParams)(model, filter, &none));
    GIVES(BAD_DATA, NN(Model_setOperandSymmPerChannelQuantParams)(model, filter, &wrongAxis));
    GIVES(BAD_DATA, NN(Model_setOperandSymmPerChannelQuantParams)(model, x, &right));
    OK(NN(Model_setOperandSymmPerChannelQuantParams)(model, filter, &right));
}

void bad_graphs() {
    const auto finish = [](const List& outputShape, auto wire) {
        Model model;
        const List t{model.Tensor({4}), model.Tensor({4}), model.Tensor(outputShape), model.Tensor({3})};
        wire(model, t);
        return model.Finish({t[0], t[3]}, {t[2]});
    };
    OK(finish({4}, [](Model& m, const List& t) {
        GIVES(BAD_DATA, m.Operation(CODE(ADD), {t[0], t[0]}, {t[2]}));
        GIVES(BAD_DATA, m.Operation(CODE(ADD), {t[0], t[0], t[0]}, {t[2]}));
        GIVES(BAD_DATA, m.Operation(CODE(RNN), {t[0]}, {t[2]}));
        EXPECT(std::strstr(Nnship_getLastError(), "RNN: it has the wrong number or types of inputs"));
        GIVES(BAD_DATA, m.Operation(CODE(SPACE_TO_DEPTH), {t[0], m.Int(2)}, {t[2]}));
        EXPECT(std::strstr(Nnship_getLastError(), "its input 0 must have a rank of 4"));
        GIVES(UNEXPECTED_NULL, NN(Model_addOperation)(m, CODE(RELU), 0, nullptr, 1, &t[2]));
        GIVES(UNEXPECTED_NULL, NN(Model_addOperation)(m, CODE(RELU), 1, &t[0], 0, nullptr));
        GIVES(UNEXPECTED_NULL, NN(Model_identifyInputsAndOutputs)(m, 1, &t[0], 0, nullptr));
        GIVES(BAD_DATA, m.Operation(CODE(RELU), {77}, {t[2]}));
        GIVES(BAD_DATA, m.Operation(5000, {t[0]}, {t[2]}));
        GIVES(BAD_DATA, m.Identify({t[0]}, {t[0]}));
        OK(m.Operation(CODE(RELU), {t[0]}, {t[2]}));
    }));
    GIVES(BAD_DATA, finish({4}, [](Model&, const List&) {}));
    GIVES(BAD_DATA, finish({4}, [](Model& m, const List& t) { m.Operation(CODE(RELU), {t[1]}, {t[2]}); }));
    GIVES(BAD_DATA, finish({4}, [](Model& m, const List& t) {
              m.Operation(CODE(RELU), {t[1]}, {t[2]});
              m.Operation(CODE(RELU), {t[2]}, {t[1]});
          }));
}

void faults_pass_finish_and_fail_to_compile() {
    const auto fails = [](uint32_t otherSize, uint32_t outputSize, int32_t fuse, const char* message) {
        Model model;
        const uint32_t x = model.Tensor({4}), other = model.Tensor({otherSize}),
                       y = model.Tensor({outputSize});
        OK(model.Operation(CODE(ADD), {x, other, model.Int(fuse)}, {y}));
        OK(model.Finish({x, other}, {y}));
        EXPECT(!Supports("nnapi-reference", model) && !Supports("armnn-CpuRef", model));
        GIVES(BAD_DATA, NN(Compilation_finish)(Compilation(model, nullptr, false)));
        EXPECT(std::strstr(Nnship_getLastError(), message));
    };
    fails(4, 5, 0, "operation 0 (ADD): the shape [4] is declared as [5]");
    fails(3, 4, 0, "operation 0 (ADD): its inputs do not broadcast");
    fails(4, 4, 4, "operation 0 (ADD): its activation is unknown");
}

void a_failed_finish_closes_the_model() {
    Model empty, twice;
    GIVES(BAD_DATA, NN(Model_finish)(empty));
    GIVES(BAD_STATE, empty.TryOperand(CODE(INT32)));
    const uint32_t x = twice.Tensor({4}), y = twice.Tensor({4});
    OK(twice.Operation(CODE(RELU), {x}, {y}));
    OK(twice.Operation(CODE(NEG), {x}, {y}));
    GIVES(BAD_DATA, twice.Finish({x}, {y}));
    GIVES(BAD_STATE, twice.TryOperand(CODE(INT32)));
    GIVES(BAD_STATE, NN(Model_finish)(twice));
}

// Each of these is in docs/nnapi.md.
void what_android_refuses_but_has_always_worked_here() {
    Model model;
    const uint32_t unused = 7, x = model.Tensor({4}), late = model.Tensor({4}), y = model.Tensor({4});
    const NN(OperandType) scalar{CODE(INT32), 0, &unused, 0, 0},
        vague{CODE(TENSOR_FLOAT32), 0, nullptr, 0, 0};
    OK(model.Operation(CODE(ADD), {x, late, model.Int(0)}, {y}));
    OK(NN(Model_addOperand)(model, &scalar));
    GIVES(BAD_DATA, model.Finish({x}, {y}));
    OK(NN(Model_setOperandValue)(model, late, ones.data(), 16));
    OK(NN(Model_finish)(model));
    Floats out(4);
    Execution execution{Compilation(model)};
    OK(NN(Execution_setInput)(execution, 0, &vague, ones.data(), 16));
    OK(NN(Execution_setOutput)(execution, 0, &vague, out.data(), 16));
    OK(NN(Execution_compute)(execution));
    EXPECT(out == twos);

    Model noInputs;
    const uint32_t result = noInputs.Tensor({4});
    OK(noInputs.Operation(CODE(ABS), {noInputs.Constant(CODE(TENSOR_FLOAT32), {4}, ones)}, {result}));
    OK(NN(Model_identifyInputsAndOutputs)(noInputs, 0, nullptr, 1, &result));
    OK(NN(Model_finish)(noInputs));
}

void large_constants_are_copied_at_finish() {
    Floats weights(100, 1), out(100);
    Model model;
    const uint32_t x = model.Tensor({100}), y = model.Tensor({100});
    OK(model.Operation(CODE(ADD), {x, model.Constant(CODE(TENSOR_FLOAT32), {100}, weights), model.Int(0)},
                       {y}));
    weights.assign(100, 2);
    OK(model.Finish({x}, {y}));
    weights.assign(100, 3);
    OK(NN(Execution_compute)(Execution(Compilation(model), Floats(100, 10), out)));
    EXPECT(out == Floats(100, 12));
}

void parameters_as_inputs() {
    Model model;
    const uint32_t x = model.Tensor({4}), fuse = model.Tensor({}, CODE(INT32)), y = model.Tensor({4});
    OK(model.Operation(CODE(ADD), {x, x, fuse}, {y}));
    OK(model.Finish({x, fuse}, {y}));
    const Floats in{-1, 0.25, 2, 4},
        byCode[] = {{-2, 0.5, 4, 8}, {0, 0.5, 4, 8}, {-1, 0.5, 1, 1}, {0, 0.5, 4, 6}};
    for (const char* name : {"any", "armnn-CpuRef", "nnapi-reference"}) {
        Floats out(4);
        int32_t code = 0;
        Execution execution(Compilation(model, DeviceNamed(name)), in, out);
        OK(NN(Execution_setInput)(execution, 1, nullptr, &code, 4));
        OK(NN(Execution_setReusable)(execution, true));
        for (const int32_t each : {0, 1, 2, 9, 3, 0, 2}) {
            code = each;
            EXPECT(NN(Execution_compute)(execution) == (code == 9 ? CODE(OP_FAILED) : CODE(NO_ERROR)));
            EXPECT(code == 9 || out == byCode[code]);
        }
    }
}

// The test reads the log, to count the plans that were made.
void plans_are_kept_by_value() {
    Model model;
    const uint32_t x = model.Tensor({8}), begin = model.Tensor({1}, CODE(TENSOR_INT32)),
                   y = model.Tensor({1});
    OK(model.Operation(CODE(SLICE), {x, begin, model.Constant<int32_t>(CODE(TENSOR_INT32), {1}, {1})}, {y}));
    OK(model.Finish({x, begin}, {y}));
    const Floats in{0, 1, 2, 3, 4, 5, 6, 7};
    Compilation compilation(model);
    for (const int32_t place : {0, 1, 2, 3, 0, 1, 2, 3, 4, 3, 0}) {
        Floats out(1);
        Execution execution(compilation, in, out);
        OK(NN(Execution_setInput)(execution, 1, nullptr, &place, 4));
        OK(NN(Execution_compute)(execution));
        EXPECT(out[0] == place);
    }
}

// The shape of the last output depends on a value that the model itself computes.
void computed_parameters() {
    Model model;
    const uint32_t x = model.Tensor({4}), half = model.Tensor({1}, CODE(TENSOR_INT32)),
                   times = model.Tensor({1}, CODE(TENSOR_INT32)), tiled = model.Tensor({}),
                   y = model.Tensor({});
    OK(model.Operation(CODE(ADD), {half, half, model.Int(0)}, {times}));
    OK(model.Operation(CODE(TILE), {x, times}, {tiled}));
    OK(model.Operation(CODE(NEG), {tiled}, {y}));
    OK(model.Finish({x, half}, {y}));
    Floats out(8);
    int32_t given = 0;
    Execution execution(Compilation(model), ones, out);
    OK(NN(Execution_setInput)(execution, 1, nullptr, &given, 4));
    OK(NN(Execution_setReusable)(execution, true));
    for (const int32_t each : {0, 2, 1}) {
        const int expected = (given = each) > 1 ? CODE(OUTPUT_INSUFFICIENT_SIZE) : CODE(NO_ERROR);
        uint32_t length = 99;
        EXPECT(NN(Execution_compute)(execution) == expected);
        EXPECT(NN(Execution_getOutputOperandDimensions)(execution, 0, &length) == expected &&
               length == 8U * each);
    }
    EXPECT(out == (Floats{-1, -2, -3, -4, -1, -2, -3, -4}));
}

void an_endless_loop_times_out() {
    Model always, model;
    const uint32_t seen = always.Tensor({1}), answer = always.Tensor({1}, CODE(TENSOR_BOOL8));
    OK(always.Operation(CODE(GREATER_EQUAL), {seen, seen}, {answer}));
    OK(always.Finish({seen}, {answer}));
    const uint32_t x = model.Tensor({1}), y = model.Tensor({1}), condition = model.Tensor({}, CODE(MODEL)),
                   body = model.Tensor({}, CODE(MODEL));
    GIVES(BAD_STATE, NN(Model_setOperandValueFromModel)(model, body, model));
    OK(NN(Model_setOperandValueFromModel)(model, condition, always));
    OK(NN(Model_setOperandValueFromModel)(model, body, Doubling({1})));
    GIVES(BAD_DATA, model.Operation(CODE(WHILE), {body, condition, x}, {y}));
    OK(model.Operation(CODE(WHILE), {condition, body, x}, {y}));
    OK(model.Finish({x}, {y}));
    const Floats in(1);
    Floats out(1);
    Execution execution(Compilation(model), in, out);
    OK(NN(Execution_setLoopTimeout)(execution, 1'000'000));
    GIVES(MISSED_DEADLINE_TRANSIENT, NN(Execution_compute)(execution));
    EXPECT(std::strstr(Nnship_getLastError(), "operation 0 (WHILE): the loop's time-out has passed"));
}

void reusable_and_padded_executions() {
    Doubling model;
    Compilation compilation(model, nullptr, false);
    uint32_t alignment = 0, padding = 0;
    GIVES(BAD_STATE, NN(Compilation_getPreferredMemoryAlignmentForInput)(compilation, 0, &alignment));
    OK(NN(Compilation_finish)(compilation));
    GIVES(BAD_DATA, NN(Compilation_getPreferredMemoryPaddingForInput)(compilation, 1, &padding));
    OK(NN(Compilation_getPreferredMemoryAlignmentForOutput)(compilation, 0, &alignment));
    OK(NN(Compilation_getPreferredMemoryPaddingForOutput)(compilation, 0, &padding));
    EXPECT(alignment == 64 && padding == 1);
    Floats in(6), out(6, 7);
    Execution execution(compilation);
    GIVES(BAD_DATA, NN(Execution_setInput)(execution, 0, nullptr, in.data(), 24));
    OK(NN(Execution_enableInputAndOutputPadding)(execution, true));
    GIVES(BAD_DATA, NN(Execution_setInput)(execution, 0, nullptr, in.data(), 12));
    OK(NN(Execution_setInput)(execution, 0, nullptr, in.data(), 24));
    GIVES(BAD_STATE, NN(Execution_enableInputAndOutputPadding)(execution, false));
    OK(NN(Execution_setOutput)(execution, 0, nullptr, out.data(), 24));
    OK(NN(Execution_setReusable)(execution, true));
    for (const float value : {1.F, 2.F, 3.F, 4.F}) {
        std::fill(in.begin(), in.end(), value);
        HANDLE(Event) event;
        OK(value == 1 || value == 4 ? NN(Execution_compute)(execution)
                                    : NN(Execution_startCompute)(execution, &event.it));
        OK(event.it ? NN(Event_wait)(event) : 0);
        EXPECT(out[3] == 2 * value && out[4] == 7);
    }
    GIVES(BAD_STATE, NN(Execution_setReusable)(execution, false));
}

void calls_out_of_order() {
    Model unfinished;
    HANDLE(Compilation) none;
    GIVES(BAD_STATE, NN(Compilation_create)(unfinished, &none.it));
    Doubling model;
    GIVES(BAD_STATE, model.TryOperand(CODE(INT32)));
    GIVES(BAD_STATE, NN(Model_finish)(model));
    Compilation compilation(model, nullptr, false);
    HANDLE(Execution) early;
    GIVES(BAD_STATE, NN(Execution_create)(compilation, &early.it));
    GIVES(BAD_DATA, NN(Compilation_setPreference)(compilation, 3));
    GIVES(BAD_DATA, NN(Compilation_setPriority)(compilation, 1));
    OK(NN(Compilation_finish)(compilation));
    GIVES(BAD_STATE, NN(Compilation_setPreference)(compilation, 0));
    Execution execution(compilation);
    Floats out(4);
    uint32_t rank = 0;
    GIVES(BAD_DATA, NN(Execution_compute)(execution));
    GIVES(BAD_STATE, NN(Execution_getOutputOperandRank)(execution, 0, &rank));
    GIVES(BAD_DATA, NN(Execution_setInput)(execution, 1, nullptr, ones.data(), 16));
    GIVES(BAD_DATA, NN(Execution_setInput)(execution, 0, nullptr, ones.data(), 15));
    OK(NN(Execution_setInput)(execution, 0, nullptr, ones.data(), 16));
    GIVES(BAD_STATE, NN(Execution_setInput)(execution, 0, nullptr, ones.data(), 16));
    OK(NN(Execution_setOutput)(execution, 0, nullptr, out.data(), 16));
    OK(NN(Execution_compute)(execution));
    GIVES(BAD_STATE, NN(Execution_compute)(execution));
    EXPECT(out == twos);
}

void operations_in_any_order() {
    Model model;
    const uint32_t x = model.Tensor({4}), between = model.Tensor({}), y = model.Tensor({4}),
                   unused = model.Tensor({});
    OK(model.Operation(CODE(NEG), {between}, {y}));
    OK(model.Operation(CODE(MUL), {x, model.Constant(CODE(TENSOR_FLOAT32), {1}, Floats{-2}), model.Int(0)},
                       {between}));
    OK(model.Operation(CODE(EXP), {x}, {unused}));
    OK(model.Finish({x}, {y}));
    Floats out(4);
    OK(NN(Execution_compute)(Execution(Compilation(model), ones, out)));
    EXPECT(out == twos);
}

void support_is_in_the_order_added() {
    Model model;
    const uint32_t x = model.Tensor({4}), between = model.Tensor({4}), y = model.Tensor({}, CODE(INT32));
    OK(model.Operation(CODE(RANK), {between}, {y}));
    OK(model.Operation(CODE(RELU), {x}, {between}));
    OK(model.Finish({x}, {y}));
    EXPECT(!Supports("armnn-CpuRef", model, 0) && Supports("armnn-CpuRef", model, 1));
    GIVES(BAD_DATA, NN(Compilation_finish)(Compilation(model, DeviceNamed("armnn-CpuRef"), false)));
    EXPECT(std::strstr(Nnship_getLastError(), "none of the devices takes operation 0 (RANK)"));
    OK(NN(Compilation_finish)(Compilation(model, nullptr, false)));
}

void open_shapes() {
    Doubling model({0});
    Compilation compilation(model);
    for (const uint32_t size : {4, 2, 1, 3, 4, 5, 6, 7, 4}) {
        const Floats in(size, 3);
        Floats out(4);
        Execution execution(compilation);
        const NN(OperandType) type{CODE(TENSOR_FLOAT32), 1, &size, 0, 0};
        GIVES(BAD_DATA, NN(Execution_setInput)(execution, 0, nullptr, in.data(), size * 4));
        OK(NN(Execution_setInput)(execution, 0, &type, in.data(), size * 4));
        OK(NN(Execution_setOutput)(execution, 0, nullptr, out.data(), 16));
        const int expected = size > 4 ? CODE(OUTPUT_INSUFFICIENT_SIZE) : CODE(NO_ERROR);
        uint32_t found = 0;
        EXPECT(NN(Execution_compute)(execution) == expected);
        EXPECT(NN(Execution_getOutputOperandDimensions)(execution, 0, &found) == expected && found == size);
        EXPECT(size > 4 ? out == Floats(4) : out[size - 1] == 6);
    }
}

void mapped_memory() {
    Memory weights({0, 0, 0, 0, 1, 2, 3, 4}, PROT_READ), result(Floats(4));
    HANDLE(Memory) none;
    GIVES(BAD_DATA, NN(Memory_createFromFd)(33, PROT_READ, weights.file, 0, &none.it));
    GIVES(BAD_DATA, NN(Memory_createFromFd)(16, PROT_READ, -1, 0, &none.it));
    GIVES(BAD_DATA,
          NN(Memory_createFromAHardwareBuffer)(reinterpret_cast<AHardwareBuffer*>(&none), &none.it));
    Model model;
    const uint32_t x = model.Tensor({4}), constant = model.Tensor({4}), y = model.Tensor({4});
    GIVES(BAD_DATA, NN(Model_setOperandValueFromMemory)(model, constant, weights, 20, 16));
    GIVES(BAD_DATA, NN(Model_setOperandValueFromMemory)(model, constant, weights, SIZE_MAX - 7, 16));
    OK(NN(Model_setOperandValueFromMemory)(model, constant, weights, 16, 16));
    OK(model.Operation(CODE(ADD), {x, constant, model.Int(0)}, {y}));
    OK(model.Finish({x}, {y}));
    Execution execution{Compilation(model)};
    OK(NN(Execution_setInputFromMemory)(execution, 0, nullptr, weights, 16, 16));
    GIVES(BAD_DATA, NN(Execution_setOutputFromMemory)(execution, 0, nullptr, weights, 0, 16));
    OK(NN(Execution_setOutputFromMemory)(execution, 0, nullptr, result, 0, 16));
    NN(Memory_free)(std::exchange(weights.it, nullptr));
    NN(Model_free)(std::exchange(model.it, nullptr));
    OK(NN(Execution_compute)(execution));
    EXPECT(result.Read(4) == twos);
}

void described_memory() {
    Doubling model;
    Compilation first(model), second(model);
    HANDLE(MemoryDesc) description;
    HANDLE(Memory) between;
    OK(NN(MemoryDesc_create)(&description.it));
    GIVES(BAD_DATA, NN(MemoryDesc_finish)(description));
    GIVES(BAD_DATA, NN(MemoryDesc_addInputRole)(description, Compilation(model, nullptr, false), 0, 1));
    OK(NN(MemoryDesc_addOutputRole)(description, first, 0, 1));
    OK(NN(MemoryDesc_addInputRole)(description, second, 0, 1));
    GIVES(BAD_DATA, NN(MemoryDesc_setDimensions)(description, 1, List{5}.data()));
    GIVES(BAD_STATE, NN(Memory_createFromDesc)(description, &between.it));
    OK(NN(MemoryDesc_finish)(description));
    OK(NN(Memory_createFromDesc)(description, &between.it));
    Memory copy(Floats(4));
    GIVES(BAD_DATA, NN(Memory_copy)(between, copy));
    Execution writing(first), reading(second);
    Floats out(4);
    GIVES(BAD_DATA, NN(Execution_setInputFromMemory)(writing, 0, nullptr, between, 0, 0));
    OK(NN(Execution_setInput)(writing, 0, nullptr, ones.data(), 16));
    OK(NN(Execution_setOutputFromMemory)(writing, 0, nullptr, between, 0, 0));
    OK(NN(Execution_setInputFromMemory)(reading, 0, nullptr, between, 0, 0));
    OK(NN(Execution_setOutput)(reading, 0, nullptr, out.data(), 16));
    HANDLE(Event) written, read;
    OK(NN(Execution_startCompute)(writing, &written.it));
    OK(NN(Execution_startComputeWithDependencies)(reading, &written.it, 1, 0, &read.it));
    OK(NN(Event_wait)(read));
    OK(NN(Memory_copy)(between, copy));
    EXPECT(copy.Read(4) == twos && out == (Floats{4, 8, 12, 16}));
    GIVES(BAD_DATA, NN(Memory_copy)(Memory(Floats(5)), between));
    GIVES(BAD_DATA, NN(Memory_copy)(between, copy));
}

void fences() {
    Doubling model;
    Floats in(4), out(4);
    Execution execution(Compilation(model), in, out);
    const int signal = eventfd(0, 0);
    HANDLE(Event) fence, done;
    GIVES(BAD_DATA, NN(Event_createFromSyncFenceFd)(-1, &fence.it));
    OK(NN(Event_createFromSyncFenceFd)(signal, &fence.it));
    OK(NN(Execution_startComputeWithDependencies)(execution, &fence.it, 1, 0, &done.it));
    int descriptor = 0;
    GIVES(BAD_DATA, NN(Event_getSyncFenceFd)(done, &descriptor));
    EXPECT(descriptor == -1);
    OK(NN(Event_getSyncFenceFd)(fence, &descriptor));
    // An execution that did not wait would read the zeros.
    usleep(200'000);
    std::copy(ones.begin(), ones.end(), in.begin());
    eventfd_write(descriptor, 1);
    OK(NN(Event_wait)(done));
    EXPECT(out == twos);
}

void timing_and_timeouts() {
    Doubling model;
    const NN(Device)* device = DeviceNamed("armnn-CpuRef");
    Compilation anywhere(model), pinned(model, device), hurried(model, device, false);
    Floats out(4);
    GIVES(BAD_DATA, NN(Execution_setMeasureTiming)(Execution(anywhere), true));
    GIVES(BAD_DATA, NN(Execution_setTimeout)(Execution(anywhere), 1));
    OK(NN(Compilation_setTimeout)(hurried, 1));
    GIVES(MISSED_DEADLINE_TRANSIENT, NN(Compilation_finish)(hurried));
    Execution late(pinned, ones, out), timed(pinned, ones, out), untimed(pinned, ones, out);
    HANDLE(Event) event;
    OK(NN(Execution_setTimeout)(late, 1));
    OK(NN(Execution_startCompute)(late, &event.it));
    GIVES(MISSED_DEADLINE_TRANSIENT, NN(Event_wait)(event));
    OK(NN(Execution_setTimeout)(timed, UINT64_MAX));
    OK(NN(Execution_setMeasureTiming)(timed, true));
    HANDLE(Burst) burst, foreign;
    OK(NN(Burst_create)(pinned, &burst.it));
    OK(NN(Burst_create)(anywhere, &foreign.it));
    GIVES(BAD_DATA, NN(Execution_burstCompute)(timed, foreign));
    OK(NN(Execution_burstCompute)(timed, burst));
    OK(NN(Execution_compute)(untimed));
    uint64_t hardware = 0, driver = 0, nothing = 0;
    OK(NN(Execution_getDuration)(timed, CODE(DURATION_ON_HARDWARE), &hardware));
    OK(NN(Execution_getDuration)(timed, CODE(DURATION_IN_DRIVER), &driver));
    OK(NN(Execution_getDuration)(untimed, CODE(DURATION_IN_DRIVER), &nothing));
    EXPECT(0 < hardware && hardware <= driver && driver < UINT64_MAX && nothing == UINT64_MAX && out == twos);
}

// With programs/offset_plugin.c, whose operation adds the extension data of its second input.
void extensions() {
    const char* name = "org.nnship.test";
    bool own = false, foreign = true;
    OK(NN(Device_getExtensionSupport)(DeviceNamed(name), name, &own));
    OK(NN(Device_getExtensionSupport)(DeviceNamed("armnn-CpuRef"), name, &foreign));
    EXPECT(own && !foreign);
    for (const float offset : {10.F, NAN}) {
        Model model;
        int32_t operation = 0, type = 0;
        GIVES(BAD_DATA, NN(Model_getExtensionOperationType)(model, "org.nnship.absent", 7, &operation));
        GIVES(BAD_DATA, NN(Model_getExtensionOperationType)(model, name, 8, &operation));
        OK(NN(Model_getExtensionOperationType)(model, name, 7, &operation));
        OK(NN(Model_getExtensionOperandType)(model, name, 3, &type));
        const uint32_t x = model.Tensor({4}), y = model.Tensor({}),
                       token = model.Constant<uint16_t>(type, {}, {0});
        GIVES(BAD_DATA, NN(Model_setOperandExtensionData)(model, x, &offset, 4));
        OK(NN(Model_setOperandExtensionData)(model, token, &offset, 4));
        OK(model.Operation(operation, {x, token}, {y}));
        OK(model.Finish({x}, {y}));
        GIVES(BAD_DATA, NN(Compilation_finish)(Compilation(model, DeviceNamed("armnn-CpuRef"), false)));
        Execution execution{Compilation(model)};
        alignas(4) char misaligned[33] = {};
        std::memcpy(misaligned + 1, ones.data(), 16);
        OK(NN(Execution_setInput)(execution, 0, nullptr, misaligned + 1, 16));
        OK(NN(Execution_setOutput)(execution, 0, nullptr, misaligned + 17, 16));
        if (std::isnan(offset)) {
            GIVES(OP_FAILED, NN(Execution_compute)(execution));
            EXPECT(std::string(Nnship_getLastError()) == "the offset is not a number");
        } else {
            OK(NN(Execution_compute)(execution));
            EXPECT(std::memcmp(misaligned + 17, Floats{11, 12, 13, 14}.data(), 16) == 0);
        }
    }
}

} // namespace

#define SCENARIO(name) {#name, name}

int main(int, char** arguments) {
    const std::map<std::string, void (*)()> scenarios{
        SCENARIO(devices),
        SCENARIO(bad_operands),
        SCENARIO(bad_graphs),
        SCENARIO(faults_pass_finish_and_fail_to_compile),
        SCENARIO(a_failed_finish_closes_the_model),
        SCENARIO(what_android_refuses_but_has_always_worked_here),
        SCENARIO(large_constants_are_copied_at_finish),
        SCENARIO(parameters_as_inputs),
        SCENARIO(plans_are_kept_by_value),
        SCENARIO(computed_parameters),
        SCENARIO(an_endless_loop_times_out),
        SCENARIO(reusable_and_padded_executions),
        SCENARIO(calls_out_of_order),
        SCENARIO(operations_in_any_order),
        SCENARIO(support_is_in_the_order_added),
        SCENARIO(open_shapes),
        SCENARIO(mapped_memory),
        SCENARIO(described_memory),
        SCENARIO(fences),
        SCENARIO(timing_and_timeouts),
        SCENARIO(extensions)};
    scenarios.at(arguments[1])();
    std::puts("passed");
}
