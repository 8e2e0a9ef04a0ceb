#pragma once

#include <string>
#include <string_view>

namespace jitscope {

/// What a file that is not ours is, and the way from there to a graph; empty when its start is not recognised.
std::string describeForeignFile(std::string_view start);

} // namespace jitscope
