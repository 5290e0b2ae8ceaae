// The C functions for devices.
#include "handles.hpp"

int ANeuralNetworks_getDeviceCount(uint32_t* numDevices) {
    return nn::Call(__func__, {numDevices},
                    [&] { *numDevices = static_cast<uint32_t>(nn::AllDevices().size()); });
}

int ANeuralNetworks_getDevice(uint32_t devIndex, ANeuralNetworksDevice** device) {
    return nn::Create(__func__, {}, device, [&] {
        nn::Require(devIndex < nn::AllDevices().size(), "there is no such device");
        return const_cast<nn::Device*>(nn::AllDevices()[devIndex]);
    });
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice* device, const char** name) {
    return nn::Call(__func__, {device, name}, [&] { *name = device->name.c_str(); });
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice* device, int32_t* type) {
    return nn::Call(__func__, {device, type}, [&] { *type = device->type; });
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice* device, const char** version) {
    return nn::Call(__func__, {device, version}, [&] { *version = device->version.c_str(); });
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice* device, int64_t* featureLevel) {
    return nn::Call(__func__, {device, featureLevel},
                    [&] { *featureLevel = ANEURALNETWORKS_FEATURE_LEVEL_5; });
}

// Devices live in this process, so they are always up.
int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice* device) {
    return nn::Call(__func__, {device}, [&] {});
}

int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice* device, const char* extensionName,
                                              bool* isExtensionSupported) {
    return nn::Call(__func__, {device, extensionName, isExtensionSupported},
                    [&] { *isExtensionSupported = device->plugin && device->name == extensionName; });
}

uint64_t ANeuralNetworks_getDefaultLoopTimeout() {
    return nn::defaultLoopTimeout;
}

uint64_t ANeuralNetworks_getMaximumLoopTimeout() {
    return nn::longestLoopTimeout;
}

int64_t ANeuralNetworks_getRuntimeFeatureLevel() {
    return ANEURALNETWORKS_FEATURE_LEVEL_5;
}
