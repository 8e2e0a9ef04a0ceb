#include "engine/prepare/grappler/gpu/layout_plan.h"

#include "engine/graph/ops/op_rules.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/grappler/editing.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope {
namespace {

constexpr int imageRank = 4;
constexpr int volumeRank = 5;

struct Pattern {
    std::string_view ops;
    /// A LayoutRole for each input. One before a star stands for as many inputs as are left over.
    std::string_view inputs;
    /// The same for the outputs.
    std::string_view outputs = "T";
    int highestRank = volumeRank;
    /// The input whose rank counts, or -1 for the first output.
    int decidingInput = -1;
};

/// The ops with a data_format. They change whatever their neighbours do.
constexpr auto leaders = std::to_array<Pattern>({
    {"AvgPool BiasAdd Conv2D Conv3D DepthToSpace DepthwiseConv2dNative FusedBatchNorm FusedBatchNormV2 "
     "FusedBatchNormV3 MaxPool SpaceToDepth",
     "T"},
    {"_FusedBatchNormEx", "T----T"},
    {"FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", "TT"},
    {"Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput", "V-T"},
    {"Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter", "T-T", ""},
    {"BiasAddGrad", "T", "", volumeRank, 0},
    {"AvgPoolGrad", "VT", "T", imageRank, 1},
    {"MaxPoolV2", "TVV", "T", imageRank, 0},
    {"MaxPoolGrad MaxPoolGradGrad MaxPoolGradV2 MaxPoolGradGradV2", "TTTVV", "T", imageRank},
});

/// The ops that work in any layout. They change where their data comes from a node that did.
constexpr auto followers = std::to_array<Pattern>({
    {"AddN", "T*"},
    {"Betainc Select SelectV2", "TTT", "T", imageRank},
    {"Concat", "AT*"},
    {"ConcatV2", "T*A"},
    {"Fill", "V", "T", imageRank},
    {"IdentityN", "T*", "T*"},
    {"Merge RefMerge", "T*"},
    {"MirrorPad MirrorPadGrad Pad PadV2 Tile", "TV", "T", imageRank},
    {"Sum Prod Min Max Mean Any All", "TA", "T", volumeRank, 0},
    {"ReverseV2", "TA", "T", imageRank},
    {"Shape ShapeN", "T*", "V*", volumeRank, 0},
    {"Slice", "TVV"},
    {"StridedSlice", "TVVV", "T", imageRank},
    {"Split", "AT", "T*"},
    {"SplitV", "T-A", "T*"},
    {"Squeeze", "T", "", imageRank, 0},
    {"Switch RefSwitch _SwitchN", "T", "T*", volumeRank, 0},
});
constexpr Pattern unary{.inputs = "T"};
constexpr Pattern binary{.inputs = "TT"};

template <const auto& Patterns> const Pattern* patternIn(OpType op) {
    static const OpRules<const Pattern*> byOp = [] {
        OpRules<const Pattern*> table;
        std::ranges::for_each(Patterns, [&](const Pattern& each) { table.add(each.ops, &each); });
        return table;
    }();
    return byOp.find(op);
}

const Pattern* followerPattern(const Node& node) {
    if (node.is(traits::binaryInAnyLayout) || node.is(traits::gradientInAnyLayout)) {
        return &binary;
    }
    return node.is(traits::unaryInAnyLayout) ? &unary : patternIn<followers>(node.op);
}

std::string spelledOut(std::string_view roles, std::size_t count) {
    std::string result(roles);
    if (const std::size_t star = result.find('*'); star != std::string::npos) {
        result.replace(star - 1, 2, count + 2 - std::min(roles.size(), count + 2), result[star - 1]);
    }
    result.resize(std::min(result.size(), count));
    return result;
}

/// Tensor cores are fastest with the channels last. They take float32 as TensorFloat-32, but not for gradients.
bool prefersChannelsLast(const Draft& draft) {
    std::vector<DataType> types;
    bool hasFloatGradients = false;
    for (const DraftId id : draft.nodes()) {
        const Node& node = draft[id];
        const bool isForward = node.op == ops::Conv2D || node.op == ops::Conv3D;
        if ((isForward || node.is(traits::convolutionGradient)) && draft.deviceOf(id).kind == DeviceType::Kind::Gpu) {
            if (isForward) {
                types.push_back(typeAttr(node));
            }
            hasFloatGradients = hasFloatGradients || (!isForward && typeAttr(node) == DataType::Float32);
        }
    }
    const auto onTensorCores = std::ranges::count_if(types, [&](DataType type) {
        return type == DataType::Float32 ? !hasFloatGradients : type == DataType::Float16 || type == DataType::BFloat16;
    });
    return !types.empty() && 2 * onTensorCores >= std::ssize(types);
}

class Planner {
public:
    explicit Planner(const Draft& draft)
        : m_draft(draft), m_plan{.toChannelsFirst = !prefersChannelsLast(draft),
                                 .layouts = IdVector<DraftId, NodeLayout>(draft.idLimit())} {}

