#pragma once

#include "engine/graph/basics/ids.h"

#include <vector>

namespace jitscope {

/// The first occurrence of each id, in order.
std::vector<WrittenId> distinct(std::vector<WrittenId> ids);

} // namespace jitscope
