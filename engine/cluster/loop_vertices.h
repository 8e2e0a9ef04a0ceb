#pragma once

#include "engine/cluster/cycle_graph.h"
#include "engine/cluster/frames.h"

#include <optional>
#include <vector>

namespace jitscope::cluster {

/// From outside, a loop is one vertex that cannot be clustered: edges into its enters and out of its exits go there.
class LoopVertices {
public:
    /// Adds every edge of the graph to `cycles`. Throws a PassFailure for a cycle that involves no loop vertex.
    LoopVertices(const NumberedGraph& graph, const LoopFrames& loops, CycleGraph& cycles);

    /// The nodes of a cycle through a loop vertex, which makes TensorFlow leave the graph alone. Else empty.
    [[nodiscard]] const std::vector<NodeId>& cycle() const { return m_cycle; }
    /// The edge as the cycle graph has it; nothing for one that it leaves out.
    [[nodiscard]] std::optional<Edge> redirect(const Topology& topology, Edge edge) const;

private:
    /// Set for enters and exits.
    PerVertex<VertexId> m_loopVertexOf;
    std::vector<NodeId> m_cycle;
};

} // namespace jitscope::cluster
