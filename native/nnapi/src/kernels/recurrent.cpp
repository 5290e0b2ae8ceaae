// The LSTMs, the RNNs and SVDF, in floating point.
#include "../kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace nnship::nnapi::kernels {
namespace {

constexpr size_t absent = SIZE_MAX / 2; // a position that no input has

int32_t ActivationAt(const Kernel& op, size_t input) {
    const int32_t code = op.Int(input);
    Require((code >= 0 && code <= tanhCode) || code == logisticCode, "its activation is unknown");
    return code;
}

// An input's values, once its shape is checked. Empty if it is not `wanted`, or if only shapes are.
Reals Checked(const Kernel& op, size_t input, const Shape& shape, bool wanted = true) {
    if (!wanted) {
        return {};
    }
    op.RequireShape(input, shape);
    Require(ElementCount(shape) > 0, "a recurrent operation takes no empty tensor");
    return op.Running() ? op.Values(input) : Reals{};
}

uint32_t MatrixSide(const Kernel& op, size_t input, size_t axis) {
    Require(op.In(input).shape.size() == 2, "its weights must have a rank of 2");
    return op.In(input).shape[axis];
}

// An absent matrix adds nothing.
void AddProduct(Reals& sums, const Reals& matrix, const double* vector) {
    const size_t width = matrix.size() / sums.size();
    for (size_t row = 0; row < sums.size(); ++row) {
        sums[row] = std::inner_product(vector, vector + width, matrix.data() + row * width, sums[row]);
    }
}

double Clipped(double value, double limit) {
    return limit > 0 ? std::clamp(value, -limit, limit) : value;
}

// What one direction reads. An input of rank 2 is one step.
struct Sequence {
    Sequence(const Kernel& op, size_t input, bool timeFirst, size_t auxiliaryInput = absent)
        : shape(op.In(input).shape), timeMajor(timeFirst || shape.size() == 2) {
        Require(shape.size() == op.In(0).shape.size(), "its inputs differ in rank");
        steps = shape.size() == 2 ? 1 : shape[timeMajor ? 0 : 1];
        batches = shape[timeMajor ? shape.size() - 2 : 0];
        values = Checked(op, input, With(op.In(0).shape, shape.back()));
        auxiliaryWidth = auxiliaryInput == absent ? 0 : op.In(auxiliaryInput).shape.back();
        auxiliary = Checked(op, auxiliaryInput, With(shape, auxiliaryWidth), auxiliaryInput != absent);
    }

    static Shape With(Shape other, uint32_t width) {
        other.back() = width;
        return other;
    }

    Shape shape;
    bool timeMajor;
    uint32_t steps;
    uint32_t batches;
    uint32_t auxiliaryWidth;
    Reals values;
    Reals auxiliary;
};

// One direction of a recurrent layer. The first of its states is its output.
class Cell {
public:
    explicit Cell(Sequence sequence) : input(std::move(sequence)) {}
    virtual ~Cell() = default;

    // Its output after each step, laid out as its input is.
    Reals Unrolled(bool backwards = false) {
        Reals outputs(input.values.size() / input.shape.back() * width);
        for (size_t count = 0; count < input.steps && !outputs.empty(); ++count) {
            const size_t step = backwards ? input.steps - 1 - count : count;
            for (size_t batch = 0; batch < input.batches; ++batch) {
                const size_t row =
                    input.timeMajor ? step * input.batches + batch : batch * input.steps + step;
                Advance(batch, &input.values[row * input.shape.back()],
                        input.auxiliary.data() + row * input.auxiliaryWidth);
                std::copy_n(&states[0].second[batch * width], width, &outputs[row * width]);
            }
        }
        return outputs;
    }

    // Returns the output after the last that it wrote.
    size_t ProduceStates(Kernel& op, size_t output) const {
        for (const auto& [shape, values] : states) {
            op.Produce(shape, values, output++);
        }
        return output;
    }

    Shape OutputShape() const { return Sequence::With(input.shape, width); }

