// This file compiles the delegate, unchanged, and is built with -fno-access-control to read its results.
#include "delegate_view.hpp"

#include <tensorflow/lite/delegates/nnapi/nnapi_delegate.cc>

namespace nnship {

namespace upstream = tflite::delegate::nnapi;

Delegated ViewOf(const TfLiteNode& delegateNode) {
    const auto& kernel = *static_cast<const upstream::NNAPIDelegateKernel*>(delegateNode.user_data);
    const auto& mapping = *static_cast<const tflite::NnapiMappingContext*>(kernel.mapping_util_->context);
    return {kernel.nn_compilation_.get(), mapping.nnapi_to_tflite_op_mapping_};
}

std::string DelegateObjection(const TfLiteContext& context, const TfLiteNode& node,
                              const TfLiteRegistration& registration) {
    std::vector<upstream::NNAPIValidationFailure> failures;
    if (upstream::NNAPIDelegateKernel::Validate(&context, &registration, ANEURALNETWORKS_FEATURE_LEVEL_5,
                                                &node, true, nullptr, &failures)) {
        return "";
    }
    return failures.empty() ? "it has no NNAPI form" : failures.front().message;
}

} // namespace nnship
