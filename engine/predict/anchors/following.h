#pragma once

#include "engine/graph/basics/notice.h"
#include "engine/predict/opened_graph.h"
#include "engine/scopes/project.h"

#include <optional>

/// Keeps edits on the nodes that they were made on when the model changes.
namespace jitscope {

namespace codes {
inline constexpr Code editsFollowed{"edits-followed"};
} // namespace codes

/// Gives anchors to the paths that have none. The project must have followed this graph.
void anchorEdits(Project& project, const OpenedGraph& graph);

/// Gives each path the name that its node has in this graph, or strands it where that is not certain. Costs next to
/// nothing for the model that the edits were made on. Returns a remark if some name has changed.
std::optional<Notice> followModel(Project& project, const OpenedGraph& graph);

/// Takes the stranded paths as they are.
void trustNames(Project& project);

} // namespace jitscope
