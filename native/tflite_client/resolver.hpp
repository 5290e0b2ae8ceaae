// TF Lite without its kernels, so that an answer can only have come from NNAPI.
#pragma once

#include <tensorflow/lite/core/api/op_resolver.h>

#include <list>

namespace nnship {

// Knows every operator by name. Only ARG_MAX and ARG_MIN can run, since NNAPI has no int64 for their result.
class Resolver : public tflite::OpResolver {
public:
    const TfLiteRegistration* FindOp(tflite::BuiltinOperator code, int version) const override;
    const TfLiteRegistration* FindOp(const char* name, int version) const override;

    static bool CanRun(const TfLiteContext& context, const TfLiteNode& node,
                       const TfLiteRegistration& registration);

private:
    mutable std::list<TfLiteRegistration> m_Given;
};

} // namespace nnship
