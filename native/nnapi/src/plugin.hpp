// A library of custom operations.
#pragma once

#include "frame.hpp"

#include <nnship/nnapi_plugin.h>

#include <mutex>

namespace nnship::nnapi {

struct Operation;

class Plugin {
public:
    explicit Plugin(const NnshipPlugin& description) : m_Description(description) {}

    const NnshipPlugin& Description() const { return m_Description; }
    const NnshipOperation& OperationType(uint16_t code) const;
    const NnshipOperandType& OperandType(uint16_t code) const;

    void InferShapes(const Operation& operation, Operands& operands) const;
    void Compute(const Operation& operation, const Operands& operands, Frame& frame) const;

private:
    const NnshipPlugin& m_Description;
    mutable std::mutex m_OneCall;
};

// Those in NNSHIP_NNAPI_PLUGINS, then those beside this library. A broken one is logged and left out.
std::vector<std::unique_ptr<Plugin>> LoadPlugins();

} // namespace nnship::nnapi
