#pragma once

#include "engine/kernels/kernel.h"

#include <optional>
#include <vector>

namespace jitscope::kernels {

/// Runs one node for an analysis that needs its values. Nothing where Registry::plain() lacks the op, or it fails.
std::optional<std::vector<Tensor>> evaluate(const Node& node, std::vector<Tensor> inputs);

} // namespace jitscope::kernels
