// The two quantized LSTMs. They round to whole numbers wherever NNAPI's integer definition does.
#include "../fixed_point.hpp"
#include "../kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnship::nnapi::kernels {
namespace {

constexpr double gateStep = 1.0 / 4096;   // of a gate before its activation
constexpr double shareStep = 1.0 / 32768; // and after it

double Int16(double value) {
    return std::fmin(std::fmax(std::round(value), -32768.0), 32767.0);
}

// `steps` is a whole number, with 3 bits before its point unless that says otherwise.
double Share(int32_t activation, double steps, int wholeBits = 3) {
    const auto stored = static_cast<int32_t>(Int16(steps));
    return (activation == tanhCode ? FixedTanh : FixedLogistic)(stored, wholeBits) * shareStep;
}

// As integer code rounds: first to some bits of fraction, and then to none.
double RoundedTwice(double value, int bits) {
    return std::round(std::ldexp(std::floor(std::ldexp(value, bits) + 0.5), -bits));
}

double Scaled(double whole, double factor) {
    int exponent = 0;
    std::frexp(factor, &exponent);
    return RoundedTwice(whole * factor, std::max(-exponent, 0));
}

// A bias, and a row of a matrix times a row of a batch, in new steps.
double RowProduct(const Kernel& op, size_t matrix, size_t row, size_t vectors, size_t batch, double bias,
                  double step) {
    const Operand& weights = op.In(matrix);
    const Operand& values = op.In(vectors);
    const size_t width = weights.shape[1];
    double sum = bias;
    for (size_t index = 0; index < width; ++index) {
        sum += StoredAt(weights, row * width + index) *
               (StoredAt(values, batch * width + index) - values.zeroPoint);
    }
    return Scaled(sum, double{weights.scale} * values.scale / step);
}

// A row of one matrix, followed by that row of another.
Reals Joined(const Kernel& op, size_t first, size_t second, size_t row) {
    Reals values;
    for (const size_t input : {first, second}) {
        const size_t width = op.In(input).shape[1];
        for (size_t index = 0; index < width; ++index) {
            values.push_back(op.Real(input, row * width + index));
        }
    }
    return values;
}

// The new cell state, as it is stored.
double NextCell(const Kernel& op, size_t cell, size_t index, double kept, double added) {
    return Int16(std::round(kept * StoredAt(op.In(cell), index)) + std::round(added / op.In(cell).scale));
}

// QUANTIZED_LSTM's gates, which come as input, forget, cell and output.
class Gates {
public:
    Gates(const Kernel& op, uint32_t units, uint32_t width) : m_Op(op), m_Units(units) {
        Require(op.Has(1) == op.Has(5), "its input gate needs both sets of weights, or neither");
        for (size_t gate = op.Has(1) ? 0 : 1; gate < 4; ++gate) {
            op.RequireShape(1 + gate, {units, op.In(0).shape[1]});
            op.RequireShape(5 + gate, {units, width});
            op.RequireShape(12 + gate, {units});
            if (Peeps(gate)) {
                op.RequireShape(Peephole(gate), {units});
            }
            if (Normalized()) {
                op.RequireShape(20 + gate, {units});
                op.Positive(26 + gate);
            }
        }
    }

    // `cell` is the batch's cell state, in real values.
    Reals Open(size_t gate, size_t batch, const Reals& cell) const {
        const Kernel& op = m_Op;
        const double step = Normalized() ? op.Float(26 + gate) : gateStep;
        Reals sums(m_Units);
        for (size_t unit = 0; unit < m_Units; ++unit) {
            double& sum = sums[unit];
            sum = Int16(
                RowProduct(op, 1 + gate, unit, 0, batch, Normalized() ? 0 : op.Real(12 + gate, unit), step));
            sum = Int16(sum + RowProduct(op, 5 + gate, unit, 18, batch, 0, step));
            sum = Int16(sum + (Peeps(gate) ? op.Real(Peephole(gate), unit) * cell[unit] / step : 0));
        }
        if (Normalized()) {
            Normalize(gate, sums);
        }
        for (double& sum : sums) {
            sum = Share(gate == 2 ? tanhCode : logisticCode, sum);
        }
        return sums;
    }

private:
    bool Normalized() const { return m_Op.Has(21) || m_Op.Has(23); }
    bool Peeps(size_t gate) const { return gate != 2 && (m_Op.Has(10) || m_Op.Has(11)); }
    static size_t Peephole(size_t gate) { return 9 + std::min<size_t>(gate, 2); }

    // The normalized values, and so the bias, have 10 more bits than the weights.
    void Normalize(size_t gate, Reals& sums) const {
        constexpr double fine = 1024;
        double total = 0;
        double squares = 0;
        for (const double sum : sums) {
            total += sum;
            squares += sum * sum;
        }
        const double mean = std::trunc(total * fine / m_Units) / fine;
        const double variance = std::max(std::trunc(squares / m_Units - mean * mean), 1.0);
        const int bits =
            std::max((std::ilogb(variance) + 1) / 2 - 3, 0); // that its inverse root is shifted by
        const Operand& weights = m_Op.In(20 + gate);
        for (size_t unit = 0; unit < m_Units; ++unit) {
            const double normal = RoundedTwice((sums[unit] - mean) * fine / std::sqrt(variance), bits);
            const double weighted =
                std::round((normal * StoredAt(weights, unit) + m_Op.Real(12 + gate, unit)) / fine);
            sums[unit] = Int16(Scaled(weighted, weights.scale / gateStep));
        }
    }

