/* A plug-in in C with an operand type of its own. Its operation adds that operand's extension data. */
#include <nnship/nnapi_plugin.h>

#include <string.h>

static const char* shape(const NnshipOperand* in, uint32_t inCount, NnshipOperand* out, uint32_t outCount) {
    if (inCount != 2 || outCount != 1 || in[0].type != ANEURALNETWORKS_TENSOR_FLOAT32 || in[0].length == 0 ||
        out->type != in[0].type || in[1].type != NNSHIP_EXTENSION_TYPE(3) ||
        in[1].extensionDataLength != sizeof(float)) {
        return "OFFSET takes a tensor and a token";
    }
    out->rank = in[0].rank;
    memcpy(out->dimensions, in[0].dimensions, sizeof out->dimensions);
    return NULL;
}

static const char* compute(const NnshipOperand* in, uint32_t inCount, NnshipOperand* out, uint32_t outCount) {
    const float offset = *(const float*)in[1].extensionData;
    if ((uintptr_t)in[0].data % 4 != 0 || (uintptr_t)out->data % 4 != 0) {
        return "a buffer is misaligned";
    }
    for (size_t index = 0; index < out->length / 4; ++index) {
        ((float*)out->data)[index] = ((const float*)in[0].data)[index] + offset;
    }
    return offset == offset ? NULL : "the offset is not a number";
}

static const NnshipOperation operation = {7, "OFFSET", shape, compute};
static const NnshipOperandType token = {3, false, 2};
static const NnshipPlugin plugin = {
    NNSHIP_PLUGIN_ABI, "org.nnship.test", "1", ANEURALNETWORKS_DEVICE_CPU, &operation, 1, &token, 1};

const NnshipPlugin* Nnship_getPlugin(void) {
    return &plugin;
}
