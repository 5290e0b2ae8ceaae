// The C functions for compilations.
#include "handles.hpp"

namespace {

// Arm NN copies each input and output, which is quickest from the start of a cache line. Padding gains
// nothing.
constexpr uint32_t preferredAlignment = 64;
constexpr uint32_t preferredPadding = 1;

int Prefer(const char* function, const ANeuralNetworksCompilation* compilation, nn::Indices nn::Model::* side,
           uint32_t index, uint32_t preferred, uint32_t* answer) {
    return nn::Call(function, {compilation, answer}, [&] {
        compilation->compilation->RequireFinished();
        nn::Require(index < (compilation->compilation->Source().*side).size(),
                    "the model has no such input or output");
        *answer = preferred;
    });
}

} // namespace

int ANeuralNetworksCompilation_create(ANeuralNetworksModel* model, ANeuralNetworksCompilation** compilation) {
    return nn::Create(__func__, {model}, compilation, [&] {
        return new ANeuralNetworksCompilation{
            std::make_shared<nn::Compilation>(model->model, nn::AllDevices(), false)};
    });
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel* model,
                                                const ANeuralNetworksDevice* const* devices,
                                                uint32_t numDevices,
                                                ANeuralNetworksCompilation** compilation) {
    return nn::Create(__func__, {model, devices}, compilation, [&] {
        return new ANeuralNetworksCompilation{
            std::make_shared<nn::Compilation>(model->model, nn::ChooseDevices(devices, numDevices), true)};
    });
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation* compilation, int32_t preference) {
    return nn::Call(__func__, {compilation}, [&] {
        compilation->compilation->RequireUnfinished();
        nn::Require(preference >= ANEURALNETWORKS_PREFER_LOW_POWER &&
                        preference <= ANEURALNETWORKS_PREFER_SUSTAINED_SPEED,
                    "the preference is unknown");
    });
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation* compilation, int priority) {
    return nn::Call(__func__, {compilation}, [&] {
        compilation->compilation->RequireUnfinished();
        nn::Require(priority == ANEURALNETWORKS_PRIORITY_LOW || priority == ANEURALNETWORKS_PRIORITY_MEDIUM ||
                        priority == ANEURALNETWORKS_PRIORITY_HIGH,
                    "the priority is unknown");
    });
}

int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation* compilation, const char* cacheDir,
                                          const uint8_t* token) {
    return nn::Call(__func__, {compilation, cacheDir, token},
                    [&] { compilation->compilation->SetCaching(cacheDir, token); });
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation* compilation, uint64_t duration) {
    return nn::Call(__func__, {compilation}, [&] { compilation->compilation->SetTimeout(duration); });
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation* compilation) {
    return nn::Call(__func__, {compilation}, [&] { compilation->compilation->Finish(); });
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment) {
    return Prefer(__func__, compilation, &nn::Model::inputs, index, preferredAlignment, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding) {
    return Prefer(__func__, compilation, &nn::Model::inputs, index, preferredPadding, padding);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment) {
    return Prefer(__func__, compilation, &nn::Model::outputs, index, preferredAlignment, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding) {
    return Prefer(__func__, compilation, &nn::Model::outputs, index, preferredPadding, padding);
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation* compilation) {
    delete compilation;
}
