// Operations along whole axes.
#include "../lowering.hpp"

#include <algorithm>

namespace nnship::nnapi::lower {
namespace {

Shape Without(const Shape& shape, const Indices& axes) {
    Shape rest;
    for (uint32_t axis = 0; axis < shape.size(); ++axis) {
        if (std::count(axes.begin(), axes.end(), axis) == 0) {
            rest.push_back(shape[axis]);
        }
    }
    return rest.empty() ? Shape{1} : rest;
}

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

} // namespace

void Reduce(Lowering& op) {
    Shape shape = op.In(0).shape;
    Indices axes;
    for (const int32_t given : op.Ints(1)) {
        axes.push_back(Axis(given, shape.size()));
        shape[axes.back()] = 1;
    }
    std::sort(axes.begin(), axes.end());
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    const bool keep = op.Code() == ANEURALNETWORKS_MEAN ? op.Int(2) > 0 : op.Flag(2);
    const Value result = op.Add(ReducingLayer(op, axes), {op.Tensor(0)}, shape);
    op.Finish(keep ? result : op.Reshaped(result, Without(shape, axes)));
}

void ArgMinMax(Lowering& op) {
    const uint32_t axis = Axis(op.Int(1), op.In(0).shape.size());
    armnn::ArgMinMaxDescriptor descriptor;
    descriptor.m_Function =
        op.Code() == ANEURALNETWORKS_ARGMAX ? armnn::ArgMinMaxFunction::Max : armnn::ArgMinMaxFunction::Min;
    descriptor.m_Axis = static_cast<int>(axis);
    op.Finish(op.Add(op.Network().AddArgMinMaxLayer(descriptor, op.Name()), {op.Tensor(0)},
                     Without(op.In(0).shape, {axis})));
}

// Arm NN normalises only an image's channels, so the axis is made the channels of an NCHW image.
void L2Normalization(Lowering& op) {
    const Shape& shape = op.In(0).shape;
    const uint32_t axis = Axis(op.Has(1) ? op.Int(1) : -1, shape.size());
    const uint32_t outer = ElementCount(Shape(shape.begin(), shape.begin() + static_cast<int32_t>(axis)));
    const uint32_t inner = ElementCount(shape) / outer / shape[axis];
    const Shape image = inner == 1 ? Shape{1, 1, outer, shape[axis]} : Shape{outer, shape[axis], 1, inner};
    armnn::L2NormalizationDescriptor descriptor;
    descriptor.m_DataLayout = inner == 1 ? armnn::DataLayout::NHWC : armnn::DataLayout::NCHW;
    auto* layer = op.Network().AddL2NormalizationLayer(descriptor, op.Name());
    op.Finish(op.Reshaped(op.Add(layer, {op.Tensor(0, InfoOf(op.In(0), image))}, image), shape));
}

} // namespace nnship::nnapi::lower
