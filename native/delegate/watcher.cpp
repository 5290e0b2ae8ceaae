// libnnshipWatcher.so: tells the runner what the unchanged delegate has Arm NN load and run.
// The delegate keeps its runtime to itself, so this is loaded first and stands between the two.
#include "next_definition.hpp"

#include <armnn/ArmNN.hpp>
#include <armnn/IStrategy.hpp>
#include <common/include/ProfilingGuid.hpp>

#include <sstream>

namespace {

struct Listed {
    std::string name;
    const char* type;
    std::string guid;
};

struct Loaded {
    armnn::IRuntime* runtime;
    armnn::NetworkId id;
    std::string layers; // a line each: backend, type and name
    unsigned inferences;
};

std::vector<Loaded> networks;
bool isProfiling = false;

struct Lister : armnn::IStrategy {
    void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor&,
                         const std::vector<armnn::ConstTensor>&, const char*,
                         const armnn::LayerBindingId) override {
        layers.push_back({layer->GetName(), armnn::GetLayerTypeAsCString(layer->GetType()),
                          std::to_string(layer->GetGuid())});
    }

    std::vector<Listed> layers;
};

// The public API tells a layer's backend only in its Graphviz output.
std::string DescribeLayers(const armnn::IOptimizedNetwork& network) {
    std::ostringstream stream;
    network.SerializeToDot(stream);
    const std::string dot = stream.str();
    const std::string label = "\\lBackendID : ";
    Lister lister;
    network.ExecuteStrategy(lister);
    std::string lines;
    for (const Listed& layer : lister.layers) {
        const std::string rest = dot.substr(dot.find(label, dot.find("Guid : " + layer.guid + "\\l")), 100);
        const std::string backend = rest.substr(label.size(), rest.find('\\', label.size()) - label.size());
        lines += backend + " " + layer.type + " " + layer.name + "\n";
    }
    return lines;
}

} // namespace

namespace armnn {

Status IRuntime::LoadNetwork(NetworkId& id, IOptimizedNetworkPtr network, std::string& error,
                             const INetworkProperties& properties) {
    using Load =
        Status (IRuntime::*)(NetworkId&, IOptimizedNetworkPtr, std::string&, const INetworkProperties&);
    static const auto load = nnship::NextDefinition(static_cast<Load>(&IRuntime::LoadNetwork));
    const std::string layers = DescribeLayers(*network);
    const Status status = load(this, id, std::move(network), error, properties);
    if (status == Status::Success) {
        networks.push_back({this, id, layers, 0});
    }
    return status;
}

Status IRuntime::EnqueueWorkload(NetworkId id, const InputTensors& inputs, const OutputTensors& outputs,
                                 std::vector<ImportedInputId> importedInputs,
                                 std::vector<ImportedOutputId> importedOutputs) {
    static const auto enqueue = nnship::NextDefinition(&IRuntime::EnqueueWorkload);
    // Off again afterwards, or the delegate would print the whole profile after every inference.
    GetProfiler(id)->EnableProfiling(isProfiling);
    const Status status =
        enqueue(this, id, inputs, outputs, std::move(importedInputs), std::move(importedOutputs));
    GetProfiler(id)->EnableProfiling(false);
    for (Loaded& network : networks) {
        network.inferences += network.id == id && status == Status::Success;
    }
    return status;
}

} // namespace armnn

// Networks are numbered in the order of loading, which is the order of the delegate's nodes.
extern "C" {

unsigned NnshipWatcher_networks() {
    return static_cast<unsigned>(networks.size());
}

const char* NnshipWatcher_layers(unsigned network) {
    return networks.at(network).layers.c_str();
}

unsigned NnshipWatcher_inferences(unsigned network) {
    return networks.at(network).inferences;
}

void NnshipWatcher_startProfiling() {
    isProfiling = true;
}

// The text lasts until the next call.
const char* NnshipWatcher_profile(unsigned network) {
    static std::string text;
    std::ostringstream stream;
    networks.at(network).runtime->GetProfiler(networks.at(network).id)->Print(stream);
    text = stream.str();
    return text.c_str();
}
}
