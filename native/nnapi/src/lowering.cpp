#include "lowering.hpp"

#include "float16.hpp"

#include <algorithm>
#include <cstring>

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

armnn::TensorShape TensorShapeOf(const Shape& shape) {
    RequireSupport(!shape.empty() && shape.size() <= mostArmnnDimensions,
                   "a tensor must have 1 to 4 dimensions");
    ElementCount(shape);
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

template <typename Number> Number ReadNumber(const uint8_t* bytes) {
    Number number;
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

} // namespace

Graph::Graph(const Analysis& source, const Indices& operations, Purpose use)
    : analysis(source), purpose(use) {
    try {
        for (const uint32_t operation : operations) {
            Lowering lowering(*this, operation);
            analysis.model.operations[operation].definition->lower(lowering);
        }
        if (purpose == Purpose::Running) {
            AddOutputs(operations);
        }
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
    : m_Graph(graph), m_Operation(graph.analysis.model.operations[operation]),
      m_Name(m_Operation.Name() + ":0:" + std::to_string(operation)) {}

const Operand& Lowering::In(size_t input) const {
    Require(Has(input), "a required input is omitted");
    return m_Graph.analysis.operands[m_Operation.inputs[input]];
}

const Operand& Lowering::Out(size_t output) const {
    return m_Graph.analysis.operands[m_Operation.outputs[output]];
}

bool Lowering::Has(size_t input) const {
    return input < InputCount() &&
           m_Graph.analysis.operands[m_Operation.inputs[input]].lifetime != Lifetime::Omitted;
}

const uint8_t* Lowering::Constant(size_t input) const {
    if (In(input).lifetime != Lifetime::Constant) {
        throw Unsupported("its input " + std::to_string(input) + " must be a constant");
    }
    return In(input).value.get();
}

int32_t Lowering::Int(size_t input) const {
    return ReadNumber<int32_t>(Constant(input));
}

uint32_t Lowering::AtLeast(int32_t least, size_t input) const {
    if (Int(input) < least) {
        throw Error(ANEURALNETWORKS_BAD_DATA,
                    "its input " + std::to_string(input) + " must be at least " + std::to_string(least));
    }
    return static_cast<uint32_t>(Int(input));
}

float Lowering::Float(size_t input) const {
    const uint8_t* bytes = Constant(input);
    return In(input).type == ANEURALNETWORKS_FLOAT16 ? FromHalf(ReadNumber<uint16_t>(bytes))
                                                     : ReadNumber<float>(bytes);
}

bool Lowering::Flag(size_t input) const {
    return Has(input) && *Constant(input) != 0;
}

std::vector<int32_t> Lowering::Ints(size_t input) const {
    const uint8_t* bytes = Constant(input);
    std::vector<int32_t> numbers(ElementCount(In(input).shape));
    std::memcpy(numbers.data(), bytes, In(input).Bytes());
    return numbers;
}

Paddings Lowering::PaddingsFor(size_t axes, size_t input) const {
    Require(In(input).shape == Shape{static_cast<uint32_t>(axes), 2},
            "its paddings need a pair for each axis");
    const std::vector<int32_t> numbers = Ints(input);
    Require(*std::min_element(numbers.begin(), numbers.end()) >= 0, "its paddings must not be negative");
    Paddings paddings;
    for (size_t axis = 0; axis < axes; ++axis) {
        paddings.emplace_back(numbers[2 * axis], numbers[2 * axis + 1]);
    }
    return paddings;
}

Value Lowering::Tensor(size_t input) {
    return Tensor(input, InfoOf(In(input)));
}

Value Lowering::Tensor(size_t input, const armnn::TensorInfo& info) {
    const uint32_t operand = m_Operation.inputs[input];
    // Each use gets its own layer, since backends rearrange constants. For shapes alone, nothing is copied.
    // CpuRef has no bool constants, so those are fed as inputs.
    if (In(input).lifetime == Lifetime::Constant && m_Graph.purpose == Graph::Purpose::Running &&
        In(input).type != ANEURALNETWORKS_TENSOR_BOOL8) {
        armnn::TensorInfo constant = info;
        constant.SetConstant();
        return Connect(Network().AddConstantLayer(armnn::ConstTensor(constant, Constant(input))), {},
                       constant);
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
    Require(In(0).shape.size() == 4, "its input must have 4 dimensions");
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

Value Lowering::Activated(Value value, size_t fuseCodeInput) {
    const int32_t code = Int(fuseCodeInput);
    Require(code >= ANEURALNETWORKS_FUSED_NONE && code <= ANEURALNETWORKS_FUSED_RELU6,
            "its activation is unknown");
    if (code == ANEURALNETWORKS_FUSED_NONE) {
        return value;
    }
    Require(Out().type != ANEURALNETWORKS_TENSOR_INT32, "int32 tensors take no activation");
    using Function = armnn::ActivationFunction;
    const armnn::ActivationDescriptor byCode[] = {
        {Function::ReLu}, {Function::BoundedReLu, 1, -1}, {Function::BoundedReLu, 6, 0}};
    return Add(Network().AddActivationLayer(byCode[code - 1], Name()), {value}, ShapeOf(value));
}

void Lowering::Finish(Value value, size_t output) {
    m_Graph.values[m_Operation.outputs[output]] = value;
}

void Lowering::FinishImage(Value nhwc, bool nchw) {
    Finish(nchw ? Transposed(nhwc, {0, 3, 1, 2}) : nhwc);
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

uint32_t Dimension(int64_t size) {
    Require(size >= 0 && size <= INT32_MAX, "its parameters do not fit its input's shape");
    RequireSupport(size > 0, "its output would be empty");
    return static_cast<uint32_t>(size);
}

uint32_t Axis(int32_t axis, size_t rank) {
    const auto count = static_cast<int32_t>(rank);
    Require(axis >= -count && axis < count, "an axis is out of range");
    return static_cast<uint32_t>(axis < 0 ? axis + count : axis);
}

} // namespace nnship::nnapi
