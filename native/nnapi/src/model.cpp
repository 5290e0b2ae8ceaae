#include "model.hpp"

#include "analysis.hpp"
#include "devices.hpp"
#include "kernel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <queue>

namespace nnship::nnapi {

std::string Operation::Name() const {
    return custom != nullptr ? custom->name : definition->name;
}

Indices Operation::DecidingValues(const Operands& operands) const {
    Indices lacking;
    std::copy_if(parameters.begin(), parameters.end(), std::back_inserter(lacking), [&](uint32_t index) {
        return operands[index].lifetime != Lifetime::Constant &&
               operands[index].lifetime != Lifetime::Omitted;
    });
    std::copy_if(weights.begin(), weights.end(), std::back_inserter(lacking),
                 [&](uint32_t index) { return operands[index].lifetime == Lifetime::Input; });
    return lacking;
}

void Model::RequireUnfinished() const {
    RequireState(!m_Closed, "the model is finished, or failed to finish");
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
        operand.model.reset();
        m_Borrowed.erase(static_cast<uint32_t>(index));
    } else if (length > ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES) {
        SetValue(index, std::shared_ptr<const uint8_t>(std::shared_ptr<void>(), bytes), length);
        m_Borrowed.insert(static_cast<uint32_t>(index));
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
    m_Borrowed.erase(static_cast<uint32_t>(index));
}

void Model::SetModelValue(int32_t index, std::shared_ptr<const Model> value) {
    constexpr unsigned deepest = 100; // each level takes some of the stack
    Operand& operand = Assignable(index);
    value->RequireFinished();
    Require(operand.type == ANEURALNETWORKS_MODEL, "the operand's type is not MODEL");
    Require(value->m_Depth < deepest, "models may call each other at most 100 deep");
    m_Depth = std::max(m_Depth, value->m_Depth + 1);
    operand.lifetime = Lifetime::Constant;
    operand.model = std::move(value);
}

void Model::SetChannelScales(int32_t index, const ANeuralNetworksSymmPerChannelQuantParams& scales) {
    Operand& operand = Editable(index);
    Require(operand.type == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL, "the operand is not per-channel");
    Require(scales.channelDim < operand.shape.size(), "the operand has no such dimension");
    Require(scales.scaleCount > 0 && scales.scaleCount == operand.shape[scales.channelDim],
            "there must be one scale for each channel");
    Require(scales.scales != nullptr, "the scales are NULL");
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
    } else {
        operation.definition = &DefinitionOf(type);
        try {
            operation.definition->Check(operation, operands);
            // The models may still be set later.
            const auto isSet = [this](uint32_t input) { return operands[input].model != nullptr; };
            if (std::count_if(operation.inputs.begin(), operation.inputs.end(), isSet) == 2) {
                Kernel kernel(operation, operands, nullptr);
                operation.definition->kernel(kernel);
            }
        } catch (const Error& error) {
            throw Error(error.code, operation.Name() + ": " + error.what());
        }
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

// What a client can still supply after Finish has failed.
void Model::RequireComplete() const {
    Require(!outputs.empty(), "the model has no outputs");
    std::set<uint32_t> needed(outputs.begin(), outputs.end());
    for (const Operation& operation : operations) {
        needed.insert(operation.inputs.begin(), operation.inputs.end());
    }
    for (const Operation& operation : operations) {
        std::for_each(operation.outputs.begin(), operation.outputs.end(),
                      [&](uint32_t it) { needed.erase(it); });
    }
    for (const uint32_t index : needed) {
        if (operands[index].lifetime == Lifetime::Temporary || operands[index].lifetime == Lifetime::Output) {
            throw Error(ANEURALNETWORKS_BAD_DATA,
                        "operand " + std::to_string(index) + " has no value, and no operation writes it");
        }
    }
    for (const Operand& operand : operands) {
        Require(operand.type != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL ||
                    !operand.channelScales.empty(),
                "a per-channel operand has no scales");
    }
}

void Model::Finish() {
    RequireUnfinished();
    m_Closed = operations.empty();
    RequireComplete();
    m_Closed = true;
    order = SortOperations();
    for (const uint32_t index : m_Borrowed) {
        operands[index].OwnValue();
    }
    for (const Operation& operation : operations) {
        plugins.insert(operation.plugin);
    }
    for (const Operand& operand : operands) {
        if (operand.model) {
            plugins.insert(operand.model->plugins.begin(), operand.model->plugins.end());
        }
    }
    plugins.erase(nullptr);
    analysis = std::make_shared<Analysis>(*this, operands, order);
}

} // namespace nnship::nnapi
