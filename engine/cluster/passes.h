#pragma once

#include "engine/cluster/cluster_graph.h"
#include "engine/cluster/devices.h"
#include "engine/cluster/function_bodies.h"

#include <memory>

/// TensorFlow's clustering passes, in the order in which they run. Each may throw a PassFailure.
namespace jitscope::cluster {

/// What the passes hand on to one another.
struct PassState {
    GraphOf<RewrittenId>& graph;
    /// Every change to a node of `graph` goes through this.
    GraphChanges& changes;
    std::shared_ptr<Topology> topology;
    Placement placement;
    std::shared_ptr<FunctionBodies> bodies;

    [[nodiscard]] NumberedGraph numbered() const { return {graph, *topology}; }
};

/// A result with no clusters, where every node has the same reason.
Clustering leftAlone(std::size_t nodeCount, Code reason);

/// Why TensorFlow would not load a graph that has unloadable nodes, with one of its cycles.
PassFailure loadFailureOf(const Topology& topology);

/// Gives each consumer its own copy of a small constant, so that sharing one does not tie clusters together.
void cloneConstants(PassState& state);
/// Puts what feeds a Stage and what follows an Unstage into scopes of their own, so that a pipeline stays one.
void addStageScopes(PassState& state);
Clustering markForCompilation(const PassState& state, const ClusterOptions& options, const Job& job);
/// Takes nodes out of clusters again where that saves copies to the host or recompilations.
void decluster(PassState& state, const ClusterOptions& options, Clustering& clustering);

} // namespace jitscope::cluster
