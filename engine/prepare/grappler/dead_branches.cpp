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

/// Nothing if the part cannot simply go: it holds a preserved node, or a merge's index is read.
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
            if (use.isControl) {
                continue;
            }
            std::set<std::size_t>& deadInputs = part.merges[use.consumer];
            deadInputs.insert(use.input);
            if (draft.useCount({use.consumer, 1}) > 0) {
                return std::nullopt;
            }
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

void removePart(Draft& draft, const DeadPart& part) {
    for (const auto& [merge, deadInputs] : part.merges) {
        std::vector<Endpoint> live;
        for (std::size_t i = 0; i < draft[merge].inputs.size(); ++i) {
            if (!deadInputs.contains(i)) {
                live.push_back(draft.input(merge, i));
            }
        }
        if (live.size() == 1) {
            changeOp(draft, merge, codes::deadBranches, ops::Identity);
        } else {
            draft.setAttr(merge, "N", AttrValue::ofInt(std::ssize(live)));
        }
        draft.setInputs(merge, std::move(live));
    }
    for (const DraftId id : part.nodes) {
        draft.remove(id, Outcome::Kind::Pruned, codes::deadBranches);
    }
}

} // namespace

void removeDeadBranches(Draft& draft) {
    for (const DraftId id : draft.nodes()) {
        if (!draft.has(id) || draft.def(id).type != ops::Switch || draft.marks(id).preserved) {
            continue;
        }
        const std::optional<double> taken = uniformValue(draft, draft.producer(id, 1));
        const int port = taken == 0 ? 0 : 1;
        const std::optional<DeadPart> part = taken ? deadPartFrom(draft, {id, 1 - port}) : std::nullopt;
        if (!part) {
            continue;
        }
        removePart(draft, *part);
        if (draft.has(id)) {
            draft.moveDataUses(id, std::array<Endpoint, 2>{{{id}, {id}}});
            changeOp(draft, id, codes::deadBranches, ops::Identity);
            keepInputs(draft, id, codes::deadBranches, {draft.input(id, 0)});
        }
    }
}

} // namespace jitscope
