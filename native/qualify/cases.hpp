// Models as nnship writes them (qualify/case_file.py), built through the public C API.
#pragma once

#include <android/NeuralNetworksExtensions.h>

#include <memory>
#include <string>
#include <vector>

namespace nnship {

using Bytes = std::vector<uint8_t>;
using Tensors = std::vector<Bytes>;
using Words = std::vector<uint32_t>;

template <typename Object> using Owned = std::unique_ptr<Object, void (*)(Object*)>;

// Throws with the runtime's own explanation.
void Check(int result);

struct Case {
    struct Operand {
        int32_t type;
        Words shape;
        float scale;
        int32_t zeroPoint;
        uint32_t channelAxis;
        std::vector<float> channelScales;
        bool constant;
        bool inMemory; // the constant is given through a memory object
        Bytes value;   // empty for an omitted constant, and for a model its place in `called`
    };

    struct Operation {
        std::string extension;
        uint32_t code;
        Words inputs;
        Words outputs;
    };

    Owned<ANeuralNetworksModel> Build() const;
    Tensors EmptyOutputs() const;

    std::vector<Operand> operands;
    std::vector<Operation> operations;
    Words inputs;
    Words outputs;
    Words outputSizes;
    std::vector<Tensors> samples;   // an empty input is omitted
    std::vector<Words> inputShapes; // for the executions, if the model leaves them open
    bool relaxed = false;
    bool mustFail = false;
    std::vector<Case> called; // by IF and WHILE
};

Owned<ANeuralNetworksMemory> SharedMemory(const Bytes& contents);

std::vector<Case> ReadCases(const std::string& path);

// For one device, or with null for all of them.
Owned<ANeuralNetworksCompilation> Compile(ANeuralNetworksModel* model, const ANeuralNetworksDevice* device);
Owned<ANeuralNetworksExecution> NewExecution(ANeuralNetworksCompilation* compilation);
void SetOutputs(ANeuralNetworksExecution* execution, Tensors& outputs);
// Returns the execution, which has ended.
Owned<ANeuralNetworksExecution> Execute(const Case& source, ANeuralNetworksCompilation* compilation,
                                        const Tensors& inputs, Tensors& outputs);
Tensors Compute(const Case& source, ANeuralNetworksCompilation* compilation, const Tensors& inputs);

} // namespace nnship
