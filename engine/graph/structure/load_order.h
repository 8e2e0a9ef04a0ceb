#pragma once

#include "engine/graph/graph.h"

#include <vector>

namespace jitscope {

/// The order in which TensorFlow numbers nodes when it loads a graph: always the first ready node of the file, where
/// a loop's Merge does not wait for its back edge. Nodes on or after any other cycle are left out.
std::vector<NodeId> loadOrder(const Graph& graph);

template <typename IdType> std::vector<IdType> loadOrder(const GraphOf<IdType>& graph) {
    return idsAs<IdType>(loadOrder(static_cast<const Graph&>(graph)));
}

} // namespace jitscope
