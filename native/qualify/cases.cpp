#include "cases.hpp"

#include <nnship/nnapi_report.h>

#include <fstream>
#include <stdexcept>

namespace nnship {
namespace {

constexpr uint32_t caseFormat = 1;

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
                                 in.Next(), in.List<std::vector<float>>(), in.Next() != 0, in.List<Bytes>()});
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
    return read;
}

template <typename Items> uint32_t Count(const Items& items) {
    return static_cast<uint32_t>(items.size());
}

} // namespace

void Check(int result) {
    if (result != ANEURALNETWORKS_NO_ERROR) {
        throw std::runtime_error(std::string(Nnship_getLastError()) + " (NNAPI error " +
                                 std::to_string(result) + ")");
    }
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
        const ANeuralNetworksOperandType type{it.type, Count(it.shape), it.shape.data(), it.scale,
                                              it.zeroPoint};
        Check(ANeuralNetworksModel_addOperand(model, &type));
        if (!it.channelScales.empty()) {
            const ANeuralNetworksSymmPerChannelQuantParams scales{it.channelAxis, Count(it.channelScales),
                                                                  it.channelScales.data()};
            Check(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, index, &scales));
        }
        if (it.constant) {
            Check(ANeuralNetworksModel_setOperandValue(
                model, index, it.value.empty() ? nullptr : it.value.data(), it.value.size()));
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
        Check(ANeuralNetworksExecution_setOutput(execution, index++, nullptr, output.data(), output.size()));
    }
}

Tensors Compute(const Case& source, ANeuralNetworksCompilation* compilation, const Tensors& inputs) {
    Tensors outputs = source.EmptyOutputs();
    const auto execution = NewExecution(compilation);
    int32_t index = 0;
    for (const Bytes& input : inputs) {
        Check(
            ANeuralNetworksExecution_setInput(execution.get(), index++, nullptr, input.data(), input.size()));
    }
    SetOutputs(execution.get(), outputs);
    Check(ANeuralNetworksExecution_compute(execution.get()));
    return outputs;
}

} // namespace nnship
