// A model with its shapes worked out as far as they can be, and which devices take each operation.
#pragma once

#include "devices.hpp"
#include "model.hpp"

#include <map>

namespace nnship::nnapi {

class Analysis {
public:
    // `given` is the model's operands, with what is known of them. `chosen` is some operations, in order.
    Analysis(const Model& source, Operands given, Indices chosen);

    // Empty if the device takes the operation.
    std::string Refusal(uint32_t operation, const Device& device) const;
    // Why the operation is invalid, or empty.
    const std::string& Fault(uint32_t operation) const { return m_Faults[operation]; }
    // Whether a shape or a parameter of the operation is known only when it runs.
    bool IsOpen(uint32_t operation) const;

    const Model& model;
    Operands operands;
    const Indices order;

private:
    void Infer(uint32_t operation);

    std::vector<std::string> m_Faults;
    mutable std::mutex m_Asking;
    mutable std::map<std::pair<uint32_t, const Device*>, std::string> m_Answers;
};

} // namespace nnship::nnapi
