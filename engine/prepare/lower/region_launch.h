#pragma once

#include "engine/graph/basics/notice.h"
#include "engine/prepare/draft.h"

#include <optional>

namespace jitscope {

/// Moves each xla.compile region into a function and puts an XlaLaunch in its place. Changes nothing and returns
/// TensorFlow's error when a tensor leaves a region undeclared.
std::optional<Notice> launchRegions(Draft& draft);

} // namespace jitscope