    const Sequence input;
    uint32_t width = 0;
    std::vector<std::pair<Shape, Reals>> states;

protected:
    void AddState(const Kernel& op, size_t position, uint32_t size) {
        const Shape shape{input.batches, size};
        states.emplace_back(shape, Checked(op, position, shape));
    }

    virtual void Advance(size_t batch, const double* given, const double* auxiliary) = 0;
};

class RnnCell : public Cell {
public:
    // The weights, the recurrent weights, the bias and the state stand in a row.
    RnnCell(const Kernel& op, Sequence sequence, size_t first, size_t activation, size_t auxiliary = absent)
        : Cell(std::move(sequence)), m_Activation(ActivationAt(op, activation)) {
        width = MatrixSide(op, first, 0);
        m_Weights = Checked(op, first, {width, input.shape.back()});
        m_Recurrent = Checked(op, first + 1, {width, width});
        m_Bias = Checked(op, first + 2, {width});
        m_Auxiliary = Checked(op, auxiliary, {width, input.auxiliaryWidth}, input.auxiliaryWidth > 0);
        AddState(op, first + 3, width);
    }

private:
    void Advance(size_t batch, const double* given, const double* auxiliary) override {
        double* state = &states[0].second[batch * width];
        Reals sums = m_Bias;
        AddProduct(sums, m_Weights, given);
        AddProduct(sums, m_Auxiliary, auxiliary);
        AddProduct(sums, m_Recurrent, state);
        std::transform(sums.begin(), sums.end(), state,
                       [this](double sum) { return Activate(m_Activation, sum); });
    }

    const int32_t m_Activation;
    Reals m_Weights, m_Recurrent, m_Bias, m_Auxiliary;
};

// Where each group of an LSTM's inputs starts. The gates come as input, forget, cell and output.
struct LstmInputs {
    size_t weights; // 4 for the input, 4 recurrent, 3 peepholes, 4 biases, and the projection with its bias
    size_t states;
    size_t activation; // then the two clips
    size_t norms;
    size_t auxiliary = absent;
};

class LstmCell : public Cell {
public:
    LstmCell(const Kernel& op, Sequence sequence, const LstmInputs& at)
        : Cell(std::move(sequence)), units(MatrixSide(op, at.weights + 3, 0)), coupled(!op.Has(at.weights)),
          m_Activation(ActivationAt(op, at.activation)), m_CellClip(op.Float(at.activation + 1)),
          m_ProjectionClip(op.Float(at.activation + 2)) {
        width = MatrixSide(op, at.weights + 7, 1);
        Require(m_CellClip >= 0 && m_ProjectionClip >= 0, "its clips must not be negative");
        Require(op.Has(at.weights + 4) != coupled, "its input gate needs both sets of weights, or neither");
        for (size_t number = coupled ? 1 : 0; number < m_Gates.size(); ++number) {
            m_Gates[number] = {
                Checked(op, at.weights + number, {units, input.shape.back()}),
                Checked(op, at.auxiliary + number, {units, input.auxiliaryWidth}, input.auxiliaryWidth > 0),
                Checked(op, at.weights + 4 + number, {units, width}),
                Checked(op, at.weights + 8 + std::min<size_t>(number, 2), {units},
                        number != 2 && (op.Has(at.weights + 9) || op.Has(at.weights + 10))),
                Checked(op, at.norms + number, {units}, op.Has(at.norms + 1) || op.Has(at.norms + 3)),
                Checked(op, at.weights + 11 + number, {units})};
        }
        const bool projects = op.Has(at.weights + 15);
        Require(projects || width == units, "without a projection, its output must be as wide as its cell");
        m_Projection = Checked(op, at.weights + 15, {width, units}, projects);
        m_ProjectionBias = Checked(op, at.weights + 16, {width}, projects && op.Has(at.weights + 16));
        AddState(op, at.states, width);
        AddState(op, at.states + 1, units);
    }

