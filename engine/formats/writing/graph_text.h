#pragma once

#include "engine/graph/graph.h"

#include <string>

namespace jitscope {

/// A graph made in memory and its function library, as GraphDef text that TensorFlow and parseModel() read.
std::string toGraphDefText(const Graph& graph);

} // namespace jitscope
