#include "fixed_point.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi {
namespace {

constexpr int32_t nearlyOne = INT16_MAX;

int32_t Fixed(double real, int fractionBits = 15) {
    return static_cast<int32_t>(
        std::clamp<double>(std::round(std::ldexp(real, fractionBits)), INT16_MIN, INT16_MAX));
}

// The high half of the doubled product, with ties upwards.
int32_t Product(int32_t first, int32_t second) {
    return static_cast<int32_t>(std::floor(first * second / 32768.0 + 0.5));
}

// exp(-size), as a Taylor series about -1/8, times a factor for each bit of the whole quarters.
int32_t Decayed(int32_t size, int wholeBits) {
    const int32_t quarter = 1 << (13 - wholeBits);
    const int32_t quarters = (size - 1) / quarter;
    const int32_t x = Fixed(quarters * quarter - size, wholeBits) + Fixed(1.0 / 8);
    const int32_t square = Product(x, x);
    const int32_t higher = Product(Fixed(Product(square, square), -2) + Product(square, x), Fixed(1.0 / 3));
    const int32_t centre = Fixed(std::exp(-1.0 / 8));
    int32_t result = std::min(centre + Product(centre, x + Fixed(higher + square, -1)), nearlyOne);
    for (int bit = 0; quarters >> bit != 0; ++bit) {
        result =
            (quarters >> bit & 1) != 0 ? Product(result, Fixed(std::exp(-std::ldexp(0.25, bit)))) : result;
    }
    return result;
}

// 2 / (1 + x) with 13 bits of fraction, by three steps of Newton's method.
int32_t TwoOverOnePlus(int32_t x) {
    const int32_t half = Fixed(x + nearlyOne, -1);
    int32_t guess = Fixed(48.0 / 17, 13) + Product(half, Fixed(-32.0 / 17, 13));
    for (int step = 0; step < 3; ++step) {
        guess += Fixed(Product(guess, Fixed(1, 13) - Product(half, guess)), 2);
    }
    return guess;
}

} // namespace

int32_t FixedLogistic(int32_t stored, int wholeBits) {
    if (stored == 0) {
        return Fixed(0.5);
    }
    const int32_t above = Fixed(TwoOverOnePlus(Decayed(std::abs(stored), wholeBits)), 1);
    return stored > 0 ? above : nearlyOne - above;
}

int32_t FixedTanh(int32_t stored, int wholeBits) {
    if (stored == 0) {
        return 0;
    }
    const int32_t size = Fixed(TwoOverOnePlus(Decayed(std::abs(stored), wholeBits + 1)) - Fixed(1, 13), 2);
    return stored > 0 ? size : -size;
}

} // namespace nnship::nnapi
