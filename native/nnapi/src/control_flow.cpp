#include "control_flow.hpp"

#include <algorithm>

namespace nnship::nnapi {
namespace {

const Model& ModelAt(const Kernel& op, size_t input) {
    Require(op.In(input).model != nullptr, "a model that it calls is not set");
    return *op.In(input).model;
}

void RequireAlike(const Operand& outer, const Operand& inner) {
    Require(outer.SameType(inner) && outer.channelScales == inner.channelScales,
            "an operand's type differs from that in a model that it calls");
    Merged(outer.shape, inner.shape);
}

void RequireCondition(const Operand& condition) {
    Require(condition.type == ANEURALNETWORKS_TENSOR_BOOL8 && Merged(condition.shape, {1}) == Shape{1},
            "its condition must be one bool");
}

// The model takes the operation's inputs from `first` on.
void RequireInputs(const Kernel& op, const Model& model, size_t first) {
    Require(model.inputs.size() == op.InputCount() - first,
            "a model that it calls has another number of inputs");
    for (size_t index = 0; index < model.inputs.size(); ++index) {
        if (op.Has(first + index)) {
            RequireAlike(op.In(first + index), model.operands[model.inputs[index]]);
        }
    }
}

// An omitted value has no bytes.
std::vector<Buffer> ValuesFrom(const Kernel& op, size_t first) {
    std::vector<Buffer> values(op.InputCount() - first);
    for (size_t input = first; input < op.InputCount(); ++input) {
        if (op.Has(input)) {
            const Operand& operand = op.In(input);
            values[input - first] = {std::const_pointer_cast<uint8_t>(operand.value), operand.Bytes(),
                                     operand.shape};
        }
    }
    return values;
}

std::vector<Buffer> CallModel(const Model& model, const std::vector<Buffer>& inputs, const Planner& planner,
                              Computation& computation) {
    Frame frame(model.operands.size(), computation);
    for (size_t index = 0; index < inputs.size(); ++index) {
        frame.buffers[model.inputs[index]] = inputs[index];
        frame.Actual(model.operands[model.inputs[index]], model.inputs[index]); // checks its shape
    }
    planner.plans.at(&model)->Run(frame);
    std::vector<Buffer> outputs;
    for (const uint32_t output : model.outputs) {
        outputs.push_back(frame.buffers[output]);
    }
    return outputs;
}

} // namespace

void kernels::If(Kernel& op) {
    RequireCondition(op.In(0));
    for (const size_t input : {1U, 2U}) {
        const Model& branch = ModelAt(op, input);
        RequireInputs(op, branch, 3);
        Require(branch.outputs.size() == op.OutputCount(), "a branch has another number of outputs");
        for (size_t output = 0; output < op.OutputCount(); ++output) {
            RequireAlike(op.Out(output), branch.operands[branch.outputs[output]]);
        }
    }
}

// The body's outputs replace the first values, and the first of those are the results.
void kernels::While(Kernel& op) {
    const Model& condition = ModelAt(op, 0);
    const Model& body = ModelAt(op, 1);
    RequireInputs(op, condition, 2);
    RequireInputs(op, body, 2);
    Require(condition.outputs.size() == 1, "its condition must be one bool");
    RequireCondition(condition.operands[condition.outputs[0]]);
    Require(op.OutputCount() <= body.outputs.size() && body.outputs.size() <= body.inputs.size(),
            "its body has too few or too many outputs");
    for (size_t index = 0; index < body.outputs.size(); ++index) {
        const Operand& result = body.operands[body.outputs[index]];
        RequireAlike(op.In(2 + index), result);
        RequireAlike(index < op.OutputCount() ? op.Out(index) : result, result);
    }
}

void RunControlFlow(Kernel& op, const Planner& planner, Computation& computation) {
    std::vector<Buffer> values;
    if (op.Code() == ANEURALNETWORKS_IF) {
        op.RequireShape(0, {1});
        values = CallModel(ModelAt(op, op.Flag(0) ? 1 : 2), ValuesFrom(op, 3), planner, computation);
    } else {
        const Deadline limit(computation.loopTimeout);
        const auto goesOn = [&] {
            const Buffer answer = CallModel(ModelAt(op, 0), values, planner, computation)[0];
            Require(answer.shape == Shape{1}, "its condition must be one bool");
            return *answer.bytes != 0;
        };
        for (values = ValuesFrom(op, 2); goesOn();) {
            limit.Check("the loop's time-out has passed");
            const std::vector<Buffer> next = CallModel(ModelAt(op, 1), values, planner, computation);
            std::copy(next.begin(), next.end(), values.begin());
        }
    }
    for (size_t output = 0; output < op.OutputCount(); ++output) {
        Require(values[output].bytes != nullptr, "a value that it returns is omitted");
        op.Copy(values[output], output);
    }
}

} // namespace nnship::nnapi
