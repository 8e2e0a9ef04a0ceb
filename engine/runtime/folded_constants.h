#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"
#include "engine/kernels/resources.h"

#include <memory>
#include <span>
#include <vector>

namespace jitscope::runtime {

/// Computes the constants that Grappler would have folded, each when it is first asked for. A value on the way to
/// them is kept only until its last reader has been computed.
class FoldedConstants {
public:
    FoldedConstants() = default;
    /// `graph` is as Prepared::folded, and `wanted` are the nodes that will be asked for.
    FoldedConstants(std::shared_ptr<const GraphOf<FoldedId>> graph, std::span<const FoldedId> wanted);

    /// The nodes that it may have to compute.
    [[nodiscard]] const std::vector<FoldedId>& needed() const { return m_needed; }
    /// The value of a Const node, whether it is stored or folded.
    Tensor constantOf(const Node& node, kernels::Resources& resources, const Job& job);

private:
    struct Value {
        int readersLeft = 0;
        bool isComputed = false;
        std::vector<Tensor> outputs;
    };

    Tensor valueOf(FoldedId id, kernels::Resources& resources, const Job& job);
    void compute(FoldedId id, kernels::Resources& resources, const Job& job);

    std::shared_ptr<const GraphOf<FoldedId>> m_graph;
    IdVector<FoldedId, Value> m_values;
    std::vector<FoldedId> m_needed;
};

} // namespace jitscope::runtime
