// The recurrent operations that Arm NN has layers for.
#include "../lowering.hpp"

#include <armnn/LstmParams.hpp>

#include <deque>

namespace nnship::nnapi::lower {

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
    descriptor.m_ActivationFunc = tanhCode;
    descriptor.m_ClippingThresCell = op.Float(21);
    descriptor.m_ClippingThresProj = op.Float(22);
    descriptor.m_CifgEnabled = !op.Has(1);
    descriptor.m_PeepholeEnabled = op.Has(10);
    descriptor.m_ProjectionEnabled = op.Has(16);
    descriptor.m_LayerNormEnabled = op.Has(norms + 1);
    descriptor.m_TimeMajor = sequence && op.Flag(23);

    std::deque<armnn::ConstTensor> kept;
    const auto weights = [&](size_t input, bool wanted = true) -> const armnn::ConstTensor* {
        return wanted && op.Has(input) ? &kept.emplace_back(op.Weights(input, InfoOf(op.In(input))))
                                       : nullptr;
    };
    const bool inputGate = !descriptor.m_CifgEnabled;
    armnn::LstmInputParams given;
    given.m_InputToInputWeights = weights(1);
    given.m_InputToForgetWeights = weights(2);
    given.m_InputToCellWeights = weights(3);
    given.m_InputToOutputWeights = weights(4);
    given.m_RecurrentToInputWeights = weights(5);
    given.m_RecurrentToForgetWeights = weights(6);
    given.m_RecurrentToCellWeights = weights(7);
    given.m_RecurrentToOutputWeights = weights(8);
    given.m_CellToInputWeights = weights(9, inputGate && descriptor.m_PeepholeEnabled);
    given.m_CellToForgetWeights = weights(10);
    given.m_CellToOutputWeights = weights(11);
    given.m_InputGateBias = weights(12, inputGate);
    given.m_ForgetGateBias = weights(13);
    given.m_CellBias = weights(14);
    given.m_OutputGateBias = weights(15);
    given.m_ProjectionWeights = weights(16);
    given.m_ProjectionBias = weights(17, descriptor.m_ProjectionEnabled);
    given.m_InputLayerNormWeights = weights(norms, inputGate && descriptor.m_LayerNormEnabled);
    given.m_ForgetLayerNormWeights = weights(norms + 1);
    given.m_CellLayerNormWeights = weights(norms + 2, descriptor.m_LayerNormEnabled);
    given.m_OutputLayerNormWeights = weights(norms + 3);

    auto* layer = sequence ? op.Network().AddUnidirectionalSequenceLstmLayer(descriptor, given, op.Name())
                           : op.Network().AddLstmLayer(descriptor, given, op.Name());
    op.Add(layer, {op.Tensor(0), op.Tensor(18), op.Tensor(19)}, sequence ? op.In(18).shape : op.Out().shape);
    // The sequence layer has its two states first, and the operation has them last, if at all.
    if (sequence) {
        layer->GetOutputSlot(1).SetTensorInfo(InfoOf(op.In(19)));
    }
    for (unsigned output = 0; output < op.OutputCount(); ++output) {
        const Value value = &layer->GetOutputSlot(sequence ? (output + 2) % 3 : output);
        value->SetTensorInfo(InfoOf(op.Out(output)));
        op.Finish(value, output);
    }
}

} // namespace nnship::nnapi::lower
