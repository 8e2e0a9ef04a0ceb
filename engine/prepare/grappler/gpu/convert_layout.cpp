#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/gpu/gpu_rewrites.h"
#include "engine/prepare/grappler/gpu/layout_plan.h"
#include "engine/prepare/grappler/optimize.h"
#include "engine/prepare/lower/frames.h"
#include "engine/scopes/settings/host_memory.h"

#include <algorithm>
#include <tuple>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::convertLayout;
constexpr std::string_view suffix = "-LayoutOptimizer";

Literal vectorLiteral(const std::vector<std::int64_t>& values) {
    return Literal::ofIntegers(DataType::Int32, Shape::of({std::ssize(values)}), values);
}

/// Those that the file records are in the old layout.
AttrMap withoutShapes(AttrMap attrs) {
    attrs.erase("_output_shapes");
    return attrs;
}

std::int64_t movedAxis(std::int64_t axis, const LayoutChange& change) {
    const std::int64_t rank = change.rank();
    return change.reversed().order()[static_cast<std::size_t>(((axis % rank) + rank) % rank)];
}

TensorInfo converted(TensorInfo info, LayoutRole role, const LayoutChange& change) {
    if (role == LayoutRole::Data) {
        info.shape.dims = change.applied(info.shape.dims);
        info.elements.reset();
    } else if (info.elements && role == LayoutRole::PerAxis) {
        info.elements = change.applied(*info.elements);
    } else if (info.elements && role == LayoutRole::Axes) {
        for (std::optional<std::int64_t>& axis : *info.elements) {
            axis = axis ? std::optional(movedAxis(*axis, change)) : std::nullopt;
        }
    }
    return info;
}

/// TensorFlow converts every tensor into and out of each node, and then drops the pairs that cancel. This makes only
/// the conversions that are left, under the same names.
class Converter {
public:
    Converter(Draft& draft, LayoutPlan plan) : m_draft(draft), m_plan(std::move(plan)), m_frames(frameAnchors(draft)) {}

    void run() {
        // Each step needs the edges and shapes as they were, so the outputs are only noted at first.
        std::vector<Exit> exits;
        std::ranges::for_each(m_plan.nodes, [&](DraftId id) { addExits(id, exits); });
        for (const Exit& exit : exits) {
            const Endpoint tensor = m_draft.input(exit.use.consumer, exit.use.input);
            const Endpoint restored =
                addConversion(tensor.node, exit.stem, tensor, layoutOf(tensor.node).ofOutput(tensor.port),
                              changeOf(tensor.node).reversed());
            m_draft.setInfo(restored.node, tensor);
            m_draft.setInput(exit.use.consumer, exit.use.input, restored);
        }
        std::ranges::for_each(m_plan.nodes, [&](DraftId id) { convertInputs(id); });
        std::ranges::for_each(m_plan.nodes, [&](DraftId id) { convertNode(id); });
    }

private:
    /// An edge on which a tensor goes back to the old layout.
    struct Exit {
        Draft::Use use;
        std::string stem;
    };

    [[nodiscard]] const NodeLayout& layoutOf(DraftId id) const {
        static const NodeLayout unchanged;
        return m_plan.layouts.contains(id) ? m_plan.layouts[id] : unchanged;
    }
    [[nodiscard]] LayoutChange changeOf(DraftId id) const {
        return LayoutChange::of(m_plan.toChannelsFirst, layoutOf(id).rank);
    }

    /// Whether both ends of an edge have the new layout.
    [[nodiscard]] bool cancels(DraftId consumer, std::size_t input) const {
        const Endpoint tensor = m_draft.input(consumer, input);
        const LayoutRole role = layoutOf(consumer).ofInput(input);
        return role != LayoutRole::None && role == layoutOf(tensor.node).ofOutput(tensor.port) &&
               layoutOf(consumer).rank == layoutOf(tensor.node).rank;
    }

    void addExits(DraftId id, std::vector<Exit>& exits) const {
        std::vector<Draft::Use> uses;
        std::ranges::copy_if(m_draft.uses(id), std::back_inserter(uses), [&](Draft::Use use) {
            return layoutOf(id).ofOutput(m_draft.portOf(use)) != LayoutRole::None;
        });
        std::ranges::sort(uses, {}, [&](Draft::Use use) {
            return std::tuple(m_draft.portOf(use), std::string_view(m_draft[use.consumer].name),
                              std::uint32_t{use.input});
        });
        for (std::size_t i = 0, first = 0; i < uses.size(); ++i) {
            const int port = m_draft.portOf(uses[i]);
            first = port == m_draft.portOf(uses[first]) ? first : i;
            if (!cancels(uses[i].consumer, uses[i].input)) {
                exits.push_back({uses[i], concat(m_draft[id].name, '-', port, '-', i - first, '-')});
            }
        }
    }

