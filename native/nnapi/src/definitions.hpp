// The rows of operations.def.
#pragma once

#include "operand.hpp"

namespace nnship::nnapi {

class Kernel;
class Lowering;
struct Operation;

struct Definition {
    int32_t code;
    const char* name;
    void (*kernel)(Kernel&);
    void (*lower)(Lowering&);
    const char* types;
    const char* ranks;
    const char* inputs;
    const char* outputs;

    // Throws unless the operands have the number and the types that NNAPI asks for. Notes the operation's
    // parameters and weights.
    void Check(Operation& operation, const Operands& operands) const;
    // Passes over an input whose rank is open.
    void CheckRanks(const Operands& given) const;
    bool HasLayers() const;
    bool SuitsCpuRef(const Operand& first) const;
};

// `code` must be an OperationCode.
const Definition& DefinitionOf(int32_t code);

#define OPERATION(name, computing, lowering, ...)                                                            \
    namespace kernels {                                                                                      \
    void computing(Kernel&);                                                                                 \
    }                                                                                                        \
    namespace lower {                                                                                        \
    void lowering(Lowering&);                                                                                \
    }
#include "../operations.def"
#undef OPERATION

} // namespace nnship::nnapi
