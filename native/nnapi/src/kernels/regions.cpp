// Operations on the regions of an image that boxes mark out. A box is x1, y1, x2, y2.
#include "../kernel.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi::kernels {
namespace {

Shape RegionsShape(const Kernel& op, const Image& image) {
    const uint32_t count = op.In(1).shape[0];
    op.RequireShape(1, {count, 4});
    op.RequireShape(2, {count});
    op.Positive(5);
    op.Positive(6);
    return {count, op.AtLeast(1, 3), op.AtLeast(1, 4), image.shape[3]};
}

// Where a box starts and ends along axis 1 or 2, in the image's pixels.
std::array<float, 2> Extent(const Kernel& op, const Image& image, size_t box, size_t axis) {
    const float scale = 1 / op.Float(4 + axis);
    const float start = static_cast<float>(op.Real(1, box * 4 + 2 - axis)) * scale;
    const float end = static_cast<float>(op.Real(1, box * 4 + 4 - axis)) * scale;
    // A pixel of slack allows for rounding.
    Require(start >= 0 && start <= end && end <= static_cast<float>(image.shape[axis] + 1),
            "a box lies outside its image");
    return {start, end};
}

struct Peak {
    double score;
    double x;
    double y;
};

// The top of the quadratic surface through a pixel and its neighbours, as an offset from that pixel.
Peak Refined(const std::function<double(int down, int across)>& near, double tolerance) {
    const double slopeX = (near(0, 1) - near(0, -1)) / 2;
    const double slopeY = (near(1, 0) - near(-1, 0)) / 2;
    const double xx = near(0, -1) - 2 * near(0, 0) + near(0, 1);
    const double yy = near(-1, 0) - 2 * near(0, 0) + near(1, 0);
    const double xy = (near(1, 1) - near(1, -1) - near(-1, 1) + near(-1, -1)) / 4;
    const double determinant = xx * yy - xy * xy;
    if (std::abs(determinant) < tolerance * (1 + xx * yy)) {
        return {near(0, 0), 0, 0};
    }
    double x = (xy * slopeY - yy * slopeX) / determinant;
    double y = (xy * slopeX - xx * slopeY) / determinant;
    // It stays within the neighbours.
    const double excess = std::max({std::abs(x) / 1.5, std::abs(y) / 1.5, 1.0});
    x /= excess;
    y /= excess;
    return {near(0, 0) + slopeX * x + slopeY * y + (xx * x * x + 2 * xy * x * y + yy * y * y) / 2, x, y};
}

} // namespace

void RoiAlign(Kernel& op) {
    constexpr uint32_t mostSamples = 1024;
    const Image image(op, op.Flag(9));
    const Shape shape = RegionsShape(op, image);
    Require(op.AtLeast(0, 7) <= mostSamples && op.AtLeast(0, 8) <= mostSamples,
            "it takes at most 1024 samples along a side of a bin");
    op.ProduceImage(shape, op.Flag(9), [&](const Indices& at) {
        const auto samples = [&](size_t axis) {
            const auto [start, end] = Extent(op, image, at[0], axis);
            const float bin = std::max(end - start, 1.0F) / static_cast<float>(shape[axis]);
            Reals places(op.Int(6 + axis) > 0 ? op.AtLeast(1, 6 + axis)
                                              : static_cast<uint32_t>(std::ceil(bin)));
            for (uint32_t index = 0; index < places.size(); ++index) {
                places[index] = start + bin * (at[axis] + (index + 0.5) / static_cast<double>(places.size()));
            }
            return places;
        };
        const size_t batch = BatchOfBox(op, at[0], image.shape[0]);
        const Reals rows = samples(1);
        const Reals columns = samples(2);
        double sum = 0;
        for (const double row : rows) {
            for (const double column : columns) {
                sum += image.Between(batch, row, column, at[3]);
            }
        }
        return sum / static_cast<double>(rows.size() * columns.size());
    });
}

void RoiPooling(Kernel& op) {
    const Image image(op, op.Flag(7));
    const Shape shape = RegionsShape(op, image);
    op.ProduceImage(shape, op.Flag(7), [&](const Indices& at) {
        const auto pixels = [&](size_t axis) {
            const auto [start, end] = Extent(op, image, at[0], axis);
            const float bin = (std::round(end) - std::round(start) + 1) / static_cast<float>(shape[axis]);
            const auto edge = [&, first = std::round(start)](uint32_t bins) {
                return bin * static_cast<float>(bins) + first;
            };
            return std::pair(
                static_cast<uint32_t>(edge(at[axis])),
                std::min(static_cast<uint32_t>(std::ceil(edge(at[axis] + 1))), image.shape[axis]));
        };
        const size_t batch = BatchOfBox(op, at[0], image.shape[0]);
        const auto [top, bottom] = pixels(1);
        const auto [left, right] = pixels(2);
        double most = top < bottom && left < right ? -HUGE_VAL : 0;
        for (size_t row = top; row < bottom; ++row) {
            for (size_t column = left; column < right; ++column) {
                most = std::max(most, image(batch, row, column, at[3]));
            }
        }
        return most;
    });
}

void HeatmapKeypoints(Kernel& op) {
    const Image heat(op, op.Flag(2));
    const uint32_t side = heat.shape[1];
    const Shape shape{heat.shape[0], heat.shape[3]};
    Require(side == heat.shape[2] && side >= 2, "its heat maps must be square, and at least 2 wide");
    op.RequireShape(1, {shape[0], 4});
    op.Shaped({shape[0], shape[1], 2}, 1);
    op.Produce(shape, [&](const Indices& at) {
        uint32_t hottest = 0;
        const auto value = [&](uint32_t pixel) { return heat(at[0], pixel / side, pixel % side, at[1]); };
        for (uint32_t pixel = 1; pixel < side * side; ++pixel) {
            hottest = value(pixel) > value(hottest) ? pixel : hottest;
        }
        const auto mirrored = [side](int64_t place) {
            return static_cast<size_t>(place == side ? side - 2 : std::abs(place));
        };
        const auto near = [&](int down, int across) {
            return heat(at[0], mirrored(int64_t{hottest / side} + down),
                        mirrored(int64_t{hottest % side} + across), at[1]);
        };
        const Peak peak = Refined(near, op.In(0).type == ANEURALNETWORKS_TENSOR_FLOAT16 ? 1e-3 : 1e-5);
        const double places[] = {hottest % side + peak.x, hottest / side + peak.y};
        for (const size_t axis : {0U, 1U}) {
            const double start = op.Real(1, at[0] * 4 + axis);
            const double length = op.Real(1, at[0] * 4 + axis + 2) - start;
            op.Write(OffsetOf(shape, at) * 2 + axis, start + (places[axis] + 0.5) / side * length, 1);
        }
        return peak.score;
    });
}

} // namespace nnship::nnapi::kernels
