#pragma once

#include "engine/cluster/function_bodies.h"
#include "engine/cluster/topology.h"

#include <functional>
#include <vector>

namespace jitscope::cluster {

/// The nodes whose values XLA would need when it compiles, and who needs them.
class ConstantDemand {
public:
    struct Step {
        /// The next node on the way to the one that needs the value.
        VertexId consumer;
        /// Whether `consumer` is that one.
        bool isLast = false;
        /// False for a node that only hands the value on unchanged.
        bool isMarked = false;
    };

    ConstantDemand() = default;
    explicit ConstantDemand(PerVertex<Step> steps) : m_steps(std::move(steps)) {}

    [[nodiscard]] bool isMarked(VertexId id) const { return m_steps[id].isMarked; }
    /// From the node to the one that needs its value; empty when none does.
    [[nodiscard]] std::vector<VertexId> pathFrom(VertexId id) const;

private:
    PerVertex<Step> m_steps;
};

using EdgeFilter = std::function<bool(VertexId from, VertexId to)>;

/// With a filter, demands travel only along the edges that it accepts. Throws a PassFailure for a missing function.
ConstantDemand findConstantDemand(const NumberedGraph& graph, FunctionBodies& bodies, const EdgeFilter& follows = {});

} // namespace jitscope::cluster
