// Operations that resize an image, or move its pixels among the batch and the channels.
#include "../lowering.hpp"

namespace nnship::nnapi::lower {
namespace {

std::vector<unsigned> BlockShape(const Lowering& op) {
    const std::vector<int32_t> block = op.Ints(1);
    return {block.begin(), block.end()};
}

} // namespace

void Resize(Lowering& op) {
    const Shape shape = AsNhwc(op.Out().shape, op.Flag(3));
    armnn::ResizeDescriptor descriptor;
    descriptor.m_TargetHeight = shape[1];
    descriptor.m_TargetWidth = shape[2];
    descriptor.m_Method = op.Code() == ANEURALNETWORKS_RESIZE_BILINEAR ? armnn::ResizeMethod::Bilinear
                                                                       : armnn::ResizeMethod::NearestNeighbor;
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    descriptor.m_AlignCorners = op.Flag(4);
    descriptor.m_HalfPixelCenters = op.Flag(5);
    op.FinishImageWith(op.Network().AddResizeLayer(descriptor, op.Name()), op.Flag(3));
}

void DepthAndSpace(Lowering& op) {
    const armnn::SpaceToDepthDescriptor descriptor(op.AtLeast(1, 1), armnn::DataLayout::NHWC);
    op.FinishImageWith(op.Code() == ANEURALNETWORKS_DEPTH_TO_SPACE
                           ? op.Network().AddDepthToSpaceLayer(descriptor, op.Name())
                           : op.Network().AddSpaceToDepthLayer(descriptor, op.Name()),
                       op.Flag(2));
}

void BatchToSpace(Lowering& op) {
    armnn::BatchToSpaceNdDescriptor descriptor(BlockShape(op), {{0, 0}, {0, 0}});
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    op.FinishImageWith(op.Network().AddBatchToSpaceNdLayer(descriptor, op.Name()), op.Flag(2));
}

void SpaceToBatch(Lowering& op) {
    armnn::SpaceToBatchNdDescriptor descriptor(BlockShape(op), op.PaddingsFor(2, 2));
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    op.FinishImageWith(op.Network().AddSpaceToBatchNdLayer(descriptor, op.Name()), op.Flag(3));
}

} // namespace nnship::nnapi::lower
