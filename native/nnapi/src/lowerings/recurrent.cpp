// The recurrent operations that Arm NN has layers for.
#include "../lowering.hpp"

#include <armnn/LstmParams.hpp>
#include <armnn/QuantizedLstmParams.hpp>

#include <deque>

namespace nnship::nnapi::lower {
namespace {

// An LSTM's weights, as Arm NN takes them. They last as long as this does.
class LstmWeights {
public:
    explicit LstmWeights(const Lowering& op) : m_Op(op) {}

    // Those that every kind of LSTM has.
    template <typename Parameters> Parameters Gates(size_t biases) {
        Parameters given;
        given.m_InputToInputWeights = At(1);
        given.m_InputToForgetWeights = At(2);
        given.m_InputToCellWeights = At(3);
        given.m_InputToOutputWeights = At(4);
        given.m_RecurrentToInputWeights = At(5);
        given.m_RecurrentToForgetWeights = At(6);
        given.m_RecurrentToCellWeights = At(7);
        given.m_RecurrentToOutputWeights = At(8);
        given.m_InputGateBias = At(biases, m_Op.Has(1));
        given.m_ForgetGateBias = At(biases + 1);
        given.m_CellBias = At(biases + 2);
        given.m_OutputGateBias = At(biases + 3);
        return given;
    }

    armnn::LstmInputParams All(size_t norms) {
        const bool inputGate = m_Op.Has(1);
        auto given = Gates<armnn::LstmInputParams>(12);
        given.m_CellToInputWeights = At(9, inputGate && m_Op.Has(10));
        given.m_CellToForgetWeights = At(10);
        given.m_CellToOutputWeights = At(11);
        given.m_ProjectionWeights = At(16);
        given.m_ProjectionBias = At(17, m_Op.Has(16));
        given.m_InputLayerNormWeights = At(norms, inputGate && m_Op.Has(norms + 1));
        given.m_ForgetLayerNormWeights = At(norms + 1);
        given.m_CellLayerNormWeights = At(norms + 2, m_Op.Has(norms + 1));
        given.m_OutputLayerNormWeights = At(norms + 3);
        return given;
    }

private:
    const armnn::ConstTensor* At(size_t input, bool wanted = true) {
        return wanted && m_Op.Has(input) ? &m_Kept.emplace_back(m_Op.Weights(input, InfoOf(m_Op.In(input))))
                                         : nullptr;
    }

    const Lowering& m_Op;
    std::deque<armnn::ConstTensor> m_Kept;
};

// `states` is where the two states stand among the inputs, and `slots` has the layer's slot for each output.
void FinishLstm(Lowering& op, armnn::IConnectableLayer* layer, size_t states, const Indices& slots) {
    op.Add(layer, {op.Tensor(0), op.Tensor(states), op.Tensor(states + 1)}, op.In(states).shape);
    layer->GetOutputSlot(1).SetTensorInfo(
        InfoOf(op.In(states + 1))); // even if the operation lacks that output
    for (size_t output = 0; output < op.OutputCount(); ++output) {
        const Value value = &layer->GetOutputSlot(slots[output]);
        value->SetTensorInfo(InfoOf(op.Out(output)));
        op.Finish(value, output);
    }
}

} // namespace

void Rnn(Lowering& op) {
    const auto connected = [&](size_t input, size_t weights, bool biased) {
        armnn::FullyConnectedDescriptor descriptor;
        descriptor.m_BiasEnabled = biased;
        descriptor.m_TransposeWeightMatrix = true;
        descriptor.m_ConstantWeights = op.In(weights).lifetime == Lifetime::Constant;
        std::vector<Value> sources{op.Tensor(input), op.Tensor(weights)};
        if (biased) {
            sources.push_back(op.Tensor(3));
        }
        return op.Add(op.Network().AddFullyConnectedLayer(descriptor, op.Name()), sources, op.Out().shape);
    };
    auto* sum = op.Network().AddElementwiseBinaryLayer(armnn::BinaryOperation::Add, op.Name());
    const Value state =
        op.Activated(op.Add(sum, {connected(0, 1, true), connected(4, 2, false)}, op.Out().shape), op.Int(5));
    op.Finish(state);
    op.Finish(op.Reshaped(state, op.Out().shape), 1);
}

// LSTM, and UNIDIRECTIONAL_SEQUENCE_LSTM.
void Lstm(Lowering& op) {
    const bool sequence = op.Code() != ANEURALNETWORKS_LSTM;
    RequireSupport(op.In(0).type == ANEURALNETWORKS_TENSOR_FLOAT32, "Arm NN's LSTM is for float32");
    RequireSupport(op.Int(20) == tanhCode, "Arm NN's LSTM is used only with tanh");
    const size_t norms = sequence ? 24 : 23;
    armnn::LstmDescriptor descriptor;
    descriptor.m_CifgEnabled = !op.Has(1);
    descriptor.m_PeepholeEnabled = op.Has(10);
    descriptor.m_ProjectionEnabled = op.Has(16);
    descriptor.m_LayerNormEnabled = op.Has(norms + 1);
    descriptor.m_ActivationFunc = tanhCode;
    descriptor.m_ClippingThresCell = op.Float(21);
    descriptor.m_ClippingThresProj = op.Float(22);
    descriptor.m_TimeMajor = sequence && op.Flag(23);
    LstmWeights weights(op);
    if (sequence) {
        FinishLstm(op,
                   op.Network().AddUnidirectionalSequenceLstmLayer(descriptor, weights.All(norms), op.Name()),
                   18, {2, 0, 1});
    } else {
        FinishLstm(op, op.Network().AddLstmLayer(descriptor, weights.All(norms), op.Name()), 18,
                   {0, 1, 2, 3});
    }
}

// QUANTIZED_LSTM has no lowering: Compute Library's is several steps from NNAPI's answers.
void Quantized16BitLstm(Lowering& op) {
    LstmWeights weights(op);
    FinishLstm(
        op, op.Network().AddQuantizedLstmLayer(weights.Gates<armnn::QuantizedLstmInputParams>(9), op.Name()),
        13, {0, 1});
}

} // namespace nnship::nnapi::lower
