#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/project.h"
#include "tests/fuzz/targets/mutation.h"

namespace jitscope::fuzz {

/// Flags, passes and an entry, each of which is mostly the default.
Settings randomSettings(const Graph& stored, Random& random);

/// Adds scopes, overrides, compile regions and jit_compile on nodes of the graph, whether they make sense or not.
void addRandomEdits(Project& project, const WrittenGraph& written, Random& random);

} // namespace jitscope::fuzz
