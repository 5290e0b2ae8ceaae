// The rows of operations.def.
#pragma once

#include "operand.hpp"

namespace nnship::nnapi {

class Lowering;

struct Definition {
    int32_t code;
    const char* name;
    void (*lower)(Lowering&);
    const char* types;
    const char* inputs;
    const char* outputs;

    // Throws unless the operands have the number and the types that NNAPI asks for.
    void Check(const Indices& reads, const Indices& writes, const Operands& operands) const;
    bool Runs(const Operand& first) const;
};

// Null for an operation that we lack.
const Definition* FindDefinition(int32_t code);

// Each checks an operation's shapes and parameters, and adds its Arm NN layers.
namespace lower {
#define OPERATION(name, lowering, types, inputs, outputs) void lowering(Lowering&);
#include "../operations.def"
#undef OPERATION
} // namespace lower

} // namespace nnship::nnapi
