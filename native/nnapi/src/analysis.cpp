#include "analysis.hpp"

#include "backend.hpp"

#include <algorithm>

namespace nnship::nnapi {

Analysis::Analysis(const Model& source, Operands given)
    : model(source), operands(std::move(given)), m_Obstacles(source.operations.size()) {
    for (const uint32_t operation : model.order) {
        try {
            Infer(operation);
        } catch (const Unsupported& obstacle) {
            m_Obstacles[operation] = obstacle.what();
        } catch (const Error& error) {
            throw Error(error.code, model.Describe(operation) + ": " + error.what());
        }
    }
}

void Analysis::Infer(uint32_t index) {
    const Operation& operation = model.operations[index];
    if (operation.plugin != nullptr) {
        if (InputsKnown(index)) {
            operation.plugin->InferShapes(operation, operands);
        }
        return;
    }
    RequireSupport(operation.definition != nullptr, "this runtime lacks the operation");
    RequireSupport(operation.definition->Runs(operands[operation.inputs[0]]),
                   "it does not run with this type");
    if (InputsKnown(index)) {
        const std::vector<Shape> shapes = OutputShapes(*this, index);
        for (size_t output = 0; output < shapes.size(); ++output) {
            operands[operation.outputs[output]].Refine(shapes[output]);
        }
    }
}

bool Analysis::InputsKnown(uint32_t operation) const {
    const Indices& inputs = model.operations[operation].inputs;
    return std::all_of(inputs.begin(), inputs.end(), [this](uint32_t input) {
        return operands[input].Known() || operands[input].lifetime == Lifetime::Omitted;
    });
}

bool Analysis::ShapesKnown() const {
    return std::all_of(model.inputs.begin(), model.inputs.end(),
                       [this](uint32_t input) { return operands[input].Known(); });
}

std::string Analysis::Refusal(uint32_t operation, const Device& device) const {
    if (!m_Obstacles[operation].empty()) {
        return m_Obstacles[operation];
    }
    if (model.operations[operation].plugin != device.plugin.get()) {
        return "the operation belongs to another device";
    }
    if (device.plugin) {
        return "";
    }
    if (!InputsKnown(operation)) {
        // A fast backend's answer depends on the shapes. It is asked again when an execution gives them.
        return device.backend == "CpuRef" ? "" : "its shapes are not known yet";
    }
    const std::lock_guard lock(m_Asking);
    const auto question = std::pair(operation, &device);
    if (m_Answers.count(question) == 0) {
        m_Answers.emplace(question, BackendRefusal(*this, operation, device.backend));
    }
    return m_Answers.at(question);
}

} // namespace nnship::nnapi
