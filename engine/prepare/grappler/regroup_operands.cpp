#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <deque>
#include <map>

/// Two rewrites that take a tree of one associative op apart and put it together again.
namespace jitscope {
namespace {

struct Group {
    /// The nodes below the root.
    std::vector<DraftId> inner;
    /// From left to right.
    std::vector<Endpoint> operands;
};

/// Whether the shapes say how a node broadcasts its operands.
bool broadcastsPlainly(const Draft& draft, DraftId id) {
    const Shape& result = draft.shape({id});
    const auto fits = [&](Endpoint input) {
        const Shape& shape = draft.shape(input);
        return shape.hasRank && shape.rank() <= result.rank() &&
               std::equal(shape.dims.rbegin(), shape.dims.rend(), result.dims.rbegin(),
                          [](std::int64_t dim, std::int64_t full) { return dim == full || dim == 1; });
    };
    return draft.inputCount(id) > 0 && std::ranges::all_of(draft[id].inputs, fits);
}

/// A quick test that most roots fail: without such an operand, a group has no inner nodes.
template <typename Predicate> bool readsLink(const Draft& draft, DraftId root, const Predicate& belongs) {
    return std::ranges::any_of(draft.dataInputs(root), [&](const Draft::Input& input) {
        return isLink(draft, input.tensor.node) && belongs(input.tensor.node);
    });
}

template <typename Predicate> Group groupAt(const Draft& draft, DraftId root, const Predicate& belongs) {
    Group group;
    std::vector<Endpoint> stack(draft[root].inputs.rbegin(), draft[root].inputs.rend());
    while (!stack.empty()) {
        const Endpoint tensor = stack.back();
        const Node& node = draft[tensor.node];
        stack.pop_back();
        if (belongs(tensor.node) && isLink(draft, tensor.node) && node.device == draft[root].device &&
            broadcastsPlainly(draft, tensor.node)) {
            group.inner.push_back(tensor.node);
            stack.insert(stack.end(), node.inputs.rbegin(), node.inputs.rend());
        } else {
            group.operands.push_back(tensor);
        }
    }
    return group;
}

/// Orders shapes by their number of elements, taking an unknown dimension to be large.
std::pair<std::ptrdiff_t, double> sizeOf(const Shape& shape) {
    double known = 1;
    for (const std::int64_t dim : shape.dims) {
        known *= dim < 0 ? 1 : static_cast<double>(dim);
    }
    return {std::ranges::count_if(shape.dims, [](std::int64_t dim) { return dim < 0; }), known};
}

/// The operands by shape, smallest first.
std::vector<std::vector<Endpoint>> byShape(const Draft& draft, const std::vector<Endpoint>& operands) {
    std::vector<std::vector<Endpoint>> classes;
    std::map<std::vector<std::int64_t>, std::size_t> places;
    for (const Endpoint operand : operands) {
        const auto [place, isNew] = places.try_emplace(draft.shape(operand).dims, classes.size());
        if (isNew) {
            classes.emplace_back();
        }
        classes[place->second].push_back(operand);
    }
    std::ranges::stable_sort(classes, {}, [&](const auto& each) { return sizeOf(draft.shape(each.front())); });
    return classes;
}

} // namespace

DraftId regroupSums(Draft& draft, DraftId id) {
    // AddN does not broadcast, so it must be certain which shapes are equal.
    const auto isSum = [&](DraftId each) {
        return traits::sum.holdsFor(draft.def(each).type) && !draft.marks(each).regrouped &&
               typeAttr(draft[each]) != DataType::String && isSymbolic(draft.shape({each}));
    };
    if (!traits::sum.holdsFor(draft.op(id)) || !readsLink(draft, id, isSum) || !isSum(id) ||
        draft.marks(id).preserved || draft.hasControlEdges(id) || !broadcastsPlainly(draft, id)) {
        return {};
    }
    const Group group = groupAt(draft, id, isSum);
    if (group.inner.empty()) {
        return {};
    }
    const Node& root = draft[id];
    const auto add = [&](std::string_view part, OpType op, std::vector<Endpoint> inputs) {
        const auto count = std::ssize(inputs);
        const DraftId sum = draft.derive(id, codes::regroupSums, arithmeticName(root, concat("AddOpsRewrite", part)),
                                         op, std::move(inputs), typeAttrs(typeAttr(root)));
        if (draft[sum].op == ops::AddN) {
            draft.setAttr(sum, "N", AttrValue::ofInt(count));
        }
        draft.marks(sum).regrouped = true;
        refreshShape(draft, sum);
        return Endpoint{sum};
    };
    const std::vector<std::vector<Endpoint>> classes = byShape(draft, group.operands);
    std::vector<Endpoint> parts;
    for (const std::vector<Endpoint>& operands : classes) {
        const std::string part = classes.size() == 1 ? "" : concat("_Leaf_", parts.size());
        parts.push_back(operands.size() == 1 ? operands.front() : add(part, ops::AddN, operands));
    }
    Endpoint total = parts.front();
    for (std::size_t i = 1; i < parts.size(); ++i) {
        total = add(i + 1 == parts.size() ? "" : concat("_Internal_", i - 1), ops::AddV2, {total, parts[i]});
    }
    draft.setInfo(total.node, Endpoint{id});
    draft.supersede(id, Outcome::Kind::Fused, codes::regroupSums, total.node);
    for (const DraftId inner : group.inner) {
        draft.supersede(inner, Outcome::Kind::Fused, codes::regroupSums, total.node);
        draft.marks(inner).regrouped = true;
    }
    draft.marks(id).regrouped = true;
    return total.node;
}

DraftId minimizeBroadcasts(Draft& draft, DraftId id) {
    const auto isLikeRoot = [&](DraftId each) {
        return &draft.def(each) == &draft.def(id) && draft.inputCount(each) == 2 && !draft.marks(each).reordered;
    };
    if ((draft.op(id) != ops::Mul && !isAdd(draft, id)) || !isLikeRoot(id) || !readsLink(draft, id, isLikeRoot) ||
        !broadcastsPlainly(draft, id)) {
        return {};
    }
    Group group = groupAt(draft, id, isLikeRoot);
    const auto size = [&](Endpoint tensor) { return sizeOf(draft.shape(tensor)); };
    const auto isLikeFirst = [&](Endpoint each) { return draft.shape(each) == draft.shape(group.operands.front()); };
    if (group.inner.empty() || std::ranges::all_of(group.operands, isLikeFirst)) {
        return {};
    }
    std::ranges::stable_sort(group.operands, {}, size);
    std::deque<Endpoint> pending(group.operands.begin(), group.operands.end());
    // With an odd number, the largest joins last.
    const Endpoint largest = pending.back();
    const bool isOdd = pending.size() % 2 != 0;
    if (isOdd) {
        pending.pop_back();
    }
    const auto combine = [&](DraftId node, Endpoint left, Endpoint right) {
        draft.setInputs(node, {left, right});
        draft.marks(node).reordered = true;
        if (node != id) {
            refreshShape(draft, node);
        }
        return Endpoint{node};
    };
    while (pending.size() > 1) {
        const DraftId node = group.inner.empty() ? id : group.inner.back();
        group.inner.resize(group.inner.size() - (group.inner.empty() ? 0 : 1));
        const Endpoint combined = combine(node, pending[0], pending[1]);
        pending.erase(pending.begin(), pending.begin() + 2);
        // A wide tree is best, unless that would broadcast a small result early.
        const bool staysSmall = pending.size() >= 2 && size(pending[0]) < size(pending[1]);
        pending.insert(staysSmall ? pending.begin() : pending.end(), combined);
    }
    if (isOdd) {
        combine(id, pending.front(), largest);
    }
    return id;
}

} // namespace jitscope
