#pragma once

#include "engine/cluster/compilability.h"
#include "engine/explain/facts/lazy_shapes.h"
#include "engine/explain/findings/finding.h"

#include <vector>

namespace jitscope {

struct BlockerOptions {
    CheckOptions check;
    /// Without code that must be compiled, judge the entry as though it had jit_compile=True.
    bool orWholeEntry = false;
    /// Judge the entry so, whatever else must be compiled.
    bool wholeEntry = false;
};

struct Blockers {
    /// The jit_compile calls and the first node of each compile region, in the painted graph.
    std::vector<NodeId> units;
    bool coversWholeEntry = false;
    /// Errors for what stops compilation; lesser findings for what XLA ignores or compiles again.
    std::vector<Finding> findings;
};

/// Everything that stops the code that must be compiled, judged on the graph as written.
Blockers findBlockers(const Prediction& prediction, const LazyShapes& shapes, const BlockerOptions& options,
                      const Job& job = {});

/// Whether a call would compile if it were given jit_compile=True.
bool wouldCompile(const Prediction& prediction, const LazyShapes& shapes, NodeId call);

/// The options with which code that must be compiled is judged on the project's target.
CheckOptions mustCompileOptions(const Prediction& prediction);

} // namespace jitscope
