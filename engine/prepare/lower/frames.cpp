#include "engine/prepare/lower/frames.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {

PerNode<NodeId> frameAnchors(const Draft& draft) {
    const std::vector<NodeId> nodes = draft.nodes();
    std::unordered_map<std::string_view, NodeId> anchorOfFrame;
    for (const NodeId id : nodes) {
        if (draft[id].is(OpFamily::Merge) && draft[draft.producer(id, 0)].is(OpFamily::Enter)) {
            anchorOfFrame.emplace(draft[draft.producer(id, 0)].attr("frame_name").asString(), id);
        }
    }
    if (anchorOfFrame.empty()) {
        return {};
    }

    PerNode<NodeId> anchors(draft.idLimit());
    std::unordered_map<NodeId, NodeId> outerAnchors;
    std::vector<bool> seen(draft.idLimit());
    std::vector<NodeId> stack;
    std::ranges::copy_if(nodes, std::back_inserter(stack),
                         [&](NodeId id) { return draft[id].inputs.empty() && draft[id].controlInputs.empty(); });
    while (!stack.empty()) {
        const NodeId id = stack.back();
        stack.pop_back();
        const NodeId onward = draft[id].is(OpFamily::Exit) ? outerAnchors[anchors[id]] : anchors[id];
        for (const Draft::Use use : draft.uses(id)) {
            if (seen[use.consumer.index()]) {
                continue;
            }
            seen[use.consumer.index()] = true;
            stack.push_back(use.consumer);
            anchors[use.consumer] = onward;
            if (draft[use.consumer].is(OpFamily::Enter)) {
                anchors[use.consumer] = anchorOfFrame[draft[use.consumer].attr("frame_name").asString()];
                outerAnchors.emplace(anchors[use.consumer], onward);
            }
        }
    }
    return anchors;
}

} // namespace jitscope
