// Operations along whole axes.
#include "../kernel.hpp"
#include "../parameters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnship::nnapi::kernels {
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

struct Fold {
    double start;
    double (*combine)(double, double);
};

Fold FoldFor(int32_t code) {
    const auto most = [](double x, double y) { return std::max(x, y); };
    const auto least = [](double x, double y) { return std::min(x, y); };
    switch (code) {
    case ANEURALNETWORKS_REDUCE_ALL:
        return {1, least};
    case ANEURALNETWORKS_REDUCE_ANY:
        return {0, most};
    case ANEURALNETWORKS_REDUCE_MAX:
        return {-HUGE_VAL, most};
    case ANEURALNETWORKS_REDUCE_MIN:
        return {HUGE_VAL, least};
    case ANEURALNETWORKS_REDUCE_PROD:
        return {1, [](double x, double y) { return x * y; }};
    default:
        return {0, [](double x, double y) { return x + y; }};
    }
}

double SumOfSquares(const Reals& values, size_t from, size_t to) {
    return std::inner_product(values.data() + from, values.data() + to, values.data() + from, 0.0);
}

} // namespace

void Reduce(Kernel& op) {
    const Shape& from = op.In(0).shape;
    const Indices axes = ReducedAxes(op);
    Shape kept = from;
    double count = 1;
    for (const uint32_t axis : axes) {
        count *= from[axis];
        kept[axis] = 1;
    }
    const Fold fold = FoldFor(op.Code());
    Reals results;
    if (op.Running()) {
        results.assign(ElementCount(kept), fold.start);
        ForEachPosition(from, [&](const Indices& at) {
            double& result = results[OffsetOf(kept, at)];
            result = fold.combine(result, op.Real(0, at) / (op.Code() == ANEURALNETWORKS_MEAN ? count : 1));
        });
    }
    op.Produce(op.Int(2) > 0 ? kept : Without(from, axes), results);
}

void ArgMinMax(Kernel& op) {
    const uint32_t axis = Axis(op.Int(1), op.In(0).shape.size());
    Require(op.In(0).shape[axis] > 0, "its axis is empty");
    op.ProduceAlong(axis, Without(op.In(0).shape, {axis}), [&](Reals& line) {
        const auto found = op.Code() == ANEURALNETWORKS_ARGMAX ? std::max_element(line.begin(), line.end())
                                                               : std::min_element(line.begin(), line.end());
        line = {static_cast<double>(found - line.begin())};
    });
}

void TopK(Kernel& op) {
    Shape shape = op.In(0).shape;
    const uint32_t count = op.AtLeast(1, 1);
    Require(count <= shape.back(), "it asks for more values than there are");
    shape.back() = count;
    for (const size_t output : {0U, 1U}) {
        const auto keepLargest = [&](Reals& line) {
            const Indices order = LargestFirst(line);
            Reals kept;
            for (size_t place = 0; place < count; ++place) {
                kept.push_back(output == 0 ? line[order[place]] : order[place]);
            }
            line = kept;
        };
        op.ProduceAlong(static_cast<uint32_t>(shape.size() - 1), shape, keepLargest, output);
    }
}

void Softmax(Kernel& op) {
    const double beta = op.Positive(1);
    RequireOutputSteps(op, 256, 0);
    op.ProduceAlong(op.AxisAt(2), op.In(0).shape, [&](Reals& line) {
        const double most = *std::max_element(line.begin(), line.end());
        double sum = 0;
        for (double& value : line) {
            value = (value - most) * beta;
            sum += std::exp(value);
        }
        for (double& value : line) {
            value = op.Code() == ANEURALNETWORKS_SOFTMAX ? std::exp(value) / sum : value - std::log(sum);
        }
    });
}

void L2Normalization(Kernel& op) {
    RequireOutputSteps(op, 128, 128);
    op.ProduceAlong(op.AxisAt(1), op.In(0).shape, [](Reals& line) {
        constexpr double shortest = 1e-6; // so that zeros stay zeros
        const double length = std::max(std::sqrt(SumOfSquares(line, 0, line.size())), shortest);
        for (double& value : line) {
            value /= length;
        }
    });
}

void ResponseNormalization(Kernel& op) {
    const size_t radius = op.AtLeast(0, 1);
    const double bias = op.Float(2);
    const double alpha = op.Float(3);
    const double beta = op.Float(4);
    op.ProduceAlong(op.AxisAt(5), op.In(0).shape, [&](Reals& line) {
        const Reals given = line;
        for (size_t at = 0; at < line.size(); ++at) {
            const double sum =
                SumOfSquares(given, at - std::min(at, radius), std::min(at + radius + 1, line.size()));
            line[at] /= std::pow(bias + alpha * sum, beta);
        }
    });
}

void InstanceNormalization(Kernel& op) {
    const double gamma = op.Float(1);
    const double beta = op.Float(2);
    const double epsilon = op.Float(3);
    const Image image(op, op.Flag(4));
    const double pixels = static_cast<double>(image.shape[1]) * image.shape[2];
    Reals means(op.Running() ? size_t{image.shape[0]} * image.shape[3] : 0);
    Reals variances = means;
    const auto plane = [&](const Indices& at) { return size_t{at[0]} * image.shape[3] + at[3]; };
    const auto centred = [&](const Indices& at) {
        return image(at[0], at[1], at[2], at[3]) - means[plane(at)];
    };
    if (op.Running()) {
        ForEachPosition(image.shape, [&](const Indices& at) {
            means[plane(at)] += image(at[0], at[1], at[2], at[3]) / pixels;
        });
        ForEachPosition(image.shape, [&](const Indices& at) {
            variances[plane(at)] += centred(at) * centred(at) / pixels;
        });
    }
    op.ProduceImage(image.shape, op.Flag(4), [&](const Indices& at) {
        return centred(at) * gamma / std::sqrt(variances[plane(at)] + epsilon) + beta;
    });
}

} // namespace nnship::nnapi::kernels
