#include "model.hpp"

#include "analysis.hpp"
#include "devices.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <queue>

namespace nnship::nnapi {

std::string Operation::Name() const {
    if (custom != nullptr) {
        return custom->name;
    }
    return definition != nullptr ? definition->name : "code " + std::to_string(type);
}

void Model::RequireUnfinished() const {
    RequireState(!analysis, "the model is finished");
}

void Model::RequireFinished() const {
    RequireState(analysis != nullptr, "the model is not finished");
}

std::string Model::Describe(uint32_t operation) const {
    return "operation " + std::to_string(operation) + " (" + operations[operation].Name() + ")";
}

Operand& Model::Editable(int32_t index) {
    RequireUnfinished();
    Require(index >= 0 && static_cast<size_t>(index) < operands.size(), "there is no such operand");
    return operands[static_cast<size_t>(index)];
}

Operand& Model::Assignable(int32_t index) {
    Operand& operand = Editable(index);
    Require(operand.lifetime != Lifetime::Input && operand.lifetime != Lifetime::Output,
            "the model's inputs and outputs take no value");
    return operand;
}

void Model::CheckIndices(const Indices& indices) const {
    for (const uint32_t index : indices) {
        Require(index < operands.size(), "there is no such operand");
    }
}

void Model::AddOperand(const ANeuralNetworksOperandType& type) {
    RequireUnfinished();
    operands.emplace_back(type);
}

void Model::SetValue(int32_t index, const void* buffer, size_t length) {
    const auto* bytes = static_cast<const uint8_t*>(buffer);
    if (buffer == nullptr) {
        Operand& operand = Assignable(index);
        operand.lifetime = Lifetime::Omitted;
        operand.value.reset();
    } else if (length > ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES) {
        SetValue(index, std::shared_ptr<const uint8_t>(std::shared_ptr<void>(), bytes), length);
    } else {
        // Before the copy, so that a wrong length reads nothing.
        Require(length == Assignable(index).Bytes(), "the length is not the operand's size");
        const auto copy = std::make_shared<std::vector<uint8_t>>(bytes, bytes + length);
        SetValue(index, std::shared_ptr<const uint8_t>(copy, copy->data()), length);
    }
}

void Model::SetValue(int32_t index, std::shared_ptr<const uint8_t> bytes, size_t length) {
    Operand& operand = Assignable(index);
    Require(operand.Known() && operand.type != ANEURALNETWORKS_MODEL,
            "a constant needs all of its dimensions");
    Require(length == operand.Bytes(), "the length is not the operand's size");
    operand.lifetime = Lifetime::Constant;
    operand.value = std::move(bytes);
}

// Only IF and WHILE read such an operand, and no device takes them, so the value is not kept.
void Model::SetModelValue(int32_t index, const Model& value) {
    Operand& operand = Assignable(index);
    value.RequireFinished();
    Require(operand.type == ANEURALNETWORKS_MODEL, "the operand's type is not MODEL");
    operand.lifetime = Lifetime::Constant;
}

void Model::SetChannelScales(int32_t index, const ANeuralNetworksSymmPerChannelQuantParams& scales) {
    Operand& operand = Editable(index);
    Require(operand.type == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL, "the operand is not per-channel");
    Require(scales.channelDim < operand.shape.size(), "the operand has no such dimension");
    Require(scales.scaleCount > 0 && scales.scaleCount == operand.shape[scales.channelDim],
            "there must be one scale for each channel");
    NotNull(scales.scales);
    std::vector<float> values(scales.scales, scales.scales + scales.scaleCount);
    for (const float scale : values) {
        Require(std::isfinite(scale) && scale > 0, "each scale must be above 0");
    }
    operand.channelScales = std::move(values);
    operand.channelAxis = scales.channelDim;
}

void Model::SetExtensionData(int32_t index, const void* data, size_t length) {
    Operand& operand = Editable(index);
    Require(operand.Extension(), "the operand's type is not an extension's");
    Require(length <= mostBytes, "the data must be smaller than 2 GB");
    const auto* bytes = static_cast<const uint8_t*>(data);
    operand.extensionData.assign(bytes, bytes + length);
}

void Model::AddOperation(int32_t type, Indices reads, Indices writes) {
    RequireUnfinished();
    CheckIndices(reads);
    CheckIndices(writes);
    Require(!writes.empty(), "an operation needs an output");
    Operation operation{type, std::move(reads), std::move(writes)};
    if (type < 0 || type > ANEURALNETWORKS_RANK) {
        operation.plugin = &PluginOfType(type);
        operation.custom = &operation.plugin->OperationType(static_cast<uint16_t>(type));
    } else if ((operation.definition = FindDefinition(type)) != nullptr) {
        operation.definition->Check(operation.inputs, operation.outputs, operands);
    }
    operations.push_back(std::move(operation));
}

void Model::Identify(Indices newInputs, Indices newOutputs) {
    RequireUnfinished();
    RequireState(!m_Identified, "the inputs and outputs were identified before");
    Indices all = newInputs;
    all.insert(all.end(), newOutputs.begin(), newOutputs.end());
    CheckIndices(all);
    std::sort(all.begin(), all.end());
    Require(std::adjacent_find(all.begin(), all.end()) == all.end(), "an operand is listed twice");
    for (const uint32_t index : all) {
        Require(operands[index].lifetime == Lifetime::Temporary &&
                    operands[index].type != ANEURALNETWORKS_MODEL,
                "a constant cannot be an input or an output");
    }
    inputs = std::move(newInputs);
    outputs = std::move(newOutputs);
    for (const uint32_t index : inputs) {
        operands[index].lifetime = Lifetime::Input;
    }
    for (const uint32_t index : outputs) {
        operands[index].lifetime = Lifetime::Output;
    }
    m_Identified = true;
}

Indices Model::SortOperations() const {
    const auto computed = [this](uint32_t index) {
        return operands[index].lifetime == Lifetime::Temporary ||
               operands[index].lifetime == Lifetime::Output;
    };
    std::vector<bool> written(operands.size());
    std::vector<Indices> readers(operands.size());
    Indices waitingFor(operations.size());
    // Lowest first, so that an order that was already right is kept.
    std::priority_queue<uint32_t, Indices, std::greater<>> ready;
    for (uint32_t index = 0; index < operations.size(); ++index) {
        for (const uint32_t output : operations[index].outputs) {
            Require(computed(output), "an operation writes to a constant or to an input of the model");
            Require(!written[output], "an operand is written twice");
            written[output] = true;
        }
        for (const uint32_t input : operations[index].inputs) {
            if (computed(input)) {
                readers[input].push_back(index);
                ++waitingFor[index];
            }
        }
        if (waitingFor[index] == 0) {
            ready.push(index);
        }
    }
    for (uint32_t index = 0; index < operands.size(); ++index) {
        if (!written[index] && (!readers[index].empty() || operands[index].lifetime == Lifetime::Output)) {
            throw Error(ANEURALNETWORKS_BAD_DATA,
                        "operand " + std::to_string(index) + " has no value, and no operation writes it");
        }
    }
    Indices sorted;
    while (!ready.empty()) {
        sorted.push_back(ready.top());
        ready.pop();
        for (const uint32_t output : operations[sorted.back()].outputs) {
            for (const uint32_t reader : readers[output]) {
                if (--waitingFor[reader] == 0) {
                    ready.push(reader);
                }
            }
        }
    }
    Require(sorted.size() == operations.size(), "the operations form a cycle");
    return sorted;
}

void Model::Finish() {
    RequireUnfinished();
    Require(!outputs.empty(), "the model has no outputs");
    for (const Operand& operand : operands) {
        Require(operand.type != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL ||
                    !operand.channelScales.empty(),
                "a per-channel operand has no scales");
    }
    order = SortOperations();
    analysis = std::make_shared<Analysis>(*this, operands);
}

} // namespace nnship::nnapi
