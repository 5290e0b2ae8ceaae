// An operand: its type, shape and quantization, and its value if it is a constant.
#pragma once

#include "errors.hpp"

#include <memory>
#include <vector>

namespace nnship::nnapi {

using Shape = std::vector<uint32_t>;
using Indices = std::vector<uint32_t>;

// Arm NN counts a tensor's bytes in 32 bits, and Compute Library its offsets in signed ones.
constexpr uint64_t mostBytes = INT32_MAX;
constexpr int extensionShift = 16;

enum class Lifetime { Temporary, Input, Output, Constant, Omitted };

struct Operand {
    explicit Operand(const ANeuralNetworksOperandType& description);

    bool Known() const;
    bool Quantized() const;
    bool Extension() const { return (type >> extensionShift) != 0; }
    size_t Bytes() const;
    bool SameType(const Operand& other) const;
    // Fills in unknown dimensions, and throws if a known one differs.
    void Refine(const Shape& other);

    int32_t type;
    Shape shape;
    float scale;
    int32_t zeroPoint;
    bool tensor = false;
    uint32_t elementSize = 0;
    std::vector<float> channelScales;
    uint32_t channelAxis = 0;
    std::vector<uint8_t> extensionData;
    Lifetime lifetime = Lifetime::Temporary;
    std::shared_ptr<const uint8_t> value;
};

using Operands = std::vector<Operand>;

// Unknown dimensions count as one. Throws above mostBytes.
uint32_t ElementCount(const Shape& shape);
Shape ShapeFrom(uint32_t rank, const uint32_t* dimensions);
Shape Merged(const Shape& first, const Shape& second);

} // namespace nnship::nnapi
