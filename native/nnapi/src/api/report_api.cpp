// The C functions of nnship/nnapi_report.h.
#include "handles.hpp"

#include <nnship/nnapi_report.h>

namespace {

nn::Step& StepOf(const ANeuralNetworksCompilation& compilation, uint32_t partition) {
    const auto& steps = compilation.compilation->FixedPlan().steps;
    nn::Require(partition < steps.size(), "there is no such partition");
    return *steps[partition];
}

} // namespace

const char* Nnship_getLastError() {
    return nn::LastError().c_str();
}

int NnshipExecution_ranOn(const ANeuralNetworksExecution* execution, const ANeuralNetworksDevice* device,
                          bool* ran) {
    return nn::Call(__func__, {execution, device, ran}, [&] { *ran = execution->RanOn(*device); });
}

int NnshipCompilation_getPlacement(const ANeuralNetworksCompilation* compilation, uint32_t operation,
                                   NnshipPlacement* placement) {
    return nn::Call(__func__, {compilation, placement}, [&] {
        const auto& all = compilation->compilation->FixedPlan().placements;
        nn::Require(operation < all.size(), "there is no such operation");
        const nn::Placement& found = all[operation];
        *placement = {found.type.c_str(), found.candidates[0]->name.c_str(), found.partition,
                      found.refusals.c_str(),
                      static_cast<uint32_t>(StepOf(*compilation, found.partition).layers.size())};
    });
}

int NnshipCompilation_getLayer(const ANeuralNetworksCompilation* compilation, uint32_t partition,
                               uint32_t index, NnshipLayer* layer) {
    return nn::Call(__func__, {compilation, layer}, [&] {
        const auto& layers = StepOf(*compilation, partition).layers;
        nn::Require(index < layers.size(), "there is no such layer");
        *layer = {layers[index].name.c_str(), layers[index].type.c_str()};
    });
}

int NnshipCompilation_startProfiling(ANeuralNetworksCompilation* compilation) {
    return nn::Call(__func__, {compilation}, [&] {
        for (const auto& step : compilation->compilation->FixedPlan().steps) {
            step->StartProfiling();
        }
    });
}

int NnshipCompilation_finishProfiling(ANeuralNetworksCompilation* compilation, uint32_t partition,
                                      void (*receive)(void* context, const char* text), void* context) {
    return nn::Call(__func__, {compilation}, [&] {
        nn::NotNull(receive);
        receive(context, StepOf(*compilation, partition).FinishProfiling().c_str());
    });
}
