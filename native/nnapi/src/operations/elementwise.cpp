// Operations on each element, with broadcasting.
#include "../lowering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnship::nnapi::lower {
namespace {

template <typename Choice>
Choice ByCode(const Lowering& op, std::initializer_list<std::pair<int32_t, Choice>> choices) {
    return std::find_if(choices.begin(), choices.end(), [&](const auto& it) { return it.first == op.Code(); })
        ->second;
}

Value Broadcast(Lowering& op, armnn::IConnectableLayer* layer) {
    Shape left = op.In(0).shape;
    Shape right = op.In(1).shape;
    Shape shape(std::max(left.size(), right.size()));
    left.insert(left.begin(), shape.size() - left.size(), 1);
    right.insert(right.begin(), shape.size() - right.size(), 1);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        Require(left[axis] == right[axis] || left[axis] == 1 || right[axis] == 1,
                "its inputs do not broadcast");
        shape[axis] = std::max(left[axis], right[axis]);
    }
    return op.Add(layer, {op.Tensor(0, InfoOf(op.In(0), left)), op.Tensor(1, InfoOf(op.In(1), right))},
                  shape);
}

void FinishSameShape(Lowering& op, armnn::IConnectableLayer* layer) {
    op.Finish(op.Add(layer, {op.Tensor(0)}, op.In(0).shape));
}

// NNAPI fixes the quantization of a result whose range is fixed. The zero point is uint8's.
void RequireOutputSteps(const Lowering& op, float stepsInOne, int32_t zeroPoint) {
    const Operand& output = op.Out();
    const int32_t shift = output.type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED ? 128 : 0;
    Require(!output.Quantized() ||
                (std::abs(output.scale * stepsInOne - 1) < 1e-3F && output.zeroPoint + shift == zeroPoint),
            "its output must have the scale and zero point that NNAPI fixes");
}

} // namespace

void Binary(Lowering& op) {
    using Kind = armnn::BinaryOperation;
    const auto kind = ByCode<Kind>(op, {{ANEURALNETWORKS_ADD, Kind::Add},
                                        {ANEURALNETWORKS_SUB, Kind::Sub},
                                        {ANEURALNETWORKS_MUL, Kind::Mul},
                                        {ANEURALNETWORKS_DIV, Kind::Div},
                                        {ANEURALNETWORKS_MAXIMUM, Kind::Maximum},
                                        {ANEURALNETWORKS_MINIMUM, Kind::Minimum},
                                        {ANEURALNETWORKS_POW, Kind::Power}});
    const Value result = Broadcast(op, op.Network().AddElementwiseBinaryLayer(kind, op.Name()));
    op.Finish(op.InputCount() > 2 ? op.Activated(result, 2) : result);
}

void Comparison(Lowering& op) {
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
    FinishSameShape(op, op.Network().AddElementwiseUnaryLayer(kind, op.Name()));
}

void Floor(Lowering& op) {
    FinishSameShape(op, op.Network().AddFloorLayer(op.Name()));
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
    } else if (op.Code() == ANEURALNETWORKS_LOGISTIC) {
        RequireOutputSteps(op, 256, 0);
    } else if (op.Code() == ANEURALNETWORKS_TANH) {
        RequireOutputSteps(op, 128, 128);
    }
    FinishSameShape(op, op.Network().AddActivationLayer(descriptor, op.Name()));
}

void Softmax(Lowering& op) {
    armnn::SoftmaxDescriptor descriptor;
    descriptor.m_Beta = op.Float(1);
    Require(std::isfinite(descriptor.m_Beta) && descriptor.m_Beta > 0, "its beta must be above 0");
    RequireOutputSteps(op, 256, 0);
    // Compute Library's quantized softmax is wrong along any axis but the last, so the axis changes places
    // with it.
    Indices order(op.In(0).shape.size());
    std::iota(order.begin(), order.end(), 0U);
    std::swap(order[Axis(op.Has(2) ? op.Int(2) : -1, order.size())], order.back());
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
    FinishSameShape(op, op.Code() == ANEURALNETWORKS_QUANTIZE ? op.Network().AddQuantizeLayer(op.Name())
                                                              : op.Network().AddDequantizeLayer(op.Name()));
}

void Cast(Lowering& op) {
    if (op.In(0).SameType(op.Out())) {
        return op.Finish(op.Reshaped(op.Tensor(0), op.In(0).shape));
    }
    for (const int32_t type : {op.In(0).type, op.Out().type}) {
        RequireSupport(type == ANEURALNETWORKS_TENSOR_FLOAT32 || type == ANEURALNETWORKS_TENSOR_FLOAT16 ||
                           type == ANEURALNETWORKS_TENSOR_INT32,
                       "it converts only among float32, float16 and int32");
    }
    FinishSameShape(op, op.Network().AddCastLayer(op.Name()));
}

} // namespace nnship::nnapi::lower
