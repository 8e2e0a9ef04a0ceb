#include "engine/explain/splits/causes.h"

#include "engine/cluster/cluster_graph.h"
#include "engine/cluster/codes.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>

namespace jitscope {
namespace {

/// Makes a node one that XLA compiles and that has no effect on any analysis.
void replaceByStandIn(GraphOf<RewrittenId>& graph, RewrittenId id) {
    static const OpDef standIn{
        .name = "_StandIn", .kernelTables = {{{KernelDef()}, {}, {KernelDef()}, {KernelDef()}}}, .isKnownToXla = true};
    Node& node = graph[id];
    if (node.is(OpFamily::Merge)) {
        std::erase_if(node.inputs, [&](Endpoint input) {
            return input.node && familyOf(graph[input.node].op) == OpFamily::NextIteration;
        });
    }
    AttrMap attrs;
    if (node.attrs[paintAttrs::compile].isTrue()) {
        attrs.set(paintAttrs::compile, node.attrs[paintAttrs::compile]);
        attrs.set(paintAttrs::scope, AttrValue::ofString(node.attrs[paintAttrs::scope].asString()));
    }
    node.attrs = attrs;
    node.def = &standIn;
}

void removeCause(GraphOf<RewrittenId>& graph, ClusterOptions& options, const Cause& cause) {
    const Code code = cause.code;
    if (code == codes::resourceHazard) {
        options.flags.skipResourceChecks = true;
    } else if (cause.consumer || code == codes::noJitDevice) {
        const std::string device = cause.consumer ? graph[cause.consumer].device : std::string();
        for (const RewrittenId id : graph.ids()) {
            if (code == codes::scopeMismatch) {
                graph[id].attrs.erase(paintAttrs::scope);
                graph[id].attrs.erase("_XlaInternalScope");
            } else {
                graph[id].device = device;
            }
        }
    } else if (code == codes::jitNotEnabled) {
        for (const RewrittenId id : cause.nodes) {
            graph[id].attrs.set(paintAttrs::compile, AttrValue::ofBool(true));
        }
    } else {
        // Half of a loop would be malformed, so control flow goes altogether.
        std::vector<RewrittenId> nodes = cause.nodes;
        for (const RewrittenId id : graph.ids()) {
            if (code == codes::controlFlow && graph[id].is(traits::dataflowControl)) {
                nodes.push_back(id);
            }
        }
        for (const RewrittenId id : nodes) {
            replaceByStandIn(graph, id);
        }
        for (const RewrittenId id : cause.nodes) {
            if (code == codes::controlFlow && !options.flags.jitIsOn(options.setJit, false)) {
                graph[id].attrs.set(paintAttrs::compile, AttrValue::ofBool(true));
            }
        }
        // Last, because a Merge knows its back edge by the op at the other end.
        for (const RewrittenId id : nodes) {
            graph[id].op = OpType(graph[id].def->name);
        }
    }
}

} // namespace

Summary summaryWithout(const Prediction& prediction, const Cause& cause, std::span<const Finding> faults,
                       const Job& job) {
    const Settings& settings = prediction.project.settings;
    // The graph already has its cloned constants and stage scopes.
    ClusterOptions options{.flags = prediction.flags,
                           .setJit = settings.setJit,
                           .rules = settings.rules,
                           .target = settings.target,
                           .passes = {.mark = true, .decluster = prediction.passes.decluster}};
    GraphOf<RewrittenId> graph = prediction.graph;
    removeCause(graph, options, cause);
    const Clustering clustering = clusterGraph(graph, options, job);
    return summarize(prediction, clustering.failure ? prediction.clustering : clustering, faults);
}

} // namespace jitscope
