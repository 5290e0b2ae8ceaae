// The runner expects the TF Lite parser's binding ids, whose low byte is a subgraph's index.
// The ONNX parser's are plain positions, and cannot be changed once a layer is added.
#include "next_definition.hpp"

#include <armnn/INetwork.hpp>

namespace armnn {

IConnectableLayer* INetwork::AddInputLayer(LayerBindingId id, const char* name) {
    static const auto add = nnship::NextDefinition(&INetwork::AddInputLayer);
    return add(this, id << 8, name);
}

IConnectableLayer* INetwork::AddOutputLayer(LayerBindingId id, const char* name) {
    static const auto add = nnship::NextDefinition(&INetwork::AddOutputLayer);
    return add(this, id << 8, name);
}

} // namespace armnn
