// Operations on each element, with broadcasting.
#include "../kernel.hpp"

#include <algorithm>
#include <cmath>

namespace nnship::nnapi::kernels {
namespace {

double OfOne(int32_t code, double x, double alpha) {
    switch (code) {
    case ANEURALNETWORKS_ABS:
        return std::abs(x);
    case ANEURALNETWORKS_ELU:
        return x < 0 ? alpha * std::expm1(x) : x;
    case ANEURALNETWORKS_EXP:
        return std::exp(x);
    case ANEURALNETWORKS_FLOOR:
        return std::floor(x);
    case ANEURALNETWORKS_HARD_SWISH:
        return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case ANEURALNETWORKS_LOG:
        return std::log(x);
    case ANEURALNETWORKS_LOGICAL_NOT:
        return x == 0;
    case ANEURALNETWORKS_LOGISTIC:
        return Activate(logisticCode, x);
    case ANEURALNETWORKS_NEG:
        return -x;
    case ANEURALNETWORKS_RELU:
        return Activate(ANEURALNETWORKS_FUSED_RELU, x);
    case ANEURALNETWORKS_RELU1:
        return Activate(ANEURALNETWORKS_FUSED_RELU1, x);
    case ANEURALNETWORKS_RELU6:
        return Activate(ANEURALNETWORKS_FUSED_RELU6, x);
    case ANEURALNETWORKS_RSQRT:
        return 1 / std::sqrt(x);
    case ANEURALNETWORKS_SIN:
        return std::sin(x);
    case ANEURALNETWORKS_SQRT:
        return std::sqrt(x);
    case ANEURALNETWORKS_TANH:
        return std::tanh(x);
    default: // QUANTIZE and DEQUANTIZE change only the type
        return x;
    }
}

double OfTwo(int32_t code, double x, double y, bool whole) {
    switch (code) {
    case ANEURALNETWORKS_ADD:
        return x + y;
    case ANEURALNETWORKS_SUB:
        return x - y;
    case ANEURALNETWORKS_MUL:
        return x * y;
    case ANEURALNETWORKS_DIV:
        return !whole ? x / y : y == 0 ? 0 : std::floor(x / y);
    case ANEURALNETWORKS_MAXIMUM:
        return std::max(x, y);
    case ANEURALNETWORKS_MINIMUM:
        return std::min(x, y);
    case ANEURALNETWORKS_POW:
        return std::pow(x, y);
    case ANEURALNETWORKS_PRELU:
        return x < 0 ? x * y : x;
    case ANEURALNETWORKS_LOGICAL_AND:
        return x != 0 && y != 0;
    case ANEURALNETWORKS_LOGICAL_OR:
        return x != 0 || y != 0;
    case ANEURALNETWORKS_EQUAL:
        return x == y;
    case ANEURALNETWORKS_NOT_EQUAL:
        return x != y;
    case ANEURALNETWORKS_GREATER:
        return x > y;
    case ANEURALNETWORKS_GREATER_EQUAL:
        return x >= y;
    case ANEURALNETWORKS_LESS:
        return x < y;
    default:
        return x <= y;
    }
}

Shape BroadcastShape(Shape left, Shape right) {
    const size_t rank = std::max(left.size(), right.size());
    left.insert(left.begin(), rank - left.size(), 1);
    right.insert(right.begin(), rank - right.size(), 1);
    for (size_t axis = 0; axis < rank; ++axis) {
        Require(left[axis] == right[axis] || left[axis] == 1 || right[axis] == 1,
                "its inputs do not broadcast");
        left[axis] = left[axis] == 1 ? right[axis] : left[axis];
    }
    return left;
}

} // namespace

void Unary(Kernel& op) {
    if (op.Code() == ANEURALNETWORKS_LOGISTIC) {
        RequireOutputSteps(op, 256, 0);
    } else if (op.Code() == ANEURALNETWORKS_TANH) {
        RequireOutputSteps(op, 128, 128);
    }
    const double alpha = op.InputCount() > 1 ? op.Float(1) : 0;
    op.Produce(op.In(0).shape, [&](const Indices& at) { return OfOne(op.Code(), op.Real(0, at), alpha); });
}

void Binary(Kernel& op) {
    const int32_t fused = op.InputCount() > 2 ? op.Fused(2) : 0;
    const bool whole = op.In(0).type == ANEURALNETWORKS_TENSOR_INT32;
    // Quantized values are float32 numbers, so that steps of 0.1 and 0.2 can meet.
    const auto read = [&](size_t input, const Indices& at) -> double {
        return whole ? op.Real(input, at) : static_cast<float>(op.Real(input, at));
    };
    op.Produce(BroadcastShape(op.In(0).shape, op.In(1).shape), [&](const Indices& at) {
        return Activate(fused, OfTwo(op.Code(), read(0, at), read(1, at), whole));
    });
}

void Select(Kernel& op) {
    op.RequireShape(1, op.In(0).shape);
    op.RequireShape(2, op.In(0).shape);
    op.Produce(op.In(0).shape, [&](const Indices& at) { return op.Real(op.Real(0, at) != 0 ? 1 : 2, at); });
}

// It ignores scales and zero points.
void Cast(Kernel& op) {
    const size_t count = op.Shaped(op.In(0).shape) ? ElementCount(op.In(0).shape) : 0;
    for (size_t index = 0; index < count; ++index) {
        op.WriteStored(index, StoredAt(op.In(0), index));
    }
}

void Fill(Kernel& op) {
    Shape shape;
    for (const int32_t size : op.Ints(0)) {
        shape.push_back(Dimension(size));
    }
    const Operand& value = op.In(1);
    op.Produce(shape, [&](const Indices&) { return StoredAt(value, 0); });
}

void Rank(Kernel& op) {
    op.Produce({}, Reals{static_cast<double>(op.In(0).shape.size())});
}

} // namespace nnship::nnapi::kernels
