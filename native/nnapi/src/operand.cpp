#include "operand.hpp"

#include "devices.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi {
namespace {

constexpr uint32_t mostDimensions = 64;

enum class Scaling { None, Optional, Required };

struct TypeRule {
    uint32_t size;
    bool tensor;
    Scaling scaling = Scaling::None;
    int32_t lowestZero = 0;
    int32_t highestZero = 0;
};

// In the order of OperandCode.
constexpr TypeRule typeRules[] = {
    {4, false},                              // FLOAT32
    {4, false},                              // INT32
    {4, false},                              // UINT32
    {4, true},                               // TENSOR_FLOAT32
    {4, true, Scaling::Optional},            // TENSOR_INT32
    {1, true, Scaling::Required, 0, 255},    // TENSOR_QUANT8_ASYMM
    {1, false},                              // BOOL
    {2, true, Scaling::Required},            // TENSOR_QUANT16_SYMM
    {2, true},                               // TENSOR_FLOAT16
    {1, true},                               // TENSOR_BOOL8
    {2, false},                              // FLOAT16
    {1, true},                               // TENSOR_QUANT8_SYMM_PER_CHANNEL
    {2, true, Scaling::Required, 0, 65535},  // TENSOR_QUANT16_ASYMM
    {1, true, Scaling::Required},            // TENSOR_QUANT8_SYMM
    {1, true, Scaling::Required, -128, 127}, // TENSOR_QUANT8_ASYMM_SIGNED
    {0, false},                              // MODEL
};

TypeRule RuleFor(int32_t type) {
    if (type >= 0 && type <= ANEURALNETWORKS_MODEL) {
        return typeRules[type];
    }
    const NnshipOperandType& own = PluginOfType(type).OperandType(static_cast<uint16_t>(type));
    return {own.byteSize, own.isTensor};
}

Error Clash(const Shape& declared, const Shape& found) {
    return {ANEURALNETWORKS_BAD_DATA, "the shape " + Shown(found) + " is declared as " + Shown(declared)};
}

} // namespace

Operand::Operand(const ANeuralNetworksOperandType& description)
    : type(description.type), shape(ShapeFrom(description.dimensionCount, description.dimensions)),
      scale(description.scale), zeroPoint(description.zeroPoint) {
    const TypeRule rule = RuleFor(type);
    tensor = rule.tensor;
    elementSize = rule.size;
    Require(tensor || shape.empty(), "a scalar has no dimensions");
    Require(std::isfinite(scale) && scale >= 0, "a scale must be finite, and not negative");
    Require(rule.scaling != Scaling::None || scale == 0, "this type's scale must be 0");
    Require(rule.scaling != Scaling::Required || scale > 0, "a quantized type needs a scale above 0");
    Require(zeroPoint >= rule.lowestZero && zeroPoint <= rule.highestZero, "the zero point is out of range");
    Refine(shape);
}

bool Operand::Known() const {
    return !tensor || settled || (!shape.empty() && std::count(shape.begin(), shape.end(), 0U) == 0);
}

bool Operand::Quantized() const {
    return type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM || type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
}

size_t Operand::Bytes() const {
    return size_t{ElementCount(shape)} * elementSize;
}

bool Operand::SameType(const Operand& other) const {
    return type == other.type && scale == other.scale && zeroPoint == other.zeroPoint;
}

void Operand::Refine(const Shape& other) {
    Require(tensor || other.empty(), "a scalar has no dimensions");
    Shape merged = Merged(shape, other);
    Require(uint64_t{ElementCount(merged)} * elementSize <= mostBytes, "a tensor must be smaller than 2 GB");
    shape = std::move(merged);
}

void Operand::Settle(const Shape& whole) {
    if (Merged(shape, whole) != whole || (settled && shape != whole)) {
        throw Clash(shape, whole);
    }
    Require(!tensor || (!whole.empty() && whole.size() <= mostDimensions), "a tensor has 1 to 64 dimensions");
    Refine(whole);
    settled = true;
}

void Operand::OwnValue() {
    const auto copy = NewBytes(Bytes());
    std::copy_n(value.get(), Bytes(), copy.get());
    value = copy;
}

Operands Picked(const Operands& operands, const Indices& indices) {
    Operands picked;
    for (const uint32_t index : indices) {
        picked.push_back(operands[index]);
    }
    return picked;
}

std::shared_ptr<uint8_t> NewBytes(size_t length) {
    return {new uint8_t[length](), std::default_delete<uint8_t[]>()};
}

uint32_t ElementCount(const Shape& shape) {
    uint64_t count = 1;
    for (const uint32_t size : shape) {
        count *= std::max(size, 1U);
        Require(count <= mostBytes, "a tensor must be smaller than 2 GB");
    }
    return std::count(shape.begin(), shape.end(), 0U) > 0 ? 0 : static_cast<uint32_t>(count);
}

uint32_t Stride(const Shape& shape, size_t axis) {
    uint32_t stride = 1;
    while (++axis < shape.size()) {
        stride *= shape[axis];
    }
    return stride;
}

std::string Shown(const Shape& shape) {
    std::string text;
    for (const uint32_t size : shape) {
        text += (text.empty() ? "" : ", ") + std::to_string(size);
    }
    return "[" + text + "]";
}

Shape ShapeFrom(uint32_t rank, const uint32_t* dimensions) {
    Require(rank == 0 || dimensions != nullptr, "the dimensions are NULL");
    Require(rank <= mostDimensions, "a tensor has at most 64 dimensions");
    return Shape(dimensions, dimensions + rank);
}

Shape Merged(const Shape& first, const Shape& second) {
    if (first.empty() || second.empty()) {
        return first.empty() ? second : first;
    }
    Shape merged = first;
    bool agree = first.size() == second.size();
    for (size_t axis = 0; agree && axis < first.size(); ++axis) {
        agree = first[axis] == second[axis] || first[axis] == 0 || second[axis] == 0;
        merged[axis] = std::max(first[axis], second[axis]);
    }
    if (!agree) {
        throw Clash(first, second);
    }
    return merged;
}

} // namespace nnship::nnapi