    const uint32_t units;
    const bool coupled; // the input gate is 1 less the forget gate

private:
    struct Gate {
        Reals weights, auxiliary, recurrent, peephole, norm, bias;
    };

    static void Normalize(Reals& sums, const Reals& weights) {
        const auto count = static_cast<double>(sums.size());
        const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / count;
        double variance = 0;
        for (const double sum : sums) {
            variance += (sum - mean) * (sum - mean) / count;
        }
        for (size_t unit = 0; unit < sums.size(); ++unit) {
            sums[unit] = (sums[unit] - mean) / std::sqrt(variance + 1e-8) * weights[unit];
        }
    }

    void Advance(size_t batch, const double* given, const double* auxiliary) override {
        double* output = &states[0].second[batch * width];
        double* cell = &states[1].second[batch * units];
        const auto open = [&](const Gate& gate, int32_t activation) {
            Reals sums(units);
            AddProduct(sums, gate.weights, given);
            AddProduct(sums, gate.auxiliary, auxiliary);
            AddProduct(sums, gate.recurrent, output);
            for (size_t unit = 0; unit < gate.peephole.size(); ++unit) {
                sums[unit] += gate.peephole[unit] * cell[unit];
            }
            if (!gate.norm.empty()) {
                Normalize(sums, gate.norm);
            }
            for (size_t unit = 0; unit < units; ++unit) {
                sums[unit] = Activate(activation, sums[unit] + gate.bias[unit]);
            }
            return sums;
        };
        const Reals admitted = coupled ? Reals{} : open(m_Gates[0], logisticCode);
        const Reals kept = open(m_Gates[1], logisticCode);
        const Reals update = open(m_Gates[2], m_Activation);
        for (size_t unit = 0; unit < units; ++unit) {
            const double share = coupled ? 1 - kept[unit] : admitted[unit];
            cell[unit] = Clipped(kept[unit] * cell[unit] + share * update[unit], m_CellClip);
        }
        Reals hidden = open(m_Gates[3], logisticCode);
        for (size_t unit = 0; unit < units; ++unit) {
            hidden[unit] *= Activate(m_Activation, cell[unit]);
        }
        if (m_Projection.empty()) {
            std::copy(hidden.begin(), hidden.end(), output);
            return;
        }
        Reals sums = m_ProjectionBias.empty() ? Reals(width) : m_ProjectionBias;
        AddProduct(sums, m_Projection, hidden.data());
        std::transform(sums.begin(), sums.end(), output,
                       [this](double sum) { return Clipped(sum, m_ProjectionClip); });
    }

    const int32_t m_Activation;
    const double m_CellClip;
    const double m_ProjectionClip;
    std::array<Gate, 4> m_Gates;
    Reals m_Projection, m_ProjectionBias;
};

// With weights for it, both directions read the auxiliary input too. Without, it is the backward one's input.
Sequence SequenceFor(const Kernel& op, bool backward, bool timeMajor, size_t auxiliary, size_t itsWeights) {
    if (op.Has(itsWeights)) {
        return {op, 0, timeMajor, auxiliary};
    }
    return {op, backward && op.Has(auxiliary) ? auxiliary : 0, timeMajor};
}

void RunOneWay(Kernel& op, Cell&& cell) {
    op.Produce(cell.OutputShape(), cell.Unrolled());
    if (op.OutputCount() > 1) {
        cell.ProduceStates(op, 1);
    }
}

void RunBothWays(Kernel& op, Cell&& forward, Cell&& backward, bool merged) {
    const size_t results = merged ? 1 : 2;
    Require(op.OutputCount() == results || op.OutputCount() == results + 2 * forward.states.size(),
            "its number of outputs does not fit whether it merges them");
    const Reals first = forward.Unrolled();
    const Reals second = backward.Unrolled(true);
    if (merged) {
        const Shape shape = Sequence::With(forward.input.shape, forward.width + backward.width);
        op.Produce(shape, [&](const Indices& at) {
            const size_t row = size_t{at[0]} * shape[1] + at[1];
            return at[2] < forward.width ? first[row * forward.width + at[2]]
                                         : second[row * backward.width + at[2] - forward.width];
        });
    } else {
        op.Produce(forward.OutputShape(), first);
        op.Produce(backward.OutputShape(), second, 1);
    }
    if (op.OutputCount() > results) {
        backward.ProduceStates(op, forward.ProduceStates(op, results));
    }
}

} // namespace

