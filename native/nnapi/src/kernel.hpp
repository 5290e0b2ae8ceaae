// What a kernel works with. Each kernel serves twice: to check an operation and find the shapes of its
// outputs, when only its parameters have values, and to compute it on the CPU device.
#pragma once

#include "arguments.hpp"
#include "frame.hpp"

#include <functional>

namespace nnship::nnapi {

// The value of the element at a position.
using Formula = std::function<double(const Indices& at)>;

class Kernel : public Arguments {
public:
    // Without a frame, it finds only shapes.
    Kernel(const Operation& operation, const Operands& operands, Frame* frame);

    bool Running() const { return m_Frame != nullptr; }
    double Real(size_t input, size_t index) const { return RealAt(m_Inputs[input], index); }
    double Real(size_t input, const Indices& at) const;
    // Empty for an omitted input.
    Reals Values(size_t input) const;

    // Settles an output's shape, and tells whether its values are wanted.
    bool Shaped(const Shape& shape, size_t output = 0);
    void Write(size_t index, double real, size_t output = 0);
    void WriteStored(size_t index, double stored, size_t output = 0);

    // These settle an output's shape, and fill it if its values are wanted.
    void Produce(const Shape& shape, const Formula& formula, size_t output = 0);
    void Produce(const Shape& shape, const Reals& values, size_t output = 0);
    void Copy(const Buffer& source, size_t output);
    // The shape and the positions are NHWC, whichever layout the output has.
    void ProduceImage(const Shape& shape, bool nchw, const Formula& formula);
    // Makes each line of the first input along an axis into that line of the output.
    void ProduceAlong(uint32_t axis, const Shape& shape, const std::function<void(Reals& line)>& change,
                      size_t output = 0);

private:
    Frame* m_Frame;
    std::vector<uint8_t*> m_Targets;
};

// A rank-4 input, read as NHWC whichever layout it has.
class Image {
public:
    Image(const Kernel& op, bool nchw, size_t input = 0);

    double operator()(size_t batch, size_t row, size_t column, size_t channel) const;
    // Bilinear. Outside the image, its edge goes on.
    double Between(size_t batch, double row, double column, size_t channel) const;

    const Shape shape;

private:
    const Operand& m_Operand;
    const bool m_Nchw;
};

// Visits each position in the order of memory.
void ForEachPosition(const Shape& shape, const std::function<void(const Indices& at)>& visit);
// An axis of length 1 is broadcast, and so are the leading axes that the shape lacks.
size_t OffsetOf(const Shape& shape, const Indices& at);
double Activate(int32_t code, double value);
// The positions of the values, from the largest down. Of equal ones the earlier comes first, and NaN last.
Indices LargestFirst(const Reals& values);
// The image that a box belongs to, as input 2 gives it.
size_t BatchOfBox(const Kernel& op, size_t box, uint32_t batches);
// NNAPI fixes the quantization of a result whose range is fixed. The zero point is uint8's.
void RequireOutputSteps(const Kernel& op, float stepsInOne, int32_t zeroPoint);

} // namespace nnship::nnapi
