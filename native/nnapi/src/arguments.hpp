// One operation's operands, as its kernel and its lowering read them. Inputs are named by their position.
#pragma once

#include "elements.hpp"
#include "model.hpp"

#include <array>

namespace nnship::nnapi {

using Paddings = std::vector<std::pair<unsigned, unsigned>>;

// The activations that only the recurrent operations have. The others are FuseCode's.
constexpr int32_t tanhCode = 4;
constexpr int32_t logisticCode = 6;

class Arguments {
public:
    Arguments(const Operation& operation, const Operands& operands);

    int32_t Code() const { return m_Operation.type; }
    size_t InputCount() const { return m_Inputs.size(); }
    size_t OutputCount() const { return m_Outputs.size(); }
    const Operand& In(size_t input) const;
    const Operand& Out(size_t output = 0) const { return m_Outputs[output]; }
    bool Has(size_t input) const;

    // Throws Unsupported if the input has no value yet. A parameter always has one.
    const Operand& Valued(size_t input) const;
    int32_t Int(size_t input) const;
    uint32_t AtLeast(int32_t least, size_t input) const;
    float Float(size_t input) const;
    float Positive(size_t input) const;
    bool Flag(size_t input) const; // false if it is absent
    std::vector<int32_t> Ints(size_t input) const;
    // A list with a value for each axis of the first input.
    std::vector<int32_t> ForEachAxis(size_t input) const;
    Paddings PaddingsFor(size_t axes, size_t input) const;
    // An axis of the first input; its last, if this input is absent.
    uint32_t AxisAt(size_t input) const;
    // A FuseCode.
    int32_t Fused(size_t input) const;
    void RequireShape(size_t input, const Shape& shape) const;

protected:
    const Operation& m_Operation;
    Operands m_Inputs;
    Operands m_Outputs;
};

// A computed size, checked to be usable.
uint32_t Dimension(int64_t size);
// Counted from the front, whichever end it was given from.
uint32_t Axis(int32_t axis, size_t rank);
// The number of elements before an axis, along it and after it.
std::array<uint32_t, 3> AroundAxis(const Shape& shape, uint32_t axis);
// The shape of an image as NHWC, and back in its own layout.
Shape AsNhwc(const Shape& shape, bool nchw);
Shape LaidOut(const Shape& nhwc, bool nchw);

} // namespace nnship::nnapi
