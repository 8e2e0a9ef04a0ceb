#include "engine/cluster/passes.h"
#include "engine/graph/basics/text.h"

namespace jitscope::cluster {
namespace {

void tagReachable(PassState& state, VertexId start, bool upstream, const std::string& tag) {
    const Topology& topology = *state.topology;
    PerVertex<bool> seen(topology.size());
    seen[source] = seen[sink] = seen[start] = true;
    for (std::vector<VertexId> pending{start}; !pending.empty();) {
        const VertexId id = pending.back();
        pending.pop_back();
        AttrMap& attrs = state.changes.edit(state.graph, topology.nodeOf(id)).attrs;
        const AttrValue& earlier = attrs["_XlaInternalScope"];
        attrs.set("_XlaInternalScope", AttrValue::ofString(earlier ? concat(earlier.asString(), '&', tag) : tag));
        for (const Edge& edge : upstream ? topology.incoming(id) : topology.outgoing(id)) {
            if (const VertexId next = upstream ? edge.from : edge.to; !seen[next]) {
                seen[next] = true;
                pending.push_back(next);
            }
        }
    }
}

} // namespace

void addStageScopes(PassState& state) {
    int count = 0;
    for (const VertexId id : state.topology->ids()) {
        if (const OpType op = state.numbered()[id].op; op == ops::Stage || op == ops::Unstage) {
            tagReachable(state, id, op == ops::Stage, concat('_', count++));
        }
    }
}

} // namespace jitscope::cluster
