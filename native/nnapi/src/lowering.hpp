// Turns NNAPI operations into Arm NN layers. Their kernels have checked them, and found their shapes.
#pragma once

#include "analysis.hpp"
#include "arguments.hpp"

#include <armnn/Descriptors.hpp>
#include <armnn/INetwork.hpp>

namespace nnship::nnapi {

using Value = armnn::IOutputSlot*;

// Some of a model's operations as one Arm NN network. Its binding ids are operand numbers.
struct Graph {
    // Throws Unsupported if an operation has no form that the backend gets right.
    Graph(const Analysis& source, const Indices& operations, std::string target);

    const Analysis& analysis;
    const std::string backend;
    armnn::INetworkPtr network = armnn::INetwork::Create();
    std::map<uint32_t, Value> values;
    Indices inputs;
    Indices outputs;

private:
    void AddOutputs(const Indices& operations);
};

// One operation's view of the graph.
class Lowering : public Arguments {
public:
    Lowering(Graph& graph, uint32_t operation);

    Value Tensor(size_t input);
    Value Tensor(size_t input, const armnn::TensorInfo& info);
    // For a layer that holds its weights itself.
    armnn::ConstTensor Weights(size_t input, armnn::TensorInfo info) const;
    // A rank-4 input as NHWC, whichever layout it has.
    Value Image(bool nchw);

    armnn::INetwork& Network() { return *m_Graph.network; }
    const char* Name() const { return m_Name.c_str(); }
    bool OnCpuRef() const { return m_Graph.backend == "CpuRef"; }
    // Whether the result must be as exact as float32.
    bool IsExact() const;

    // Connects a layer whose output has this shape, and the type of the operation's output.
    Value Add(armnn::IConnectableLayer* layer, const std::vector<Value>& sources, const Shape& shape);
    Value Reshaped(Value value, const Shape& shape);
    Value Transposed(Value value, const Indices& order);
    Value Activated(Value value, int32_t code);

    // Reshapes the value if the output has another shape.
    void Finish(Value value, size_t output = 0);
    void FinishImage(Value nhwc, bool nchw);
    // For an operation that is one layer, of the first input alone.
    void FinishWith(armnn::IConnectableLayer* layer);
    void FinishImageWith(armnn::IConnectableLayer* layer, bool nchw);

private:
    Graph& m_Graph;
    const std::string m_Name;
};

// Arm NN has at most 4 axes, so any before the last three become one.
armnn::TensorInfo InfoOf(const Operand& operand);
armnn::TensorInfo InfoOf(const Operand& operand, const Shape& shape);
Shape ShapeOf(Value value);

} // namespace nnship::nnapi
