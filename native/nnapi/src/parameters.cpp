#include "parameters.hpp"

#include <algorithm>
#include <numeric>

namespace nnship::nnapi {
namespace {

// Settles the padding for this length, and returns the number of windows.
uint32_t Slide(Span& span, int64_t length, bool same) {
    if (same) {
        const int64_t steps = (length + span.stride - 1) / span.stride;
        const int64_t total = std::max<int64_t>(0, (steps - 1) * span.stride + span.Reach() - length);
        span.before = static_cast<uint32_t>(total / 2);
        span.after = static_cast<uint32_t>(total - total / 2);
    }
    const int64_t padded = Dimension(length + span.before + span.after);
    Require(padded >= span.Reach(), "its window is larger than its padded input");
    return Dimension((padded - span.Reach()) / span.stride + 1);
}

} // namespace

Window::Window(const Arguments& op) {
    const bool pool = !op.In(1).tensor;
    const bool transposed = op.Code() == ANEURALNETWORKS_TRANSPOSE_CONV_2D;
    const bool depthwise = op.Code() == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
    const bool multiplied = depthwise || op.Code() == ANEURALNETWORKS_GROUPED_CONV_2D;
    // The count of inputs does not tell the two forms apart, but the type of this one does.
    const size_t implicitLayout = multiplied || transposed ? 8 : 7;
    const bool explicitPadding =
        op.Has(implicitLayout) && op.In(implicitLayout).type == ANEURALNETWORKS_INT32;
    size_t next = pool ? 1 : transposed && !explicitPadding ? 4 : 3;
    bool same = false;
    if (explicitPadding) {
        for (uint32_t* side : {&x.before, &x.after, &y.before, &y.after}) {
            *side = op.AtLeast(0, next++);
        }
    } else {
        const int32_t scheme = op.Int(next++);
        same = scheme == ANEURALNETWORKS_PADDING_SAME;
        Require(same || scheme == ANEURALNETWORKS_PADDING_VALID, "its padding scheme is unknown");
    }
    x.stride = op.AtLeast(1, next++);
    y.stride = op.AtLeast(1, next++);
    x.size = pool ? op.AtLeast(1, next++) : op.In(1).shape[2];
    y.size = pool ? op.AtLeast(1, next++) : op.In(1).shape[1];
    Require(x.size > 0 && y.size > 0, "its filter is empty");
    multiplier = multiplied ? op.AtLeast(1, next++) : 1;
    fused = op.Fused(next++);
    nchw = op.Flag(next++);
    if (op.Has(next)) {
        x.dilation = op.AtLeast(1, next);
        y.dilation = op.AtLeast(1, next + 1);
    }

    const Shape image = AsNhwc(op.In(0).shape, nchw);
    const uint32_t channels = pool ? image[3] : op.In(1).shape[depthwise ? 3 : 0];
    if (!transposed) {
        result = {image[0], Slide(y, image[1], same), Slide(x, image[2], same), channels};
    } else if (explicitPadding) {
        result = {image[0], Dimension(y.Grown(image[1])), Dimension(x.Grown(image[2])), channels};
    } else {
        const std::vector<int32_t> asked = op.Ints(3);
        Require(asked.size() == 4, "its output shape must have 4 dimensions");
        const Shape sizes = AsNhwc({asked.begin(), asked.end()}, nchw);
        result = {image[0], Dimension(sizes[1]), Dimension(sizes[2]), channels};
        Require(result == sizes && Slide(y, result[1], same) == image[1] &&
                    Slide(x, result[2], same) == image[2],
                "its output shape does not fit its input");
    }
}

std::vector<Range> SliceRanges(const Arguments& op) {
    const std::vector<int32_t> begin = op.ForEachAxis(1);
    const std::vector<int32_t> asked = op.ForEachAxis(2);
    std::vector<Range> ranges;
    for (size_t axis = 0; axis < begin.size(); ++axis) {
        const int64_t left = int64_t{op.In(0).shape[axis]} - begin[axis];
        Require(begin[axis] >= 0 && asked[axis] <= left, "its slice lies outside its input");
        ranges.push_back({begin[axis], 1, Dimension(asked[axis] == -1 ? left : asked[axis])});
    }
    return ranges;
}

std::vector<Range> StridedSliceRanges(const Arguments& op) {
    const std::vector<int32_t> begins = op.ForEachAxis(1);
    const std::vector<int32_t> ends = op.ForEachAxis(2);
    const std::vector<int32_t> strides = op.ForEachAxis(3);
    std::vector<Range> ranges;
    for (size_t axis = 0; axis < begins.size(); ++axis) {
        const auto masked = [&](size_t input) { return (op.Int(input) >> axis & 1) != 0; };
        const int64_t length = op.In(0).shape[axis];
        const int64_t stride = strides[axis];
        Require(stride != 0, "a stride must not be 0");
        const int64_t lowest = stride > 0 ? 0 : -1;
        const int64_t highest = length + lowest;
        const auto place = [&](int64_t at) { return std::clamp(at < 0 ? at + length : at, lowest, highest); };
        const int64_t begin = masked(4) ? (stride > 0 ? lowest : highest) : place(begins[axis]);
        const int64_t end = masked(5) ? (stride > 0 ? highest : lowest) : place(ends[axis]);
        const int64_t distance = std::max<int64_t>(0, stride > 0 ? end - begin : begin - end);
        const uint32_t count = Dimension((distance + std::abs(stride) - 1) / std::abs(stride));
        const bool dropped = masked(6);
        Require(!dropped || (stride > 0 && count <= 1 && begin < length),
                "an axis that it shrinks needs a slice of one element, and a stride above 0");
        ranges.push_back({begin, stride, dropped ? 1 : count, dropped});
    }
    return ranges;
}

Indices TransposeOrder(const Arguments& op) {
    Indices reversed(op.In(0).shape.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0U);
    if (!op.Has(1)) {
        return reversed;
    }
    const std::vector<int32_t> given = op.ForEachAxis(1);
    const Indices order(given.begin(), given.end());
    Require(std::is_permutation(order.begin(), order.end(), reversed.begin()),
            "its order must name each axis once");
    return order;
}

Indices ReducedAxes(const Arguments& op) {
    Indices axes;
    for (const int32_t given : op.Ints(1)) {
        axes.push_back(Axis(given, op.In(0).shape.size()));
    }
    std::sort(axes.begin(), axes.end());
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    return axes;
}

double PaddingValue(const Arguments& op) {
    if (op.InputCount() == 2) {
        return op.In(0).zeroPoint;
    }
    const double stored = StoredAt(op.Valued(2), 0);
    const int32_t lowest = op.In(0).type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM ? 0 : -128;
    Require(!op.In(0).Quantized() || (stored >= lowest && stored <= lowest + 255),
            "its padding value is out of range");
    return stored;
}

} // namespace nnship::nnapi