    std::optional<LayoutPlan> run() && {
        const std::vector<DraftId> nodes = m_draft.nodes();
        for (const DraftId id : nodes) {
            if (std::optional<NodeLayout> layout = layoutBy(patternIn<leaders>(m_draft.op(id)), id);
                layout && leads(m_draft[id], layout->rank)) {
                accept(id, std::move(*layout));
            }
        }
        for (const DraftId id : m_plan.nodes.empty() ? std::vector<DraftId>() : nodes) {
            if (std::optional<NodeLayout> layout = layoutBy(followerPattern(m_draft[id]), id);
                layout && adapt(id, *layout) && comesAfterChange(id, layout->rank)) {
                accept(id, std::move(*layout));
            }
        }
        const bool fails = std::ranges::any_of(m_plan.nodes, [&](DraftId id) { return breaks(id); });
        return fails ? std::nullopt : std::optional(std::move(m_plan));
    }

private:
    [[nodiscard]] int rankAt(DraftId id, std::size_t input) const {
        return m_draft.shape(m_draft.input(id, input)).rank();
    }

    void accept(DraftId id, NodeLayout layout) {
        m_plan.nodes.push_back(id);
        m_plan.layouts[id] = std::move(layout);
    }

    /// Nothing for a node that the optimizer leaves alone whatever its op.
    [[nodiscard]] std::optional<NodeLayout> layoutBy(const Pattern* pattern, DraftId id) const {
        const Node& node = m_draft[id];
        if (pattern == nullptr || m_draft.marks(id).preserved || m_draft.uses(id).empty() ||
            m_draft.deviceOf(id).kind != DeviceType::Kind::Gpu || node.inputs.size() != inputTypes(node).size() ||
            std::ranges::any_of(node.inputs, [](Endpoint input) { return !input.node; })) {
            return std::nullopt;
        }
        const int rank = pattern->decidingInput < 0 ? m_draft.shape({id}).rank()
                                                    : rankAt(id, static_cast<std::size_t>(pattern->decidingInput));
        if (rank < imageRank || rank > pattern->highestRank) {
            return std::nullopt;
        }
        return NodeLayout{.rank = rank,
                          .inputs = spelledOut(pattern->inputs, node.inputs.size()),
                          .outputs = spelledOut(pattern->outputs, static_cast<std::size_t>(outputCount(node)))};
    }

    [[nodiscard]] bool leads(const Node& node, int rank) const {
        // A bias only has to know whether the channels are first or last.
        const bool isBias = node.op == ops::BiasAdd || node.op == ops::BiasAddGrad;
        return node.attr("data_format").asString() ==
                   LayoutChange::of(m_plan.toChannelsFirst, isBias ? imageRank : rank).from &&
               (isFloating(typeAttr(node)) || !node.is(traits::convolution)) &&
               (isBatchNorm(node) || !node.is(traits::batchNormOrGradient) || node.attr("is_training").isTrue());
    }

