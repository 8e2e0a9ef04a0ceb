#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/project.h"

#include <functional>
#include <span>
#include <string_view>
#include <vector>

/// A group is a name scope with its slash, "encoder/layer_0/". An edit that names it holds for whatever is in it, so
/// it is short, and outlasts changes to the layer.
namespace jitscope {

/// Among exceptions and overrides, which otherwise name single nodes.
inline bool isGroupPath(std::string_view path) { return path.ends_with('/'); }

/// The outermost groups that have a compute op among `nodes`, and no node outside them. Only the nodes that matter are
/// looked at. Sorted, and views of the graph's names.
std::vector<std::string_view> groupsFilledBy(const WrittenGraph& written, std::span<const WrittenId> nodes,
                                             const std::function<bool(WrittenId)>& matters);
/// The one of those that holds a name; empty when none does.
std::string_view groupAround(std::span<const std::string_view> groups, std::string_view name);

/// As paintNodes(), but the groups that the nodes fill become prefixes of the scope.
void paintGroups(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes, ScopeId scope);

} // namespace jitscope
