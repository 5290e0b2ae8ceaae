// The parameters that take some reading, which kernels and lowerings share.
#pragma once

#include "arguments.hpp"

namespace nnship::nnapi {

// A window along one axis.
struct Span {
    int64_t Reach() const { return Dimension(int64_t{size - 1} * dilation + 1); }
    // The length that a transposed convolution's windows cover, less the padding.
    int64_t Grown(int64_t length) const { return (length - 1) * stride + size - before - after; }

    uint32_t size = 1;
    uint32_t stride = 1;
    uint32_t dilation = 1;
    uint32_t before = 0;
    uint32_t after = 0;
};

// Of a pool, or of any of the four convolutions. Implicit padding is made explicit.
struct Window {
    explicit Window(const Arguments& op);

    Span x;
    Span y;
    uint32_t multiplier = 1; // a depthwise convolution's, or a grouped one's number of groups
    int32_t fused = 0;
    bool nchw = false;
    Shape result; // as NHWC
};

// The elements that SLICE or STRIDED_SLICE takes along one axis.
struct Range {
    int64_t begin;
    int64_t stride;
    uint32_t count;
    bool dropped = false; // the output lacks this axis
};

std::vector<Range> SliceRanges(const Arguments& op);
std::vector<Range> StridedSliceRanges(const Arguments& op);
Indices TransposeOrder(const Arguments& op);
// In order, and each once.
Indices ReducedAxes(const Arguments& op);
// As it is stored.
double PaddingValue(const Arguments& op);

} // namespace nnship::nnapi
