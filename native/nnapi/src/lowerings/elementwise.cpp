// Operations on each element, with broadcasting.
#include "../lowering.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace nnship::nnapi::lower {
namespace {

template <typename Choice>
Choice ByCode(const Lowering& op, std::initializer_list<std::pair<int32_t, Choice>> choices) {
    for (const auto& [code, choice] : choices) {
        if (code == op.Code()) {
            return choice;
        }
    }
    throw std::logic_error("the operation is listed with the wrong lowering");
}

Value Broadcast(Lowering& op, armnn::IConnectableLayer* layer) {
    const auto widened = [&](size_t input) {
        Shape shape = op.In(input).shape;
        shape.insert(shape.begin(), op.Out().shape.size() - shape.size(), 1);
        return op.Tensor(input, InfoOf(op.In(input), shape));
    };
    return op.Add(layer, {widened(0), widened(1)}, op.Out().shape);
}

} // namespace

void Binary(Lowering& op) {
    using Kind = armnn::BinaryOperation;
    const auto kind = ByCode<Kind>(op, {{ANEURALNETWORKS_ADD, Kind::Add},
                                        {ANEURALNETWORKS_SUB, Kind::Sub},
                                        {ANEURALNETWORKS_MUL, Kind::Mul},
                                        {ANEURALNETWORKS_DIV, Kind::Div},
                                        {ANEURALNETWORKS_MAXIMUM, Kind::Maximum},
                                        {ANEURALNETWORKS_MINIMUM, Kind::Minimum}});
    RequireSupport(kind != Kind::Div || op.In(0).type != ANEURALNETWORKS_TENSOR_INT32,
                   "Arm NN does not divide integers as NNAPI does");
    const Value result = Broadcast(op, op.Network().AddElementwiseBinaryLayer(kind, op.Name()));
    op.Finish(op.InputCount() > 2 ? op.Activated(result, op.Fused(2)) : result);
}

// Compute Library goes through a logarithm, and is tens of units in the last place off. Squares and cubes,
// which models use most, are products.
void Power(Lowering& op) {
    const Operand& exponent = op.In(1);
    const double power = exponent.value && ElementCount(exponent.shape) == 1 ? RealAt(exponent, 0) : 0;
    const auto layer = [&](armnn::BinaryOperation kind) {
        return op.Network().AddElementwiseBinaryLayer(kind, op.Name());
    };
    if (power == 2 || power == 3) {
        const auto times = [&](Value value) {
            return op.Add(layer(armnn::BinaryOperation::Mul), {value, op.Tensor(0)}, op.In(0).shape);
        };
        const Value square = times(op.Tensor(0));
        return op.Finish(power == 2 ? square : times(square));
    }
    RequireSupport(op.OnCpuRef() || !op.IsExact(),
                   "its POW is not exact enough for float32 that is not relaxed");
    op.Finish(Broadcast(op, layer(armnn::BinaryOperation::Power)));
}

void Comparison(Lowering& op) {
    RequireSupport(op.In(0).type != ANEURALNETWORKS_TENSOR_BOOL8, "Arm NN does not compare bools");
    using Kind = armnn::ComparisonOperation;
    const auto kind = ByCode<Kind>(op, {{ANEURALNETWORKS_EQUAL, Kind::Equal},
                                        {ANEURALNETWORKS_NOT_EQUAL, Kind::NotEqual},
                                        {ANEURALNETWORKS_GREATER, Kind::Greater},
                                        {ANEURALNETWORKS_GREATER_EQUAL, Kind::GreaterOrEqual},
                                        {ANEURALNETWORKS_LESS, Kind::Less},
                                        {ANEURALNETWORKS_LESS_EQUAL, Kind::LessOrEqual}});
    op.Finish(Broadcast(op, op.Network().AddComparisonLayer(kind, op.Name())));
}

void Logical(Lowering& op) {
    using Kind = armnn::LogicalBinaryOperation;
    const Kind kind = op.Code() == ANEURALNETWORKS_LOGICAL_AND ? Kind::LogicalAnd : Kind::LogicalOr;
    op.Finish(Broadcast(op, op.Network().AddLogicalBinaryLayer(kind, op.Name())));
}

void Prelu(Lowering& op) {
    op.Finish(Broadcast(op, op.Network().AddPreluLayer(op.Name())));
}

