// A model as the client builds it. Once finished it never changes.
#pragma once

#include "definitions.hpp"
#include "plugin.hpp"

#include <set>

namespace nnship::nnapi {

class Analysis;

struct Operation {
    int32_t type;
    Indices inputs;
    Indices outputs;
    const Definition* definition = nullptr; // for a built-in operation
    const Plugin* plugin = nullptr;
    const NnshipOperation* custom = nullptr;
    Indices parameters{}; // the inputs that must have values before it can be planned
    Indices weights{};    // and those that must if they are the model's inputs

    std::string Name() const;
    bool CallsModels() const { return type == ANEURALNETWORKS_IF || type == ANEURALNETWORKS_WHILE; }
    // The parameters and weights that still lack their values.
    Indices DecidingValues(const Operands& operands) const;
};

class Model {
public:
    void AddOperand(const ANeuralNetworksOperandType& type);
    void SetValue(int32_t index, const void* buffer, size_t length);
    void SetValue(int32_t index, std::shared_ptr<const uint8_t> bytes, size_t length);
    void SetModelValue(int32_t index, std::shared_ptr<const Model> value);
    void SetChannelScales(int32_t index, const ANeuralNetworksSymmPerChannelQuantParams& scales);
    void SetExtensionData(int32_t index, const void* data, size_t length);
    void AddOperation(int32_t type, Indices reads, Indices writes);
    void Identify(Indices newInputs, Indices newOutputs);
    void Finish();

    void RequireUnfinished() const;
    void RequireFinished() const;
    std::string Describe(uint32_t operation) const;

    Operands operands;
    std::vector<Operation> operations;
    Indices inputs;
    Indices outputs;
    Indices order; // of the operations, each after those that feed it
    bool relaxed = false;
    std::set<const Plugin*> plugins;          // that it uses, with the models that it calls; set by Finish
    std::shared_ptr<const Analysis> analysis; // with the shapes as declared; set by Finish

private:
    Operand& Editable(int32_t index);
    Operand& Assignable(int32_t index);
    void CheckIndices(const Indices& indices) const;
    void RequireComplete() const;
    Indices SortOperations() const;

    bool m_Identified = false;
    bool m_Closed = false; // by Finish, even if it failed
    unsigned m_Depth = 0;  // of the models that it calls
    std::set<uint32_t> m_Borrowed;
};

} // namespace nnship::nnapi
