#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <span>
#include <vector>

/// What splits clusters, and what keeps ops out of them.
namespace jitscope {

/// All instances of one reason: an op type that is left out, control flow, a fusion, or a test that refuses merges.
struct Cause {
    Code code;
    /// In the rewritten graph: the nodes that are left out, or the producers of the refused edges.
    std::vector<RewrittenId> nodes;
    /// Of a refused edge from the first node; invalid when the nodes are left out.
    RewrittenId consumer;
    /// From compilable code through the first node to other compilable code; empty when there is no such way.
    std::vector<RewrittenId> bridge;

    [[nodiscard]] bool splits() const { return consumer || !bridge.empty(); }
};

/// Those that split come first, each kind by its number of nodes. Linear in the size of the graph.
std::vector<Cause> findCauses(const Prediction& prediction);

Finding wordCause(const Prediction& prediction, const Cause& cause);
/// One entry for the causes that get none of their own.
Finding wordOtherCauses(const Prediction& prediction, std::span<const Cause> causes);

/// Clusters the rewritten graph again as if the cause were not there: its nodes compile, or its test passes.
/// `faults` are those of summarize().
Summary summaryWithout(const Prediction& prediction, const Cause& cause, std::span<const Finding> faults,
                       const Job& job = {});

} // namespace jitscope
