#include "devices.hpp"

#include "backend.hpp"
#include "settings.hpp"

namespace nnship::nnapi {
namespace {

DeviceList Discover() {
    std::vector<std::string> wanted = ListSetting("BACKENDS", ',');
    const bool named = !wanted.empty();
    if (!named) {
        wanted = {"GpuAcc", "CpuAcc", "CpuRef"};
    }
    DeviceList devices;
    for (auto backend = wanted.begin(); backend != wanted.end(); ++backend) {
        if (!HasBackend(*backend)) {
            Log(named ? Level::Warning : Level::Info, "this Arm NN has no backend " + *backend);
        } else if (std::find(wanted.begin(), backend, *backend) == backend) {
            const int32_t type =
                *backend == "GpuAcc" ? ANEURALNETWORKS_DEVICE_GPU : ANEURALNETWORKS_DEVICE_CPU;
            devices.push_back(new Device{"armnn-" + *backend, ArmnnVersion(), type, *backend, nullptr});
        }
    }
    for (auto& plugin : LoadPlugins()) {
        const NnshipPlugin& about = plugin->Description();
        devices.push_back(
            new Device{about.extension, about.version, about.deviceType, "", std::move(plugin)});
    }
    // Clients know the runtime's own device by this name.
    devices.push_back(new Device{"nnapi-reference", "nnship", ANEURALNETWORKS_DEVICE_CPU, "", nullptr});
    for (const Device* device : devices) {
        Log(Level::Info, "device " + device->name + ", version " + device->version);
    }
    return devices;
}

} // namespace

const DeviceList& AllDevices() {
    // Never destroyed: clients free their objects from static destructors too.
    static const auto* devices = new DeviceList(Discover());
    return *devices;
}

const Device& CpuDevice() {
    return *AllDevices().back();
}

DeviceList ChooseDevices(const Device* const* devices, uint32_t count) {
    Require(count > 0, "the list of devices is empty");
    std::for_each(devices, devices + count, NotNull<const Device>);
    DeviceList chosen;
    for (const Device* device : AllDevices()) {
        if (std::count(devices, devices + count, device) > 0) {
            chosen.push_back(device);
        }
    }
    Require(chosen.size() == count, "a device is unknown, or is listed twice");
    return chosen;
}

int32_t ExtensionType(const char* extension, uint16_t code) {
    int32_t place = 0;
    for (const Device* device : AllDevices()) {
        ++place;
        if (device->plugin && device->name == extension) {
            return place << extensionShift | code;
        }
    }
    throw Error(ANEURALNETWORKS_BAD_DATA, std::string("no plug-in has the extension ") + extension);
}

const Plugin& PluginOfType(int32_t type) {
    const size_t place = static_cast<uint32_t>(type) >> extensionShift;
    Require(place > 0 && place <= AllDevices().size() && AllDevices()[place - 1]->plugin,
            "the type is unknown");
    return *AllDevices()[place - 1]->plugin;
}

} // namespace nnship::nnapi
