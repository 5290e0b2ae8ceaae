// What a user would write against a bundle: run the built-in model once, on CpuAcc alone.
#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>

#include <cstdio>
#include <numeric>

int main(int, char** arguments) {
    auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    auto network = parser->CreateNetworkFromBinaryFile(arguments[1]);
    auto runtime = armnn::IRuntime::Create({});
    armnn::NetworkId id = 0;
    runtime->LoadNetwork(id, armnn::Optimize(*network, {"CpuAcc"}, runtime->GetDeviceSpec()));

    auto [inputId, inputInfo] = parser->GetNetworkInputBindingInfo(0, "image");
    auto [outputId, outputInfo] = parser->GetNetworkOutputBindingInfo(0, "scores");
    inputInfo.SetConstant();
    std::vector<float> image(inputInfo.GetNumElements(), 0.5F);
    std::vector<float> scores(outputInfo.GetNumElements());
    runtime->EnqueueWorkload(id, {{inputId, {inputInfo, image.data()}}},
                             {{outputId, {outputInfo, scores.data()}}});
    std::printf("%zu scores add up to %.3f\n", scores.size(),
                std::accumulate(scores.begin(), scores.end(), 0.0));
}
