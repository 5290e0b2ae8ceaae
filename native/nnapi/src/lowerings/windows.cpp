// Operations that slide a window over an image, and the fully connected layer.
#include "../lowering.hpp"
#include "../parameters.hpp"

namespace nnship::nnapi::lower {
namespace {

template <typename Descriptor> Descriptor Describe(const Window& window) {
    Descriptor descriptor;
    descriptor.m_PadLeft = window.x.before;
    descriptor.m_PadRight = window.x.after;
    descriptor.m_PadTop = window.y.before;
    descriptor.m_PadBottom = window.y.after;
    descriptor.m_StrideX = window.x.stride;
    descriptor.m_StrideY = window.y.stride;
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    return descriptor;
}

template <typename Descriptor> Descriptor DescribeDilated(const Window& window) {
    auto descriptor = Describe<Descriptor>(window);
    descriptor.m_DilationX = window.x.dilation;
    descriptor.m_DilationY = window.y.dilation;
    descriptor.m_BiasEnabled = true;
    return descriptor;
}

// The bias (input 2), with the scales that a per-channel filter (input 1) gives it.
armnn::TensorInfo BiasInfo(const Lowering& op) {
    armnn::TensorInfo info = InfoOf(op.In(2));
    if (std::vector<float> scales = op.In(1).channelScales; !scales.empty()) {
        op.Valued(2);
        for (float& scale : scales) {
            scale *= op.In(0).scale;
        }
        info.SetQuantizationScales(scales);
        info.SetQuantizationDim(0U);
    }
    return info;
}

void FinishWindow(Lowering& op, const Window& window, armnn::IConnectableLayer* layer,
                  std::vector<Value> more = {}) {
    more.insert(more.begin(), op.Image(window.nchw));
    op.FinishImage(op.Activated(op.Add(layer, more, window.result), window.fused), window.nchw);
}

} // namespace

// Arm NN tells the groups from the depth of the filter.
void Convolution(Lowering& op) {
    const Window window(op);
    auto* layer = op.Code() == ANEURALNETWORKS_DEPTHWISE_CONV_2D
                      ? op.Network().AddDepthwiseConvolution2dLayer(
                            DescribeDilated<armnn::DepthwiseConvolution2dDescriptor>(window), op.Name())
                      : op.Network().AddConvolution2dLayer(
                            DescribeDilated<armnn::Convolution2dDescriptor>(window), op.Name());
    FinishWindow(op, window, layer, {op.Tensor(1), op.Tensor(2, BiasInfo(op))});
}

void TransposeConvolution(Lowering& op) {
    const Window window(op);
    const Shape from = AsNhwc(op.In(0).shape, window.nchw);
    RequireSupport(window.result[1] == window.y.Grown(from[1]) && window.result[2] == window.x.Grown(from[2]),
                   "its output has rows or columns that no window reaches");
    auto descriptor = Describe<armnn::TransposeConvolution2dDescriptor>(window);
    descriptor.m_BiasEnabled = true;
    FinishWindow(op, window,
                 op.Network().AddTransposeConvolution2dLayer(descriptor, op.Weights(1, InfoOf(op.In(1))),
                                                             op.Weights(2, BiasInfo(op)), op.Name()));
}

void Pool(Lowering& op) {
    const Window window(op);
    using Kind = armnn::PoolingAlgorithm;
    auto descriptor = Describe<armnn::Pooling2dDescriptor>(window);
    descriptor.m_PoolType = op.Code() == ANEURALNETWORKS_MAX_POOL_2D  ? Kind::Max
                            : op.Code() == ANEURALNETWORKS_L2_POOL_2D ? Kind::L2
                                                                      : Kind::Average;
    descriptor.m_PoolWidth = window.x.size;
    descriptor.m_PoolHeight = window.y.size;
    descriptor.m_PaddingMethod = armnn::PaddingMethod::Exclude;
    FinishWindow(op, window, op.Network().AddPooling2dLayer(descriptor, op.Name()));
}

void FullyConnected(Lowering& op) {
    const Shape rows{op.Out().shape[0], op.In(1).shape[1]};
    armnn::FullyConnectedDescriptor descriptor;
    descriptor.m_BiasEnabled = true;
    descriptor.m_TransposeWeightMatrix = true;
    descriptor.m_ConstantWeights = op.In(1).lifetime == Lifetime::Constant;
    const std::vector<Value> sources{op.Tensor(0, InfoOf(op.In(0), rows)), op.Tensor(1),
                                     op.Tensor(2, BiasInfo(op))};
    op.Finish(op.Activated(
        op.Add(op.Network().AddFullyConnectedLayer(descriptor, op.Name()), sources, op.Out().shape),
        op.Fused(3)));
}

} // namespace nnship::nnapi::lower
