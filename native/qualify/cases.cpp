#include "cases.hpp"

#include <nnship/nnapi_report.h>

#include <cstring>
#include <fstream>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace nnship {
namespace {

constexpr uint32_t caseFormat = 2;
// So that a loop that never ends costs little, and a slow device fails no other.
constexpr uint64_t shortLoopTimeout = 5'000'000;

class Reader {
public:
    explicit Reader(const std::string& path) : m_File(path, std::ios::binary) {}

    template <typename Number = uint32_t> Number Next() {
        Number number{};
        Read(&number, sizeof number);
        return number;
    }

    template <typename Items> Items List() {
        Items items(Next(), {});
        Read(items.data(), items.size() * sizeof items[0]);
        return items;
    }

private:
    void Read(void* target, size_t length) {
        if (!m_File.read(static_cast<char*>(target), static_cast<std::streamsize>(length))) {
            throw std::runtime_error("the file of cases is missing or cut short");
        }
    }

    std::ifstream m_File;
};

Case ReadCase(Reader& in) {
    Case read;
    for (uint32_t left = in.Next(); left > 0; --left) {
        read.operands.push_back({in.Next<int32_t>(), in.List<Words>(), in.Next<float>(), in.Next<int32_t>(),
                                 in.Next(), in.List<std::vector<float>>(), in.Next() != 0, in.Next() != 0,
                                 in.List<Bytes>()});
    }
    for (uint32_t left = in.Next(); left > 0; --left) {
        read.operations.push_back({in.List<std::string>(), in.Next(), in.List<Words>(), in.List<Words>()});
    }
    for (Words* list : {&read.inputs, &read.outputs, &read.outputSizes}) {
        *list = in.List<Words>();
    }
    read.samples.resize(in.Next(), Tensors(read.inputs.size()));
    for (Tensors& sample : read.samples) {
        for (Bytes& input : sample) {
            input = in.List<Bytes>();
        }
    }
    for (uint32_t left = in.Next(); left > 0; --left) {
        read.inputShapes.push_back(in.List<Words>());
    }
    read.relaxed = in.Next() != 0;
    read.mustFail = in.Next() != 0;
    for (uint32_t left = in.Next(); left > 0; --left) {
        read.called.push_back(ReadCase(in));
    }
    return read;
}

template <typename Items> uint32_t Count(const Items& items) {
    return static_cast<uint32_t>(items.size());
}

ANeuralNetworksOperandType TypeOf(const Case::Operand& operand, const Words& shape) {
    return {operand.type, Count(shape), shape.data(), operand.scale, operand.zeroPoint};
}

const uint8_t* NullIfEmpty(const Bytes& bytes) {
    return bytes.empty() ? nullptr : bytes.data();
}

} // namespace

void Check(int result) {
    if (result != ANEURALNETWORKS_NO_ERROR) {
        throw std::runtime_error(std::string(Nnship_getLastError()) + " (NNAPI error " +
                                 std::to_string(result) + ")");
    }
}

Owned<ANeuralNetworksMemory> SharedMemory(const Bytes& contents) {
    const auto file = static_cast<int>(syscall(SYS_memfd_create, "inputs", 0));
    if (write(file, contents.data(), contents.size()) != static_cast<ssize_t>(contents.size())) {
        throw std::runtime_error("cannot make shared memory");
    }
    ANeuralNetworksMemory* memory = nullptr;
    const int result = ANeuralNetworksMemory_createFromFd(contents.size(), PROT_READ, file, 0, &memory);
    close(file);
    Check(result);
    return {memory, ANeuralNetworksMemory_free};
}

std::vector<Case> ReadCases(const std::string& path) {
    Reader in(path);
    if (in.Next() != caseFormat) {
        throw std::runtime_error("the cases come from another version of nnship; deploy its bundle");
    }
    std::vector<Case> cases(in.Next());
    for (Case& each : cases) {
        each = ReadCase(in);
    }
    return cases;
}

