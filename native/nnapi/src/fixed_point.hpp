// The logistic function and tanh in 16-bit fixed point. NNAPI's quantized LSTMs are defined by these very
// approximations, which are several steps from the exact functions.
#pragma once

#include <cstdint>

namespace nnship::nnapi {

// `stored` has `wholeBits` bits before its point, from 0 to 6, and the result has none.
int32_t FixedLogistic(int32_t stored, int wholeBits);
int32_t FixedTanh(int32_t stored, int wholeBits);

} // namespace nnship::nnapi
