// Operations that reshape, cut, join and pad tensors.
#include "../lowering.hpp"

#include <algorithm>
#include <numeric>

namespace nnship::nnapi::lower {
namespace {

// NNAPI has no tensors of rank 0.
void FinishAs(Lowering& op, Value value, const Shape& shape) {
    op.Finish(op.Reshaped(value, shape.empty() ? Shape{1} : shape));
}

std::vector<int32_t> OneForEachAxis(const Lowering& op, size_t input) {
    Require(op.In(input).shape == Shape{static_cast<uint32_t>(op.In(0).shape.size())},
            "a parameter needs one value for each axis");
    return op.Ints(input);
}

Value Sliced(Lowering& op, const Indices& begin, const Shape& size) {
    return op.Add(op.Network().AddSliceLayer({begin, size}, op.Name()), {op.Tensor(0)}, size);
}

} // namespace

void Reshape(Lowering& op) {
    Require(op.In(1).shape.size() == 1, "its new shape must be a list");
    const std::vector<int32_t> asked = op.Ints(1);
    Require(std::count(asked.begin(), asked.end(), -1) <= 1, "only one new dimension may be -1");
    Shape shape;
    for (const int32_t size : asked) {
        Require(size > 0 || size == -1, "each new dimension must be above 0, or -1");
        shape.push_back(static_cast<uint32_t>(std::max(size, 0)));
    }
    const uint32_t count = ElementCount(op.In(0).shape);
    const uint32_t rest = count / ElementCount(shape);
    std::replace(shape.begin(), shape.end(), 0U, rest);
    Require(ElementCount(shape) == count, "its new shape has another number of elements");
    FinishAs(op, op.Tensor(0), shape);
}

void ExpandDims(Lowering& op) {
    Shape shape = op.In(0).shape;
    const auto axis = static_cast<int32_t>(Axis(op.Int(1), shape.size() + 1));
    shape.insert(shape.begin() + axis, 1);
    FinishAs(op, op.Tensor(0), shape);
}

void Squeeze(Lowering& op) {
    Shape shape = op.In(0).shape;
    if (!op.Has(1)) {
        std::replace(shape.begin(), shape.end(), 1U, 0U);
    } else {
        for (const int32_t given : op.Ints(1)) {
            uint32_t& size = shape[Axis(given, shape.size())];
            Require(size <= 1, "only a dimension of 1 can be squeezed");
            size = 0;
        }
    }
    shape.erase(std::remove(shape.begin(), shape.end(), 0U), shape.end());
    FinishAs(op, op.Tensor(0), shape);
}

void Transpose(Lowering& op) {
    Indices reversed(op.In(0).shape.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0U);
    Indices order = reversed;
    if (op.Has(1)) {
        const std::vector<int32_t> given = OneForEachAxis(op, 1);
        order.assign(given.begin(), given.end());
        Require(std::is_permutation(order.begin(), order.end(), reversed.begin()),
                "its order must name each axis once");
    }
    op.Finish(op.Transposed(op.Tensor(0), order));
}

void Concatenation(Lowering& op) {
    const size_t count = op.InputCount() - 1;
    Shape shape = op.In(0).shape;
    const uint32_t axis = Axis(op.Int(count), shape.size());
    std::vector<Value> sources;
    std::vector<armnn::TensorShape> shapes;
    int64_t length = 0;
    for (size_t input = 0; input < count; ++input) {
        const Shape& part = op.In(input).shape;
        Require(part.size() == shape.size(), "its inputs differ in rank");
        length += shape[axis] = part[axis];
        Require(part == shape, "its inputs may differ only along its axis");
        sources.push_back(op.Tensor(input));
        shapes.push_back(sources.back()->GetTensorInfo().GetShape());
    }
    shape[axis] = Dimension(length);
    const auto descriptor = armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), axis);
    op.Finish(op.Add(op.Network().AddConcatLayer(descriptor, op.Name()), sources, shape));
}

void Split(Lowering& op) {
    Shape size = op.In(0).shape;
    const uint32_t axis = Axis(op.Int(1), size.size());
    const uint32_t parts = op.AtLeast(1, 2);
    Require(parts == op.OutputCount() && size[axis] % parts == 0, "its outputs must divide its input evenly");
    size[axis] /= parts;
    Indices begin(size.size());
    for (uint32_t part = 0; part < parts; ++part) {
        begin[axis] = part * size[axis];
        op.Finish(Sliced(op, begin, size), part);
    }
}

