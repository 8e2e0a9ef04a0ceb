#pragma once

#include "engine/graph/basics/notice.h"
#include "engine/graph/graph.h"

#include <memory>
#include <vector>

namespace jitscope {

namespace codes {
inline constexpr Code missingInput{"missing-input"};
inline constexpr Code duplicateName{"duplicate-name"};
} // namespace codes

/// Builds a graph whose ids are the positions in `nodes`. Inputs that name no node and repeated names are reported
/// in `notices`, with ids of the new graph.
GraphOf<StoredId> resolveGraph(std::vector<NodeDef> nodes, std::shared_ptr<const Library> library,
                               std::vector<NoticeAbout<StoredId>>& notices);

/// The reverse, for one node. Inputs that name no node are left out.
NodeDef toNodeDef(const Graph& graph, NodeId id);

} // namespace jitscope