    /// Inside a loop, a constant has to wait for something there.
    Endpoint addVector(DraftId owner, std::string name, const std::vector<std::int64_t>& values, Endpoint near) {
        const DraftId id = addConstant(m_draft, owner, rewrite, std::move(name), vectorLiteral(values));
        if (m_frames.contains(owner) && m_frames[owner]) {
            m_draft.addControl(id, near.node);
        }
        return {id};
    }

    Endpoint addConversion(DraftId owner, std::string_view stem, Endpoint tensor, LayoutRole role,
                           const LayoutChange& change) {
        const auto named = [&](std::string_view kind) {
            return concat(stem, kind, change.from, "To", change.to, suffix);
        };
        const Node& producer = m_draft[tensor.node];
        const DataType type = baseType(outputType(producer, tensor.port));
        if (role == LayoutRole::Data) {
            const Endpoint order = addVector(owner, named("PermConst"), change.order(), tensor);
            return {
                m_draft.derive(owner, rewrite, named("Transpose"), ops::Transpose, {tensor, order}, typeAttrs(type))};
        }
        AttrMap attrs({{"T", AttrValue::ofType(type)},
                       {"src_format", AttrValue::ofString(change.from)},
                       {"dst_format", AttrValue::ofString(change.to)}});
        if (const DeviceType& device = m_draft.deviceOf(tensor.node);
            device.kind != DeviceType::Kind::Cpu && isInHostMemory(producer, Side::Output, tensor.port, type, device)) {
            attrs.set("_kernel", AttrValue::ofString("host"));
        }
        const OpType op = role == LayoutRole::Axes ? ops::DataFormatDimMap : ops::DataFormatVecPermute;
        return {m_draft.derive(owner, rewrite, named(op.name()), op, {tensor}, std::move(attrs))};
    }

    /// A vector along the last axis becomes a tensor with its elements along the axis where those go.
    Endpoint addChannels(DraftId id, std::size_t index, const LayoutChange& change) {
        const Endpoint tensor = m_draft.input(id, index);
        const std::string stem = concat(m_draft[id].name, '-', index, "-Reshape");
        const std::int64_t length = m_draft.shape(tensor).dims.front();
        std::vector<std::int64_t> dims(change.from.size(), 1);
        dims.back() = std::max(length, Shape::unknownDim);
        const Endpoint shape = addVector(id, concat(stem, "Const", suffix), change.applied(dims), tensor);
        const DataType type = typeAttr(m_draft[id]);
        const DraftId reshape = m_draft.derive(id, rewrite, concat(stem, change.from, "To", change.to, suffix),
                                               ops::Reshape, {tensor, shape}, typeAttrs(type));
        dims.back() = length;
        m_draft.setShape(reshape, type, Shape::of(change.applied(dims)));
        return {reshape};
    }

    void convertInputs(DraftId id) {
        const LayoutChange change = changeOf(id);
        for (std::size_t i = 0; i < m_draft.inputCount(id); ++i) {
            const LayoutRole role = layoutOf(id).ofInput(i);
            const Endpoint tensor = m_draft.input(id, i);
            if (role == LayoutRole::Channels) {
                m_draft.setInput(id, i, addChannels(id, i, change));
            } else if (role != LayoutRole::None && !cancels(id, i)) {
                TensorInfo info = m_draft.info(tensor);
                if (const auto values = integersOf(m_draft, tensor.node)) {
                    info.elements.emplace(values->begin(), values->end());
                }
                const Endpoint result = addConversion(id, concat(m_draft[id].name, '-', i, '-'), tensor, role, change);
                m_draft.setOutputs(result.node, {converted(std::move(info), role, change)});
                m_draft.setInput(id, i, result);
            }
        }
    }

