#pragma once

#include "engine/explain/facts/lazy_shapes.h"
#include "engine/explain/findings/finding.h"

#include <optional>

namespace jitscope {

namespace codes {
inline constexpr Code deviceCopy{"device-copy"};
} // namespace codes

/// One remark for all the tensors that are copied between the host and a GPU, with their bytes. Its instances are the
/// nodes at the host's end, those with the most bytes first.
std::optional<Finding> deviceCopyRemark(const Prediction& prediction, const LazyShapes& shapes);

} // namespace jitscope
