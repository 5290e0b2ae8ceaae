// nnship-serialize: writes a .tflite model in Arm NN's own format, and runs such a file once.
#include <armnn/ArmNN.hpp>
#include <armnn/IStrategy.hpp>
#include <armnnDeserializer/IDeserializer.hpp>
#include <armnnSerializer/ISerializer.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>

namespace {

constexpr const char* Usage =
    "usage: nnship-serialize convert MODEL.tflite MODEL.armnn\n"
    "       nnship-serialize run MODEL.armnn BACKEND,... INPUT.bin... OUTPUT.bin...\n";

using Bytes = std::vector<std::uint8_t>;

Bytes Read(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw std::runtime_error("cannot read " + path);
    }
    return {std::istreambuf_iterator<char>(file), {}};
}

void Write(const std::string& path, const std::string& data) {
    std::ofstream file(path, std::ios::binary);
    if (!(file << data << std::flush)) {
        throw std::runtime_error("cannot write " + path);
    }
}

// The binding ids of a network's inputs and outputs, each in the order of the file.
struct Bindings : armnn::IStrategy {
    std::map<armnn::LayerType, std::vector<armnn::LayerBindingId>> ids;

    void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor&,
                         const std::vector<armnn::ConstTensor>&, const char*,
                         const armnn::LayerBindingId id) override {
        ids[layer->GetType()].push_back(id);
    }
};

void Convert(const std::string& from, const std::string& to) {
    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    const auto serializer = armnnSerializer::ISerializer::Create();
    serializer->Serialize(*parser->CreateNetworkFromBinaryFile(from.c_str()));
    std::ostringstream serialized;
    if (!serializer->SaveSerializedToStream(serialized)) {
        throw std::runtime_error("cannot serialize " + from);
    }
    Write(to, serialized.str());
}

std::vector<armnn::BackendId> Backends(const std::string& names) {
    std::vector<armnn::BackendId> backends;
    std::istringstream stream(names);
    for (std::string name; std::getline(stream, name, ',');) {
        backends.emplace_back(name);
    }
    return backends;
}

void Run(const std::string& model, const std::string& backends, const std::vector<std::string>& files) {
    const auto network = armnnDeserializer::IDeserializer::Create()->CreateNetworkFromBinary(Read(model));
    Bindings bindings;
    network->ExecuteStrategy(bindings);
    const auto& inputIds = bindings.ids[armnn::LayerType::Input];
    const auto& outputIds = bindings.ids[armnn::LayerType::Output];
    if (files.size() != inputIds.size() + outputIds.size()) {
        throw std::runtime_error("name a file for each of the " + std::to_string(inputIds.size()) +
                                 " inputs and " + std::to_string(outputIds.size()) + " outputs");
    }

    const auto runtime = armnn::IRuntime::Create({});
    armnn::NetworkId id = 0;
    std::string error;
    auto optimized = armnn::Optimize(*network, Backends(backends), runtime->GetDeviceSpec());
    if (runtime->LoadNetwork(id, std::move(optimized), error) != armnn::Status::Success) {
        throw std::runtime_error(error);
    }

    std::vector<Bytes> buffers(files.size());
    armnn::InputTensors inputs;
    armnn::OutputTensors outputs;
    size_t index = 0;
    for (const auto binding : inputIds) {
        auto info = runtime->GetInputTensorInfo(id, binding);
        info.SetConstant();
        buffers[index] = Read(files[index]);
        if (buffers[index].size() != info.GetNumBytes()) {
            throw std::runtime_error(files[index] + " must hold " + std::to_string(info.GetNumBytes()) +
                                     " bytes");
        }
        inputs.emplace_back(binding, armnn::ConstTensor(info, buffers[index++].data()));
    }
    for (const auto binding : outputIds) {
        const auto info = runtime->GetOutputTensorInfo(id, binding);
        buffers[index].resize(info.GetNumBytes());
        outputs.emplace_back(binding, armnn::Tensor(info, buffers[index++].data()));
    }
    if (runtime->EnqueueWorkload(id, inputs, outputs) != armnn::Status::Success) {
        throw std::runtime_error("Arm NN reported that the inference failed");
    }
    for (index = inputIds.size(); index < files.size(); ++index) {
        Write(files[index], {buffers[index].begin(), buffers[index].end()});
    }
}

} // namespace

int main(int count, char** words) try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() == 3 && arguments[0] == "convert") {
        Convert(arguments[1], arguments[2]);
    } else if (arguments.size() > 3 && arguments[0] == "run") {
        Run(arguments[1], arguments[2], {arguments.begin() + 3, arguments.end()});
    } else {
        std::fputs(Usage, stderr);
        return 2;
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "nnship-serialize: %s\n", error.what());
    return 1;
}
