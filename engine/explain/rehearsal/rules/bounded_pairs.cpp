// Two dynamic sizes of one input that an op accepts each alone, but not together. tests/explain/verdicts/probe_ops.py
// finds them.

#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>

namespace jitscope::rehearsal {
namespace {

/// The rules see each pair in both orders.
struct Pair {
    const Step& step;
    int input = 0;
    int axis = 0;
    int other = 0;

    [[nodiscard]] int rank() const { return step.in(input).rank(); }
    [[nodiscard]] Cell size(int at) const { return step.in(input).dim(at); }
    /// The file may leave a bound open.
    [[nodiscard]] bool mayExceed(int at, std::int64_t most) const { return size(at).gap || size(at).number() > most; }
    [[nodiscard]] bool mayBeWithin(int at, std::int64_t most) const { return size(at).gap || !mayExceed(at, most); }
    [[nodiscard]] bool isChannel(int at) const {
        return at == (step.node.attr("data_format").asString().starts_with("NC") ? 1 : rank() - 1);
    }
    [[nodiscard]] bool isBatchAndChannel() const { return input == 0 && axis == 0 && isChannel(other); }

    /// The size of the blocks that a SpaceTo op cuts along an axis, or 0.
    [[nodiscard]] std::int64_t block(int at) const {
        if (step.node.op.name() != "SpaceToBatchND") {
            return at > 0 && !isChannel(at) ? step.node.attr("block_size").asInt() : 0;
        }
        const Cells blocks = step.in(1).elements();
        return at > 0 && at <= std::ssize(blocks) ? blocks[static_cast<std::size_t>(at - 1)].number() : 0;
    }

    /// Bilinear resizing gathers windows of three by three pixels, which take any other axis whole.
    [[nodiscard]] bool cutsOnlyOneIntoWindows() const {
        const auto isSpatial = [](int at) { return at == 1 || at == 2; };
        return input == 0 && isSpatial(axis) && mayExceed(axis, 3) && (!isSpatial(other) || mayBeWithin(other, 3));
    }

    [[nodiscard]] bool isRolled() const {
        return std::ranges::any_of(step.in(2).elements(),
                                   [&](const Cell& each) { return axisOf(each, rank()) == axis; });
    }
};

enum class Outcome : std::uint8_t {
    Unimplemented,
    InternalError,
    Varies, ///< With the sizes, by a rule that we do not know.
};

struct Clash {
    std::string_view ops;
    bool (*applies)(const Pair&);
    Outcome outcome = Outcome::InternalError;
    bool restsOnBounds = false;
};

/// The first that applies decides.
constexpr auto clashes = std::to_array<Clash>({
    {"ResizeBilinear", [](const Pair& at) { return at.cutsOnlyOneIntoWindows(); }, Outcome::Unimplemented, true},
    {"ResizeBilinear ResizeNearestNeighbor", [](const Pair& at) { return at.isBatchAndChannel(); }},
    {"ResizeBilinearGrad",
     [](const Pair& at) { return at.isBatchAndChannel() && !at.step.node.attr("align_corners").isTrue(); }},
    {"ResizeBilinearGrad",
     [](const Pair& at) {
         return at.input == 0 && (at.axis == 0 || at.axis == 3) && !at.step.node.attr("align_corners").isTrue();
     },
     Outcome::Varies},
    {"SpaceToDepth SpaceToBatch SpaceToBatchND",
     [](const Pair& at) {
         return at.input == 0 && at.block(at.axis) > 0 && at.mayExceed(at.axis, at.block(at.axis)) &&
                at.block(at.other) == 0;
     },
     Outcome::InternalError, true},
    {"DepthToSpace", [](const Pair& at) { return at.isChannel(at.axis); }},
    {"BatchToSpace BatchToSpaceND", [](const Pair& at) { return at.input == 0 && at.axis == 0 && at.other > 1; }},
    {"Roll", [](const Pair& at) { return at.input == 0 && at.isRolled(); }, Outcome::Unimplemented},
    {"GatherNd", [](const Pair& at) { return at.input == 1 && at.axis == at.rank() - 1; }},
    {"SparseToDense DynamicStitch ParallelDynamicStitch", [](const Pair& at) { return at.mayBeWithin(at.axis, 1); },
     Outcome::InternalError, true},
    {"TridiagonalMatMul", [](const Pair& at) { return at.input < 3; }, Outcome::Varies},
});

std::vector<Pair> boundedPairsOf(const Step& step) {
    std::vector<Pair> pairs;
    for (int input = 0; input < step.inputCount(); ++input) {
        const Value& value = step.in(input);
        for (int axis = 0; axis < value.rank(); ++axis) {
            for (int other = 0; other < value.rank() && value.dim(axis).isBounded(); ++other) {
                if (other != axis && value.dim(other).isBounded()) {
                    pairs.push_back({step, input, axis, other});
                }
            }
        }
    }
    return pairs;
}

} // namespace

void checkBoundedPairs(Step& step) {
    const std::vector<Pair> pairs = boundedPairsOf(step);
    for (const Clash& clash : clashes) {
        if (pairs.empty() || std::ranges::count(split(clash.ops, ' '), step.node.op.name()) == 0) {
            continue;
        }
        const auto pair = std::ranges::find_if(pairs, clash.applies);
        if (pair == pairs.end()) {
            continue;
        }
        const Value& value = step.in(pair->input);
        Objection objection{.code = codes::dynamicSize,
                            .remedy = "keep-full-size",
                            .text = concat("gets the shape ", value.shapeText(), " as input ", pair->input,
                                           ", and XLA does not accept dynamic sizes along both axis ", pair->axis,
                                           " and axis ", pair->other, " there."),
                            .isUnimplemented = clash.outcome == Outcome::Unimplemented,
                            .isLate = true};
        const Cell size = pair->size(pair->axis);
        const Gap open = size.gap ? size.gap : pair->size(pair->other).gap;
        if (clash.outcome == Outcome::Varies) {
            step.doubt(std::move(objection), step.uncomputed().gap, size);
        } else if (clash.restsOnBounds && open) {
            step.doubt(std::move(objection), open, size);
        } else {
            step.refuse(std::move(objection), size);
        }
        return;
    }
}

} // namespace jitscope::rehearsal
