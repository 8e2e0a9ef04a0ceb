#pragma once

#include "engine/graph/functions/instantiate.h"

namespace jitscope::runtime {

namespace codes {
inline constexpr Code noGradient{"no-gradient"};
} // namespace codes

/// What a SymbolicGradient node of `forward`, a function or an op, runs: it takes the inputs and a gradient for each
/// output, and gives a gradient for each input. Throws a Model error that lists the ops that have no gradient.
Instance gradientOf(const std::shared_ptr<const Library>& library, const FunctionRef& forward);

} // namespace jitscope::runtime
