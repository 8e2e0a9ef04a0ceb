#include "engine/prepare/grappler/known_shapes.h"

#include "engine/graph/structure/signature.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>
#include <bit>

namespace jitscope {
namespace {

using shapes::Dim;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
    constexpr std::uint64_t oddConstant = 0x9e37'79b9'7f4a'7c15;
    return (std::rotl(hash, 23) ^ value) * oddConstant;
}

std::uint64_t mixed(std::uint64_t hash, const Shape& shape) {
    hash = mixed(hash, static_cast<std::uint64_t>(shape.rank()));
    for (const Dim dim : shape.dims) {
        hash = mixed(hash, static_cast<std::uint64_t>(dim));
    }
    return hash;
}

std::uint64_t mixed(std::uint64_t hash, const TensorInfo& tensor) {
    hash = mixed(mixed(mixed(hash, static_cast<std::uint64_t>(tensor.type)), tensor.shape), tensor.heldShape);
    for (const shapes::Element element : tensor.elements ? std::span(*tensor.elements) : std::span<shapes::Element>()) {
        hash = mixed(hash, static_cast<std::uint64_t>(element.value_or(0)) + 1);
    }
    return hash;
}

/// The same on every pass, and shared with no other size.
Dim ownSymbol(DraftId id, std::size_t port, std::size_t axis) {
    return shapes::unknown - 1 - static_cast<Dim>((id.index() << 32U) | (port << 8U) | axis);
}

TensorInfo eitherOf(const TensorInfo& first, const TensorInfo& second) {
    return {.type = first.type,
            .shape = shapes::common(first.shape, second.shape),
            .heldType = first.heldType == second.heldType ? first.heldType : DataType::Invalid,
            .heldShape = shapes::common(first.heldShape, second.heldShape)};
}

/// Sizes that are known to be equal. A number stands for its class, if it has one.
class EqualSizes {
public:
    [[nodiscard]] bool empty() const { return m_parents.empty(); }

    Dim find(Dim size) {
        Dim root = size;
        for (auto parent = m_parents.find(root); parent != m_parents.end(); parent = m_parents.find(root)) {
            root = parent->second;
        }
        while (size != root) {
            size = std::exchange(m_parents[size], root);
        }
        return root;
    }

    void unite(Dim first, Dim second) {
        const auto [lower, higher] = std::minmax({find(first), find(second)});
        if (lower != higher && isSymbol(lower)) {
            m_parents[lower] = higher;
        }
    }

private:
    std::unordered_map<Dim, Dim> m_parents;
};

} // namespace

void KnownShapes::update() {
    // Real loops settle in two or three.
    constexpr int maxSweeps = 8;
    m_memos.resize(m_draft.idLimit());
    m_widened.clear();
    const std::vector<DraftId> nodes = producersFirst();
    std::vector<DraftId> merges;
    std::ranges::copy_if(nodes, std::back_inserter(merges),
                         [&](DraftId id) { return m_draft.def(id).family == OpFamily::Merge; });
    for (int sweep = 1;; ++sweep) {
        std::ranges::for_each(nodes, [&](DraftId id) { infer(id); });
        bool widened = false;
        for (const DraftId merge : merges) {
            widened = (sweep <= maxSweeps && widenLoopVariable(merge, sweep == maxSweeps)) || widened;
        }
        if (!widened) {
            return publish(nodes);
        }
    }
}

/// The draft's own order decides ties in TensorFlow, so it is left as it is.
std::vector<DraftId> KnownShapes::producersFirst() const {
    std::vector<DraftId> nodes = m_draft.nodes();
    if (m_draft.isSorted()) {
        return nodes;
    }
    std::vector<DraftId> order;
    order.reserve(nodes.size());
    std::vector<bool> seen(m_draft.idLimit());
    std::vector<std::pair<DraftId, std::size_t>> stack;
    const auto enter = [&](DraftId id) {
        if (id && !seen[id.index()]) {
            seen[id.index()] = true;
            stack.emplace_back(id, 0);
        }
    };
    for (const DraftId root : nodes) {
        for (enter(root); !stack.empty();) {
            auto& [id, next] = stack.back();
            if (next == m_draft.inputCount(id)) {
                order.push_back(id);
                stack.pop_back();
            } else if (const DraftId producer = m_draft.producer(id, next++); !m_draft.isBackEdge(producer, id)) {
                enter(producer);
            }
        }
    }
    return order;
}

InferredInput KnownShapes::inputAt(Endpoint tensor) const {
    static const TensorInfo nothing;
    if (!tensor.node) {
        return {.tensor = &nothing};
    }
    const Memo& memo = m_memos[tensor.node];
    const auto port = static_cast<std::size_t>(m_draft.def(tensor.node).family == OpFamily::Switch ? 0 : tensor.port);
    return {.tensor = port < memo.outputs.size() ? &memo.outputs[port] : &nothing,
            .held = port < memo.held.size() ? &memo.held[port] : nullptr};
}

