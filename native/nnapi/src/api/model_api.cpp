// The C functions for models.
#include "handles.hpp"

#include <algorithm>

int ANeuralNetworksModel_create(ANeuralNetworksModel** model) {
    return nn::Create(__func__, {}, model, [&] { return new ANeuralNetworksModel; });
}

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel* model, const ANeuralNetworksOperandType* type) {
    return nn::Call(__func__, {model, type}, [&] { model->model->AddOperand(*type); });
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel* model, int32_t index, const void* buffer,
                                         size_t length) {
    return nn::Call(__func__, {model, nn::Array(buffer, length)},
                    [&] { model->model->SetValue(index, buffer, length); });
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel* model, int32_t index,
                                                   const ANeuralNetworksMemory* memory, size_t offset,
                                                   size_t length) {
    return nn::Call(__func__, {model, memory}, [&] {
        model->model->RequireUnfinished();
        model->model->SetValue(index, memory->memory->Region(offset, length, false), length);
    });
}

int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel* model, int32_t index,
                                                  const ANeuralNetworksModel* value) {
    return nn::Call(__func__, {model, value}, [&] { model->model->SetModelValue(index, value->model); });
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel* model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams* channelQuant) {
    return nn::Call(__func__, {model, channelQuant},
                    [&] { model->model->SetChannelScales(index, *channelQuant); });
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel* model, ANeuralNetworksOperationType type,
                                      uint32_t inputCount, const uint32_t* inputs, uint32_t outputCount,
                                      const uint32_t* outputs) {
    return nn::Call(__func__, {model, nn::Array(inputs, inputCount), outputs}, [&] {
        // Only a plug-in's operation can do without inputs.
        nn::NotNull(type >> nn::extensionShift > 0 ? model : static_cast<const void*>(inputs));
        model->model->AddOperation(type, nn::Indices(inputs, inputs + inputCount),
                                   nn::Indices(outputs, outputs + outputCount));
    });
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel* model, uint32_t inputCount,
                                                  const uint32_t* inputs, uint32_t outputCount,
                                                  const uint32_t* outputs) {
    return nn::Call(__func__, {model, nn::Array(inputs, inputCount), outputs}, [&] {
        model->model->Identify(nn::Indices(inputs, inputs + inputCount),
                               nn::Indices(outputs, outputs + outputCount));
    });
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel* model, bool allow) {
    return nn::Call(__func__, {model}, [&] {
        model->model->RequireUnfinished();
        model->model->relaxed = allow;
    });
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel* model) {
    return nn::Call(__func__, {model}, [&] { model->model->Finish(); });
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(const ANeuralNetworksModel* model,
                                                          const ANeuralNetworksDevice* const* devices,
                                                          uint32_t numDevices, bool* supportedOps) {
    return nn::Call(__func__, {model, devices, supportedOps}, [&] {
        const nn::DeviceList chosen = nn::ChooseDevices(devices, numDevices);
        const nn::Model& source = *model->model;
        source.RequireFinished();
        for (uint32_t operation = 0; operation < source.operations.size(); ++operation) {
            supportedOps[operation] =
                std::any_of(chosen.begin(), chosen.end(), [&](const nn::Device* device) {
                    return source.analysis->Refusal(operation, *device).empty();
                });
            // IF and WHILE need the plug-ins of the models that they call.
            for (const uint32_t input : source.operations[operation].inputs) {
                if (const auto& called = source.operands[input].model) {
                    const auto isUsed = [&](const nn::Device* device) {
                        return called->plugins.count(device->plugin.get()) > 0;
                    };
                    supportedOps[operation] &=
                        static_cast<size_t>(std::count_if(chosen.begin(), chosen.end(), isUsed)) ==
                        called->plugins.size();
                }
            }
        }
    });
}

int ANeuralNetworksModel_getExtensionOperandType(ANeuralNetworksModel* model, const char* extensionName,
                                                 uint16_t operandCodeWithinExtension, int32_t* type) {
    return nn::Call(__func__, {model, extensionName, type}, [&] {
        const int32_t found = nn::ExtensionType(extensionName, operandCodeWithinExtension);
        nn::PluginOfType(found).OperandType(operandCodeWithinExtension);
        *type = found;
    });
}

int ANeuralNetworksModel_getExtensionOperationType(ANeuralNetworksModel* model, const char* extensionName,
                                                   uint16_t operationCodeWithinExtension,
                                                   ANeuralNetworksOperationType* type) {
    return nn::Call(__func__, {model, extensionName, type}, [&] {
        const int32_t found = nn::ExtensionType(extensionName, operationCodeWithinExtension);
        nn::PluginOfType(found).OperationType(operationCodeWithinExtension);
        *type = found;
    });
}

int ANeuralNetworksModel_setOperandExtensionData(ANeuralNetworksModel* model, int32_t index, const void* data,
                                                 size_t length) {
    return nn::Call(__func__, {model, nn::Array(data, length)},
                    [&] { model->model->SetExtensionData(index, data, length); });
}

void ANeuralNetworksModel_free(ANeuralNetworksModel* model) {
    delete model;
}
