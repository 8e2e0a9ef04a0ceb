#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/gpu/gpu_rewrites.h"
#include "engine/prepare/grappler/gpu/type_slots.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_set>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::mixedPrecision;

bool mayChange(const Draft& draft, DraftId id) {
    return !draft.marks(id).preserved && draft.deviceOf(id).kind == DeviceType::Kind::Gpu;
}

/// Decides which float32 slots become float16.
class Chooser {
public:
    Chooser(const Draft& draft, TypeSlots& slots) : m_draft(draft), m_slots(slots) {}

    std::unordered_set<SlotId> run() && {
        const Slots gainers = all([&](SlotId id) { return is(id, traits::gainsFromFloat16) && canBeHalf(id); });
        if (gainers.empty()) {
            return {};
        }
        findLists();
        m_half = gainers;

        // What needs the range of float32 passes that on, as far as there is arithmetic that could overflow.
        const auto isNeutral = [&](SlotId id) { return is(id, traits::neutralToFloat16); };
        const auto needsRange = [&](SlotId id) { return is(id, traits::unsafeInFloat16); };
        const Slots beforeArithmetic = spread(
            all([&](SlotId id) { return needsRange(id) || is(id, traits::safeInFloat16); }), Way::Back, isNeutral);
        m_wide.merge(spread(all(needsRange), Way::On,
                            [&](SlotId id) { return beforeArithmetic.contains(id) && !m_wide.contains(id); }));
        settleLists();

        const auto isFree = [&](SlotId id) { return !m_wide.contains(id) && canBeHalf(id); };
        const Slots afterGainers = spread(gainers, Way::On, [&](SlotId id) {
            return (isNeutral(id) || is(id, traits::safeInFloat16)) && isFree(id);
        });
        m_half = spread(gainers, Way::Back, [&](SlotId id) { return afterGainers.contains(id); });
        m_half =
            spread(m_half, Way::Both, [&](SlotId id) { return isNeutral(id) && isFree(id) && !readsVariable(id); });
        settleLists();
        std::ranges::for_each(m_slots.ids().toVector(), [&](SlotId id) { settleLoopEnd(id); });
        m_half.merge(all([&](SlotId id) { return castsOnlyForHalf(id); }));
        return std::move(m_half);
    }

private:
    using Slots = std::unordered_set<SlotId>;
    using Test = std::function<bool(SlotId)>;
    enum class Way : std::uint8_t { On, Back, Both };

    [[nodiscard]] const Node& nodeOf(SlotId id) const { return m_draft[m_slots[id].node]; }
    [[nodiscard]] bool is(SlotId id, const OpTrait& trait) const {
        return m_slots[id].type == DataType::Float32 && nodeOf(id).is(trait);
    }

    [[nodiscard]] Slots all(const Test& test) const {
        Slots found;
        for (const SlotId id : m_slots.ids()) {
            if (test(id)) {
                found.insert(id);
            }
        }
        return found;
    }

    /// Adds all that can be reached through slots that pass a test.
    [[nodiscard]] Slots spread(Slots reached, Way way, const Test& test) const {
        std::vector<SlotId> stack(reached.begin(), reached.end());
        const auto visit = [&](SlotId id) {
            if (!reached.contains(id) && test(id)) {
                reached.insert(id);
                stack.push_back(id);
            }
        };
        while (!stack.empty()) {
            const TypeSlot& slot = m_slots[stack.back()];
            stack.pop_back();
            if (way != Way::Back) {
                std::ranges::for_each(slot.consumers, visit);
            }
            if (way != Way::On) {
                std::ranges::for_each(slot.producers, visit);
            }
        }
        return reached;
    }

    [[nodiscard]] bool canBeHalf(SlotId id) const {
        const TypeSlot& slot = m_slots[id];
        const Node& node = nodeOf(id);
        if (slot.attr.empty() || !mayChange(m_draft, slot.node)) {
            return false;
        }
        const Node changed{.op = node.op, .def = node.def, .attrs = withType(node, slot, DataType::Float16)};
        return node.is(traits::gainsFromFloat16) || m_draft.deviceOf(slot.node).kernelFor(changed) != nullptr;
    }

    /// The Identity of an old-style variable gives its value at the time of use, which a cast in front would not.
    [[nodiscard]] bool readsVariable(SlotId slot) const {
        DraftId id = m_slots[slot].node;
        while (m_draft.op(id) == ops::Enter) {
            id = m_draft.producer(id, 0);
        }
        return m_draft.op(id) == ops::Identity &&
               isOneOf(m_draft.op(m_draft.producer(id, 0)), {ops::Variable, ops::VariableV2});
    }

    /// All ops on one tensor list must agree on the type of its elements, and one that leaves the graph keeps it.
    void findLists() {
        Slots seen;
        for (const SlotId start : m_slots.ids()) {
            if (m_slots[start].type != DataType::Variant || !m_slots.ofElements(m_slots[start].node) ||
                seen.contains(start)) {
                continue;
            }
            const Slots handles = spread({start}, Way::Both, [](SlotId) { return true; });
            seen.insert(handles.begin(), handles.end());
            std::vector<SlotId>& members = m_lists.emplace_back();
            bool isFixed = false;
            for (const SlotId handle : handles) {
                if (const SlotId elements = m_slots.ofElements(m_slots[handle].node)) {
                    members.push_back(elements);
                    isFixed = isFixed || !mayChange(m_draft, m_slots[handle].node);
                    joinWriters(handle, elements);
                }
                isFixed = isFixed || nodeOf(handle).is(traits::hidesLists) || nodeOf(handle).is(OpFamily::FunctionCall);
            }
            if (isFixed) {
                m_wide.insert(members.begin(), members.end());
            }
        }
    }