void Rnn(Kernel& op) {
    RnnCell cell(op, {op, 0, true}, 1, 5);
    op.Produce(cell.OutputShape(), cell.Unrolled(), 1);
    cell.ProduceStates(op, 0);
}

void SequenceRnn(Kernel& op) {
    Require(op.AtLeast(0, 6) <= 1, "its input 6 must be 0 or 1");
    RunOneWay(op, RnnCell(op, {op, 0, op.Flag(6)}, 1, 5));
}

void TwoWayRnn(Kernel& op) {
    RunBothWays(op, RnnCell(op, SequenceFor(op, false, op.Flag(13), 9, 10), 1, 12, 10),
                RnnCell(op, SequenceFor(op, true, op.Flag(13), 9, 10), 5, 12, 11), op.Flag(14));
}

void Lstm(Kernel& op) {
    LstmCell cell(op, {op, 0, true}, {1, 18, 20, 23});
    // Scratch space, whose contents NNAPI leaves open.
    op.Produce({cell.input.batches, Dimension(int64_t{cell.units} * (cell.coupled ? 3 : 4))},
               [](const Indices&) { return 0; });
    op.Produce(cell.OutputShape(), cell.Unrolled(), 3);
    cell.ProduceStates(op, 1);
}

void SequenceLstm(Kernel& op) {
    RunOneWay(op, LstmCell(op, {op, 0, op.Flag(23)}, {1, 18, 20, 24}));
}

void TwoWayLstm(Kernel& op) {
    RunBothWays(op, LstmCell(op, SequenceFor(op, false, op.Flag(52), 39, 41), {1, 35, 48, 53, 40}),
                LstmCell(op, SequenceFor(op, true, op.Flag(52), 39, 41), {18, 37, 48, 57, 44}), op.Flag(51));
}

// Each filter remembers its latest responses, oldest first. The last place awaits the next one.
void Svdf(Kernel& op) {
    const Sequence input(op, 0, true);
    const uint32_t filters = op.In(1).shape[0];
    const uint32_t memory = op.In(2).shape[1];
    const uint32_t rank = op.AtLeast(1, 5);
    const int32_t activation = ActivationAt(op, 6);
    Require(filters % rank == 0, "its rank does not divide its filters");
    const Reals features = Checked(op, 1, {filters, input.shape[1]});
    const Reals times = Checked(op, 2, {filters, memory});
    const Reals bias = Checked(op, 3, {filters / rank}, op.Has(3));
    const Shape stateShape{input.batches, filters * memory};
    Reals state = Checked(op, 4, stateShape);
    Reals sums(state.size() / memory / rank);
    for (size_t batch = 0; batch < input.batches && op.Running(); ++batch) {
        Reals responses(filters);
        AddProduct(responses, features, &input.values[batch * input.shape[1]]);
        for (size_t filter = 0; filter < filters; ++filter) {
            double* past = &state[(batch * filters + filter) * memory];
            past[memory - 1] = responses[filter];
            sums[(batch * filters + filter) / rank] +=
                std::inner_product(past, past + memory, &times[filter * memory], 0.0);
            std::copy(past + 1, past + memory, past);
            past[memory - 1] = 0;
        }
    }
    op.Produce(stateShape, state);
    const Shape shape{input.batches, filters / rank};
    const auto output = [&](const Indices& at) {
        return Activate(activation, sums[OffsetOf(shape, at)] + (bias.empty() ? 0 : bias[at[1]]));
    };
    op.Produce(shape, output, 1);
}

} // namespace nnship::nnapi::kernels
