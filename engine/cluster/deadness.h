#pragma once

#include "engine/cluster/frames.h"
#include "engine/cluster/terms.h"

namespace jitscope::cluster {

/// When each node is alive. Nodes can share a cluster only if their terms are the same.
struct Deadness {
    Terms terms;
    PerVertex<TermId> termOf;

    /// Every node is always alive.
    static Deadness trivial(std::size_t vertexCount);
};

/// Throws a PassFailure for loops that TensorFlow cannot analyse.
Deadness analyseDeadness(const NumberedGraph& graph, const LoopFrames& loops);

} // namespace jitscope::cluster
