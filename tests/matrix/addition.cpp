// Adds two numbers on one backend. Arm NN's sample takes only the Addition layer, which no parser makes now.
#include <armnn/ArmNN.hpp>

#include <iostream>

int main(int, char** arguments) {
    armnn::IRuntime::CreationOptions options;
    options.m_DynamicBackendsPath = arguments[2];
    const auto runtime = armnn::IRuntime::Create(options);
    const auto network = armnn::INetwork::Create();
    const armnn::TensorInfo number({1}, armnn::DataType::Float32, 0, 0, true);
    auto* addition = network->AddAdditionLayer();
    for (unsigned index = 0; index < 2; ++index) {
        auto& input = network->AddInputLayer(static_cast<int>(index))->GetOutputSlot(0);
        input.SetTensorInfo(number);
        input.Connect(addition->GetInputSlot(index));
    }
    addition->GetOutputSlot(0).SetTensorInfo(number);
    addition->GetOutputSlot(0).Connect(network->AddOutputLayer(0)->GetInputSlot(0));
    armnn::NetworkId id = 0;
    runtime->LoadNetwork(id, armnn::Optimize(*network, {arguments[1]}, runtime->GetDeviceSpec()));
    const float first = 40;
    const float second = 2;
    float sum = 0;
    runtime->EnqueueWorkload(id, {{0, {number, &first}}, {1, {number, &second}}}, {{0, {number, &sum}}});
    std::cout << sum << '\n';
}
