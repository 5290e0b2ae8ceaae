// IEEE 754 half precision, which C++17 lacks.
#pragma once

#include <cmath>
#include <cstdint>

namespace nnship {

inline float FromHalf(uint16_t bits) {
    const int exponent = (bits >> 10) & 0x1F;
    const auto fraction = static_cast<float>(bits & 0x3FF);
    float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 0x1F) {
        size = fraction == 0 ? INFINITY : NAN;
    }
    return (bits & 0x8000) != 0 ? -size : size;
}

} // namespace nnship
