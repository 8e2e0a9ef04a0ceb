#pragma once

#include "ui/canvas/scene/picture.h"

#include <string>

namespace jitscope {

/// The boxes that a frame shows, in Graphviz's language: open groups as its clusters, and closed ones as nodes.
std::string toDot(const Frame& frame);

} // namespace jitscope