void Slice(Lowering& op) {
    const std::vector<int32_t> begin = OneForEachAxis(op, 1);
    const std::vector<int32_t> asked = OneForEachAxis(op, 2);
    Shape size;
    for (size_t axis = 0; axis < begin.size(); ++axis) {
        const int64_t left = int64_t{op.In(0).shape[axis]} - begin[axis];
        Require(begin[axis] >= 0 && asked[axis] <= left, "its slice lies outside its input");
        size.push_back(Dimension(asked[axis] == -1 ? left : asked[axis]));
    }
    op.Finish(Sliced(op, Indices(begin.begin(), begin.end()), size));
}

// The masks and negative positions are settled here, since the backends read them differently.
void StridedSlice(Lowering& op) {
    const Value source = op.Tensor(0);
    armnn::StridedSliceDescriptor slice(OneForEachAxis(op, 1), OneForEachAxis(op, 2), OneForEachAxis(op, 3));
    Shape whole;
    Shape kept;
    for (size_t axis = 0; axis < slice.m_Begin.size(); ++axis) {
        const auto masked = [&](size_t input) { return (op.Int(input) >> axis & 1) != 0; };
        const int64_t length = op.In(0).shape[axis];
        const int64_t stride = slice.m_Stride[axis];
        Require(stride != 0, "a stride must not be 0");
        const int64_t lowest = stride > 0 ? 0 : -1;
        const int64_t highest = length + lowest;
        const auto place = [&](int64_t at) { return std::clamp(at < 0 ? at + length : at, lowest, highest); };
        const int64_t begin = masked(4) ? (stride > 0 ? lowest : highest) : place(slice.m_Begin[axis]);
        const int64_t end = masked(5) ? (stride > 0 ? highest : lowest) : place(slice.m_End[axis]);
        const int64_t distance = std::max<int64_t>(0, stride > 0 ? end - begin : begin - end);
        Require(!masked(6) || (begin >= 0 && begin < length), "its slice lies outside its input");
        whole.push_back(masked(6) ? 1 : Dimension((distance + std::abs(stride) - 1) / std::abs(stride)));
        if (!masked(6)) {
            kept.push_back(whole.back());
        }
        const bool single = whole.back() == 1;
        slice.m_Begin[axis] = static_cast<int>(begin);
        slice.m_End[axis] = static_cast<int>(single ? begin + 1 : end);
        slice.m_Stride[axis] = static_cast<int>(single ? 1 : stride);
        slice.m_EndMask |= slice.m_End[axis] < 0 ? 1 << axis : 0;
    }
    const Value result = op.Add(op.Network().AddStridedSliceLayer(slice, op.Name()), {source}, whole);
    kept == whole ? op.Finish(result) : FinishAs(op, result, kept);
}

void Pad(Lowering& op) {
    Shape shape = op.In(0).shape;
    armnn::PadDescriptor descriptor(op.PaddingsFor(shape.size(), 1));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto [before, after] = descriptor.m_PadList[axis];
        shape[axis] = Dimension(int64_t{shape[axis]} + before + after);
    }
    if (op.In(0).Quantized()) {
        const int32_t stored = op.InputCount() > 2 ? op.Int(2) : op.In(0).zeroPoint;
        const int32_t lowest = op.In(0).type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM ? 0 : -128;
        Require(stored >= lowest && stored <= lowest + 255, "its padding value is out of range");
        descriptor.m_PadValue = static_cast<float>(stored);
    } else if (op.InputCount() > 2) {
        descriptor.m_PadValue = op.Float(2);
    }
    op.Finish(op.Add(op.Network().AddPadLayer(descriptor, op.Name()), {op.Tensor(0)}, shape));
}

// The indices must be constants, because Arm NN would follow a bad one out of the tensor.
void Gather(Lowering& op) {
    Shape shape = op.In(0).shape;
    const uint32_t axis = Axis(op.Int(1), shape.size());
    for (const int32_t index : op.Ints(2)) {
        Require(index >= 0 && static_cast<uint32_t>(index) < shape[axis], "an index is out of range");
    }
    const auto place = shape.erase(shape.begin() + static_cast<int32_t>(axis));
    shape.insert(place, op.In(2).shape.begin(), op.In(2).shape.end());
    const armnn::GatherDescriptor descriptor(static_cast<int32_t>(axis));
    op.Finish(
        op.Add(op.Network().AddGatherLayer(descriptor, op.Name()), {op.Tensor(0), op.Tensor(2)}, shape));
}

} // namespace nnship::nnapi::lower
