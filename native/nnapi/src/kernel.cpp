#include "kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnship::nnapi {

Kernel::Kernel(const Operation& operation, const Operands& operands, Frame* frame)
    : Arguments(operation, operands), m_Frame(frame), m_Targets(OutputCount()) {
    for (size_t input = 0; Running() && input < InputCount(); ++input) {
        m_Inputs[input] = frame->Actual(std::move(m_Inputs[input]), operation.inputs[input]);
    }
    operation.definition->CheckRanks(m_Inputs);
}

double Kernel::Real(size_t input, const Indices& at) const {
    return Real(input, OffsetOf(m_Inputs[input].shape, at));
}

Reals Kernel::Values(size_t input) const {
    Reals values(Has(input) ? ElementCount(In(input).shape) : 0);
    for (size_t index = 0; index < values.size(); ++index) {
        values[index] = Real(input, index);
    }
    return values;
}

bool Kernel::Shaped(const Shape& shape, size_t output) {
    m_Outputs[output].Settle(shape);
    if (Running()) {
        m_Targets[output] = m_Frame->Place(m_Outputs[output], m_Operation.outputs[output]);
    }
    return Running() && ElementCount(shape) > 0;
}

void Kernel::Write(size_t index, double real, size_t output) {
    WriteStored(index, ToStored(m_Outputs[output], real), output);
}

void Kernel::WriteStored(size_t index, double stored, size_t output) {
    Store(m_Outputs[output], m_Targets[output], index, stored);
}

void Kernel::Produce(const Shape& shape, const Formula& formula, size_t output) {
    size_t index = 0;
    if (Shaped(shape, output)) {
        ForEachPosition(shape, [&](const Indices& at) { Write(index++, formula(at), output); });
    }
}

void Kernel::Produce(const Shape& shape, const Reals& values, size_t output) {
    const size_t count = Shaped(shape, output) ? ElementCount(shape) : 0;
    for (size_t index = 0; index < count; ++index) {
        Write(index, values.at(index), output);
    }
}

void Kernel::Copy(const Buffer& source, size_t output) {
    if (Shaped(source.shape, output)) {
        std::copy_n(source.bytes.get(), Out(output).Bytes(), m_Targets[output]);
    }
}

void Kernel::ProduceImage(const Shape& shape, bool nchw, const Formula& formula) {
    Produce(LaidOut(shape, nchw), [&](const Indices& at) { return formula(nchw ? AsNhwc(at, true) : at); });
}

void Kernel::ProduceAlong(uint32_t axis, const Shape& shape, const std::function<void(Reals&)>& change,
                          size_t output) {
    const size_t length = In(0).shape[axis];
    const size_t stride = Stride(In(0).shape, axis);
    const size_t lines = Shaped(shape, output) ? ElementCount(In(0).shape) / length : 0;
    Reals line;
    for (size_t number = 0; number < lines; ++number) {
        const auto place = [&](size_t step) {
            return (number / stride * line.size() + step) * stride + number % stride;
        };
        line.resize(length);
        for (size_t step = 0; step < line.size(); ++step) {
            line[step] = Real(0, place(step));
        }
        change(line);
        for (size_t step = 0; step < line.size(); ++step) {
            Write(place(step), line[step], output);
        }
    }
}

Image::Image(const Kernel& op, bool nchw, size_t input)
    : shape(AsNhwc(op.In(input).shape, nchw)), m_Operand(op.In(input)), m_Nchw(nchw) {
    Require(shape[1] > 0 && shape[2] > 0 && shape[3] > 0, "only an image's batch may be empty");
}

double Image::operator()(size_t batch, size_t row, size_t column, size_t channel) const {
    return RealAt(m_Operand, m_Nchw ? ((batch * shape[3] + channel) * shape[1] + row) * shape[2] + column
                                    : ((batch * shape[1] + row) * shape[2] + column) * shape[3] + channel);
}

double Image::Between(size_t batch, double row, double column, size_t channel) const {
    const auto blend = [](double place, uint32_t length, const auto& valueAt) {
        const double inside = std::clamp(place, 0.0, length - 1.0);
        const auto below = static_cast<uint32_t>(inside);
        const double share = inside - below;
        return share == 0 ? valueAt(below) : valueAt(below) * (1 - share) + valueAt(below + 1) * share;
    };
    return blend(row, shape[1], [&](size_t y) {
        return blend(column, shape[2], [&](size_t x) { return (*this)(batch, y, x, channel); });
    });
}

void ForEachPosition(const Shape& shape, const std::function<void(const Indices&)>& visit) {
    Indices at(shape.size());
    for (uint32_t left = ElementCount(shape); left > 0; --left) {
        visit(at);
        for (size_t axis = at.size(); axis-- > 0 && ++at[axis] == shape[axis];) {
            at[axis] = 0;
        }
    }
}

size_t OffsetOf(const Shape& shape, const Indices& at) {
    size_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : at[at.size() - shape.size() + axis]);
    }
    return offset;
}

double Activate(int32_t code, double value) {
    switch (code) {
    case ANEURALNETWORKS_FUSED_RELU:
        return std::max(value, 0.0);
    case ANEURALNETWORKS_FUSED_RELU1:
        return std::clamp(value, -1.0, 1.0);
    case ANEURALNETWORKS_FUSED_RELU6:
        return std::clamp(value, 0.0, 6.0);
    case tanhCode:
        return std::tanh(value);
    case logisticCode:
        return 1 / (1 + std::exp(-value));
    default:
        return value;
    }
}

Indices LargestFirst(const Reals& values) {
    Indices order(values.size());
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
        return values[a] > values[b] || (std::isnan(values[b]) && !std::isnan(values[a]));
    });
    return order;
}

size_t BatchOfBox(const Kernel& op, size_t box, uint32_t batches) {
    const double batch = op.Real(2, box);
    Require(batch >= 0 && batch < batches, "a box names an image that is not in the batch");
    return static_cast<size_t>(batch);
}

void RequireOutputSteps(const Kernel& op, float stepsInOne, int32_t zeroPoint) {
    const Operand& output = op.Out();
    const int32_t shift = output.type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED ? 128 : 0;
    Require(!output.Quantized() ||
                (std::abs(output.scale * stepsInOne - 1) < 1e-3F && output.zeroPoint + shift == zeroPoint),
            "its output must have the scale and zero point that NNAPI fixes");
}

} // namespace nnship::nnapi
