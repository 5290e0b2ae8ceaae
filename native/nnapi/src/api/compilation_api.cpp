// The C functions for compilations.
#include "handles.hpp"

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
                    [&] { compilation->compilation->RequireUnfinished(); });
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation* compilation, uint64_t duration) {
    return nn::Call(__func__, {compilation}, [&] { compilation->compilation->SetTimeout(duration); });
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation* compilation) {
    return nn::Call(__func__, {compilation}, [&] { compilation->compilation->Finish(); });
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation* compilation) {
    delete compilation;
}
