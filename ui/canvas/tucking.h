#pragma once

#include "ui/canvas/shown_graph.h"

namespace jitscope {

/// A variable, or the argument through which a function gets one.
bool isVariableHandle(const Node& node);

/// For each constant, variable and variable read, the consumer that it is drawn as a part of; invalid for the nodes
/// that get a box. A host is never tucked itself.
PerNode<NodeId> chooseHosts(const ShownGraph& shown);

} // namespace jitscope
