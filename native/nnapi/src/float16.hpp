// IEEE 754 half precision, which C++17 lacks.
#pragma once

#include <algorithm>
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

// To the nearest, and ties to even.
inline uint16_t ToHalf(double value) {
    const double size = std::abs(value);
    int bits = std::isnan(value) ? 0x7E00 : 0x7C00;
    if (size < 65520) {
        const int exponent = size == 0 ? -14 : std::max(std::ilogb(size), -14);
        // The leading 1 of a normal number, and any carry from rounding, add to the exponent.
        bits = (exponent + 14) * 1024 + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
    }
    return static_cast<uint16_t>(std::signbit(value) ? bits | 0x8000 : bits);
}

} // namespace nnship
