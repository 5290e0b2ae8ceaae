// x * alpha + beta as an OpenGL ES 3.1 compute shader. Inputs: a float32 tensor x, and two float32 scalars.
#include "gles.hpp"

#include <nnship/nnapi_plugin.h>

#include <algorithm>
#include <cstring>

namespace {

using gles::Call;

constexpr char shaderBody[] = R"(
layout(std430, binding = 0) buffer Data { highp float values[]; };
layout(location = 0) uniform highp float alpha;
layout(location = 1) uniform highp float beta;
layout(location = 2) uniform highp uint count;
void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index < count) {
        values[index] = values[index] * alpha + beta;
    }
})";

class Shader {
public:
    Shader() {
        const gles::Context::Current current(m_Context);
        // Only 128 invocations a group are promised, so the limits are asked for.
        int32_t invocations = 0, size = 0, groups = 0;
        int64_t bytes = 0;
        Call("glGetIntegerv", gles::maxGroupInvocations, &invocations);
        Call("glGetIntegeri_v", gles::maxGroupSize, 0U, &size);
        Call("glGetIntegeri_v", gles::maxGroupCount, 0U, &groups);
        Call("glGetInteger64v", gles::maxStorageBlockSize, &bytes);
        m_GroupSize = static_cast<size_t>(std::min({invocations, size, 256}));
        m_MostAtOnce =
            std::min(m_GroupSize * static_cast<size_t>(groups), static_cast<size_t>(bytes) / sizeof(float));

        const std::string source =
            "#version 310 es\nlayout(local_size_x = " + std::to_string(m_GroupSize) + ") in;" + shaderBody;
        const char* text = source.c_str();
        const auto program = Call<unsigned>("glCreateShaderProgramv", gles::computeShader, 1, &text);
        int32_t linked = 0;
        char log[512] = "";
        Call("glGetProgramiv", program, gles::linkStatus, &linked);
        Call("glGetProgramInfoLog", program, int{sizeof log}, nullptr, &log[0]);
        gles::Require(linked != 0 && m_MostAtOnce > 0, std::string("the shader did not build: ") + log);
        unsigned buffer = 0;
        Call("glUseProgram", program);
        Call("glGenBuffers", 1, &buffer);
        Call("glBindBufferBase", gles::storageBuffer, 0U, buffer);
    }

    void Run(const float* x, float* result, size_t count, float alpha, float beta) const {
        const gles::Context::Current current(m_Context);
        Call("glUniform1f", 0, alpha);
        Call("glUniform1f", 1, beta);
        for (size_t done = 0; done < count; done += m_MostAtOnce) {
            const size_t now = std::min(m_MostAtOnce, count - done);
            const size_t bytes = now * sizeof(float);
            Call("glBufferData", gles::storageBuffer, bytes, x + done, gles::dynamicCopy);
            Call("glUniform1ui", 2, static_cast<unsigned>(now));
            Call("glDispatchCompute", static_cast<unsigned>((now + m_GroupSize - 1) / m_GroupSize), 1U, 1U);
            Call("glMemoryBarrier", gles::bufferUpdateBarrier);
            const void* mapped =
                Call<void*>("glMapBufferRange", gles::storageBuffer, intptr_t{0}, bytes, gles::mapRead);
            gles::Require(mapped != nullptr, "the GPU's result cannot be read");
            std::memcpy(result + done, mapped, bytes);
            Call<unsigned char>("glUnmapBuffer", gles::storageBuffer);
            gles::Require(Call<unsigned>("glGetError") == 0, "OpenGL ES reported an error");
        }
    }

private:
    gles::Context m_Context;
    size_t m_GroupSize;
    size_t m_MostAtOnce;
};

const char* Shape(const NnshipOperand* inputs, uint32_t inputCount, NnshipOperand* outputs,
                  uint32_t outputCount) {
    const auto is = [&](int input, int32_t type) {
        return inputs[input].type == type && inputs[input].length > 0;
    };
    if (inputCount != 3 || !is(0, ANEURALNETWORKS_TENSOR_FLOAT32) || !is(1, ANEURALNETWORKS_FLOAT32) ||
        !is(2, ANEURALNETWORKS_FLOAT32) || outputCount != 1 ||
        outputs[0].type != ANEURALNETWORKS_TENSOR_FLOAT32) {
        return "SCALE_SHIFT takes a float32 tensor and two float32 scalars, and gives one float32 tensor";
    }
    outputs[0].rank = inputs[0].rank;
    std::memcpy(outputs[0].dimensions, inputs[0].dimensions, sizeof inputs[0].dimensions);
    return nullptr;
}

const char* Compute(const NnshipOperand* inputs, uint32_t, NnshipOperand* outputs, uint32_t) {
    static std::string problem;
    const auto floats = [](const NnshipOperand& operand) { return static_cast<float*>(operand.data); };
    try {
        static const Shader shader;
        shader.Run(floats(inputs[0]), floats(outputs[0]), inputs[0].length / sizeof(float),
                   *floats(inputs[1]), *floats(inputs[2]));
        return nullptr;
    } catch (const std::exception& error) {
        return (problem = error.what()).c_str();
    }
}

const NnshipOperation operations[] = {{0, "SCALE_SHIFT", Shape, Compute}};
const NnshipPlugin plugin{NNSHIP_PLUGIN_ABI,
                          "com.example.scale_shift",
                          "1.0",
                          ANEURALNETWORKS_DEVICE_GPU,
                          operations,
                          1,
                          nullptr,
                          0};

} // namespace

const NnshipPlugin* Nnship_getPlugin() {
    return &plugin;
}
