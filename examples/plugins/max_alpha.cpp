// max(alpha, x) on the CPU. Inputs: a float32 tensor x, and a float32 scalar alpha.
#include <nnship/nnapi_plugin.h>

#include <algorithm>

namespace {

const char* Shape(const NnshipOperand* inputs, uint32_t inputCount, NnshipOperand* outputs,
                  uint32_t outputCount) {
    if (inputCount != 2 || inputs[0].type != ANEURALNETWORKS_TENSOR_FLOAT32 ||
        inputs[1].type != ANEURALNETWORKS_FLOAT32 || inputs[0].length == 0 || inputs[1].length == 0) {
        return "MAX_ALPHA takes a float32 tensor and a float32 scalar";
    }
    if (outputCount != 1 || outputs[0].type != ANEURALNETWORKS_TENSOR_FLOAT32) {
        return "MAX_ALPHA gives one float32 tensor";
    }
    outputs[0].rank = inputs[0].rank;
    std::copy_n(inputs[0].dimensions, inputs[0].rank, outputs[0].dimensions);
    return nullptr;
}

const char* Compute(const NnshipOperand* inputs, uint32_t, NnshipOperand* outputs, uint32_t) {
    const auto* x = static_cast<const float*>(inputs[0].data);
    const float alpha = *static_cast<const float*>(inputs[1].data);
    std::transform(x, x + inputs[0].length / sizeof(float), static_cast<float*>(outputs[0].data),
                   [alpha](float value) { return std::max(alpha, value); });
    return nullptr;
}

const NnshipOperation operations[] = {{0, "MAX_ALPHA", Shape, Compute}};
const NnshipPlugin plugin{
    NNSHIP_PLUGIN_ABI, "com.example.max_alpha", "1.0", ANEURALNETWORKS_DEVICE_CPU, operations, 1, nullptr, 0};

} // namespace

const NnshipPlugin* Nnship_getPlugin() {
    return &plugin;
}