    const Kernel& m_Op;
    const uint32_t m_Units;
};

double ClippedSteps(double steps, float limit, float scale) {
    const double most = limit > 0 ? std::trunc(limit / scale) : HUGE_VAL;
    return std::clamp(steps, -most, most);
}

} // namespace

void Quantized16BitLstm(Kernel& op) {
    const Shape shape{op.In(0).shape[0], op.In(9).shape[0]};
    for (size_t gate = 0; gate < 4; ++gate) {
        op.RequireShape(1 + gate, {shape[1], op.In(0).shape[1]});
        op.RequireShape(5 + gate, {shape[1], shape[1]});
        op.RequireShape(9 + gate, {shape[1]});
    }
    op.RequireShape(13, shape);
    op.RequireShape(14, shape);
    op.Shaped(shape, 1);
    const size_t count = op.Shaped(shape) ? ElementCount(shape) : 0;
    for (size_t index = 0; index < count; ++index) {
        const size_t batch = index / shape[1];
        const size_t unit = index % shape[1];
        const auto open = [&](size_t gate, int32_t activation) {
            // The recurrent weights come first, and yet so does the input. Android's answers depend on that.
            const Reals weights = Joined(op, 5 + gate, 1 + gate, unit);
            const Reals values = Joined(op, 0, 14, batch);
            const double bias = op.Real(9 + gate, unit) * op.In(9 + gate).scale;
            const double sum = std::inner_product(weights.begin(), weights.end(), values.begin(), bias);
            return Share(activation, sum / gateStep);
        };
        const double added = open(0, logisticCode) * open(2, tanhCode);
        const double cell = NextCell(op, 13, index, open(1, logisticCode), added) * op.In(13).scale;
        op.Write(index, cell);
        op.Write(index, open(3, logisticCode) * Share(tanhCode, cell / gateStep), 1);
    }
}

void QuantizedLstm(Kernel& op) {
    const uint32_t batches = op.In(0).shape[0];
    const uint32_t units = op.In(19).shape.back();
    const uint32_t width = op.In(18).shape.back();
    const Gates gates(op, units, width);
    op.RequireShape(18, {batches, width});
    op.RequireShape(19, {batches, units});
    const bool projects = op.Has(16);
    Require(projects || width == units, "without a projection, its output must be as wide as its cell");
    if (projects) {
        op.RequireShape(16, {width, units});
    }
    if (op.Has(17)) {
        op.RequireShape(17, {width});
    }
    const float cellClip = op.Float(24);
    const float projectionClip = op.Float(25);
    const double hiddenZero = op.Int(30);
    const double hiddenStep = op.Positive(31);
    const float cellStep = op.In(19).scale;
    const auto cellBits = static_cast<int>(std::lround(std::log2(cellStep))) + 15;
    Require(cellBits >= 0 && cellBits <= 6,
            "its cell state's scale must be a power of 2, from 2^-15 to 2^-9");
    op.Shaped({batches, width}, 0);
    op.Shaped({batches, units}, 1);
    op.Shaped({batches, width}, 2);
    for (size_t batch = 0; batch < batches && op.Running(); ++batch) {
        Reals cell(units);
        for (size_t unit = 0; unit < units; ++unit) {
            cell[unit] = op.Real(19, batch * units + unit);
        }
        const Reals admitted = op.Has(1) ? gates.Open(0, batch, cell) : Reals{};
        const Reals kept = gates.Open(1, batch, cell);
        const Reals update = gates.Open(2, batch, cell);
        for (size_t unit = 0; unit < units; ++unit) {
            const double share = op.Has(1) ? admitted[unit] : 1 - shareStep - kept[unit];
            const double next = NextCell(op, 19, batch * units + unit, kept[unit], share * update[unit]);
            cell[unit] = ClippedSteps(next, cellClip, cellStep) * cellStep;
            op.Write(batch * units + unit, cell[unit], 1);
        }
        Reals hidden = gates.Open(3, batch, cell);
        for (size_t unit = 0; unit < units; ++unit) {
            const double steps =
                std::round(hidden[unit] * Share(tanhCode, cell[unit] / cellStep, cellBits) / hiddenStep);
            hidden[unit] = std::clamp(steps + hiddenZero, -128.0, 127.0);
        }
        for (size_t row = 0; row < width; ++row) {
            double stored = projects ? 0 : hidden[row];
            if (projects) {
                double sum = op.Has(17) ? op.Real(17, row) : 0;
                for (size_t unit = 0; unit < units; ++unit) {
                    sum += StoredAt(op.In(16), row * units + unit) * (hidden[unit] - hiddenZero);
                }
                const double steps = Scaled(sum, op.In(16).scale * hiddenStep / op.Out().scale);
                stored = ClippedSteps(steps, projectionClip, op.Out().scale) + op.Out().zeroPoint;
            }
            op.WriteStored(batch * width + row, stored, 0);
            op.WriteStored(batch * width + row, stored, 2);
        }
    }
}

} // namespace nnship::nnapi::kernels
