// What TF Lite's NNAPI delegate made of a partition, which its public interface does not tell.
#pragma once

#include <string>
#include <vector>

struct ANeuralNetworksCompilation;
struct TfLiteContext;
struct TfLiteNode;
struct TfLiteRegistration;

namespace nnship {

struct Delegated {
    ANeuralNetworksCompilation* compilation;
    std::vector<int> operators; // the TF Lite operator behind each NNAPI operation
};

Delegated ViewOf(const TfLiteNode& delegateNode);

// Empty if the delegate itself has no objection to the operator.
std::string DelegateObjection(const TfLiteContext& context, const TfLiteNode& node,
                              const TfLiteRegistration& registration);

} // namespace nnship
