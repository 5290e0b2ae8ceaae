// Operations that reshape, cut, join and pad tensors.
#include "../lowering.hpp"
#include "../parameters.hpp"

namespace nnship::nnapi::lower {
namespace {

Value Sliced(Lowering& op, const Indices& begin, const Shape& size) {
    return op.Add(op.Network().AddSliceLayer({begin, size}, op.Name()), {op.Tensor(0)}, size);
}

} // namespace

void Reshape(Lowering& op) {
    op.Finish(op.Reshaped(op.Tensor(0), op.Out().shape));
}

void Transpose(Lowering& op) {
    op.Finish(op.Transposed(op.Tensor(0), TransposeOrder(op)));
}

// The axis becomes two, which change places.
void ChannelShuffle(Lowering& op) {
    const auto [outer, length, inner] = AroundAxis(op.In(0).shape, op.AxisAt(2));
    const uint32_t groups = op.AtLeast(1, 1);
    op.Finish(
        op.Transposed(op.Reshaped(op.Tensor(0), {outer, groups, length / groups, inner}), {0, 2, 1, 3}));
}

void Tile(Lowering& op) {
    const std::vector<int32_t> times = op.Ints(1);
    op.FinishWith(op.Network().AddTileLayer(armnn::TileDescriptor({times.begin(), times.end()}), op.Name()));
}

void Concatenation(Lowering& op) {
    const size_t count = op.InputCount() - 1;
    std::vector<Value> sources;
    std::vector<armnn::TensorShape> shapes;
    for (size_t input = 0; input < count; ++input) {
        sources.push_back(op.Tensor(input));
        shapes.push_back(sources.back()->GetTensorInfo().GetShape());
    }
    const auto descriptor =
        armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), op.AxisAt(count));
    op.Finish(op.Add(op.Network().AddConcatLayer(descriptor, op.Name()), sources, op.Out().shape));
}

void Split(Lowering& op) {
    const Shape& size = op.Out().shape;
    const uint32_t axis = op.AxisAt(1);
    Indices begin(size.size());
    for (uint32_t part = 0; part < op.OutputCount(); ++part) {
        begin[axis] = part * size[axis];
        op.Finish(Sliced(op, begin, size), part);
    }
}

void Slice(Lowering& op) {
    const std::vector<int32_t> begin = op.Ints(1);
    op.Finish(Sliced(op, {begin.begin(), begin.end()}, op.Out().shape));
}

// It gets no masks or negative positions, which the backends read differently.
void StridedSlice(Lowering& op) {
    armnn::StridedSliceDescriptor slice;
    Shape shape;
    for (const Range& range : StridedSliceRanges(op)) {
        const int64_t stride = range.count == 1 ? 1 : range.stride;
        const int64_t end = range.begin + (range.count - 1) * stride + (stride > 0 ? 1 : -1);
        slice.m_EndMask |= end < 0 ? 1 << shape.size() : 0;
        slice.m_Begin.push_back(static_cast<int>(range.begin));
        slice.m_End.push_back(static_cast<int>(end));
        slice.m_Stride.push_back(static_cast<int>(stride));
        shape.push_back(range.count);
    }
    op.Finish(op.Add(op.Network().AddStridedSliceLayer(slice, op.Name()), {op.Tensor(0)}, shape));
}

void Pad(Lowering& op) {
    const armnn::PadDescriptor descriptor(op.PaddingsFor(op.In(0).shape.size(), 1),
                                          static_cast<float>(PaddingValue(op)));
    op.FinishWith(op.Network().AddPadLayer(descriptor, op.Name()));
}

// The indices must be constants, because Arm NN would follow a bad one out of the tensor.
void Gather(Lowering& op) {
    op.Valued(2);
    const armnn::GatherDescriptor descriptor(static_cast<int32_t>(op.AxisAt(1)));
    op.Finish(op.Add(op.Network().AddGatherLayer(descriptor, op.Name()), {op.Tensor(0), op.Tensor(2)},
                     op.Out().shape));
}

} // namespace nnship::nnapi::lower
