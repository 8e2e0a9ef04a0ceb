#include "engine/prepare/lower/frames.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {

IdVector<DraftId, DraftId> frameAnchors(const Draft& draft) {
    const std::vector<DraftId> nodes = draft.nodes();
    std::unordered_map<std::string_view, DraftId> anchorOfFrame;
    for (const DraftId id : nodes) {
        if (draft[id].is(OpFamily::Merge) && draft[draft.producer(id, 0)].is(OpFamily::Enter)) {
            anchorOfFrame.emplace(draft[draft.producer(id, 0)].attr("frame_name").asString(), id);
        }
    }
    if (anchorOfFrame.empty()) {
        return {};
    }

    IdVector<DraftId, DraftId> anchors(draft.idLimit());
    std::unordered_map<DraftId, DraftId> outerAnchors;
    std::vector<bool> seen(draft.idLimit());
    std::vector<DraftId> stack;
    std::ranges::copy_if(nodes, std::back_inserter(stack),
                         [&](DraftId id) { return draft[id].inputs.empty() && draft[id].controlInputs.empty(); });
    while (!stack.empty()) {
        const DraftId id = stack.back();
        stack.pop_back();
        const DraftId onward = draft[id].is(OpFamily::Exit) ? outerAnchors[anchors[id]] : anchors[id];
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
