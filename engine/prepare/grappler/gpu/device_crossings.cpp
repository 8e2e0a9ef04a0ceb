#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/gpu/gpu_rewrites.h"

#include <algorithm>
#include <map>

namespace jitscope {

bool addsCrossings(const Draft& draft, DraftId id, std::span<const DraftId> consumers) {
    const auto consumersApartFrom = [&](DraftId node) {
        return std::ranges::count_if(consumers, [&](DraftId each) { return draft[each].device != draft[node].device; });
    };
    const std::ptrdiff_t leaving = consumersApartFrom(id);
    std::ptrdiff_t arriving = 0;
    std::ptrdiff_t afterwards = 0;
    draft.forEachProducer(id, [&](DraftId producer) {
        const bool isElsewhere = draft[producer].device != draft[id].device;
        arriving += isElsewhere ? 1 : 0;
        afterwards += isElsewhere ? consumersApartFrom(producer) : leaving;
    });
    // An identity between two other devices may be there to stage a copy.
    const bool stages = draft.op(id) != ops::NoOp && arriving > 0 && leaving > 0 && afterwards > 0;
    return stages || afterwards > arriving + leaving;
}

void groupCrossingControls(Draft& draft) {
    if (draft.machine().target == Target::Cpu) {
        return;
    }
    for (const DraftId id : draft.nodes()) {
        const Node& node = draft[id];
        std::map<std::string_view, std::vector<DraftId>> elsewhere;
        std::vector<DraftId> kept;
        for (const DraftId control : node.controlInputs) {
            (draft[control].device == node.device ? kept : elsewhere[draft[control].device]).push_back(control);
        }
        if (kept.size() + elsewhere.size() == node.controlInputs.size()) {
            continue;
        }
        int number = 0;
        const auto freeName = [&] {
            std::string name;
            const auto isTaken = [&](DraftId control) { return draft[control].name == name; };
            do {
                name = concat("GroupCrossDeviceControlEdges_", number++, '/', node.name);
            } while (std::ranges::any_of(node.controlInputs, isTaken));
            return name;
        };
        for (const auto& [device, controls] : elsewhere) {
            DraftId only = controls.front();
            if (controls.size() > 1) {
                only = draft.derive(id, codes::simplifyDependencies, freeName(), ops::NoOp);
                draft.setDevice(only, std::string(device));
                draft.setControls(only, controls);
            }
            kept.push_back(only);
        }
        draft.setControls(id, kept);
    }
}

} // namespace jitscope
