#include "frame.hpp"

namespace nnship::nnapi {

Operand Frame::Actual(Operand operand, uint32_t index) const {
    const Buffer& buffer = buffers[index];
    if (operand.lifetime == Lifetime::Constant) {
        return operand;
    }
    if (buffer.bytes) {
        operand.Settle(buffer.shape);
        operand.value = buffer.bytes;
    } else {
        operand.lifetime = Lifetime::Omitted;
    }
    return operand;
}

uint8_t* Frame::Place(const Operand& result, uint32_t index) {
    Buffer& buffer = buffers[index];
    buffer.shape = result.shape;
    if (!buffer.bytes || buffer.length < result.Bytes()) {
        buffer.length = result.Bytes();
        buffer.bytes = NewBytes(buffer.length);
    }
    return buffer.bytes.get();
}

} // namespace nnship::nnapi
