#include "elements.hpp"

#include "float16.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace nnship::nnapi {
namespace {

template <typename Number> Number Load(const uint8_t* bytes, size_t index) {
    Number number;
    std::memcpy(&number, bytes + index * sizeof number, sizeof number);
    return number;
}

template <typename Number> void Put(uint8_t* bytes, size_t index, Number number) {
    std::memcpy(bytes + index * sizeof number, &number, sizeof number);
}

template <typename Whole> Whole Saturated(double value) {
    using Limits = std::numeric_limits<Whole>;
    return std::isnan(value) ? Whole{}
                             : static_cast<Whole>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

bool HasSteps(const Operand& operand) {
    return operand.scale > 0 && operand.type != ANEURALNETWORKS_TENSOR_INT32;
}

} // namespace

double StoredAt(const Operand& operand, size_t index) {
    const uint8_t* bytes = operand.value.get();
    switch (operand.type) {
    case ANEURALNETWORKS_FLOAT32:
    case ANEURALNETWORKS_TENSOR_FLOAT32:
        return Load<float>(bytes, index);
    case ANEURALNETWORKS_FLOAT16:
    case ANEURALNETWORKS_TENSOR_FLOAT16:
        return FromHalf(Load<uint16_t>(bytes, index));
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_INT32:
        return Load<int32_t>(bytes, index);
    case ANEURALNETWORKS_BOOL:
    case ANEURALNETWORKS_TENSOR_BOOL8:
        return bytes[index] != 0;
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM:
        return bytes[index];
    case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM:
        return Load<uint16_t>(bytes, index);
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
        return Load<int16_t>(bytes, index);
    default:
        return Load<int8_t>(bytes, index);
    }
}

double RealAt(const Operand& operand, size_t index) {
    const double stored = StoredAt(operand, index);
    if (operand.channelScales.empty()) {
        return HasSteps(operand) ? (stored - operand.zeroPoint) * operand.scale : stored;
    }
    const size_t channel = index / Stride(operand.shape, operand.channelAxis) % operand.channelScales.size();
    return stored * operand.channelScales[channel];
}

double ToStored(const Operand& operand, double real) {
    return HasSteps(operand) ? std::round(real / operand.scale) + operand.zeroPoint : real;
}

void Store(const Operand& operand, uint8_t* bytes, size_t index, double stored) {
    switch (operand.type) {
    case ANEURALNETWORKS_TENSOR_FLOAT32:
        return Put(bytes, index, static_cast<float>(stored));
    case ANEURALNETWORKS_TENSOR_FLOAT16:
        return Put(bytes, index, ToHalf(stored));
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_INT32:
        return Put(bytes, index, Saturated<int32_t>(stored));
    case ANEURALNETWORKS_TENSOR_BOOL8:
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM:
        return Put(bytes, index, Saturated<uint8_t>(stored));
    case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM:
        return Put(bytes, index, Saturated<uint16_t>(stored));
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
        return Put(bytes, index, Saturated<int16_t>(stored));
    default:
        return Put(bytes, index, Saturated<int8_t>(stored));
    }
}

} // namespace nnship::nnapi
