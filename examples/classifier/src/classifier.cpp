#include "classifier.hpp"

#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>

#include <stdexcept>

using armnn::DataType;

struct Classifier::Network {
    armnn::IRuntimePtr runtime = armnn::IRuntime::Create({});
    armnn::NetworkId id = 0;
    armnn::BindingPointInfo input, output;

    template <typename In, typename Out> std::vector<float> Run(const std::vector<In>& values) {
        std::vector<Out> results(output.second.GetNumElements());
        const armnn::InputTensors inputs{{input.first, {input.second, values.data()}}};
        const armnn::OutputTensors outputs{{output.first, {output.second, results.data()}}};
        if (runtime->EnqueueWorkload(id, inputs, outputs) != armnn::Status::Success) {
            throw std::runtime_error("the inference failed");
        }
        std::vector<float> scores(results.begin(), results.end());
        if (const armnn::TensorInfo& info = output.second; info.IsQuantized()) {
            for (float& score : scores) {
                score =
                    (score - static_cast<float>(info.GetQuantizationOffset())) * info.GetQuantizationScale();
            }
        }
        return scores;
    }

    // The input gets pixel * scale + offset.
    template <typename In> std::vector<float> Run(const Pixels& pixels, float scale, float offset) {
        std::vector<In> values;
        for (const float pixel : pixels) {
            values.push_back(static_cast<In>(pixel * scale + offset));
        }
        switch (output.second.GetDataType()) {
        case DataType::QAsymmU8:
            return Run<In, std::uint8_t>(values);
        case DataType::QAsymmS8:
            return Run<In, std::int8_t>(values);
        case DataType::Float32:
            return Run<In, float>(values);
        default:
            throw std::runtime_error("the model's output is not uint8, int8 or float32");
        }
    }
};

Classifier::Classifier(const std::string& modelPath) : m_Network(std::make_unique<Network>()) {
    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    const auto parsed = parser->CreateNetworkFromBinaryFile(modelPath.c_str());
    const auto inputs = parser->GetSubgraphInputTensorNames(0);
    const auto outputs = parser->GetSubgraphOutputTensorNames(0);
    if (inputs.size() != 1 || outputs.size() != 1) {
        throw std::runtime_error("the model must have one input and one output");
    }
    auto& [runtime, id, input, output] = *m_Network;
    input = parser->GetNetworkInputBindingInfo(0, inputs[0]);
    output = parser->GetNetworkOutputBindingInfo(0, outputs[0]);
    input.second.SetConstant();
    const armnn::TensorShape& shape = input.second.GetShape();
    if (shape.GetNumDimensions() != 4 || shape[0] != 1 || shape[3] != 3) {
        throw std::runtime_error("the model's input must be one RGB picture: [1, height, width, 3]");
    }

    // Arm NN passes over a backend that the bundle lacks.
    auto optimized = armnn::Optimize(*parsed, {"CpuAcc", "CpuRef"}, runtime->GetDeviceSpec());
    if (std::string error; runtime->LoadNetwork(id, std::move(optimized), error) != armnn::Status::Success) {
        throw std::runtime_error(error);
    }
}

Classifier::~Classifier() = default;

unsigned Classifier::Width() const {
    return m_Network->input.second.GetShape()[2];
}

unsigned Classifier::Height() const {
    return m_Network->input.second.GetShape()[1];
}

std::vector<float> Classifier::Scores(const Pixels& pixels) {
    switch (m_Network->input.second.GetDataType()) {
    case DataType::QAsymmU8:
        return m_Network->Run<std::uint8_t>(pixels, 1, 0);
    case DataType::QAsymmS8:
        return m_Network->Run<std::int8_t>(pixels, 1, -128);
    case DataType::Float32: // -1 to 1, as MobileNets take
        return m_Network->Run<float>(pixels, 1 / 127.5F, -1);
    default:
        throw std::runtime_error("the model's input is not uint8, int8 or float32");
    }
}
