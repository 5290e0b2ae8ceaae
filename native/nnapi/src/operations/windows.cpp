// Operations that slide a window over an image, and the fully connected layer.
#include "../lowering.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi::lower {
namespace {

// A window along one axis.
struct Span {
    uint32_t size = 1;
    uint32_t stride = 1;
    uint32_t dilation = 1;
    uint32_t before = 0;
    uint32_t after = 0;

    int64_t Reach() const { return Dimension(int64_t{size - 1} * dilation + 1); }

    void PadToKeep(int64_t length) {
        const int64_t steps = (length + stride - 1) / stride;
        const int64_t total = std::max<int64_t>(0, (steps - 1) * stride + Reach() - length);
        before = static_cast<uint32_t>(total / 2);
        after = static_cast<uint32_t>(total - total / 2);
    }

    uint32_t Steps(int64_t length) const {
        const int64_t padded = Dimension(length + before + after);
        Require(padded >= Reach(), "its window is larger than its padded input");
        return Dimension((padded - Reach()) / stride + 1);
    }
};

// The padding and the strides, which lead every such operation's parameters.
struct Window {
    Window(const Lowering& op, size_t first, bool explicitPadding) : next(first) {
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
    }

    // Settles the padding for this image, and returns the shape of the result.
    Shape Slide(const Shape& image, uint32_t channels) {
        if (same) {
            y.PadToKeep(image[1]);
            x.PadToKeep(image[2]);
        }
        return {image[0], y.Steps(image[1]), x.Steps(image[2]), channels};
    }

    template <typename Descriptor> Descriptor Describe() const {
        Descriptor descriptor;
        descriptor.m_PadLeft = x.before;
        descriptor.m_PadRight = x.after;
        descriptor.m_PadTop = y.before;
        descriptor.m_PadBottom = y.after;
        descriptor.m_StrideX = x.stride;
        descriptor.m_StrideY = y.stride;
        descriptor.m_DataLayout = armnn::DataLayout::NHWC;
        return descriptor;
    }

    template <typename Descriptor> Descriptor DescribeDilated() const {
        auto descriptor = Describe<Descriptor>();
        descriptor.m_DilationX = x.dilation;
        descriptor.m_DilationY = y.dilation;
        descriptor.m_BiasEnabled = true;
        return descriptor;
    }

    Span x;
    Span y;
    bool same = false;
    size_t next; // the input after those read so far
};

// Checks the filter (input 1) against the bias (input 2), and gives the bias its scales.
armnn::TensorInfo BiasInfo(const Lowering& op, uint32_t channelAxis) {
    const Operand& filter = op.In(1);
    const Operand& bias = op.In(2);
    Require(bias.shape == Shape{filter.shape[channelAxis]},
            "its bias needs one value for each output channel");
    armnn::TensorInfo info = InfoOf(bias);
    if (!filter.channelScales.empty()) {
        Require(filter.channelAxis == channelAxis, "its filter's scales must follow the output channels");
        Require(bias.scale == 0, "the bias of a per-channel filter must have the scale 0");
        op.Constant(2);
        std::vector<float> scales = filter.channelScales;
        for (float& scale : scales) {
            scale *= op.In(0).scale;
        }
        info.SetQuantizationScales(scales);
        info.SetQuantizationDim(0U);
    } else if (filter.Quantized()) {
        const float product = op.In(0).scale * filter.scale;
        Require(std::abs(bias.scale - product) <= 0.02F * product,
                "its bias's scale must be its input's times its filter's");
    }
    return info;
}

const Shape& FilterShape(const Lowering& op, Window& window) {
    const Shape& filter = op.In(1).shape;
    Require(filter.size() == 4, "its filter must have 4 dimensions");
    window.y.size = filter[1];
    window.x.size = filter[2];
    return filter;
}

armnn::ConstTensor ConstantTensor(const Lowering& op, size_t input, armnn::TensorInfo info) {
    info.SetConstant();
    return {info, op.Constant(input)};
}

} // namespace

void Convolution(Lowering& op) {
    const bool depthwise = op.Code() == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
    // The count of inputs does not tell the two forms apart, but the type of this one does.
    const size_t implicitLayout = depthwise ? 8 : 7;
    Window window(op, 3, op.Has(implicitLayout) && op.In(implicitLayout).type == ANEURALNETWORKS_INT32);
    const uint32_t multiplier = depthwise ? op.AtLeast(1, window.next++) : 1;
    const size_t activation = window.next;
    const bool nchw = op.Flag(activation + 1);
    if (op.Has(activation + 2)) {
        window.x.dilation = op.AtLeast(1, activation + 2);
        window.y.dilation = op.AtLeast(1, activation + 3);
    }
    const Value image = op.Image(nchw);
    const Shape& filter = FilterShape(op, window);
    Require(filter[3] == uint64_t{ShapeOf(image)[3]} * multiplier && (!depthwise || filter[0] == 1),
            "its filter does not fit its input's channels");
    const uint32_t channelAxis = depthwise ? 3 : 0;
    const Shape shape = window.Slide(ShapeOf(image), filter[channelAxis]);
    auto* layer = depthwise
                      ? op.Network().AddDepthwiseConvolution2dLayer(
                            window.DescribeDilated<armnn::DepthwiseConvolution2dDescriptor>(), op.Name())
                      : op.Network().AddConvolution2dLayer(
                            window.DescribeDilated<armnn::Convolution2dDescriptor>(), op.Name());
    const Value result = op.Add(layer, {image, op.Tensor(1), op.Tensor(2, BiasInfo(op, channelAxis))}, shape);
    op.FinishImage(op.Activated(result, activation), nchw);
}

