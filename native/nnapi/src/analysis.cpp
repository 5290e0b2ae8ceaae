#include "analysis.hpp"

#include "backend.hpp"
#include "kernel.hpp"

#include <algorithm>

namespace nnship::nnapi {

Analysis::Analysis(const Model& source, Operands given, Indices chosen)
    : model(source), operands(std::move(given)), order(std::move(chosen)),
      m_Faults(source.operations.size()) {
    for (const uint32_t operation : order) {
        try {
            Infer(operation);
        } catch (const std::runtime_error& fault) {
            m_Faults[operation] = fault.what();
        }
    }
}

void Analysis::Infer(uint32_t index) {
    const Operation& operation = model.operations[index];
    if (IsOpen(index) && !operation.CallsModels()) {
        return;
    }
    if (operation.plugin != nullptr) {
        return operation.plugin->InferShapes(operation, operands);
    }
    Kernel kernel(operation, operands, nullptr);
    operation.definition->kernel(kernel);
    for (size_t output = 0; output < operation.outputs.size(); ++output) {
        operands[operation.outputs[output]] = kernel.Out(output);
    }
    for (const uint32_t input : operation.inputs) {
        if (const auto& called = operands[input].model) {
            for (const uint32_t inner : called->order) {
                if (const std::string& fault = called->analysis->Fault(inner); !fault.empty()) {
                    throw Error(ANEURALNETWORKS_BAD_DATA,
                                "in a model that it calls, " + called->Describe(inner) + ": " + fault);
                }
            }
        }
    }
}

bool Analysis::IsOpen(uint32_t index) const {
    const Operation& operation = model.operations[index];
    const Indices deciding = operation.DecidingValues(operands);
    return !deciding.empty() ||
           std::any_of(operation.inputs.begin(), operation.inputs.end(), [this](uint32_t input) {
               return !operands[input].Known() && operands[input].lifetime != Lifetime::Omitted;
           });
}

std::string Analysis::Refusal(uint32_t index, const Device& device) const {
    const Operation& operation = model.operations[index];
    if (!m_Faults[index].empty()) {
        return m_Faults[index];
    }
    if (operation.plugin != device.plugin.get()) {
        return "the operation belongs to another device";
    }
    if (device.backend.empty()) {
        return "";
    }
    if (!operation.definition->HasLayers()) {
        return "Arm NN has no layer for it";
    }
    const bool reference = device.backend == "CpuRef";
    if (reference && !operation.definition->SuitsCpuRef(operands[operation.inputs[0]])) {
        return "it is left to the CPU device in this type";
    }
    if (IsOpen(index)) {
        // A backend's answer depends on both. CpuRef can promise, since the CPU device stands behind it.
        return reference ? "" : "its shapes or parameters are not known yet";
    }
    const std::lock_guard lock(m_Asking);
    const auto question = std::pair(index, &device);
    if (m_Answers.count(question) == 0) {
        m_Answers.emplace(question, BackendRefusal(*this, index, device.backend));
    }
    return m_Answers.at(question);
}

} // namespace nnship::nnapi
