#pragma once

#include "engine/graph/graph.h"

#include <cstddef>
#include <vector>

namespace jitscope {

/// Calls `visit` for each id, and meanwhile starts to load the nodes that come next. A large graph does not fit
/// in the cache, so a pass that is not in the order of ids would mostly wait for memory.
template <typename Nodes, typename IdType, typename Visit>
void visitLookingAhead(const Nodes& nodes, const std::vector<IdType>& ids, const Visit& visit) {
    constexpr std::size_t lead = 6;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        if (i + (2 * lead) < ids.size()) {
            const Node& later = nodes[ids[i + (2 * lead)]];
            __builtin_prefetch(&later.name);
            __builtin_prefetch(&later.device);
            __builtin_prefetch(&later.controlInputs);
            __builtin_prefetch(&later.origin);
            const Node& soon = nodes[ids[i + lead]];
            __builtin_prefetch(soon.name.data());
            __builtin_prefetch(soon.device.data());
            __builtin_prefetch(soon.inputs.data());
        }
        visit(ids[i]);
    }
}

} // namespace jitscope
