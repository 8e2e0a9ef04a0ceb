#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/evaluation.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

/// The value of an output, where it needs no computing.
std::optional<Literal> cheapValue(const Draft& draft, Endpoint output, DataType type) {
    const Node& node = draft[output.node];
    const TensorInfo& info = draft.info(output);
    const Literal* first = valueOf(draft, draft.producer(output.node, 0));
    if (first != nullptr &&
        (isPlainIdentity(node) || node.is(OpFamily::Switch) || isOneOf(node.op, {ops::Snapshot, ops::StopGradient}))) {
        return *first;
    }
    if (!info.shape.isFullyKnown()) {
        return std::nullopt;
    }
    if (first != nullptr && node.is(traits::view) && first->shape.elementCount() == info.shape.elementCount()) {
        return Literal{.type = type, .shape = info.shape, .content = first->content};
    }
    return std::nullopt;
}

std::int64_t bytesOf(DataType type, const Shape& shape) {
    constexpr std::int64_t plenty = std::int64_t{1} << 40;
    return std::min(shape.elementCount().value_or(shape.isFullyKnown() ? plenty : 0), plenty) *
           static_cast<std::int64_t>(byteSize(type));
}

class Folder {
public:
    explicit Folder(Draft& draft) : m_draft(draft) {}

    /// Folds every node that can be, and then those that this lets fold.
    bool foldAll() {
        bool changed = false;
        std::vector<DraftId> queue;
        std::ranges::copy_if(m_draft.nodes(), std::back_inserter(queue),
                             [&](DraftId id) { return hasConstantInputs(id); });
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const DraftId id = queue[next];
            if (!hasConstantInputs(id)) {
                continue;
            }
            inferFromConstants(m_draft, id);
            if (canFold(id)) {
                const std::vector<DraftId> consumers = m_draft.consumers(id);
                if (fold(id)) {
                    changed = true;
                    queue.insert(queue.end(), consumers.begin(), consumers.end());
                }
            }
        }
        return changed;
    }

    /// Without `deeply`, it leaves the nodes that become unused by this.
    bool removeUnused(bool deeply) {
        std::vector<DraftId> stack = m_draft.nodes();
        if (std::ranges::none_of(stack, [&](DraftId id) { return m_draft.marks(id).preserved; })) {
            return false;
        }
        const auto isUnused = [&](DraftId id) {
            return m_draft.has(id) && m_draft.dataUseCount(id) + m_draft.controlUseCount(id) == 0 &&
                   !m_draft.marks(id).preserved;
        };
        std::erase_if(stack, std::not_fn(isUnused));
        const bool found = !stack.empty();
        while (!stack.empty()) {
            const DraftId id = stack.back();
            stack.pop_back();
            if (isUnused(id)) {
                if (deeply) {
                    m_draft.forEachProducer(id, [&](DraftId producer) { stack.push_back(producer); });
                }
                const bool wasConstant = m_draft[id].is(OpFamily::Constant);
                m_draft.remove(id, wasConstant ? Outcome::Kind::Folded : Outcome::Kind::Pruned, codes::foldConstants);
            }
        }
        return found;
    }

