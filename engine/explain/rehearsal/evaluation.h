#pragma once

#include "engine/explain/rehearsal/step.h"

namespace jitscope::rehearsal {

/// Gives the outputs their shapes and elements by running the node's kernel, if every input is exact. The outputs must
/// be known to be small. Returns whether it could. `source` is what XLA knows of the results.
bool evaluate(Step& step, Source source);

} // namespace jitscope::rehearsal
