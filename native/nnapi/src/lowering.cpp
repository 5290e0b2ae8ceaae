#include "lowering.hpp"

#include <algorithm>

namespace nnship::nnapi {
namespace {

constexpr size_t mostArmnnDimensions = 4;

armnn::DataType DataTypeOf(int32_t type) {
    switch (type) {
    case ANEURALNETWORKS_TENSOR_FLOAT32:
        return armnn::DataType::Float32;
    case ANEURALNETWORKS_TENSOR_FLOAT16:
        return armnn::DataType::Float16;
    case ANEURALNETWORKS_TENSOR_INT32:
        return armnn::DataType::Signed32;
    case ANEURALNETWORKS_TENSOR_BOOL8:
        return armnn::DataType::Boolean;
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM:
        return armnn::DataType::QAsymmU8;
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED:
        return armnn::DataType::QAsymmS8;
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM:
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL:
        return armnn::DataType::QSymmS8;
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
        return armnn::DataType::QSymmS16;
    default:
        throw Unsupported("Arm NN has no such type");
    }
}

armnn::TensorShape TensorShapeOf(Shape shape) {
    for (; shape.size() > mostArmnnDimensions; shape.erase(shape.begin())) {
        shape[1] *= shape[0];
    }
    return armnn::TensorShape(static_cast<unsigned>(shape.size()), shape.data());
}

Shape ShapeIn(const armnn::TensorInfo& info) {
    Shape shape(info.GetNumDimensions());
    for (unsigned axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = info.GetShape()[axis];
    }
    return shape;
}

Value Connect(armnn::IConnectableLayer* layer, const std::vector<Value>& sources,
              const armnn::TensorInfo& info) {
    for (unsigned slot = 0; slot < sources.size(); ++slot) {
        sources[slot]->Connect(layer->GetInputSlot(slot));
    }
    layer->GetOutputSlot(0).SetTensorInfo(info);
    return &layer->GetOutputSlot(0);
}

armnn::TensorInfo WithShape(Value value, const Shape& shape) {
    armnn::TensorInfo info = value->GetTensorInfo();
    info.SetShape(TensorShapeOf(shape));
    info.SetConstant(false);
    return info;
}

void RequireShapesSuit(const Operation& operation, const Operands& operands) {
    const auto lowering = operation.definition->lower;
    const bool eachAlone = lowering == lower::Unary || lowering == lower::Activation ||
                           lowering == lower::Requantize || lowering == lower::Cast ||
                           lowering == lower::Reshape;
    for (const Indices* side : {&operation.inputs, &operation.outputs}) {
        for (const uint32_t index : *side) {
            if (const Operand& operand = operands[index]; operand.lifetime != Lifetime::Omitted) {
                RequireSupport(ElementCount(operand.shape) > 0, "Arm NN has no empty tensors");
                RequireSupport(eachAlone || operand.shape.size() <= mostArmnnDimensions,
                               "a tensor must have 1 to 4 dimensions");
            }
        }
    }
}

} // namespace

Graph::Graph(const Analysis& source, const Indices& operations, std::string target)
    : analysis(source), backend(std::move(target)) {
    try {
        for (const uint32_t index : operations) {
            const Operation& operation = analysis.model.operations[index];
            RequireShapesSuit(operation, analysis.operands);
            Lowering lowering(*this, index);
            operation.definition->lower(lowering);
        }
        AddOutputs(operations);
    } catch (const armnn::Exception& error) {
        throw Unsupported(error.what());
    }
}

void Graph::AddOutputs(const Indices& operations) {
    const Model& model = analysis.model;
    std::vector<bool> inside(model.operations.size());
    std::vector<bool> readOutside(model.operands.size());
    for (const uint32_t operation : operations) {
        inside[operation] = true;
    }
    for (size_t operation = 0; operation < inside.size(); ++operation) {
        for (const uint32_t input : model.operations[operation].inputs) {
            readOutside[input] = readOutside[input] || !inside[operation];
        }
    }
    for (const uint32_t operation : operations) {
        for (const uint32_t output : model.operations[operation].outputs) {
            const Value value = values.at(output);
            // Arm NN refuses a result that goes nowhere, so that becomes an output too.
            if (readOutside[output] || model.operands[output].lifetime == Lifetime::Output ||
                value->GetNumConnections() == 0) {
                value->Connect(network->AddOutputLayer(static_cast<int>(output))->GetInputSlot(0));
                outputs.push_back(output);
            }
        }
    }
}

// Layers are named as Arm NN's TF Lite parser names them, so that one reader serves both profiles.
Lowering::Lowering(Graph& graph, uint32_t operation)
    : Arguments(graph.analysis.model.operations[operation], graph.analysis.operands), m_Graph(graph),
      m_Name(m_Operation.Name() + ":0:" + std::to_string(operation)) {}

bool Lowering::IsExact() const {
    return Out().type == ANEURALNETWORKS_TENSOR_FLOAT32 && !m_Graph.analysis.model.relaxed;
}

armnn::ConstTensor Lowering::Weights(size_t input, armnn::TensorInfo info) const {
    info.SetConstant();
    return {info, Valued(input).value.get()};
}

Value Lowering::Tensor(size_t input) {
    return Tensor(input, InfoOf(In(input)));
}

Value Lowering::Tensor(size_t input, const armnn::TensorInfo& info) {
    const uint32_t operand = m_Operation.inputs[input];
    // Each use gets its own layer, since backends rearrange constants.
    // CpuRef has no bool constants, so those are fed as inputs.
    if (In(input).lifetime == Lifetime::Constant && In(input).type != ANEURALNETWORKS_TENSOR_BOOL8) {
        const armnn::ConstTensor constant = Weights(input, info);
        return Connect(Network().AddConstantLayer(constant), {}, constant.GetInfo());
    }
    if (m_Graph.values.count(operand) == 0) {
        m_Graph.values[operand] =
            Connect(Network().AddInputLayer(static_cast<int>(operand)), {}, InfoOf(In(input)));
        m_Graph.inputs.push_back(operand);
    }
    const Value value = m_Graph.values[operand];
    const Shape shape = ShapeIn(info);
    return shape == ShapeOf(value) ? value : Reshaped(value, shape);
}

// Compute Library is fastest in NHWC, and Arm NN drops the transposes that meet between two layers.
Value Lowering::Image(bool nchw) {
    return nchw ? Transposed(Tensor(0), {0, 2, 3, 1}) : Tensor(0);
}

Value Lowering::Add(armnn::IConnectableLayer* layer, const std::vector<Value>& sources, const Shape& shape) {
    return Connect(layer, sources, InfoOf(Out(), shape));
}

Value Lowering::Reshaped(Value value, const Shape& shape) {
    const armnn::ReshapeDescriptor descriptor(TensorShapeOf(shape));
    return Connect(Network().AddReshapeLayer(descriptor, Name()), {value}, WithShape(value, shape));
}

Value Lowering::Transposed(Value value, const Indices& order) {
    const Shape from = ShapeOf(value);
    Shape shape;
    for (const uint32_t axis : order) {
        shape.push_back(from[axis]);
    }
    const armnn::TransposeDescriptor descriptor({order.data(), static_cast<unsigned>(order.size())});
    return Connect(Network().AddTransposeLayer(descriptor, Name()), {value}, WithShape(value, shape));
}

Value Lowering::Activated(Value value, int32_t code) {
    if (code == ANEURALNETWORKS_FUSED_NONE) {
        return value;
    }
    using Function = armnn::ActivationFunction;
    const armnn::ActivationDescriptor byCode[] = {{Function::ReLu},
                                                  {Function::BoundedReLu, 1, -1},
                                                  {Function::BoundedReLu, 6, 0},
                                                  {Function::TanH, 1, 1}};
    const auto descriptor = code == logisticCode ? Function::Sigmoid : byCode[code - 1];
    return Add(Network().AddActivationLayer(descriptor, Name()), {value}, ShapeOf(value));
}

void Lowering::Finish(Value value, size_t output) {
    const Shape shape = ShapeIn(InfoOf(Out(output)));
    m_Graph.values[m_Operation.outputs[output]] = ShapeOf(value) == shape ? value : Reshaped(value, shape);
}

void Lowering::FinishImage(Value nhwc, bool nchw) {
    Finish(nchw ? Transposed(nhwc, {0, 3, 1, 2}) : nhwc);
}

void Lowering::FinishWith(armnn::IConnectableLayer* layer) {
    Finish(Add(layer, {Tensor(0)}, Out().shape));
}

void Lowering::FinishImageWith(armnn::IConnectableLayer* layer, bool nchw) {
    FinishImage(Add(layer, {Image(nchw)}, AsNhwc(Out().shape, nchw)), nchw);
}

armnn::TensorInfo InfoOf(const Operand& operand) {
    return InfoOf(operand, operand.shape);
}

armnn::TensorInfo InfoOf(const Operand& operand, const Shape& shape) {
    if (!operand.channelScales.empty()) {
        return {TensorShapeOf(shape), DataTypeOf(operand.type), operand.channelScales, operand.channelAxis};
    }
    // Arm NN multiplies even by the scale of a tensor that is not quantized.
    return {TensorShapeOf(shape), DataTypeOf(operand.type), operand.scale > 0 ? operand.scale : 1,
            operand.zeroPoint};
}

Shape ShapeOf(Value value) {
    return ShapeIn(value->GetTensorInfo());
}

void lower::None(Lowering&) {
    throw Unsupported("Arm NN has no layer for it");
}

} // namespace nnship::nnapi
