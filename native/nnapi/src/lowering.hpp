// Turns NNAPI operations into Arm NN layers.
#pragma once

#include "analysis.hpp"

#include <armnn/Descriptors.hpp>
#include <armnn/INetwork.hpp>

namespace nnship::nnapi {

using Value = armnn::IOutputSlot*;
using Paddings = std::vector<std::pair<unsigned, unsigned>>;

// Some of a model's operations as one Arm NN network. Its binding ids are operand numbers.
struct Graph {
    enum class Purpose { Shapes, Running };

    Graph(const Analysis& source, const Indices& operations, Purpose use);

    const Analysis& analysis;
    const Purpose purpose;
    armnn::INetworkPtr network = armnn::INetwork::Create();
    std::map<uint32_t, Value> values;
    Indices inputs;
    Indices outputs;

private:
    void AddOutputs(const Indices& operations);
};

// One operation's view of the graph. Inputs are named by their position.
class Lowering {
public:
    Lowering(Graph& graph, uint32_t operation);

    int32_t Code() const { return m_Operation.type; }
    size_t InputCount() const { return m_Operation.inputs.size(); }
    size_t OutputCount() const { return m_Operation.outputs.size(); }
    const Operand& In(size_t input) const;
    const Operand& Out(size_t output = 0) const;
    bool Has(size_t input) const;

    // Parameters, which must be constants.
    const uint8_t* Constant(size_t input) const;
    int32_t Int(size_t input) const;
    uint32_t AtLeast(int32_t least, size_t input) const;
    float Float(size_t input) const;
    bool Flag(size_t input) const; // false if it is absent
    std::vector<int32_t> Ints(size_t input) const;
    Paddings PaddingsFor(size_t axes, size_t input) const;

    Value Tensor(size_t input);
    Value Tensor(size_t input, const armnn::TensorInfo& info);
    // A rank-4 input as NHWC, whichever layout it has.
    Value Image(bool nchw);

    armnn::INetwork& Network() { return *m_Graph.network; }
    const char* Name() const { return m_Name.c_str(); }

    // Connects a layer whose output has this shape, and the type of the operation's output.
    Value Add(armnn::IConnectableLayer* layer, const std::vector<Value>& sources, const Shape& shape);
    Value Reshaped(Value value, const Shape& shape);
    Value Transposed(Value value, const Indices& order);
    Value Activated(Value value, size_t fuseCodeInput);

    void Finish(Value value, size_t output = 0);
    void FinishImage(Value nhwc, bool nchw);

private:
    Graph& m_Graph;
    const Operation& m_Operation;
    const std::string m_Name;
};

armnn::TensorInfo InfoOf(const Operand& operand);
armnn::TensorInfo InfoOf(const Operand& operand, const Shape& shape);
Shape ShapeOf(Value value);
// A computed size, checked to be usable.
uint32_t Dimension(int64_t size);
// Counted from the front, whichever end it was given from.
uint32_t Axis(int32_t axis, size_t rank);

} // namespace nnship::nnapi
