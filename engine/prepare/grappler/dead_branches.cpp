#include "engine/graph/structure/fanout.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <map>
#include <set>

namespace jitscope {
namespace {

/// What can never run because one output of a switch is never taken.
struct DeadPart {
    std::set<DraftId> nodes;
    /// The merges at its edge that still have a live input, with their dead inputs.
    std::map<DraftId, std::set<std::size_t>> merges;
};

/// Nothing if the part cannot simply go: it holds a preserved node, or a merge whose index is read or that ends a case.
std::optional<DeadPart> deadPartFrom(const Draft& draft, Endpoint untaken) {
    DeadPart part;
    std::vector<Draft::Use> stack;
    std::ranges::copy_if(draft.uses(untaken.node), std::back_inserter(stack),
                         [&](Draft::Use use) { return draft.portOf(use) == untaken.port; });
    while (!stack.empty()) {
        const Draft::Use use = stack.back();
        stack.pop_back();
        const Node& node = draft[use.consumer];
        if (node.is(OpFamily::Merge)) {
            std::set<std::size_t>& deadInputs = part.merges[use.consumer];
            if (node.inputs.size() > 2 || draft.useCount({use.consumer, 1}) > 0) {
                return std::nullopt;
            }
            if (use.isControl) {
                continue;
            }
            deadInputs.insert(use.input);
            // A loop's merge is dead as soon as its way in is.
            if (deadInputs.size() < node.inputs.size() && !draft[node.inputs[use.input].node].is(OpFamily::Enter)) {
                continue;
            }
        }
        if (draft.marks(use.consumer).preserved || node.op == ops::ControlTrigger) {
            return std::nullopt;
        }
        if (part.nodes.insert(use.consumer).second) {
            stack.insert(stack.end(), draft.uses(use.consumer).begin(), draft.uses(use.consumer).end());
        }
    }
    std::erase_if(part.merges, [&](const auto& merge) { return part.nodes.contains(merge.first); });
    return part;
}

/// Whether some merge is left in a state that TensorFlow does not mend. It then removes no branch at all.
bool leavesOddMerge(const Draft& draft, const DeadPart& part) {
    return std::ranges::any_of(part.merges, [&](const auto& merge) {
        const auto& [id, deadInputs] = merge;
        return !part.nodes.contains(id) &&
               (draft.controlInputCount(id) > 0 || deadInputs.size() != 1 || draft.inputCount(id) != 2);
    });
}

} // namespace

void removeDeadBranches(Draft& draft) {
    DeadPart dead;
    std::vector<DraftId> switches;
    for (const DraftId id : draft.nodes()) {
        if (draft.def(id).type != ops::Switch || draft.marks(id).preserved) {
            continue;
        }
        const std::optional<double> taken = uniformValue(draft, draft.producer(id, 1));
        if (std::optional<DeadPart> part = taken ? deadPartFrom(draft, {id, taken == 0 ? 1 : 0}) : std::nullopt) {
            switches.push_back(id);
            dead.nodes.merge(part->nodes);
            for (auto& [merge, deadInputs] : part->merges) {
                dead.merges[merge].merge(deadInputs);
            }
        }
    }
    if (leavesOddMerge(draft, dead)) {
        return;
    }
    std::erase_if(dead.merges, [&](const auto& merge) { return dead.nodes.contains(merge.first); });
    for (const auto& [merge, deadInputs] : dead.merges) {
        changeOp(draft, merge, codes::deadBranches, ops::Identity);
        draft.setInputs(merge, {draft.input(merge, 1 - *deadInputs.begin())});
    }
    for (const DraftId id : dead.nodes) {
        draft.remove(id, Outcome::Kind::Pruned, codes::deadBranches);
    }
    for (const DraftId id : switches) {
        if (draft.has(id)) {
            draft.moveDataUses(id, std::array<Endpoint, 2>{{{id}, {id}}});
            changeOp(draft, id, codes::deadBranches, ops::Identity);
            keepInputs(draft, id, codes::deadBranches, {draft.input(id, 0)});
        }
    }
}

} // namespace jitscope
