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

class Model;

struct Operand {
    explicit Operand(const ANeuralNetworksOperandType& description);

    bool Known() const;
    bool Quantized() const;
    bool Extension() const { return (type >> extensionShift) != 0; }
    size_t Bytes() const;
    bool SameType(const Operand& other) const;
    // Fills in unknown dimensions, and throws if a known one differs.
    void Refine(const Shape& other);
    // The same with the whole shape, in which a 0 now means that the tensor is empty.
    void Settle(const Shape& whole);
    // Replaces the value with a copy.
    void OwnValue();

    int32_t type;
    Shape shape;
    float scale;
    int32_t zeroPoint;
    bool tensor = false;
    bool settled = false;
    uint32_t elementSize = 0;
    std::vector<float> channelScales;
    uint32_t channelAxis = 0;
    std::vector<uint8_t> extensionData;
    Lifetime lifetime = Lifetime::Temporary;
    std::shared_ptr<const uint8_t> value;
    std::shared_ptr<const Model> model; // the value of a MODEL
};

using Operands = std::vector<Operand>;

Operands Picked(const Operands& operands, const Indices& indices);
// Zeroed, and not null even if there are none.
std::shared_ptr<uint8_t> NewBytes(size_t length);

// Throws if the dimensions other than 0 make more than mostBytes.
uint32_t ElementCount(const Shape& shape);
// The number of elements in one step along the axis.
uint32_t Stride(const Shape& shape, size_t axis);
std::string Shown(const Shape& shape);
Shape ShapeFrom(uint32_t rank, const uint32_t* dimensions);
Shape Merged(const Shape& first, const Shape& second);

} // namespace nnship::nnapi