    void convertNode(DraftId id) {
        const Node& node = m_draft[id];
        const LayoutChange change = changeOf(id);
        AttrMap attrs = withoutShapes(node.attrs);
        if (const AttrValue& format = node.attr("data_format")) {
            const int rank = static_cast<int>(format.asString().size());
            attrs.set("data_format", AttrValue::ofString(LayoutChange::of(m_plan.toChannelsFirst, rank).to));
        }
        for (const char* name : {"strides", "ksize", "dilations", "explicit_paddings"}) {
            if (const AttrValue& list = attrs[name]) {
                attrs.set(name, AttrValue::ofList({.ints = change.applied(list.asList().ints)}));
            }
        }
        for (const char* name : {"begin_mask", "end_mask"}) {
            if (const std::int64_t mask = attrs[name].asInt(); mask != 0) {
                std::int64_t moved = 0;
                for (int axis = 0; axis < change.rank(); ++axis) {
                    moved |= (mask >> axis & 1) << movedAxis(axis, change);
                }
                attrs.set(name, AttrValue::ofInt(moved));
            }
        }
        if (std::vector<std::int64_t> axes = attrs["squeeze_dims"].asList().ints; !axes.empty()) {
            std::ranges::transform(axes, axes.begin(), [&](std::int64_t axis) { return movedAxis(axis, change); });
            std::ranges::sort(axes);
            attrs.set("squeeze_dims", AttrValue::ofList({.ints = std::move(axes)}));
        }
        m_draft.become(id, rewrite, node.op, std::move(attrs));

        std::vector<TensorInfo> outputs;
        for (int port = 0; port < outputCount(node); ++port) {
            outputs.push_back(converted(m_draft.info({id, port}), layoutOf(id).ofOutput(port), change));
        }
        m_draft.setOutputs(id, std::move(outputs));
    }

    Draft& m_draft;
    LayoutPlan m_plan;
    IdVector<DraftId, DraftId> m_frames;
};

std::optional<std::vector<std::int64_t>> orderOf(const Draft& draft, DraftId id) {
    return draft.op(id) == ops::Transpose ? integersOf(draft, draft.producer(id, 1)) : std::nullopt;
}

/// A Pad between transposes that undo each other pads the other axes in their place.
void cancelAroundPad(Draft& draft, DraftId pad) {
    const DraftId before = draft.producer(pad, 0);
    const DraftId paddings = draft.producer(pad, 1);
    const auto order = orderOf(draft, before);
    const auto amounts = integersOf(draft, paddings);
    if (!order || !amounts || amounts->size() != 2 * order->size() || draft.dataUseCount(before) != 1 ||
        draft.dataUseCount(paddings) != 1 || draft.marks(before).preserved || draft.marks(pad).preserved) {
        return;
    }
    std::vector<std::int64_t> inverse;
    std::vector<std::int64_t> moved;
    for (std::int64_t axis = 0; axis < std::ssize(*order); ++axis) {
        inverse.push_back(std::ranges::find(*order, axis) - order->begin());
        if (inverse.back() == std::ssize(*order)) {
            return;
        }
        moved.insert(moved.end(), amounts->begin() + (2 * inverse.back()), amounts->begin() + (2 * inverse.back()) + 2);
    }
    std::vector<DraftId> transposes = draft.consumers(pad);
    if (transposes.empty() ||
        !std::ranges::all_of(transposes, [&](DraftId id) { return orderOf(draft, id) == inverse; })) {
        return;
    }
    const Literal& old = *valueOf(draft, paddings);
    draft.setAttr(paddings, "value", AttrValue::ofTensor(Literal::ofIntegers(old.type, old.shape, moved)));
    draft.setShape(paddings, outputType(draft[paddings], 0), draft.shape({paddings}));
    draft.setInfo(before, draft.input(before, 0));
    draft.setInfo(pad, Endpoint{transposes.front()});
    transposes.push_back(before);
    for (const DraftId id : transposes) {
        draft.become(id, rewrite, ops::Identity,
                     withoutShapes(withInternalAttrs(draft[id], typeAttrs(typeAttr(draft[id])))));
        draft.setInputs(id, {draft.input(id, 0)});
    }
    draft.become(pad, rewrite, draft.op(pad), withoutShapes(draft[pad].attrs));
}

} // namespace

void convertLayout(Draft& draft) {
    std::optional<LayoutPlan> plan = draft.machine().target == Target::Gpu ? planLayout(draft) : std::nullopt;
    if (!plan) {
        return;
    }
    // The optimizer drops all recorded shapes, which lets more nodes merge.
    for (const DraftId id : draft.nodes()) {
        draft.marks(id).recordsShapes = false;
    }
    if (plan->nodes.empty()) {
        return;
    }
    Converter(draft, std::move(*plan)).run();
    for (const DraftId id : draft.nodes()) {
        if (draft.op(id) == ops::Pad || draft.op(id) == ops::PadV2) {
            cancelAroundPad(draft, id);
        }
    }
    sortDepthFirst(draft);
}

} // namespace jitscope
