#pragma once

#include "engine/jit/lowering/subgraph.h"

#include <string>
#include <string_view>
#include <vector>

namespace jitscope::jit {

/// On the node that stands for a part: its place among the parts.
inline constexpr std::string_view partAttr = "_jitscope_part";

/// Nodes to be run as one. No path may leave them and come back.
struct Part {
    std::string name;
    std::vector<NodeId> nodes;
};

struct Outlined {
    /// The old graph with a launch node for each part, which takes over the part's edges. No id changes.
    Graph graph;
    runtime::Ports ports;
    /// One for each part.
    std::vector<Subgraph> bodies;
};

/// The nodes that running the ports needs, without feeds and placeholders.
std::vector<NodeId> neededNodes(const Graph& graph, const runtime::Ports& ports);

/// Every node of a part must be needed.
Outlined outline(const Graph& graph, const runtime::Ports& ports, const std::vector<Part>& parts);

/// A body that runs one node on its arguments.
Subgraph bodyAround(const Node& node, const std::shared_ptr<const Library>& library);

} // namespace jitscope::jit
