#pragma once

#include "tests/fuzz/targets/mutation.h"

namespace jitscope::fuzz {

/// Edits a binary GraphDef so that it still parses: it adds, drops, renames and rewires nodes, and changes their ops,
/// devices and attributes and the signatures of functions. Many edits leave a graph that TensorFlow would refuse.
std::string mutateGraph(std::string_view graphDef, Random& random);

} // namespace jitscope::fuzz
