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

const char* NameOf(const ANeuralNetworksDevice* device) {
    const char* name = nullptr;
    Check(ANeuralNetworksDevice_getName(device, &name));
    return name;
}

Json Describe(const ANeuralNetworksDevice* device) {
    const char* version = nullptr;
    int32_t type = 0;
    int64_t level = 0;
    Check(ANeuralNetworksDevice_getVersion(device, &version));
    Check(ANeuralNetworksDevice_getType(device, &type));
    Check(ANeuralNetworksDevice_getFeatureLevel(device, &level));
    return Json::Object(
        {{"name", NameOf(device)}, {"version", version}, {"type", type}, {"feature_level", level}});
}

std::vector<Words> OutputShapes(ANeuralNetworksExecution* execution, size_t count) {
    std::vector<Words> shapes;
    for (int32_t index = 0; shapes.size() < count; ++index) {
        uint32_t rank = 0;
        Check(ANeuralNetworksExecution_getOutputOperandRank(execution, index, &rank));
        if (Words& shape = shapes.emplace_back(rank); rank > 0) {
            Check(ANeuralNetworksExecution_getOutputOperandDimensions(execution, index, shape.data()));
        }
    }
    return shapes;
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
        // There is none if part of the model is planned only when it runs.
        if (NnshipCompilation_getPlacement(compilation.get(), operation, &placement) ==
            ANEURALNETWORKS_NO_ERROR) {
            placed.emplace_back(placement.device);
        }
    }
    Tensors outputs;
    const auto execution = Execute(source, compilation.get(), source.samples.at(0), outputs);
    std::vector<std::string> used;
    for (const ANeuralNetworksDevice* each : Devices()) {
        bool ran = false;
        Check(NnshipExecution_ranOn(execution.get(), each, &ran));
        used.insert(used.end(), ran ? 1 : 0, NameOf(each));
    }
    Print({{"run", run},
           {"placed", placed},
           {"used", used},
           {"shapes", OutputShapes(execution.get(), outputs.size())},
           {"answers", std::vector<Json>{Hex(outputs)}}});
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
