// The one function of the FP16 library that TF Lite's delegate uses.
#pragma once

#include "../float16.hpp"

inline float fp16_ieee_to_fp32_value(uint16_t bits) {
    return nnship::FromHalf(bits);
}
