#pragma once

#include "engine/prepare/prepare.h"

#include <span>
#include <string_view>

namespace jitscope {

namespace codes {
inline constexpr Code selectImplementation{"select-implementation"};
} // namespace codes

/// TensorFlow rewrites and clusters a function that stays whole on its own, when it is called. This adds the graph of
/// each such call to `prepared`, unconnected to the rest and with the call's name before its own names. The calls in
/// `compiled` are passed over: they are part of a cluster, and so never called.
void addWholeFunctions(const WrittenGraph& written, const PrepareOptions& options, std::span<const WrittenId> compiled,
                       Prepared& prepared, const Job& job);

/// The call whose function a node of the rewritten graph is in; invalid for a node of the entry.
RewrittenId wholeCallAround(const Node& node);

/// As TensorFlow's dumps and profiles have it: without the name of that call.
std::string_view nameInOwnGraph(const GraphOf<RewrittenId>& graph, RewrittenId id);

} // namespace jitscope
