// A model with its shapes worked out, and which devices take each operation.
#pragma once

#include "devices.hpp"
#include "model.hpp"

#include <map>

namespace nnship::nnapi {

class Analysis {
public:
    // `given` is the model's operands, with what is known of the inputs. Throws if an operation is invalid.
    Analysis(const Model& source, Operands given);

    // Empty if the device takes the operation.
    std::string Refusal(uint32_t operation, const Device& device) const;
    // Why no device could ever take it, or empty.
    const std::string& Obstacle(uint32_t operation) const { return m_Obstacles[operation]; }
    bool ShapesKnown() const;

    const Model& model;
    Operands operands;

private:
    void Infer(uint32_t operation);
    bool InputsKnown(uint32_t operation) const;

    std::vector<std::string> m_Obstacles;
    mutable std::mutex m_Asking;
    mutable std::map<std::pair<uint32_t, const Device*>, std::string> m_Answers;
};

} // namespace nnship::nnapi
