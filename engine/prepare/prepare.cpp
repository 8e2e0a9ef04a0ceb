#include "engine/prepare/prepare.h"

#include <array>

namespace jitscope {

Prepared prepare(const WrittenGraph& written, const Entry& /*entry*/, const PrepareOptions& /*options*/,
                 const Job& job) {
    job.throwIfStopped();
    Prepared prepared{.graph = written.graph, .outcomes = PerNode<Outcome>(written.graph.size())};
    const std::vector<NodeId>& nodes = written.bodies[WrittenGraph::entry].nodes;
    const PerNode<NodeId> newIds = prepared.graph.keepOnly(nodes);
    for (const NodeId id : written.graph.ids()) {
        const NodeId call = written.enclosingCall(id);
        prepared.outcomes[id] =
            call ? prepared.outcomes[call] : Outcome{.kind = Outcome::Kind::Kept, .node = newIds[id]};
    }
    return prepared;
}

std::span<const std::string_view> optimizerNames() {
    static constexpr auto names = std::to_array<std::string_view>(
        {"arithmetic_optimization", "common_subgraph_elimination", "constant_folding", "dependency_optimization",
         "function_optimization", "layout_optimizer", "loop_optimization", "meta_optimizer", "model_pruning",
         "remapping", "shape_optimization"});
    return names;
}

} // namespace jitscope
