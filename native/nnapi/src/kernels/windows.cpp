// Operations that slide a window over an image, and the fully connected layer.
#include "../kernel.hpp"
#include "../parameters.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi::kernels {
namespace {

// Checks the filter (input 1) against the bias (input 2).
void CheckBias(const Kernel& op, uint32_t channelAxis) {
    const Operand& filter = op.In(1);
    op.RequireShape(2, {filter.shape[channelAxis]});
    if (!filter.channelScales.empty()) {
        Require(filter.channelAxis == channelAxis, "its filter's scales must follow the output channels");
        Require(op.In(2).scale == 0, "the bias of a per-channel filter must have the scale 0");
    } else if (filter.Quantized()) {
        const float product = op.In(0).scale * filter.scale;
        Require(std::abs(op.In(2).scale - product) <= 0.02F * product,
                "its bias's scale must be its input's times its filter's");
    }
}

double BiasOf(const Kernel& op, size_t channel) {
    const Operand& filter = op.In(1);
    const double scale = filter.channelScales.empty() ? filter.scale : filter.channelScales[channel];
    return op.Real(2, channel) * (op.In(0).Quantized() ? op.In(0).scale * scale : 1);
}

// Calls visit(tap, place) for each of a window's taps that lies inside the image.
template <typename Visit> void ForEachTap(const Span& span, int64_t step, int64_t length, Visit visit) {
    const int64_t start = step * span.stride - span.before;
    for (int64_t tap = start < 0 ? (span.dilation - 1 - start) / span.dilation : 0;
         tap < span.size && start + tap * span.dilation < length; ++tap) {
        visit(static_cast<size_t>(tap), static_cast<size_t>(start + tap * span.dilation));
    }
}

// The same for the input pixels whose transposed windows cover a place of the output.
template <typename Visit> void ForEachSource(const Span& span, int64_t place, int64_t length, Visit visit) {
    const int64_t padded = place + span.before;
    for (int64_t tap = padded % span.stride; tap < span.size && tap <= padded; tap += span.stride) {
        if (const int64_t source = (padded - tap) / span.stride; source < length) {
            visit(static_cast<size_t>(tap), static_cast<size_t>(source));
        }
    }
}

} // namespace

void Convolution(Kernel& op) {
    const Window window(op);
    const Image image(op, window.nchw);
    const Image filter(op, false, 1);
    const bool depthwise = op.Code() == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
    const uint32_t groups = depthwise ? image.shape[3] : window.multiplier;
    const uint32_t depth = depthwise ? 1 : filter.shape[3];
    const uint32_t channels = window.result[3];
    Require(uint64_t{groups} * depth == image.shape[3] && channels % groups == 0 &&
                (!depthwise || (filter.shape[0] == 1 && channels / groups == window.multiplier)),
            "its filter does not fit its input's channels");
    CheckBias(op, depthwise ? 3 : 0);
    op.ProduceImage(window.result, window.nchw, [&](const Indices& at) {
        const size_t first = size_t{at[3] / (channels / groups)} * depth;
        double sum = BiasOf(op, at[3]);
        ForEachTap(window.y, at[1], image.shape[1], [&](size_t down, size_t row) {
            ForEachTap(window.x, at[2], image.shape[2], [&](size_t across, size_t column) {
                for (size_t channel = 0; channel < depth; ++channel) {
                    sum +=
                        image(at[0], row, column, first + channel) *
                        (depthwise ? filter(0, down, across, at[3]) : filter(at[3], down, across, channel));
                }
            });
        });
        return Activate(window.fused, sum);
    });
}

void TransposeConvolution(Kernel& op) {
    const Window window(op);
    const Image image(op, window.nchw);
    const Image filter(op, false, 1);
    Require(filter.shape[3] == image.shape[3], "its filter does not fit its input's channels");
    CheckBias(op, 0);
    op.ProduceImage(window.result, window.nchw, [&](const Indices& at) {
        double sum = BiasOf(op, at[3]);
        ForEachSource(window.y, at[1], image.shape[1], [&](size_t down, size_t row) {
            ForEachSource(window.x, at[2], image.shape[2], [&](size_t across, size_t column) {
                for (size_t channel = 0; channel < image.shape[3]; ++channel) {
                    sum += image(at[0], row, column, channel) * filter(at[3], down, across, channel);
                }
            });
        });
        return Activate(window.fused, sum);
    });
}

void Pool(Kernel& op) {
    const Window window(op);
    const Image image(op, window.nchw);
    for (const Span& span : {window.x, window.y}) {
        Require(std::max(span.before, span.after) < span.size, "its padding must be smaller than its window");
    }
    op.ProduceImage(window.result, window.nchw, [&](const Indices& at) {
        double count = 0;
        double sum = 0;
        double squares = 0;
        double most = -HUGE_VAL;
        ForEachTap(window.y, at[1], image.shape[1], [&](size_t, size_t row) {
            ForEachTap(window.x, at[2], image.shape[2], [&](size_t, size_t column) {
                const double value = image(at[0], row, column, at[3]);
                count += 1;
                sum += value;
                squares += value * value;
                most = std::max(most, value);
            });
        });
        return Activate(window.fused, op.Code() == ANEURALNETWORKS_MAX_POOL_2D  ? most
                                      : op.Code() == ANEURALNETWORKS_L2_POOL_2D ? std::sqrt(squares / count)
                                                                                : sum / count);
    });
}

void FullyConnected(Kernel& op) {
    const uint32_t count = ElementCount(op.In(0).shape);
    const uint32_t width = op.In(1).shape[1];
    Require(op.In(0).shape.size() >= 2 && width > 0 && count % width == 0,
            "its weights do not fit its input");
    CheckBias(op, 0);
    const int32_t fused = op.Fused(3);
    op.Produce({count / width, op.In(1).shape[0]}, [&](const Indices& at) {
        double sum = BiasOf(op, at[1]);
        for (size_t index = 0; index < width; ++index) {
            sum += op.Real(0, size_t{at[0]} * width + index) * op.Real(1, size_t{at[1]} * width + index);
        }
        return Activate(fused, sum);
    });
}

} // namespace nnship::nnapi::kernels