void TransposeConvolution(Lowering& op) {
    const bool explicitPadding = !op.In(3).tensor;
    Window window(op, explicitPadding ? 3 : 4, explicitPadding);
    const bool nchw = op.Flag(window.next + 1);
    const Value image = op.Image(nchw);
    const Shape from = ShapeOf(image);
    const Shape& filter = FilterShape(op, window);
    Require(filter[3] == from[3], "its filter does not fit its input's channels");
    const auto grown = [](const Span& span, int64_t length) {
        return Dimension((length - 1) * span.stride + span.size - span.before - span.after);
    };
    Shape shape;
    if (explicitPadding) {
        shape = {from[0], grown(window.y, from[1]), grown(window.x, from[2]), filter[0]};
    } else {
        const std::vector<int32_t> asked = op.Ints(3);
        Require(asked.size() == 4, "its output shape must have 4 dimensions");
        shape = {Dimension(asked[0]), Dimension(asked[nchw ? 2 : 1]), Dimension(asked[nchw ? 3 : 2]),
                 Dimension(asked[nchw ? 1 : 3])};
        Require(window.Slide(shape, from[3]) == from && shape[3] == filter[0],
                "its output shape does not fit its input");
        RequireSupport(shape[1] == grown(window.y, from[1]) && shape[2] == grown(window.x, from[2]),
                       "its output has rows or columns that no window reaches");
    }
    auto descriptor = window.Describe<armnn::TransposeConvolution2dDescriptor>();
    descriptor.m_BiasEnabled = true;
    auto* layer =
        op.Network().AddTransposeConvolution2dLayer(descriptor, ConstantTensor(op, 1, InfoOf(op.In(1))),
                                                    ConstantTensor(op, 2, BiasInfo(op, 0)), op.Name());
    op.FinishImage(op.Activated(op.Add(layer, {image}, shape), window.next), nchw);
}

void Pool(Lowering& op) {
    Window window(op, 1, op.InputCount() >= 10);
    window.x.size = op.AtLeast(1, window.next++);
    window.y.size = op.AtLeast(1, window.next++);
    const bool nchw = op.Flag(window.next + 1);
    const Value image = op.Image(nchw);
    const Shape shape = window.Slide(ShapeOf(image), ShapeOf(image)[3]);
    for (const Span& span : {window.x, window.y}) {
        Require(std::max(span.before, span.after) < span.size, "its padding must be smaller than its window");
    }
    using Kind = armnn::PoolingAlgorithm;
    auto descriptor = window.Describe<armnn::Pooling2dDescriptor>();
    descriptor.m_PoolType = op.Code() == ANEURALNETWORKS_MAX_POOL_2D  ? Kind::Max
                            : op.Code() == ANEURALNETWORKS_L2_POOL_2D ? Kind::L2
                                                                      : Kind::Average;
    descriptor.m_PoolWidth = window.x.size;
    descriptor.m_PoolHeight = window.y.size;
    descriptor.m_PaddingMethod = armnn::PaddingMethod::Exclude;
    const Value result = op.Add(op.Network().AddPooling2dLayer(descriptor, op.Name()), {image}, shape);
    op.FinishImage(op.Activated(result, window.next), nchw);
}

void FullyConnected(Lowering& op) {
    const Shape& weights = op.In(1).shape;
    const uint32_t count = ElementCount(op.In(0).shape);
    Require(weights.size() == 2 && op.In(0).shape.size() >= 2 && count % weights[1] == 0,
            "its weights do not fit its input");
    const uint32_t rows = count / weights[1];
    armnn::FullyConnectedDescriptor descriptor;
    descriptor.m_BiasEnabled = true;
    descriptor.m_TransposeWeightMatrix = true;
    descriptor.m_ConstantWeights = op.In(1).lifetime == Lifetime::Constant;
    const std::vector<Value> sources{op.Tensor(0, InfoOf(op.In(0), {rows, weights[1]})), op.Tensor(1),
                                     op.Tensor(2, BiasInfo(op, 0))};
    op.Finish(op.Activated(
        op.Add(op.Network().AddFullyConnectedLayer(descriptor, op.Name()), sources, {rows, weights[0]}), 3));
}

} // namespace nnship::nnapi::lower
