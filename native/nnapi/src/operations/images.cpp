// Operations that resize an image, or move its pixels among the batch and the channels.
#include "../lowering.hpp"

#include <cmath>

namespace nnship::nnapi::lower {
namespace {

std::vector<unsigned> BlockShape(const Lowering& op) {
    const std::vector<int32_t> block = op.Ints(1);
    Require(block.size() == 2 && block[0] > 0 && block[1] > 0, "its block needs two sizes above 0");
    return {static_cast<unsigned>(block[0]), static_cast<unsigned>(block[1])};
}

uint32_t Times(int64_t size, int64_t factor) {
    return Dimension(size * factor);
}

uint32_t Divided(int64_t size, uint32_t divisor) {
    Require(size % divisor == 0, "its block does not divide its input");
    return Dimension(size / divisor);
}

} // namespace

void Resize(Lowering& op) {
    const bool nchw = op.Flag(3);
    const Value image = op.Image(nchw);
    const Shape from = ShapeOf(image);
    const auto target = [&op](size_t input, uint32_t size) {
        if (op.In(input).type == ANEURALNETWORKS_INT32) {
            return op.AtLeast(1, input);
        }
        const float scaled = std::floor(static_cast<float>(size) * op.Float(input));
        Require(scaled >= 1 && scaled < 1e9F, "its scale is out of range");
        return static_cast<uint32_t>(scaled);
    };
    armnn::ResizeDescriptor descriptor;
    descriptor.m_TargetWidth = target(1, from[2]);
    descriptor.m_TargetHeight = target(2, from[1]);
    descriptor.m_Method = op.Code() == ANEURALNETWORKS_RESIZE_BILINEAR ? armnn::ResizeMethod::Bilinear
                                                                       : armnn::ResizeMethod::NearestNeighbor;
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    descriptor.m_AlignCorners = op.Flag(4);
    descriptor.m_HalfPixelCenters = op.Flag(5);
    Require(!descriptor.m_AlignCorners || !descriptor.m_HalfPixelCenters,
            "it cannot both align corners and use half-pixel centres");
    const Shape shape{from[0], descriptor.m_TargetHeight, descriptor.m_TargetWidth, from[3]};
    op.FinishImage(op.Add(op.Network().AddResizeLayer(descriptor, op.Name()), {image}, shape), nchw);
}

void DepthAndSpace(Lowering& op) {
    const uint32_t block = op.AtLeast(1, 1);
    const uint32_t area = Times(block, block);
    const Value image = op.Image(op.Flag(2));
    const Shape from = ShapeOf(image);
    const armnn::SpaceToDepthDescriptor descriptor(block, armnn::DataLayout::NHWC);
    const bool toSpace = op.Code() == ANEURALNETWORKS_DEPTH_TO_SPACE;
    const Shape shape =
        toSpace ? Shape{from[0], Times(from[1], block), Times(from[2], block), Divided(from[3], area)}
                : Shape{from[0], Divided(from[1], block), Divided(from[2], block), Times(from[3], area)};
    auto* layer = toSpace ? op.Network().AddDepthToSpaceLayer(descriptor, op.Name())
                          : op.Network().AddSpaceToDepthLayer(descriptor, op.Name());
    op.FinishImage(op.Add(layer, {image}, shape), op.Flag(2));
}

void BatchToSpace(Lowering& op) {
    const std::vector<unsigned> block = BlockShape(op);
    const Value image = op.Image(op.Flag(2));
    const Shape from = ShapeOf(image);
    armnn::BatchToSpaceNdDescriptor descriptor(block, {{0, 0}, {0, 0}});
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    const Shape shape{Divided(from[0], Times(block[0], block[1])), Times(from[1], block[0]),
                      Times(from[2], block[1]), from[3]};
    op.FinishImage(op.Add(op.Network().AddBatchToSpaceNdLayer(descriptor, op.Name()), {image}, shape),
                   op.Flag(2));
}

void SpaceToBatch(Lowering& op) {
    const std::vector<unsigned> block = BlockShape(op);
    const Paddings pads = op.PaddingsFor(2, 2);
    const Value image = op.Image(op.Flag(3));
    const Shape from = ShapeOf(image);
    armnn::SpaceToBatchNdDescriptor descriptor(block, pads);
    descriptor.m_DataLayout = armnn::DataLayout::NHWC;
    const auto side = [&](size_t axis) {
        return Divided(Dimension(int64_t{from[axis + 1]} + pads[axis].first + pads[axis].second),
                       block[axis]);
    };
    const Shape shape{Times(from[0], Times(block[0], block[1])), side(0), side(1), from[3]};
    op.FinishImage(op.Add(op.Network().AddSpaceToBatchNdLayer(descriptor, op.Name()), {image}, shape),
                   op.Flag(3));
}

} // namespace nnship::nnapi::lower