void Unary(Lowering& op) {
    using Kind = armnn::UnaryOperation;
    const auto kind = ByCode<Kind>(op, {{ANEURALNETWORKS_ABS, Kind::Abs},
                                        {ANEURALNETWORKS_EXP, Kind::Exp},
                                        {ANEURALNETWORKS_LOG, Kind::Log},
                                        {ANEURALNETWORKS_LOGICAL_NOT, Kind::LogicalNot},
                                        {ANEURALNETWORKS_NEG, Kind::Neg},
                                        {ANEURALNETWORKS_RSQRT, Kind::Rsqrt},
                                        {ANEURALNETWORKS_SIN, Kind::Sin},
                                        {ANEURALNETWORKS_SQRT, Kind::Sqrt}});
    auto* layer = op.Network().AddElementwiseUnaryLayer(kind, op.Name());
    if (kind != Kind::Exp || op.OnCpuRef() || !op.IsExact()) {
        return op.FinishWith(layer);
    }
    // Compute Library overflows a little early, so this is the square of exp(x / 2).
    const auto activated = [&](Value value, const armnn::ActivationDescriptor& descriptor) {
        return op.Add(op.Network().AddActivationLayer(descriptor, op.Name()), {value}, op.Out().shape);
    };
    const Value half = activated(op.Tensor(0), {armnn::ActivationFunction::Linear, 0.5F});
    op.Finish(activated(op.Add(layer, {half}, op.Out().shape), armnn::ActivationFunction::Square));
}

void Floor(Lowering& op) {
    op.FinishWith(op.Network().AddFloorLayer(op.Name()));
}

void Activation(Lowering& op) {
    using Kind = armnn::ActivationFunction;
    auto descriptor =
        ByCode<armnn::ActivationDescriptor>(op, {{ANEURALNETWORKS_RELU, {Kind::ReLu}},
                                                 {ANEURALNETWORKS_RELU1, {Kind::BoundedReLu, 1, -1}},
                                                 {ANEURALNETWORKS_RELU6, {Kind::BoundedReLu, 6, 0}},
                                                 {ANEURALNETWORKS_LOGISTIC, {Kind::Sigmoid}},
                                                 {ANEURALNETWORKS_TANH, {Kind::TanH, 1, 1}},
                                                 {ANEURALNETWORKS_ELU, {Kind::Elu}},
                                                 {ANEURALNETWORKS_HARD_SWISH, {Kind::HardSwish}}});
    if (op.Code() == ANEURALNETWORKS_ELU) {
        descriptor.m_A = op.Float(1);
    }
    op.FinishWith(op.Network().AddActivationLayer(descriptor, op.Name()));
}

void Softmax(Lowering& op) {
    armnn::SoftmaxDescriptor descriptor;
    descriptor.m_Beta = op.Float(1);
    // Compute Library's quantized softmax is wrong along any axis but the last, so the axis changes places
    // with it.
    Indices order(op.In(0).shape.size());
    std::iota(order.begin(), order.end(), 0U);
    std::swap(order[op.AxisAt(2)], order.back());
    const auto swapped = [&](Value value) {
        return order.back() + 1 == order.size() ? value : op.Transposed(value, order);
    };
    const Value source = swapped(op.Tensor(0));
    auto* layer = op.Code() == ANEURALNETWORKS_SOFTMAX
                      ? op.Network().AddSoftmaxLayer(descriptor, op.Name())
                      : op.Network().AddLogSoftmaxLayer(descriptor, op.Name());
    op.Finish(swapped(op.Add(layer, {source}, ShapeOf(source))));
}

void Requantize(Lowering& op) {
    RequireSupport(op.In(0).channelScales.empty(), "per-channel values are left to the CPU device");
    op.FinishWith(op.Code() == ANEURALNETWORKS_QUANTIZE ? op.Network().AddQuantizeLayer(op.Name())
                                                        : op.Network().AddDequantizeLayer(op.Name()));
}

void Cast(Lowering& op) {
    RequireSupport(op.In(0).type != ANEURALNETWORKS_TENSOR_QUANT8_SYMM, "Arm NN cannot copy this type");
    if (op.In(0).SameType(op.Out())) {
        return op.Finish(op.Reshaped(op.Tensor(0), op.In(0).shape));
    }
    for (const int32_t type : {op.In(0).type, op.Out().type}) {
        RequireSupport(type == ANEURALNETWORKS_TENSOR_FLOAT32 || type == ANEURALNETWORKS_TENSOR_FLOAT16 ||
                           type == ANEURALNETWORKS_TENSOR_INT32,
                       "it converts only among float32, float16 and int32");
    }
    op.FinishWith(op.Network().AddCastLayer(op.Name()));
}

} // namespace nnship::nnapi::lower
