// Operations along whole axes.
#include "../lowering.hpp"
#include "../parameters.hpp"

namespace nnship::nnapi::lower {
namespace {

armnn::IConnectableLayer* ReducingLayer(Lowering& op, const Indices& axes) {
    if (op.Code() == ANEURALNETWORKS_MEAN) {
        return op.Network().AddMeanLayer({axes, true}, op.Name());
    }
    using Kind = armnn::ReduceOperation;
    armnn::ReduceDescriptor descriptor;
    descriptor.m_KeepDims = true;
    descriptor.m_vAxis = axes;
    descriptor.m_ReduceOperation = op.Code() == ANEURALNETWORKS_REDUCE_MAX   ? Kind::Max
                                   : op.Code() == ANEURALNETWORKS_REDUCE_MIN ? Kind::Min
                                   : op.Code() == ANEURALNETWORKS_REDUCE_SUM ? Kind::Sum
                                                                             : Kind::Prod;
    return op.Network().AddReduceLayer(descriptor, op.Name());
}

// Arm NN normalises only an image's channels, so the axis is made the channels of an image.
template <typename Descriptor, typename NewLayer>
void NormalizeAlong(Lowering& op, uint32_t axis, Descriptor descriptor, NewLayer newLayer) {
    const auto [outer, length, inner] = AroundAxis(op.In(0).shape, axis);
    const Shape image = inner == 1 ? Shape{1, 1, outer, length} : Shape{outer, length, 1, inner};
    descriptor.m_DataLayout = inner == 1 ? armnn::DataLayout::NHWC : armnn::DataLayout::NCHW;
    auto* layer = (op.Network().*newLayer)(descriptor, op.Name());
    op.Finish(op.Add(layer, {op.Tensor(0, InfoOf(op.In(0), image))}, image));
}

} // namespace

void Reduce(Lowering& op) {
    const Indices axes = ReducedAxes(op);
    Shape shape = op.In(0).shape;
    for (const uint32_t axis : axes) {
        shape[axis] = 1;
    }
    op.Finish(op.Add(ReducingLayer(op, axes), {op.Tensor(0)}, shape));
}

void ArgMinMax(Lowering& op) {
    RequireSupport(op.In(0).type != ANEURALNETWORKS_TENSOR_INT32, "Arm NN rounds large integers");
    armnn::ArgMinMaxDescriptor descriptor;
    descriptor.m_Function =
        op.Code() == ANEURALNETWORKS_ARGMAX ? armnn::ArgMinMaxFunction::Max : armnn::ArgMinMaxFunction::Min;
    descriptor.m_Axis = static_cast<int>(op.AxisAt(1));
    op.FinishWith(op.Network().AddArgMinMaxLayer(descriptor, op.Name()));
}

void L2Normalization(Lowering& op) {
    NormalizeAlong(op, op.AxisAt(1), armnn::L2NormalizationDescriptor(),
                   &armnn::INetwork::AddL2NormalizationLayer);
}

void ResponseNormalization(Lowering& op) {
    const uint32_t axis = op.AxisAt(5);
    armnn::NormalizationDescriptor descriptor;
    descriptor.m_NormSize = 2 * std::min(op.AtLeast(0, 1), op.In(0).shape[axis] - 1) + 1;
    descriptor.m_K = op.Float(2);
    descriptor.m_Alpha = op.Float(3);
    descriptor.m_Beta = op.Float(4);
    NormalizeAlong(op, axis, descriptor, &armnn::INetwork::AddNormalizationLayer);
}

void InstanceNormalization(Lowering& op) {
    armnn::InstanceNormalizationDescriptor descriptor;
    descriptor.m_Gamma = op.Float(1);
    descriptor.m_Beta = op.Float(2);
    descriptor.m_Eps = op.Float(3);
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    op.FinishImageWith(op.Network().AddInstanceNormalizationLayer(descriptor, op.Name()), op.Flag(4));
}

} // namespace nnship::nnapi::lower