std::uint64_t KnownShapes::causeOf(DraftId id) const {
    std::uint64_t cause = mixed(m_draft.op(id).index() + 1, std::bit_cast<std::uintptr_t>(m_draft.literal(id)));
    for (const Draft::Input& input : m_draft.dataInputs(id)) {
        if (input.tensor.node && !m_draft.isBackEdge(input.tensor.node, id)) {
            cause =
                mixed(mixed(cause, m_memos[input.tensor.node].result), static_cast<std::uint64_t>(input.tensor.port));
        }
    }
    const auto widened = m_draft.def(id).family == OpFamily::Merge ? m_widened.find(id) : m_widened.end();
    return widened == m_widened.end() ? cause : mixed(cause, widened->second);
}

void KnownShapes::infer(DraftId id) {
    const std::uint64_t cause = causeOf(id);
    Memo& memo = m_memos[id];
    if (std::exchange(memo.cause, cause) == cause) {
        return;
    }
    const OpFamily family = m_draft.def(id).family;
    if (m_draft.marks(id).fed) {
        // A session accepts a tensor of any shape for a feed.
        return remember(id, {.outputs = {{.type = baseType(outputType(m_draft[id], 0))}}});
    }
    if (family == OpFamily::Merge) {
        return remember(id, {.outputs = {merged(id), {.type = DataType::Int32, .shape = Shape::scalar()}}});
    }
    const Endpoint first = m_draft.input(id, 0);
    const bool movesValue = family == OpFamily::Switch || family == OpFamily::Enter || family == OpFamily::Exit ||
                            family == OpFamily::NextIteration;
    if (first.node && (movesValue || family == OpFamily::Identity)) {
        const InferredInput input = inputAt(first);
        if (!input.tensor->elements && input.held == nullptr) {
            memo = {.cause = cause,
                    .result = mixed(0, *input.tensor),
                    .outputs = {input.tensor, 1},
                    .hasSymbols = m_memos[first.node].hasSymbols};
            return;
        }
        if (movesValue) {
            return remember(id, {.outputs = {eitherOf(*input.tensor, *input.tensor)}});
        }
    }
    m_inputs.clear();
    for (const Draft::Input& input : m_draft.dataInputs(id)) {
        m_inputs.push_back(inputAt(input.tensor));
    }
    remember(id, inferAsGrappler(m_draft[id], m_inputs));
}

void KnownShapes::remember(DraftId id, Inferred inferred) {
    Memo& memo = m_memos[id];
    memo.result = 0;
    memo.hasSymbols = false;
    for (std::size_t port = 0; TensorInfo & output : inferred.outputs) {
        for (std::size_t axis = 0; Dim & dim : output.shape.dims) {
            dim = dim == shapes::unknown ? ownSymbol(id, port, axis) : dim;
            memo.hasSymbols = memo.hasSymbols || isSymbol(dim);
            ++axis;
        }
        memo.result = mixed(memo.result, output);
        ++port;
    }
    for (const Shape& held : inferred.held) {
        memo.result = mixed(memo.result, held);
    }
    memo.outputs = m_draft.setOutputs(id, std::move(inferred.outputs));
    memo.held = std::move(inferred.held);
    memo.equalities = std::move(inferred.equalities);
}

TensorInfo KnownShapes::merged(DraftId id) const {
    const auto widened = m_widened.find(id);
    std::optional<TensorInfo> result = widened == m_widened.end() ? std::nullopt : std::optional(widened->second);
    for (const Draft::Input& input : m_draft.dataInputs(id)) {
        if (!m_draft.isBackEdge(input.tensor.node, id)) {
            const TensorInfo& tensor = *inputAt(input.tensor).tensor;
            result = eitherOf(result ? *result : tensor, tensor);
        }
    }
    return result.value_or(TensorInfo());
}

/// True if what comes back round the loop does not fit what was assumed.
bool KnownShapes::widenLoopVariable(DraftId merge, bool givesUp) {
    bool changed = false;
    for (const Draft::Input& input : m_draft.dataInputs(merge)) {
        if (m_draft.isBackEdge(input.tensor.node, merge)) {
            const TensorInfo assumed = merged(merge);
            TensorInfo widened = eitherOf(assumed, givesUp ? TensorInfo() : *inputAt(input.tensor).tensor);
            if (widened != assumed) {
                m_widened[merge] = std::move(widened);
                changed = true;
            }
        }
    }
    return changed;
}

void KnownShapes::publish(const std::vector<DraftId>& nodes) {
    EqualSizes equal;
    for (const DraftId id : nodes) {
        for (const auto& [first, second] : m_memos[id].equalities) {
            equal.unite(first, second);
        }
    }
    const auto isOutdated = [&](const TensorInfo& output) {
        return std::ranges::any_of(output.shape.dims, [&](Dim dim) { return isSymbol(dim) && equal.find(dim) != dim; });
    };
    for (const DraftId id : nodes) {
        const Memo& memo = m_memos[id];
        if (!memo.hasSymbols || equal.empty() || std::ranges::none_of(memo.outputs, isOutdated)) {
            m_draft.setInfo(id, memo.outputs);
            continue;
        }
        std::vector<TensorInfo> outputs(memo.outputs.begin(), memo.outputs.end());
        for (TensorInfo& output : outputs) {
            std::ranges::for_each(output.shape.dims, [&](Dim& dim) { dim = equal.find(dim); });
        }
        m_draft.setOutputs(id, std::move(outputs));
    }
}

} // namespace jitscope
