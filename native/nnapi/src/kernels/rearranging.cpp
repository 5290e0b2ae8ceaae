// Operations that reshape, cut, join and pad tensors.
#include "../kernel.hpp"
#include "../parameters.hpp"

#include <algorithm>

namespace nnship::nnapi::kernels {
namespace {

// The elements stay in their order. NNAPI has no tensors of rank 0.
void CopyAs(Kernel& op, const Shape& shape) {
    size_t index = 0;
    op.Produce(shape.empty() ? Shape{1} : shape, [&](const Indices&) { return op.Real(0, index++); });
}

// `change` makes a position in the output into its position in the first input.
void Move(Kernel& op, const Shape& shape, const std::function<void(Indices& at)>& change, size_t output = 0) {
    Indices from;
    const auto formula = [&](const Indices& at) {
        change(from = at);
        return op.Real(0, from);
    };
    op.Produce(shape, formula, output);
}

void Take(Kernel& op, const std::vector<Range>& ranges) {
    Shape shape;
    for (const Range& range : ranges) {
        shape.insert(shape.end(), range.dropped ? 0 : 1, range.count);
    }
    Indices from(ranges.size());
    op.Produce(shape.empty() ? Shape{1} : shape, [&](const Indices& at) {
        for (size_t axis = 0, kept = 0; axis < ranges.size(); ++axis) {
            const Range& range = ranges[axis];
            from[axis] = static_cast<uint32_t>(range.begin + (range.dropped ? 0 : at[kept++] * range.stride));
        }
        return op.Real(0, from);
    });
}

} // namespace

void Reshape(Kernel& op) {
    Require(op.In(1).shape.size() == 1, "its new shape must be a list");
    const std::vector<int32_t> asked = op.Ints(1);
    Require(std::count(asked.begin(), asked.end(), -1) <= 1, "only one new dimension may be -1");
    Shape shape;
    for (const int32_t size : asked) {
        shape.push_back(size == -1 ? 1 : Dimension(size));
    }
    const uint32_t count = ElementCount(op.In(0).shape);
    if (const auto open = std::find(asked.begin(), asked.end(), -1); open != asked.end()) {
        Require(ElementCount(shape) > 0, "a new dimension of -1 cannot go with one of 0");
        shape[static_cast<size_t>(open - asked.begin())] = count / ElementCount(shape);
    }
    Require(ElementCount(shape) == count, "its new shape has another number of elements");
    CopyAs(op, shape);
}

void ExpandDims(Kernel& op) {
    Shape shape = op.In(0).shape;
    const auto axis = static_cast<int32_t>(Axis(op.Int(1), shape.size() + 1));
    shape.insert(shape.begin() + axis, 1);
    CopyAs(op, shape);
}

void Squeeze(Kernel& op) {
    const Shape& from = op.In(0).shape;
    const Indices axes = op.Has(1) ? ReducedAxes(op) : Indices{};
    Shape shape;
    for (uint32_t axis = 0; axis < from.size(); ++axis) {
        const bool squeezed = axes.empty() ? from[axis] == 1 : std::count(axes.begin(), axes.end(), axis) > 0;
        Require(!squeezed || from[axis] == 1, "only a dimension of 1 can be squeezed");
        shape.insert(shape.end(), squeezed ? 0 : 1, from[axis]);
    }
    CopyAs(op, shape);
}

void Transpose(Kernel& op) {
    const Indices order = TransposeOrder(op);
    Shape shape;
    for (const uint32_t axis : order) {
        shape.push_back(op.In(0).shape[axis]);
    }
    Indices from(order.size());
    op.Produce(shape, [&](const Indices& at) {
        for (size_t axis = 0; axis < order.size(); ++axis) {
            from[order[axis]] = at[axis];
        }
        return op.Real(0, from);
    });
}

void ChannelShuffle(Kernel& op) {
    const Shape& shape = op.In(0).shape;
    const uint32_t groups = op.AtLeast(1, 1);
    const uint32_t axis = op.AxisAt(2);
    Require(shape[axis] % groups == 0, "its groups do not divide its channels");
    Move(op, shape,
         [&](Indices& at) { at[axis] = at[axis] % groups * (shape[axis] / groups) + at[axis] / groups; });
}

void Tile(Kernel& op) {
    const Shape& from = op.In(0).shape;
    Shape shape;
    for (const int32_t times : op.ForEachAxis(1)) {
        shape.push_back(Dimension(int64_t{from[shape.size()]} * times));
    }
    Move(op, shape, [&](Indices& at) {
        std::transform(at.begin(), at.end(), from.begin(), at.begin(), std::modulus<>());
    });
}

void Concatenation(Kernel& op) {
    const size_t count = op.InputCount() - 1;
    const uint32_t axis = Axis(op.Int(count), op.In(0).shape.size());
    Shape shape = op.In(0).shape;
    int64_t length = 0;
    for (size_t input = 0; input < count; ++input) {
        const Shape& part = op.In(input).shape;
        Require(part.size() == shape.size(), "its inputs differ in rank");
        length += shape[axis] = part[axis];
        Require(part == shape, "its inputs may differ only along its axis");
    }
    shape[axis] = Dimension(length);
    Indices from;
    op.Produce(shape, [&](const Indices& at) {
        size_t input = 0;
        for (from = at; from[axis] >= op.In(input).shape[axis]; ++input) {
            from[axis] -= op.In(input).shape[axis];
        }
        return op.Real(input, from);
    });
}

void Split(Kernel& op) {
    Shape shape = op.In(0).shape;
    const uint32_t axis = Axis(op.Int(1), shape.size());
    const uint32_t parts = op.AtLeast(1, 2);
    Require(parts == op.OutputCount() && shape[axis] % parts == 0,
            "its outputs must divide its input evenly");
    shape[axis] /= parts;
    for (uint32_t part = 0; part < parts; ++part) {
        Move(op, shape, [&](Indices& at) { at[axis] += part * shape[axis]; }, part);
    }
}

void Slice(Kernel& op) {
    Take(op, SliceRanges(op));
}

void StridedSlice(Kernel& op) {
    Take(op, StridedSliceRanges(op));
}

void Pad(Kernel& op) {
    const Operand& source = op.In(0);
    const Paddings pads = op.PaddingsFor(source.shape.size(), 1);
    const double padding = (PaddingValue(op) - source.zeroPoint) * (source.Quantized() ? source.scale : 1);
    Shape shape;
    for (const auto& [before, after] : pads) {
        shape.push_back(Dimension(int64_t{source.shape[shape.size()]} + before + after));
    }
    Indices from(shape.size());
    op.Produce(shape, [&](const Indices& at) {
        for (size_t axis = 0; axis < at.size(); ++axis) {
            // A place before the tensor wraps around, to past its end.
            if ((from[axis] = at[axis] - pads[axis].first) >= source.shape[axis]) {
                return padding;
            }
        }
        return op.Real(0, from);
    });
}

} // namespace nnship::nnapi::kernels
