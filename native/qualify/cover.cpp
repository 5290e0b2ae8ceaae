#include "trials.hpp"

#include <nnship/nnapi_report.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <sys/mman.h>
#include <unistd.h>

namespace nnship {
namespace {

constexpr unsigned secondsForOneCase = 300;

// Shared with the child, so that a crash costs one run and the next child goes on from there.
struct Position {
    size_t run;
    size_t runsInACase;
};

std::vector<const ANeuralNetworksDevice*> Devices() {
    uint32_t count = 0;
    Check(ANeuralNetworks_getDeviceCount(&count));
    std::vector<const ANeuralNetworksDevice*> devices;
    for (uint32_t index = 0; index < count; ++index) {
        ANeuralNetworksDevice* device = nullptr;
        Check(ANeuralNetworks_getDevice(index, &device));
        devices.push_back(device);
    }
    return devices;
}

Json Describe(const ANeuralNetworksDevice* device) {
    const char* name = nullptr;
    const char* version = nullptr;
    int32_t type = 0;
    int64_t level = 0;
    Check(ANeuralNetworksDevice_getName(device, &name));
    Check(ANeuralNetworksDevice_getVersion(device, &version));
    Check(ANeuralNetworksDevice_getType(device, &type));
    Check(ANeuralNetworksDevice_getFeatureLevel(device, &level));
    return Json::Object({{"name", name}, {"version", version}, {"type", type}, {"feature_level", level}});
}

void RunOn(const Case& source, const ANeuralNetworksDevice* device, size_t run) {
    const auto model = source.Build();
    const size_t count = source.operations.size();
    if (device != nullptr) {
        const auto supported = std::make_unique<bool[]>(count);
        Check(
            ANeuralNetworksModel_getSupportedOperationsForDevices(model.get(), &device, 1, supported.get()));
        if (std::count(supported.get(), supported.get() + count, false) > 0) {
            return Print({{"run", run}, {"supported", false}});
        }
    }
    const auto compilation = Compile(model.get(), device);
    std::vector<std::string> placed;
    for (uint32_t operation = 0; operation < count; ++operation) {
        NnshipPlacement placement{};
        Check(NnshipCompilation_getPlacement(compilation.get(), operation, &placement));
        placed.emplace_back(placement.device);
    }
    std::vector<Json> answers;
    for (const Tensors& sample : source.samples) {
        answers.emplace_back(Hex(Compute(source, compilation.get(), sample)));
    }
    Print({{"run", run}, {"placed", placed}, {"answers", answers}});
}

void GoOn(const std::vector<Case>& cases, Position& at) {
    alarm(secondsForOneCase);
    std::vector<const ANeuralNetworksDevice*> devices = Devices();
    std::vector<Json> described(devices.size());
    std::transform(devices.begin(), devices.end(), described.begin(), Describe);
    Print({{"devices", described}});
    devices.push_back(nullptr);
    for (at.runsInACase = devices.size(); at.run < cases.size() * devices.size(); ++at.run) {
        alarm(secondsForOneCase);
        try {
            RunOn(cases[at.run / devices.size()], devices[at.run % devices.size()], at.run);
        } catch (const std::exception& error) {
            Print({{"run", at.run}, {"error", error.what()}});
        }
    }
}

} // namespace

void Cover(const std::vector<Case>& cases) {
    void* shared = mmap(nullptr, sizeof(Position), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        throw std::bad_alloc();
    }
    Position& at = *static_cast<Position*>(shared);
    while (const int code = ExitCodeOf(StartChild([&] { GoOn(cases, at); }))) {
        if (at.run >= cases.size() * at.runsInACase) {
            return Print({{"exit", code}});
        }
        Print({{"run", at.run++}, {"exit", code}});
    }
}

} // namespace nnship
