#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

/// The remapper sorts depth first. Later sorts break their ties by this order.
void sortDepthFirst(Draft& draft) {
    struct Step {
        NodeId id;
        bool isLeaving = false;
    };
    const std::vector<NodeId> nodes = draft.nodes();
    PerNode<std::size_t> positionOf(draft.idLimit());
    std::vector<Step> stack;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        positionOf[nodes[i]] = i;
        if (draft[nodes[i]].inputs.empty() && draft[nodes[i]].controlInputs.empty()) {
            stack.push_back({nodes[i]});
        }
    }
    std::vector<bool> seen(draft.idLimit());
    std::vector<NodeId> order;
    std::vector<Draft::Use> uses;
    while (!stack.empty()) {
        const Step step = stack.back();
        stack.pop_back();
        if (step.isLeaving) {
            order.push_back(step.id);
        } else if (!seen[step.id.index()]) {
            seen[step.id.index()] = true;
            stack.push_back({.id = step.id, .isLeaving = true});
            uses.assign(draft.uses(step.id).begin(), draft.uses(step.id).end());
            std::ranges::sort(uses, {},
                              [&](Draft::Use use) { return std::pair(draft.portOf(use), positionOf[use.consumer]); });
            for (const Draft::Use use : uses) {
                if (!seen[use.consumer.index()] &&
                    !(draft[step.id].is(OpFamily::NextIteration) && draft[use.consumer].is(OpFamily::Merge))) {
                    stack.push_back({use.consumer});
                }
            }
        }
    }
    if (order.size() == nodes.size()) {
        std::ranges::reverse(order);
        draft.setOrder(std::move(order));
    }
}

} // namespace

void remap(Draft& draft, const PrepareOptions& options) {
    sortDepthFirst(draft);
    std::vector<NodeId> nodes = draft.nodes();
    // Consumers first, so that the longest chain is found.
    std::ranges::reverse(nodes);
    for (const NodeId id : nodes) {
        if (!draft.has(id) || draft[id].inputs.empty() || draft.marks(id).fed ||
            (options.jitIsOn && (options.remapperSeesCpuJit || !isOnDevice(draft[id], "CPU")))) {
            continue;
        }
        if (!fuseContraction(draft, id, options.onednn) && !(options.onednn && fuseForOnednn(draft, id))) {
            splitBatchNorm(draft, id);
        }
    }
    draft.fillGaps();
}

} // namespace jitscope
