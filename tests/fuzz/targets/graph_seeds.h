#pragma once

#include "tests/fuzz/targets/target.h"

namespace jitscope::fuzz {

/// Small binary GraphDefs: those of our fixtures, and pieces of the larger ones, which would slow fuzzing down.
Inputs smallGraphs(const std::filesystem::path& sourceDir);

} // namespace jitscope::fuzz
