#include "fingerprint.hpp"

#include <cstring>
#include <utility>

namespace nnship::nnapi {
namespace {

constexpr uint64_t prime0 = 0xc3a5c85c97cb3127U;
constexpr uint64_t prime1 = 0xb492b66fbe98f273U;
constexpr uint64_t prime2 = 0x9ae16a3b2f90404fU;

uint64_t Word(const uint8_t* bytes, size_t width = 8) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, width);
    return word;
}

uint64_t Turned(uint64_t word, int bits) {
    return word >> bits | word << (64 - bits);
}

uint64_t Stirred(uint64_t word) {
    return word ^ word >> 47;
}

uint64_t Joined(uint64_t first, uint64_t second, uint64_t factor) {
    return Stirred((second ^ Stirred((first ^ second) * factor)) * factor) * factor;
}

uint64_t OfAtMost64(const uint8_t* start, size_t length) {
    const uint8_t* end = start + length;
    const uint64_t factor = prime2 + 2 * uint64_t{length};
    if (length == 0) {
        return prime2;
    }
    if (length < 4) {
        const uint64_t head = start[0] + (uint64_t{start[length / 2]} << 8);
        return Stirred(head * prime2 ^ (length + (uint64_t{end[-1]} << 2)) * prime0) * prime2;
    }
    if (length < 8) {
        return Joined(length + (Word(start, 4) << 3), Word(end - 4, 4), factor);
    }
    if (length <= 16) {
        const uint64_t head = Word(start) + prime2;
        const uint64_t tail = Word(end - 8);
        return Joined(Turned(tail, 37) * factor + head, (Turned(head, 25) + tail) * factor, factor);
    }
    const uint64_t head = Word(start) * (length <= 32 ? prime1 : prime2);
    const uint64_t tail = Word(end - 8) * factor;
    const uint64_t outer = Turned(head + Word(start + 8), 43) + Turned(tail, 30) + Word(end - 16) * prime2;
    const uint64_t hash = Joined(outer, head + Turned(Word(start + 8) + prime2, 18) + tail, factor);
    if (length <= 32) {
        return hash;
    }
    const uint64_t third = Word(start + 16) * factor;
    const uint64_t inner = (outer + Word(end - 32)) * factor;
    return Joined(Turned(third + Word(start + 24), 43) + Turned(inner, 30) + (hash + Word(end - 24)) * factor,
                  third + Turned(Word(start + 24) + head, 18) + inner, factor);
}

// Takes in 32 bytes.
struct Lane {
    void Absorb(const uint8_t* bytes, uint64_t first, uint64_t second) {
        const uint64_t begun = first + Word(bytes);
        const uint64_t sum = begun + Word(bytes + 8) + Word(bytes + 16);
        low = sum + Word(bytes + 24);
        high = Turned(second + begun + Word(bytes + 24), 21) + Turned(sum, 44) + begun;
    }

    uint64_t low = 0;
    uint64_t high = 0;
};

} // namespace

uint64_t Fingerprint(const uint8_t* bytes, size_t length) {
    if (length <= 64) {
        return OfAtMost64(bytes, length);
    }
    constexpr uint64_t seed = 81;
    uint64_t x = seed * prime2 + Word(bytes);
    uint64_t y = seed * prime1 + 113;
    uint64_t z = Stirred(y * prime2 + 113) * prime2;
    Lane left;
    Lane right;
    const auto absorb = [&](const uint8_t* block, uint64_t factor, uint64_t weight) {
        x = Turned(x + y + left.low + Word(block + 8), 37) * factor ^ right.high * weight;
        y = Turned(y + left.high + Word(block + 48), 42) * factor + left.low * weight + Word(block + 40);
        z = Turned(z + right.low, 33) * factor;
        left.Absorb(block, left.high * factor, x + right.low);
        right.Absorb(block + 32, z + right.high, y + Word(block + 16));
        std::swap(x, z);
    };
    for (size_t at = 0; at + 64 < length; at += 64) {
        absorb(bytes + at, prime1, 1);
    }
    // The last block overlaps the one before it.
    const uint64_t factor = prime1 + (z & 0xFF) * 2;
    right.low += (length - 1) % 64;
    left.low += right.low;
    right.low += left.low;
    absorb(bytes + length - 64, factor, 9);
    return Joined(Joined(left.low, right.low, factor) + Stirred(y) * prime0 + z,
                  Joined(left.high, right.high, factor) + x, factor);
}

} // namespace nnship::nnapi