    /// What is read from a list comes from those who wrote to it, as though along an edge.
    void joinWriters(SlotId handle, SlotId elements) {
        if (!nodeOf(handle).is(traits::listReader)) {
            return;
        }
        for (const SlotId earlier :
             spread({handle}, Way::Back, [&](SlotId id) { return mayChange(m_draft, m_slots[id].node); })) {
            if (const SlotId written = m_slots.ofElements(m_slots[earlier].node);
                written && !m_slots[written].producers.empty() && !nodeOf(earlier).is(traits::listReader)) {
                m_slots.join(written, elements);
            }
        }
    }

    void settleLists() {
        for (const std::vector<SlotId>& members : m_lists) {
            if (std::ranges::any_of(members, [&](SlotId id) { return m_wide.contains(id); })) {
                m_wide.insert(members.begin(), members.end());
                std::ranges::for_each(members, [&](SlotId id) { m_half.erase(id); });
            } else if (std::ranges::any_of(members, [&](SlotId id) { return m_half.contains(id); })) {
                m_half.insert(members.begin(), members.end());
            }
        }
    }

    [[nodiscard]] bool feedsOnlyHalf(SlotId id) const {
        const std::vector<SlotId>& consumers = m_slots[id].consumers;
        return !consumers.empty() && std::ranges::all_of(consumers, [&](SlotId each) { return m_half.contains(each); });
    }

    /// No cast can stand between a NextIteration and its Merge.
    void settleLoopEnd(SlotId id) {
        if (!nodeOf(id).is(OpFamily::NextIteration)) {
            return;
        }
        if (feedsOnlyHalf(id)) {
            m_half.insert(id);
        } else {
            m_half.erase(id);
            std::ranges::for_each(m_slots[id].consumers, [&](SlotId merge) { m_half.erase(merge); });
        }
    }

    [[nodiscard]] bool castsOnlyForHalf(SlotId id) const {
        return nodeOf(id).op == ops::Cast && m_slots[id].attr == "DstT" && !m_draft.marks(m_slots[id].node).preserved &&
               feedsOnlyHalf(id);
    }

    const Draft& m_draft;
    TypeSlots& m_slots;
    Slots m_half;
    /// Those that have to stay float32.
    Slots m_wide;
    /// The slots of the elements, for each list.
    std::vector<std::vector<SlotId>> m_lists;
};

/// The first version of the op has one type for the data and the statistics.
void upgradeBatchNorm(Draft& draft, DraftId id) {
    if (isOneOf(draft.op(id), {ops::FusedBatchNorm, ops::FusedBatchNormGrad}) && mayChange(draft, id)) {
        AttrMap attrs = draft[id].attrs;
        attrs.set("U", AttrValue::ofType(DataType::Float32));
        draft.become(id, rewrite, OpType(concat(draft.op(id), "V2")), std::move(attrs));
    }
}

/// One cast serves all the consumers of a tensor that take the other type.
void addCasts(Draft& draft, DraftId id, const TypeSlots& slots, const std::unordered_set<SlotId>& half) {
    std::map<int, DraftId> casts;
    for (const Draft::Use use : std::vector(draft.uses(id).begin(), draft.uses(id).end())) {
        const Endpoint tensor{id, draft.portOf(use)};
        const bool narrows = !half.contains(slots.ofOutput(tensor));
        if (use.isControl || narrows != half.contains(slots.ofInput(use.consumer, use.input))) {
            continue;
        }
        DraftId& cast = casts[tensor.port];
        if (!cast) {
            const DataType to = narrows ? DataType::Float16 : DataType::Float32;
            cast = draft.derive(
                id, rewrite,
                concat(draft[id].name, '-', tensor.port, "-CastToFp", narrows ? 16 : 32, "-0-AutoMixedPrecision"),
                ops::Cast, {tensor},
                AttrMap({{"SrcT", AttrValue::ofType(narrows ? DataType::Float32 : DataType::Float16)},
                         {"DstT", AttrValue::ofType(to)}}));
            draft.setShape(cast, to, draft.shape(tensor));
        }
        draft.setInput(use.consumer, use.input, {cast});
    }
}

} // namespace

void mixPrecision(Draft& draft, const PrepareOptions& options) {
    if (!options.mixedPrecision || draft.machine().target != Target::Gpu) {
        return;
    }
    const std::vector<DraftId> nodes = draft.nodes();
    std::ranges::for_each(nodes, [&](DraftId id) { upgradeBatchNorm(draft, id); });
    TypeSlots slots(draft);
    const std::unordered_set<SlotId> half = Chooser(draft, slots).run();
    for (const SlotId id : half) {
        const Node& node = draft[slots[id].node];
        draft.become(slots[id].node, rewrite, node.op, withType(node, slots[id], DataType::Float16));
    }
    std::ranges::for_each(nodes, [&](DraftId id) { addCasts(draft, id, slots, half); });
}

} // namespace jitscope
