#include "engine/graph/structure/signature.h"
#include "engine/predict/stages/stages.h"

#include <algorithm>

namespace jitscope::stages {
namespace {

/// Exactly as jit_scope marks it in the source, where a lone constant or result does become a cluster.
bool keepsItsMark(const Work& work, WrittenId id, const PerNode<bool>& isRead) {
    const WrittenGraph& written = *work.opened->written();
    const Node& node = written.graph[id];
    const Scope* scope = work.project.findScope(work.round.painting->paints[id].scope);
    const bool isResult = node.is(OpFamily::Identity) && !isRead[id];
    return (node.is(OpFamily::Constant) || isResult) && written.functionOf(id).empty() && scope != nullptr &&
           std::ranges::any_of(scope->prefixes, [&](const std::string& prefix) {
               return !prefix.empty() && node.name.starts_with(prefix);
           });
}

} // namespace

std::vector<WrittenId> paintedPlumbing(const Work& work) {
    if (work.project.scopes.empty() || work.settings.showRecordedClusters) {
        return {};
    }
    const WrittenGraph& written = *work.opened->written();
    const Clustered& clustered = *work.round.clustered;
    IdVector<ClusterId, bool> computes;
    for (const Cluster& cluster : clustered.clustering.clusters) {
        computes.add(
            std::ranges::any_of(cluster.nodes, [&](RewrittenId id) { return isComputeOp(clustered.graph[id]); }));
    }
    if (std::ranges::all_of(computes, std::identity())) {
        return {};
    }
    PerNode<bool> isRead(written.graph.size());
    for (const Node& node : written.graph) {
        for (const Endpoint input : node.inputs) {
            if (input.node) {
                isRead[input.node] = true;
            }
        }
    }
    std::vector<WrittenId> nodes;
    for (const WrittenId id : written.graph.ids()) {
        const Fate& fate = work.fates[id];
        const Paint& paint = work.round.painting->paints[id];
        if (fate.cluster && !computes[fate.cluster] && paint.scope && paint.compile == true &&
            paint.rule != PaintRule::Override && !written.graph[id].attrs[paintAttrs::compile] &&
            (fate.kind == Fate::Kind::Clustered || fate.kind == Fate::Kind::Merged ||
             fate.kind == Fate::Kind::Folded) &&
            !keepsItsMark(work, id, isRead)) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

} // namespace jitscope::stages
