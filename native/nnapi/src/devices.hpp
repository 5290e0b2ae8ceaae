// The devices: Arm NN's backends, fastest first, then the plug-ins, and last our own CPU device.
#pragma once

#include "plugin.hpp"

struct ANeuralNetworksDevice {
    std::string name;
    std::string version;
    int32_t type;
    std::string backend; // empty for a plug-in, and for the CPU device
    std::unique_ptr<nnship::nnapi::Plugin> plugin;
};

namespace nnship::nnapi {

using Device = ANeuralNetworksDevice;
using DeviceList = std::vector<const Device*>;

const DeviceList& AllDevices();
const Device& CpuDevice();
// A client's list, checked, and put in our order.
DeviceList ChooseDevices(const Device* const* devices, uint32_t count);

// An extension's types carry its device's place in the list, from 1, in their high half.
int32_t ExtensionType(const char* extension, uint16_t code);
const Plugin& PluginOfType(int32_t type);

} // namespace nnship::nnapi
