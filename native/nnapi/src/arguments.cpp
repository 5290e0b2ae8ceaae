#include "arguments.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi {
namespace {

Error BadInput(size_t input, const std::string& problem) {
    return {ANEURALNETWORKS_BAD_DATA, "its input " + std::to_string(input) + " " + problem};
}

} // namespace

Arguments::Arguments(const Operation& operation, const Operands& operands)
    : m_Operation(operation), m_Inputs(Picked(operands, operation.inputs)),
      m_Outputs(Picked(operands, operation.outputs)) {}

const Operand& Arguments::In(size_t input) const {
    if (!Has(input)) {
        throw BadInput(input, "must not be omitted");
    }
    return m_Inputs[input];
}

bool Arguments::Has(size_t input) const {
    return input < InputCount() && m_Inputs[input].lifetime != Lifetime::Omitted;
}

const Operand& Arguments::Valued(size_t input) const {
    if (!In(input).value) {
        throw Unsupported("its input " + std::to_string(input) + " must be a constant");
    }
    return In(input);
}

int32_t Arguments::Int(size_t input) const {
    return static_cast<int32_t>(StoredAt(Valued(input), 0));
}

uint32_t Arguments::AtLeast(int32_t least, size_t input) const {
    if (Int(input) < least) {
        throw BadInput(input, "must be at least " + std::to_string(least));
    }
    return static_cast<uint32_t>(Int(input));
}

float Arguments::Float(size_t input) const {
    return static_cast<float>(StoredAt(Valued(input), 0));
}

float Arguments::Positive(size_t input) const {
    if (!std::isfinite(Float(input)) || Float(input) <= 0) {
        throw BadInput(input, "must be above 0");
    }
    return Float(input);
}

bool Arguments::Flag(size_t input) const {
    return Has(input) && Int(input) != 0;
}

std::vector<int32_t> Arguments::Ints(size_t input) const {
    std::vector<int32_t> numbers(ElementCount(Valued(input).shape));
    for (size_t index = 0; index < numbers.size(); ++index) {
        numbers[index] = static_cast<int32_t>(StoredAt(m_Inputs[input], index));
    }
    return numbers;
}

std::vector<int32_t> Arguments::ForEachAxis(size_t input) const {
    RequireShape(input, {static_cast<uint32_t>(In(0).shape.size())});
    return Ints(input);
}

Paddings Arguments::PaddingsFor(size_t axes, size_t input) const {
    RequireShape(input, {static_cast<uint32_t>(axes), 2});
    const std::vector<int32_t> numbers = Ints(input);
    Require(*std::min_element(numbers.begin(), numbers.end()) >= 0, "its paddings must not be negative");
    Paddings paddings;
    for (size_t axis = 0; axis < axes; ++axis) {
        paddings.emplace_back(numbers[2 * axis], numbers[2 * axis + 1]);
    }
    return paddings;
}

uint32_t Arguments::AxisAt(size_t input) const {
    return Axis(Has(input) ? Int(input) : -1, In(0).shape.size());
}

int32_t Arguments::Fused(size_t input) const {
    const int32_t code = Int(input);
    Require(code >= ANEURALNETWORKS_FUSED_NONE && code <= ANEURALNETWORKS_FUSED_RELU6,
            "its activation is unknown");
    Require(code == ANEURALNETWORKS_FUSED_NONE || Out().type != ANEURALNETWORKS_TENSOR_INT32,
            "int32 tensors take no activation");
    return code;
}

void Arguments::RequireShape(size_t input, const Shape& shape) const {
    if (In(input).shape != shape) {
        throw BadInput(input, "must have the shape " + Shown(shape) + ", not " + Shown(In(input).shape));
    }
}

uint32_t Dimension(int64_t size) {
    Require(size >= 0 && size <= INT32_MAX, "its parameters do not fit its input's shape");
    return static_cast<uint32_t>(size);
}

uint32_t Axis(int32_t axis, size_t rank) {
    const auto count = static_cast<int32_t>(rank);
    Require(axis >= -count && axis < count, "an axis is out of range");
    return static_cast<uint32_t>(axis < 0 ? axis + count : axis);
}

std::array<uint32_t, 3> AroundAxis(const Shape& shape, uint32_t axis) {
    return {ElementCount({shape.begin(), shape.begin() + static_cast<int32_t>(axis)}), shape[axis],
            Stride(shape, axis)};
}

Shape AsNhwc(const Shape& shape, bool nchw) {
    return nchw ? Shape{shape[0], shape[2], shape[3], shape[1]} : shape;
}

Shape LaidOut(const Shape& nhwc, bool nchw) {
    return nchw ? Shape{nhwc[0], nhwc[3], nhwc[1], nhwc[2]} : nhwc;
}

} // namespace nnship::nnapi