    /// Whether the remaining axes are in the same order in both layouts.
    [[nodiscard]] bool leavesSameOrder(const std::vector<std::int64_t>& axes, int rank) const {
        const std::string format = LayoutChange::of(m_plan.toChannelsFirst, rank).from;
        std::string left = format;
        for (const std::int64_t axis : axes) {
            if (axis < -rank || axis >= rank) {
                return false;
            }
            std::erase(left, format[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)]);
        }
        return isOneOf(left, {"", "N", "C", "NC", "NHW", "NDHW"});
    }

    [[nodiscard]] bool squeezesWholeImage(DraftId id) const {
        const std::vector<std::int64_t>& dims = m_draft.shape(m_draft.input(id, 0)).dims;
        const std::vector<std::int64_t>& axes = m_draft[id].attr("squeeze_dims").asList().ints;
        const std::size_t height = m_plan.toChannelsFirst ? 1 : 2;
        const int rank = m_draft.shape({id}).rank();
        return dims[height] == 1 && dims[height + 1] == 1 && (rank == 1 || rank == 2) &&
               (axes.empty() || leavesSameOrder(axes, imageRank));
    }

    [[nodiscard]] bool hasWholeVectors(DraftId id, const NodeLayout& layout) const {
        for (std::size_t i = 0; i < layout.inputs.size(); ++i) {
            const Shape& shape = m_draft.shape(m_draft.input(id, i));
            if (layout.ofInput(i) == LayoutRole::PerAxis && isConstant(m_draft, m_draft.producer(id, i)) &&
                (shape.rank() < 1 || shape.dims.front() != layout.rank)) {
                return false;
            }
        }
        return true;
    }

    bool adaptOperands(DraftId id, NodeLayout& layout) const {
        for (std::size_t i = 0; i < layout.inputs.size(); ++i) {
            const int rank = rankAt(id, i);
            if (rank != layout.rank && rank != 0 && rank != 1) {
                return false;
            }
            layout.inputs[i] = rank == 0 ? '-' : rank == 1 ? 'C' : 'T';
        }
        return true;
    }

    /// For ops that treat each of their inputs apart.
    bool adaptEach(DraftId id, NodeLayout& layout) {
        for (std::size_t i = 0; i < layout.inputs.size(); ++i) {
            if (rankAt(id, i) != layout.rank || !comesAfterChange(m_draft.input(id, i), layout.rank)) {
                if (m_draft[id].is(OpFamily::Merge)) {
                    return false;
                }
                layout.inputs[i] = layout.outputs[i] = '-';
            }
        }
        return layout.inputs.find('T') != std::string::npos;
    }

