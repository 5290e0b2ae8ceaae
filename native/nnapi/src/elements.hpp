// The elements of a tensor as doubles, which hold every type exactly. Its bytes need no alignment.
#pragma once

#include "operand.hpp"

namespace nnship::nnapi {

using Reals = std::vector<double>;

// As it is in memory. A bool is 0 or 1.
double StoredAt(const Operand& operand, size_t index);
// What it stands for. The scale of an int32 tensor is not applied.
double RealAt(const Operand& operand, size_t index);

// The nearest stored value, which may be out of the type's range.
double ToStored(const Operand& operand, double real);
// Saturates a whole number, and drops its fraction.
void Store(const Operand& operand, uint8_t* bytes, size_t index, double stored);

} // namespace nnship::nnapi
