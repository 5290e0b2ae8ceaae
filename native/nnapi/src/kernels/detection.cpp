// Operations that decode boxes, and choose among them.
#include "../kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace nnship::nnapi::kernels {
namespace {

// Two opposite corners, or the deltas that move a box: its centre's first, then its size's.
using Box = std::array<double, 4>;

struct Candidate {
    double score;
    Box box;
    size_t label = 0;
    size_t source = 0; // its batch, or its anchor
};

using Candidates = std::vector<Candidate>;
// What is left of a score, given the overlap with a better box.
using Decay = std::function<double(double overlap)>;

Box BoxAt(const Kernel& op, size_t input, size_t first) {
    return {op.Real(input, first), op.Real(input, first + 1), op.Real(input, first + 2),
            op.Real(input, first + 3)};
}

Box Moved(Box box, const Box& deltas) {
    for (const size_t axis : {0U, 1U}) {
        const double size = box[axis + 2] - box[axis];
        const double centre = box[axis] + size * (0.5 + deltas[axis]);
        const double half = size * std::exp(deltas[axis + 2]) / 2;
        box[axis] = centre - half;
        box[axis + 2] = centre + half;
    }
    return box;
}

// Input 3 has each image's height and width.
Box InsideImage(const Kernel& op, size_t batch, Box box) {
    for (size_t side = 0; side < box.size(); ++side) {
        box[side] = std::min(std::max(box[side], 0.0), op.Real(3, batch * 2 + 1 - side % 2));
    }
    return box;
}

// The intersection over the union.
double Overlap(const Box& a, const Box& b) {
    const auto area = [](const Box& box) {
        return std::max(box[2] - box[0], 0.0) * std::max(box[3] - box[1], 0.0);
    };
    const double shared =
        area({std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

// A negative limit is none.
Candidates Best(const Candidates& all, int32_t limit) {
    Reals scores;
    for (const Candidate& each : all) {
        scores.push_back(each.score);
    }
    Candidates best;
    for (const uint32_t index : LargestFirst(scores)) {
        if (best.size() != static_cast<size_t>(limit)) {
            best.push_back(all[index]);
        }
    }
    return best;
}

// Non-maximum suppression. Each box that is taken lowers the others' scores, and those below `least` go.
Candidates Suppressed(Candidates rest, int32_t limit, const Decay& decay, double least) {
    Candidates taken;
    while (!rest.empty() && taken.size() != static_cast<size_t>(limit)) {
        const auto best = std::max_element(rest.begin(), rest.end(),
                                           [](const auto& a, const auto& b) { return a.score < b.score; });
        taken.push_back(*best);
        rest.erase(best);
        for (Candidate& other : rest) {
            other.score *= decay(Overlap(other.box, taken.back().box));
        }
        rest.erase(
            std::remove_if(rest.begin(), rest.end(), [&](const auto& it) { return !(it.score >= least); }),
            rest.end());
    }
    return taken;
}

Candidates WithoutOverlaps(const Candidates& all, int32_t limit, double threshold) {
    return Suppressed(all, limit, [=](double overlap) { return overlap < threshold ? 1.0 : NAN; }, -HUGE_VAL);
}

void Append(Candidates& to, const Candidates& more) {
    to.insert(to.end(), more.begin(), more.end());
}

// The first two outputs are the scores and the boxes, and the last is the batch of each.
void ProduceCandidates(Kernel& op, const Candidates& all) {
    const auto count = static_cast<uint32_t>(all.size());
    op.Produce({count}, [&](const Indices& at) { return all[at[0]].score; });
    op.Produce({count, 4}, [&](const Indices& at) { return all[at[0]].box[at[1]]; }, 1);
    op.Produce({count}, [&](const Indices& at) { return all[at[0]].source; }, op.OutputCount() - 1);
}

// One image's detections for DETECTION_POSTPROCESSING, whose class 0 is the background.
Candidates Detections(const Kernel& op, size_t batch) {
    const size_t anchors = op.In(0).shape[1];
    const size_t classes = op.In(0).shape[2];
    const bool eachClass = op.Flag(7);
    std::vector<Candidates> groups(classes);
    std::vector<Reals> scores(anchors);
    for (size_t anchor = 0; anchor < anchors; ++anchor) {
        const auto [y, x, height, width] = BoxAt(op, 2, anchor * 4);
        Box deltas = BoxAt(op, 1, (batch * anchors + anchor) * op.In(1).shape[2]);
        for (size_t side = 0; side < deltas.size(); ++side) {
            deltas[side] /= op.Float(3 + side);
        }
        const Box box = Moved({y - height / 2, x - width / 2, y + height / 2, x + width / 2}, deltas);
        Reals& own = scores[anchor];
        for (size_t label = 1; label < classes; ++label) {
            own.push_back(op.Real(0, (batch * anchors + anchor) * classes + label));
            if (eachClass && own.back() > op.Float(11)) {
                groups[label].push_back({own.back(), box, label});
            }
        }
        if (const double best = *std::max_element(own.begin(), own.end());
            !eachClass && best > op.Float(11)) {
            groups[0].push_back({best, box, 0, anchor});
        }
    }
    Candidates found;
    for (const Candidates& group : groups) {
        Append(found, WithoutOverlaps(group, op.Int(eachClass ? 10 : 8), op.Float(12)));
    }
    if (eachClass) {
        return Best(found, op.Int(8));
    }
    Candidates labelled;
    for (const Candidate& each : found) {
        Indices order = LargestFirst(scores[each.source]);
        order.resize(std::min<size_t>(order.size(), op.AtLeast(1, 9)));
        for (const uint32_t index : order) {
            labelled.push_back({scores[each.source][index], each.box, index + 1});
        }
    }
    return labelled;
}

} // namespace

void TransformBoxes(Kernel& op) {
    const Shape& shape = op.In(1).shape;
    op.RequireShape(0, {shape[0], 4});
    op.RequireShape(2, {shape[0]});
    op.RequireShape(3, {op.In(3).shape[0], 2});
    Require(shape[1] % 4 == 0, "its deltas must come in fours");
    op.Produce(shape, [&](const Indices& at) {
        const Box deltas = BoxAt(op, 1, OffsetOf(shape, at) / 4 * 4);
        const Box moved = Moved(BoxAt(op, 0, size_t{at[0]} * 4), deltas);
        return InsideImage(op, BatchOfBox(op, at[0], op.In(3).shape[0]), moved)[at[1] % 4];
    });
}

void SuppressBoxes(Kernel& op) {
    enum : uint32_t { hard, linear, gaussian };
    const uint32_t count = op.In(0).shape[0];
    const uint32_t classes = op.In(0).shape[1];
    op.RequireShape(1, {count, Dimension(int64_t{classes} * 4)});
    op.RequireShape(2, {count});
    const double least = op.Float(3);
    const int32_t limit = op.Int(4);
    const uint32_t method = op.AtLeast(0, 5);
    const double threshold = op.Float(6);
    const double sigma = op.Float(7);
    const double leastDecayed = op.Float(8);
    Require(method <= gaussian, "its method of suppression is unknown");
    if (!op.Running()) {
        return;
    }
    const auto decay = [&](double overlap) {
        if (method == gaussian) {
            return std::exp(-overlap * overlap / sigma);
        }
        return overlap < threshold ? 1 : method == linear ? 1 - overlap : 0;
    };
    Candidates all;
    // The boxes of one batch stand together. Class 0 is the background.
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && op.Real(2, end) == op.Real(2, first)) {
            ++end;
        }
        Candidates found;
        for (size_t label = 1; label < classes; ++label) {
            Candidates group;
            for (size_t index = first * classes + label; index < end * classes; index += classes) {
                if (op.Real(0, index) > least) {
                    group.push_back({op.Real(0, index), BoxAt(op, 1, index * 4), label,
                                     BatchOfBox(op, first, INT32_MAX)});
                }
            }
            Append(found, Suppressed(group, limit, decay, leastDecayed));
        }
        found = Best(found, limit);
        for (size_t label = 1; label < classes; ++label) {
            std::copy_if(found.begin(), found.end(), std::back_inserter(all),
                         [&](const Candidate& each) { return each.label == label; });
        }
    }
    ProduceCandidates(op, all);
    op.Produce(op.Out().shape, [&](const Indices& at) { return all[at[0]].label; }, 2);
}

void GenerateProposals(Kernel& op) {
    const bool nchw = op.Flag(10);
    const Image scores(op, nchw);
    const Image deltas(op, nchw, 1);
    const Shape& shape = scores.shape;
    op.RequireShape(1, LaidOut({shape[0], shape[1], shape[2], Dimension(int64_t{shape[3]} * 4)}, nchw));
    op.RequireShape(2, {shape[3], 4});
    op.RequireShape(3, {shape[0], 2});
    const double down = op.Positive(4);
    const double across = op.Positive(5);
    const int32_t before = op.Int(6) > 0 ? op.Int(6) : -1;
    const int32_t after = op.Int(7) > 0 ? op.Int(7) : -1;
    const double threshold = op.Float(8);
    const double smallest = op.Float(9);
    if (!op.Running()) {
        return;
    }
    Candidates all;
    for (size_t batch = 0; batch < shape[0]; ++batch) {
        Candidates found;
        ForEachPosition({shape[1], shape[2], shape[3]}, [&](const Indices& at) {
            Box anchor = BoxAt(op, 2, size_t{at[2]} * 4);
            Box change{};
            for (size_t side = 0; side < anchor.size(); ++side) {
                anchor[side] += side % 2 == 0 ? at[1] * across : at[0] * down;
                change[side] = deltas(batch, at[0], at[1], at[2] * 4 + side);
            }
            found.push_back({scores(batch, at[0], at[1], at[2]),
                             InsideImage(op, batch, Moved(anchor, change)), 0, batch});
        });
        found = Best(found, before);
        const auto tooSmall = [&](const Candidate& it) {
            return !(it.box[2] - it.box[0] > smallest && it.box[3] - it.box[1] > smallest);
        };
        found.erase(std::remove_if(found.begin(), found.end(), tooSmall), found.end());
        Append(all, WithoutOverlaps(found, after, threshold));
    }
    ProduceCandidates(op, all);
}

void Detect(Kernel& op) {
    const Shape& from = op.In(0).shape;
    Require(from[2] > 1 && op.In(1).shape[2] >= 4, "it needs a class beside the background, and 4 deltas");
    op.RequireShape(1, {from[0], from[1], op.In(1).shape[2]});
    op.RequireShape(2, {from[1], 4});
    const uint32_t places = Dimension(int64_t{op.AtLeast(1, 8)} * (op.Flag(7) ? 1 : op.AtLeast(1, 9)));
    std::vector<Candidates> found;
    for (size_t batch = 0; batch < from[0] && op.Running(); ++batch) {
        found.push_back(Detections(op, batch));
    }
    // The places that are left over hold zeros.
    const size_t shift = op.Flag(13) ? 0 : 1;
    const auto each = [&](const Indices& at) {
        return at[1] < found[at[0]].size() ? found[at[0]][at[1]] : Candidate{0, {}, shift};
    };
    op.Produce({from[0], places}, [&](const Indices& at) { return each(at).score; });
    op.Produce({from[0], places, 4}, [&](const Indices& at) { return each(at).box[at[2]]; }, 1);
    op.Produce({from[0], places}, [&](const Indices& at) { return each(at).label - shift; }, 2);
    op.Produce({from[0]}, [&](const Indices& at) { return found[at[0]].size(); }, 3);
}

} // namespace nnship::nnapi::kernels
