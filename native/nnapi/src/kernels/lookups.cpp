// Operations that look rows up, hash them or draw from them.
#include "../fingerprint.hpp"
#include "../kernel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace nnship::nnapi::kernels {
namespace {

// Replaces an axis of one input with the places along it that another names.
void TakePlaces(Kernel& op, size_t values, uint32_t axis, size_t indices) {
    Shape shape = op.In(values).shape;
    const size_t length = shape[axis];
    const size_t stride = Stride(shape, axis);
    const auto rest = shape.erase(shape.begin() + static_cast<int32_t>(axis));
    shape.insert(rest, op.In(indices).shape.begin(), op.In(indices).shape.end());
    const std::vector<int32_t> places = op.In(indices).value ? op.Ints(indices) : std::vector<int32_t>{};
    for (const int32_t place : places) {
        Require(place >= 0 && static_cast<size_t>(place) < length, "an index is out of range");
    }
    const size_t count = op.Shaped(shape) ? ElementCount(shape) : 0;
    for (size_t index = 0; index < count; ++index) {
        const size_t row = index / stride;
        const auto place = static_cast<size_t>(places[row % places.size()]);
        op.Write(index, op.Real(values, (row / places.size() * length + place) * stride + index % stride));
    }
}

// The sign of the weighted sum of the rows' hashes.
bool SignBit(const Kernel& op, float seed) {
    const Operand& rows = op.In(1);
    const size_t rowBytes = Stride(rows.shape, 0) * rows.elementSize;
    std::vector<uint8_t> key(sizeof seed + rowBytes);
    std::memcpy(key.data(), &seed, sizeof seed);
    double sum = 0;
    for (size_t row = 0; row < rows.shape[0]; ++row) {
        std::memcpy(key.data() + sizeof seed, rows.value.get() + row * rowBytes, rowBytes);
        const auto hash = static_cast<int64_t>(Fingerprint(key.data(), key.size()));
        sum += static_cast<double>(hash) * (op.Has(2) ? op.Real(2, row) : 1);
    }
    return sum > 0;
}

} // namespace

void Gather(Kernel& op) {
    TakePlaces(op, 0, Axis(op.Int(1), op.In(0).shape.size()), 2);
}

void EmbeddingLookup(Kernel& op) {
    Require(op.In(1).shape.size() >= 2, "its values must have a rank of at least 2");
    TakePlaces(op, 1, 0, 0);
}

void HashtableLookup(Kernel& op) {
    Shape shape = op.In(2).shape;
    op.RequireShape(1, {shape[0]});
    shape[0] = op.In(0).shape[0];
    op.Shaped(shape);
    if (!op.Shaped({shape[0]}, 1)) {
        return;
    }
    const std::vector<int32_t> keys = op.Ints(1);
    const size_t stride = Stride(shape, 0);
    for (size_t row = 0; row < shape[0]; ++row) {
        const auto found = std::lower_bound(keys.begin(), keys.end(), op.Real(0, row));
        const bool hit = found != keys.end() && *found == op.Real(0, row);
        const size_t start = static_cast<size_t>(found - keys.begin()) * stride;
        for (size_t index = 0; index < stride; ++index) {
            op.WriteStored(row * stride + index, hit ? StoredAt(op.In(2), start + index) : 0);
        }
        op.WriteStored(row, hit, 1);
    }
}

void LshProjection(Kernel& op) {
    enum : int32_t { sparseWithoutOffsets = 1, dense, sparse };
    const uint32_t functions = op.In(0).shape[0];
    const uint32_t bits = op.In(0).shape[1];
    const int32_t kind = op.Int(3);
    Require(kind >= sparseWithoutOffsets && kind <= sparse, "its type of projection is unknown");
    Require(bits <= 32, "a hash function has at most 32 seeds");
    if (const uint32_t rows = op.In(1).shape[0]; op.Has(2)) {
        op.RequireShape(2, {rows});
    }
    const auto bit = [&](size_t seed) { return SignBit(op, static_cast<float>(op.Real(0, seed))); };
    if (kind == dense) {
        return op.Produce({functions * bits}, [&](const Indices& at) { return bit(at[0]); });
    }
    op.Produce({functions}, [&](const Indices& at) {
        uint64_t signature = kind == sparse ? at[0] : 0;
        for (size_t seed = 0; seed < bits; ++seed) {
            signature = signature << 1 | bit(size_t{at[0]} * bits + seed);
        }
        return static_cast<int32_t>(signature);
    });
}

// The same seeds give the same samples, but for two zeros, which give new ones each time.
void RandomMultinomial(Kernel& op) {
    const uint32_t classes = op.In(0).shape[1];
    const Shape shape{op.In(0).shape[0], op.AtLeast(1, 1)};
    Require(classes > 0, "it has no classes");
    op.RequireShape(2, {2});
    if (!op.Shaped(shape)) {
        return;
    }
    const std::vector<int32_t> seeds = op.Ints(2);
    const uint64_t seed = uint64_t{static_cast<uint32_t>(seeds[0])} << 32 | static_cast<uint32_t>(seeds[1]);
    std::mt19937_64 generator(seed != 0 ? seed : std::random_device()());
    const Reals logits = op.Values(0);
    for (size_t batch = 0; batch < shape[0]; ++batch) {
        const double* row = &logits[batch * classes];
        const double most = *std::max_element(row, row + classes);
        Reals totals;
        double total = 0;
        for (size_t index = 0; index < classes; ++index) {
            totals.push_back(total += std::isfinite(row[index]) ? std::exp(row[index] - most) : 0);
        }
        for (size_t sample = 0; sample < shape[1]; ++sample) {
            const double drawn = std::ldexp(static_cast<double>(generator() >> 11), -53) * total;
            const auto found = std::upper_bound(totals.begin(), totals.end() - 1, drawn);
            op.Write(batch * shape[1] + sample, static_cast<double>(found - totals.begin()));
        }
    }
}

} // namespace nnship::nnapi::kernels
