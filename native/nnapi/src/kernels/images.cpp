// Operations that resize an image, or move its pixels among the batch and the channels.
#include "../kernel.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi::kernels {
namespace {

Shape BlockOf(const Kernel& op) {
    const std::vector<int32_t> block = op.Ints(1);
    Require(block.size() == 2 && block[0] > 0 && block[1] > 0, "its block needs two sizes above 0");
    return {block.begin(), block.end()};
}

uint32_t Times(int64_t size, int64_t factor) {
    return Dimension(size * factor);
}

uint32_t Divided(uint32_t size, uint32_t divisor) {
    Require(size % divisor == 0, "its block does not divide its input");
    return size / divisor;
}

// The width or the height, from a size or a scale.
uint32_t ResizedLength(const Kernel& op, size_t input, uint32_t length) {
    if (op.In(input).type == ANEURALNETWORKS_INT32) {
        return op.AtLeast(1, input);
    }
    const float scaled = std::floor(static_cast<float>(length) * op.Float(input));
    Require(scaled >= 1 && scaled < 1e9F, "its scale is out of range");
    return static_cast<uint32_t>(scaled);
}

} // namespace

void Resize(Kernel& op) {
    const Image image(op, op.Flag(3));
    const bool aligned = op.Flag(4);
    const float half = op.Flag(5) ? 0.5F : 0;
    Require(!aligned || half == 0, "it cannot both align corners and use half-pixel centres");
    const Shape shape{image.shape[0], ResizedLength(op, 2, image.shape[1]),
                      ResizedLength(op, 1, image.shape[2]), image.shape[3]};
    op.ProduceImage(shape, op.Flag(3), [&](const Indices& at) {
        // In float32, whose rounding decides which pixel is nearest.
        const auto source = [&](size_t axis) {
            const uint32_t ends = aligned && shape[axis] > 1 ? 1 : 0;
            const float scale =
                static_cast<float>(image.shape[axis] - ends) / static_cast<float>(shape[axis] - ends);
            const float place = (static_cast<float>(at[axis]) + half) * scale;
            return op.Code() == ANEURALNETWORKS_RESIZE_BILINEAR ? place - half
                   : aligned                                    ? std::round(place)
                                                                : std::floor(place);
        };
        return image.Between(at[0], source(1), source(2), at[3]);
    });
}

void DepthToSpace(Kernel& op) {
    const uint32_t block = op.AtLeast(1, 1);
    const Image image(op, op.Flag(2));
    const Shape& from = image.shape;
    const Shape shape{from[0], Times(from[1], block), Times(from[2], block),
                      Divided(from[3], Times(block, block))};
    op.ProduceImage(shape, op.Flag(2), [&](const Indices& at) {
        return image(at[0], at[1] / block, at[2] / block,
                     (at[1] % block * block + at[2] % block) * shape[3] + at[3]);
    });
}

void SpaceToDepth(Kernel& op) {
    const uint32_t block = op.AtLeast(1, 1);
    const Image image(op, op.Flag(2));
    const Shape& from = image.shape;
    const Shape shape{from[0], Divided(from[1], block), Divided(from[2], block),
                      Times(from[3], Times(block, block))};
    op.ProduceImage(shape, op.Flag(2), [&](const Indices& at) {
        const uint32_t cell = at[3] / from[3];
        return image(at[0], at[1] * block + cell / block, at[2] * block + cell % block, at[3] % from[3]);
    });
}

void BatchToSpace(Kernel& op) {
    const Shape block = BlockOf(op);
    const Image image(op, op.Flag(2));
    const Shape& from = image.shape;
    const Shape shape{Divided(from[0], Times(block[0], block[1])), Times(from[1], block[0]),
                      Times(from[2], block[1]), from[3]};
    op.ProduceImage(shape, op.Flag(2), [&](const Indices& at) {
        const uint32_t cell = at[1] % block[0] * block[1] + at[2] % block[1];
        return image(cell * shape[0] + at[0], at[1] / block[0], at[2] / block[1], at[3]);
    });
}

void SpaceToBatch(Kernel& op) {
    const Shape block = BlockOf(op);
    const Paddings pads = op.PaddingsFor(2, 2);
    const Image image(op, op.Flag(3));
    const Shape& from = image.shape;
    const auto side = [&](size_t axis) {
        return Divided(Dimension(int64_t{from[axis + 1]} + pads[axis].first + pads[axis].second),
                       block[axis]);
    };
    const Shape shape{Times(from[0], Times(block[0], block[1])), side(0), side(1), from[3]};
    op.ProduceImage(shape, op.Flag(3), [&](const Indices& at) {
        const uint32_t cell = at[0] / from[0];
        // A place before the image wraps around, to past its end.
        const uint32_t row = at[1] * block[0] + cell / block[1] - pads[0].first;
        const uint32_t column = at[2] * block[1] + cell % block[1] - pads[1].first;
        return row < from[1] && column < from[2] ? image(at[0] % from[0], row, column, at[3]) : 0;
    });
}

} // namespace nnship::nnapi::kernels