Owned<ANeuralNetworksModel> Case::Build() const {
    ANeuralNetworksModel* model = nullptr;
    Check(ANeuralNetworksModel_create(&model));
    Owned<ANeuralNetworksModel> owned(model, ANeuralNetworksModel_free);
    int32_t index = 0;
    for (const Operand& it : operands) {
        const ANeuralNetworksOperandType type = TypeOf(it, it.shape);
        Check(ANeuralNetworksModel_addOperand(model, &type));
        if (!it.channelScales.empty()) {
            const ANeuralNetworksSymmPerChannelQuantParams scales{it.channelAxis, Count(it.channelScales),
                                                                  it.channelScales.data()};
            Check(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, index, &scales));
        }
        if (it.type == ANEURALNETWORKS_MODEL && it.value.size() == sizeof(uint32_t)) {
            uint32_t place = 0;
            std::memcpy(&place, it.value.data(), sizeof place);
            Check(
                ANeuralNetworksModel_setOperandValueFromModel(model, index, called.at(place).Build().get()));
        } else if (it.inMemory) {
            Check(ANeuralNetworksModel_setOperandValueFromMemory(model, index, SharedMemory(it.value).get(),
                                                                 0, it.value.size()));
        } else if (it.constant) {
            Check(ANeuralNetworksModel_setOperandValue(model, index, NullIfEmpty(it.value), it.value.size()));
        }
        ++index;
    }
    for (const Operation& it : operations) {
        auto type = static_cast<int32_t>(it.code);
        if (!it.extension.empty()) {
            Check(ANeuralNetworksModel_getExtensionOperationType(model, it.extension.c_str(),
                                                                 static_cast<uint16_t>(it.code), &type));
        }
        Check(ANeuralNetworksModel_addOperation(model, type, Count(it.inputs), it.inputs.data(),
                                                Count(it.outputs), it.outputs.data()));
    }
    Check(ANeuralNetworksModel_identifyInputsAndOutputs(model, Count(inputs), inputs.data(), Count(outputs),
                                                        outputs.data()));
    Check(ANeuralNetworksModel_relaxComputationFloat32toFloat16(model, relaxed));
    Check(ANeuralNetworksModel_finish(model));
    return owned;
}

Tensors Case::EmptyOutputs() const {
    Tensors tensors;
    for (const uint32_t size : outputSizes) {
        tensors.emplace_back(size);
    }
    return tensors;
}

Owned<ANeuralNetworksCompilation> Compile(ANeuralNetworksModel* model, const ANeuralNetworksDevice* device) {
    ANeuralNetworksCompilation* compilation = nullptr;
    Check(device != nullptr ? ANeuralNetworksCompilation_createForDevices(model, &device, 1, &compilation)
                            : ANeuralNetworksCompilation_create(model, &compilation));
    Owned<ANeuralNetworksCompilation> owned(compilation, ANeuralNetworksCompilation_free);
    Check(ANeuralNetworksCompilation_finish(compilation));
    return owned;
}

Owned<ANeuralNetworksExecution> NewExecution(ANeuralNetworksCompilation* compilation) {
    ANeuralNetworksExecution* execution = nullptr;
    Check(ANeuralNetworksExecution_create(compilation, &execution));
    return {execution, ANeuralNetworksExecution_free};
}

void SetOutputs(ANeuralNetworksExecution* execution, Tensors& outputs) {
    int32_t index = 0;
    for (Bytes& output : outputs) {
        output.reserve(1); // a null buffer would omit an empty output
        Check(ANeuralNetworksExecution_setOutput(execution, index++, nullptr, output.data(), output.size()));
    }
}

Owned<ANeuralNetworksExecution> Execute(const Case& source, ANeuralNetworksCompilation* compilation,
                                        const Tensors& inputs, Tensors& outputs) {
    auto execution = NewExecution(compilation);
    for (size_t index = 0; index < inputs.size(); ++index) {
        const Case::Operand& operand = source.operands.at(source.inputs[index]);
        const auto type =
            TypeOf(operand, source.inputShapes.empty() ? operand.shape : source.inputShapes[index]);
        Check(ANeuralNetworksExecution_setInput(execution.get(), static_cast<int32_t>(index),
                                                source.inputShapes.empty() ? nullptr : &type,
                                                NullIfEmpty(inputs[index]), inputs[index].size()));
    }
    outputs = source.EmptyOutputs();
    SetOutputs(execution.get(), outputs);
    Check(ANeuralNetworksExecution_setLoopTimeout(
        execution.get(), source.mustFail ? shortLoopTimeout : ANeuralNetworks_getMaximumLoopTimeout()));
    Check(ANeuralNetworksExecution_compute(execution.get()));
    return execution;
}

Tensors Compute(const Case& source, ANeuralNetworksCompilation* compilation, const Tensors& inputs) {
    Tensors outputs;
    Execute(source, compilation, inputs, outputs);
    return outputs;
}

} // namespace nnship