private:
    [[nodiscard]] bool hasConstantInputs(DraftId id) const {
        // From the back, because a long list of inputs tends to become constant from the front.
        const std::span<const Draft::Input> inputs = m_draft.dataInputs(id);
        return !inputs.empty() && std::all_of(inputs.rbegin(), inputs.rend(), [&](const Draft::Input& input) {
            return isConstant(m_draft, input.tensor.node);
        });
    }

    [[nodiscard]] bool canFold(DraftId id) const {
        constexpr std::int64_t maxGrowth = 100 * 1024;
        const Node& node = m_draft[id];
        const Draft::Marks& marks = m_draft.marks(id);
        const std::vector<DataType> types = outputTypes(node);
        const auto isOpaque = [](DataType type) {
            return type == DataType::Variant || type == DataType::Resource || type == DataType::Invalid;
        };
        const bool mayChange =
            marks.preserved ? marks.fetched && !marks.fed && types.size() == 1 : m_draft.dataUseCount(id) > 0;
        const bool isPlainOp = node.is(OpFamily::Other) || node.is(OpFamily::Identity) || node.is(OpFamily::Switch);
        if (!mayChange || !isPlainOp || !m_draft.isPure(id) || std::ranges::any_of(types, isOpaque) ||
            hasInputOfType(node, DataType::String) || node.is(traits::neverFolded) ||
            m_draft.machine().host().kernelFor(node) == nullptr) {
            return false;
        }
        std::int64_t inputBytes = 0;
        for (const Endpoint input : node.inputs) {
            const Literal& value = m_draft[input.node].attrs["value"].asTensor();
            inputBytes += bytesOf(value.type, value.shape);
        }
        for (int port = 0; const DataType type : types) {
            if (bytesOf(type, m_draft.shape({id, port++})) > std::max(inputBytes, maxGrowth)) {
                return false;
            }
        }
        return true;
    }

    /// The node of the folded graph that gives a constant's value.
    FoldedId recipeOf(DraftId constant) {
        const Node& node = m_draft[constant];
        if (const AttrValue& recipe = node.attrs[foldedAttr]) {
            return FoldedId(recipe.asInt());
        }
        return m_draft.folded().add({.name = node.name, .op = ops::Const, .attrs = node.attrs, .origin = node.origin});
    }

    /// What the outputs of one node share. Each is made on first need.
    struct Evaluation {
        std::optional<std::vector<Literal>> values;
        FoldedId recipe;
    };

    /// Weights are left for the runtime to compute.
    AttrMap attrsOfOutput(Endpoint output, Evaluation& evaluation) {
        auto& [values, recipe] = evaluation;
        const Node& node = m_draft[output.node];
        const DataType type = outputType(node, output.port);
        if (std::optional<Literal> value = cheapValue(m_draft, output, type)) {
            return constantAttrs(std::move(*value));
        }
        if (!values) {
            values = evaluateSmall(m_draft, output.node);
        }
        if (output.port < std::ssize(*values)) {
            return constantAttrs((*values)[static_cast<std::size_t>(output.port)]);
        }
        GraphOf<FoldedId>& folded = m_draft.folded();
        FoldedId source;
        if (isPlainIdentity(node) || node.is(OpFamily::Switch)) {
            source = recipeOf(node.inputs.front().node);
        } else {
            if (!recipe) {
                Node step{.name = node.name, .op = node.op, .attrs = node.attrs, .origin = node.origin};
                for (const Endpoint input : node.inputs) {
                    step.inputs.push_back({recipeOf(input.node)});
                }
                recipe = folded.add(std::move(step));
            }
            source = output.port == 0 ? recipe
                                      : folded.add({.name = concat(node.name, '_', output.port),
                                                    .op = ops::Identity,
                                                    .inputs = {{recipe, output.port}},
                                                    .attrs = typeAttrs(type),
                                                    .origin = node.origin});
        }
        Shape shape = m_draft.shape(output);
        std::ranges::replace_if(shape.dims, [](std::int64_t dim) { return dim < 0; }, Shape::unknownDim);
        AttrMap attrs = constantAttrs({.type = type, .shape = std::move(shape)});
        attrs.set(foldedAttr, AttrValue::ofInt(source.value()));
        return attrs;
    }

    void inheritOrder(DraftId constant, DraftId from) {
        if (constant != from) {
            inheritControls(m_draft, constant, from);
        }
        for (const Endpoint input : m_draft[from].inputs) {
            inheritControls(m_draft, constant, input.node);
        }
    }

    bool fold(DraftId id) {
        const Node& node = m_draft[id];
        Evaluation evaluation;
        if (outputCount(node) == 1) {
            AttrMap attrs = attrsOfOutput({id}, evaluation);
            const Literal value = attrs["value"].asTensor();
            inheritOrder(id, id);
            m_draft.setInputs(id, {});
            m_draft.become(id, codes::foldConstants, ops::Const, std::move(attrs));
            m_draft.note(id, Outcome::Kind::Folded, codes::foldConstants);
            Draft::Marks& marks = m_draft.marks(id);
            marks = {.preserved = marks.preserved, .fetched = marks.fetched};
            m_draft.setShape(id, value.type, value.shape);
            return true;
        }
        // The dead output of a switch stays as it is.
        const std::optional<double> taken =
            node.is(OpFamily::Switch) ? uniformValue(m_draft, m_draft.producer(id, 1)) : std::nullopt;
        std::vector<Endpoint> outputs(static_cast<std::size_t>(outputCount(node)));
        bool changed = false;
        for (const Draft::Use use : std::vector(m_draft.uses(id).begin(), m_draft.uses(id).end())) {
            const int port = m_draft.portOf(use);
            if (port < 0 || static_cast<std::size_t>(port) >= outputs.size() ||
                (node.is(OpFamily::Switch) && taken != port)) {
                continue;
            }
            Endpoint& output = outputs[static_cast<std::size_t>(port)];
            if (!output.node) {
                output.node =
                    m_draft.derive(id, codes::foldConstants, concat("ConstantFolding/", node.name, "-folded-", port),
                                   ops::Const, {}, attrsOfOutput({id, port}, evaluation));
                m_draft.setInfo(output.node, Endpoint{id, port});
                inheritOrder(output.node, id);
                m_draft.supersede(id, Outcome::Kind::Folded, codes::foldConstants, output.node);
            }
            m_draft.setInput(use.consumer, use.input, output);
            changed = true;
        }

        return changed;
    }

    Draft& m_draft;
};

/// Where buffers are changed in place, `x * 1` has to stay a copy.
bool writesInPlace(const OpDef& op) {
    return std::ranges::any_of(op.inputs, &ArgDef::isRef) || op.name.starts_with("Inplace");
}

} // namespace

void foldConstants(Draft& draft) {
    // Real graphs settle in three or four rounds.
    constexpr int maxRounds = 12;
    const bool copies = std::ranges::any_of(draft.nodes(), [&](DraftId id) { return writesInPlace(draft.def(id)); });
    Folder folder(draft);
    bool changed = true;
    for (int round = 0; changed && round < maxRounds; ++round) {
        changed = false;
        for (const DraftId id : draft.nodes()) {
            changed = foldShape(draft, id) || changed;
        }
        changed = folder.foldAll() || changed;
        // TensorFlow peels one layer a round, so the first simplifications still see most of what is unused.
        changed = (folder.removeUnused(round > 0) && round == 0) || changed;
        for (const DraftId id : draft.nodes()) {
            changed = simplifyOp(draft, id, copies ? ops::Snapshot : ops::Identity) || pushConstantDown(draft, id) ||
                      gatherConstants(draft, id) || changed;
        }
    }
}

} // namespace jitscope
