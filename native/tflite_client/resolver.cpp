#include "resolver.hpp"

#include <tensorflow/lite/kernels/internal/reference/arg_min_max.h>
#include <tensorflow/lite/kernels/internal/tensor_ctypes.h>
#include <tensorflow/lite/kernels/kernel_util.h>

namespace nnship {
namespace {

template <typename Element>
void Search(const TfLiteTensor& input, const int32_t* axis, TfLiteTensor& output, bool largest) {
    tflite::reference_ops::ArgMinMax(tflite::GetTensorShape(&input), tflite::GetTensorData<Element>(&input),
                                     axis, tflite::GetTensorShape(&output), output.data.i64, largest);
}

template <bool largest> TfLiteStatus ArgMinMax(TfLiteContext* context, TfLiteNode* node) {
    const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
    const auto search = input.type == kTfLiteFloat32 ? Search<float>
                        : input.type == kTfLiteUInt8 ? Search<uint8_t>
                                                     : Search<int8_t>;
    search(input, context->tensors[node->inputs->data[1]].data.i32, context->tensors[node->outputs->data[0]],
           largest);
    return kTfLiteOk;
}

// Shapes stay as the file gives them.
TfLiteStatus KeepShapes(TfLiteContext*, TfLiteNode*) {
    return kTfLiteOk;
}

TfLiteStatus NoKernel(TfLiteContext*, TfLiteNode*) {
    return kTfLiteError;
}

} // namespace

const TfLiteRegistration* Resolver::FindOp(tflite::BuiltinOperator code, int version) const {
    TfLiteRegistration& registration = m_Given.emplace_back();
    registration.builtin_code = code;
    registration.version = version;
    registration.prepare = KeepShapes;
    registration.invoke = code == tflite::BuiltinOperator_ARG_MAX   ? ArgMinMax<true>
                          : code == tflite::BuiltinOperator_ARG_MIN ? ArgMinMax<false>
                                                                    : NoKernel;
    return &registration;
}

const TfLiteRegistration* Resolver::FindOp(const char* name, int version) const {
    FindOp(tflite::BuiltinOperator_CUSTOM, version);
    m_Given.back().custom_name = name;
    return &m_Given.back();
}

bool Resolver::CanRun(const TfLiteContext& context, const TfLiteNode& node,
                      const TfLiteRegistration& registration) {
    if (registration.invoke == NoKernel || node.inputs->size != 2 || node.outputs->size != 1) {
        return false;
    }
    const TfLiteTensor& input = context.tensors[node.inputs->data[0]];
    const TfLiteTensor& axis = context.tensors[node.inputs->data[1]];
    const TfLiteTensor& output = context.tensors[node.outputs->data[0]];
    return (input.type == kTfLiteFloat32 || input.type == kTfLiteUInt8 || input.type == kTfLiteInt8) &&
           axis.type == kTfLiteInt32 && tflite::IsConstantTensor(&axis) && output.type == kTfLiteInt64 &&
           output.dims->size + 1 == input.dims->size;
}

} // namespace nnship