    /// Fits the roles of a follower's pattern to the node. False if it cannot change.
    bool adapt(DraftId id, NodeLayout& layout) {
        const Node& node = m_draft[id];
        if (node.is(traits::binaryInAnyLayout)) {
            return adaptOperands(id, layout);
        }
        if (node.is(OpFamily::Merge) || node.op == ops::IdentityN || node.op == ops::ShapeN) {
            return adaptEach(id, layout);
        }
        if (node.is(traits::reduction) && !node.attr("keep_dims").isTrue()) {
            const auto axes = integersOf(m_draft, m_draft.producer(id, 1));
            layout.outputs.clear();
            return axes && rankAt(id, 1) == 1 && leavesSameOrder(*axes, layout.rank);
        }
        if (node.op == ops::Select || node.op == ops::SelectV2) {
            const int rank = rankAt(id, 0);
            layout.inputs.front() = rank == layout.rank ? 'T' : '-';
            return rank == 0 || rank == 1 || rank == layout.rank;
        }
        if (node.op == ops::Squeeze) {
            return squeezesWholeImage(id);
        }
        const auto isSet = [&](const char* mask) { return node.attr(mask).asInt() != 0; };
        return hasWholeVectors(id, layout) &&
               std::ranges::none_of(std::array{"ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}, isSet);
    }

    /// The inputs through which a follower gets its data, as long as it has not changed them itself.
    void addDataInputs(DraftId id, std::vector<Endpoint>& tensors) const {
        const Node& node = m_draft[id];
        if (const Pattern* pattern = followerPattern(node)) {
            const std::string roles = node.op == ops::Fill ? "T" : spelledOut(pattern->inputs, node.inputs.size());
            for (std::size_t i = 0; i < roles.size(); ++i) {
                if (roles[i] == 'T' && m_plan.layouts[id].ofInput(i) == LayoutRole::None) {
                    tensors.push_back(m_draft.input(id, i));
                }
            }
        }
    }

    /// Whether some tensor is turned back to the old layout on its way here, with only followers after that.
    bool comesAfterChange(std::vector<Endpoint> tensors, int rank) {
        // A node that comes after no change never will, since only a node that does can change later.
        std::unordered_set<DraftId>& hopeless = m_hopeless.at(static_cast<std::size_t>(rank - imageRank));
        std::unordered_set<DraftId> seen;
        for (std::size_t next = 0; next < tensors.size(); ++next) {
            const auto [producer, port] = tensors[next];
            if (!producer) {
                continue;
            }
            if (const NodeLayout& layout = m_plan.layouts[producer];
                layout.rank == rank && layout.ofOutput(port) != LayoutRole::None) {
                return true;
            }
            if (!hopeless.contains(producer) && seen.insert(producer).second) {
                addDataInputs(producer, tensors);
            }
        }
        hopeless.merge(seen);
        return false;
    }

    bool comesAfterChange(Endpoint tensor, int rank) { return comesAfterChange(std::vector{tensor}, rank); }

    bool comesAfterChange(DraftId id, int rank) {
        std::vector<Endpoint> tensors;
        addDataInputs(id, tensors);
        return comesAfterChange(std::move(tensors), rank);
    }

    /// TensorFlow fails when it would transpose a tensor of another rank, as the scalar of a dropout's SelectV2, and
    /// when it leaves a transpose on the way back to the head of a loop.
    [[nodiscard]] bool breaks(DraftId id) const {
        const NodeLayout& layout = m_plan.layouts[id];
        for (std::size_t i = 0; i < layout.inputs.size(); ++i) {
            const DraftId producer = m_draft.producer(id, i);
            if ((layout.ofInput(i) == LayoutRole::Data && rankAt(id, i) >= 0 && rankAt(id, i) != layout.rank) ||
                (m_draft.isBackEdge(producer, id) && m_plan.layouts[producer].rank == 0)) {
                return true;
            }
        }
        return std::ranges::any_of(m_draft.uses(id), [&](Draft::Use use) {
            return m_draft.isBackEdge(id, use.consumer) && m_plan.layouts[use.consumer].rank == 0;
        });
    }

    const Draft& m_draft;
    LayoutPlan m_plan;
    /// For images and for volumes.
    std::array<std::unordered_set<DraftId>, 2> m_hopeless;
};

} // namespace

LayoutChange LayoutChange::of(bool toChannelsFirst, int rank) {
    const LayoutChange change = rank == imageRank ? LayoutChange{"NHWC", "NCHW"} : LayoutChange{"NDHWC", "NCDHW"};
    return toChannelsFirst ? change : change.reversed();
}

std::vector<std::int64_t> LayoutChange::order() const {
    std::vector<std::int64_t> axes;
    std::ranges::transform(to, std::back_inserter(axes),
                           [&](char axis) { return static_cast<std::int64_t>(from.find(axis)); });
    return axes;
}

std::optional<LayoutPlan> planLayout(const Draft& draft) { return Planner(draft).run(); }

} // namespace jitscope
