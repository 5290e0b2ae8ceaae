// Seeded random call sequences over valid models with a few values changed. Nothing may crash.
// usage: random_calls CASES FIRST_SEED COUNT
#include "api.hpp"
#include "cases.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <random>
#include <utility>

namespace {

std::mt19937 generator;
size_t computed = 0, refused = 0;

uint32_t Below(size_t limit) {
    return generator() % limit;
}

template <typename Value> Value OneOf(std::initializer_list<Value> values) {
    return values.begin()[Below(values.size())];
}

// Mostly the pointer itself.
template <typename Object> Object* Maybe(Object* pointer) {
    return Below(150) == 0 ? nullptr : pointer;
}

int Note(int result) {
    EXPECT(result >= 0 && result <= CODE(DEAD_OBJECT));
    refused += result != 0;
    return result;
}

void Mutate(nnship::Case& it) {
    auto& operand = it.operands[Below(it.operands.size())];
    auto& operation = it.operations[Below(it.operations.size())];
    const int32_t number = OneOf<int32_t>({0, 1, 2, 3, 4, 5, 7, -1, -2, -5, INT32_MAX, INT32_MIN});
    switch (Below(12)) {
    case 0:
        operand.type = Below(17);
        break;
    case 1:
        operand.scale = OneOf<float>({0, 1, -1, 0.01F, NAN});
        operand.zeroPoint = OneOf({0, 0, number});
        break;
    case 2:
        operand.shape.resize(Below(7), 1);
        break;
    case 3:
    case 4:
        if (!operand.shape.empty()) {
            operand.shape[Below(operand.shape.size())] = OneOf<uint32_t>({0, 1, 2, 3, 9, UINT32_MAX});
        }
        break;
    case 5:
        operation.code = Below(104);
        break;
    case 6:
        operation.inputs.resize(Below(operation.inputs.size() + 2) + 1);
        operation.inputs[Below(operation.inputs.size())] = Below(it.operands.size() + 1);
        break;
    case 7:
        operand.value.clear();
        operand.constant = Below(2) == 0;
        break;
    default:
        if (operand.value.size() >= 4) {
            std::memcpy(&operand.value[Below(operand.value.size() / 4) * 4], &number, 4);
        }
    }
}

void Build(Model& model, const nnship::Case& it) {
    for (const auto& operand : it.operands) {
        Note(model.TryOperand(operand.type, operand.shape, operand.scale, operand.zeroPoint));
        const NN(SymmPerChannelQuantParams)
            scales{operand.channelAxis, uint32_t(operand.channelScales.size()), operand.channelScales.data()};
        if (scales.scaleCount > 0) {
            Note(NN(Model_setOperandSymmPerChannelQuantParams)(model, model.count - 1, Maybe(&scales)));
        }
        if (operand.type == CODE(MODEL) && operand.value.size() == 4 && operand.value[0] < it.called.size()) {
            Note(NN(Model_setOperandValueFromModel)(model, model.count - 1,
                                                    it.called[operand.value[0]].Build().get()));
        } else if (operand.constant) {
            Note(NN(Model_setOperandValue)(model, model.count - 1,
                                           operand.value.empty() ? nullptr : operand.value.data(),
                                           operand.value.size()));
        }
    }
    for (const auto& operation : it.operations) {
        Note(model.Operation(operation.code, operation.inputs, operation.outputs));
    }
    Note(model.Identify(it.inputs, it.outputs));
}

size_t SizeOf(const nnship::Case::Operand& operand) {
    size_t size = operand.type <= 4                                              ? 4
                  : operand.type == 7 || operand.type == 8 || operand.type == 12 ? 2
                                                                                 : 1;
    for (const uint32_t length : operand.shape) {
        size *= std::min(length, 64U);
    }
    return size;
}

void Sequence(nnship::Case it) {
    // With its outputs left open, a changed model is often still valid, and reaches the kernels.
    for (const uint32_t output : Below(4) != 0 ? it.outputs : List{}) {
        it.operands[output].shape.clear();
    }
    for (uint32_t left = Below(3); left > 0; --left) {
        Mutate(it);
    }
    std::deque<nnship::Bytes> buffers;
    Memory mapped(Floats(256));
    Model model;
    HANDLE(Compilation) compilation;
    HANDLE(MemoryDesc) description;
    HANDLE(Memory) described;
    HANDLE(Burst) burst;
    HANDLE(Execution) execution;
    HANDLE(Event) event;
    NN(Device)* device = nullptr;
    uint32_t devices = 0;
    OK(NN(_getDeviceCount)(&devices));
    OK(NN(_getDevice)(Below(2) * (devices - 1), &device));
    uint32_t dimensions[64];
    uint64_t duration = 0;
    bool supported[64];
    NnshipPlacement placement;
    const auto make = [](auto& handle, auto create) {
        if (handle.it == nullptr) {
            Note(create(Maybe(&handle.it)));
        }
    };
    const std::vector<std::function<void()>> path{
        [&] { Build(model, it); },
        [&] { Note(NN(Model_finish)(Maybe(model.it))); },
        [&] {
            make(compilation, [&](auto to) {
                return Below(2) ? NN(Compilation_create)(model, to)
                                : NN(Compilation_createForDevices)(model, Maybe(&device), 1, to);
            });
        },
        [&] { Note(NN(Compilation_finish)(compilation)); },
        [&] {
            make(execution, [&](auto to) { return NN(Execution_create)(compilation, to); });
            Note(NN(Execution_setLoopTimeout)(execution, 10'000'000));
        },
        [&] {
            for (size_t index = 0; index < it.inputs.size(); ++index) {
                auto& bytes = buffers.emplace_back(it.samples[0][index]);
                bytes.resize(SizeOf(it.operands[it.inputs[index]]));
                Note(NN(Execution_setInput)(execution, index, nullptr, Maybe(bytes.data()), bytes.size()));
            }
            for (size_t index = 0; index < it.outputs.size(); ++index) {
                auto& bytes = buffers.emplace_back(it.outputSizes[index] *
                                                   (it.operands[it.outputs[index]].shape.empty() ? 8 : 1));
                Note(NN(Execution_setOutput)(execution, index, nullptr, bytes.data(), bytes.size()));
            }
        },
        [&] {
            make(event, [&](auto to) {
                return Below(2) ? NN(Execution_startCompute)(execution, to)
                                : NN(Execution_compute)(execution);
            });
            Note(NN(Event_wait)(event));
            computed += NN(Execution_getOutputOperandRank)(execution, 0, dimensions) == 0;
        },
    };
    const std::vector<std::function<void()>> detours{
        [&] { NN(Model_free)(std::exchange(model.it, nullptr)); },
        [&] { NN(Compilation_free)(std::exchange(compilation.it, nullptr)); },
        [&] { NN(Execution_free)(std::exchange(execution.it, nullptr)); },
        [&] { NN(Memory_free)(std::exchange(mapped.it, nullptr)); },
        [&] { Note(NN(Model_getSupportedOperationsForDevices)(model, &device, Below(2), Maybe(supported))); },
        [&] { Note(NN(Model_setOperandValueFromMemory)(model, Below(8), mapped, Below(1100), 4)); },
        [&] { Note(NN(Model_setOperandValueFromModel)(model, Below(8), model)); },
        [&] { Note(NN(Model_setOperandExtensionData)(model, Below(8), dimensions, 0)); },
        [&] { Note(NN(Model_relaxComputationFloat32toFloat16)(model, true)); },
        [&] { Note(NN(Compilation_setTimeout)(compilation, OneOf<uint64_t>({0, 1, UINT64_MAX}))); },
        [&] { Note(NnshipCompilation_getPlacement(compilation, Below(3), &placement)); },
        [&] { make(burst, [&](auto to) { return NN(Burst_create)(compilation, to); }); },
        [&] { Note(NN(Execution_burstCompute)(execution, burst)); },
        [&] { Note(NN(Execution_setInput)(execution, Below(3) - 1, nullptr, nullptr, 0)); },
        [&] { Note(NN(Execution_setOutput)(execution, Below(3) - 1, nullptr, nullptr, 0)); },
        [&] {
            Note(NN(Execution_setOutputFromMemory)(execution, 0, nullptr, mapped, Below(1100),
                                                   it.outputSizes[0]));
        },
        [&] { Note(NN(Execution_setReusable)(execution, true)); },
        [&] { Note(NN(Execution_enableInputAndOutputPadding)(execution, true)); },
        [&] {
            Note(NN(Compilation_getPreferredMemoryPaddingForInput)(compilation, Below(3), Maybe(dimensions)));
        },
        [&] { Note(NN(Execution_setMeasureTiming)(execution, true)); },
        [&] { Note(NN(Execution_setTimeout)(execution, OneOf<uint64_t>({0, 1, UINT64_MAX}))); },
        [&] { Note(NN(Execution_getDuration)(execution, Below(6) - 1, &duration)); },
        [&] { Note(NN(Execution_getOutputOperandDimensions)(execution, Below(3) - 1, dimensions)); },
        [&] {
            make(event, [&](auto to) {
                return NN(Execution_startComputeWithDependencies)(execution, nullptr, Below(2), Below(2), to);
            });
        },
        [&] {
            make(description, NN(MemoryDesc_create));
            Note((Below(2) ? NN(MemoryDesc_addInputRole)
                           : NN(MemoryDesc_addOutputRole))(description, compilation, Below(2), 1));
            Note(NN(MemoryDesc_finish)(description));
            make(described, [&](auto to) { return NN(Memory_createFromDesc)(description, to); });
            Note(NN(Memory_copy)(described, mapped));
            Note((Below(2) ? NN(Execution_setInputFromMemory)
                           : NN(Execution_setOutputFromMemory))(execution, 0, nullptr, described, 0, 0));
        },
    };
    for (const auto& step : path) {
        while (Below(6) == 0) {
            Below(5) == 0 ? path[Below(path.size() - 1) + 1]() : detours[Below(detours.size())]();
        }
        step();
    }
    detours[Below(detours.size())]();
}

} // namespace

int main(int, char** arguments) {
    const std::vector<nnship::Case> cases = nnship::ReadCases(arguments[1]);
    const unsigned first = std::stoul(arguments[2]), count = std::stoul(arguments[3]);
    for (unsigned seed = first; seed < first + count; ++seed) {
        std::fprintf(stderr, "seed %u, case %zu\n", seed, seed % cases.size());
        generator.seed(seed);
        Sequence(cases[seed % cases.size()]);
    }
    std::printf("%zu %zu\n", computed, refused);
}
