#include "engine/graph/structure/signature.h"
#include "engine/predict/stages/stages.h"

#include <algorithm>

namespace jitscope::stages {
namespace {

/// Exactly as jit_scope marks it in the source, where a lone constant does become a cluster.
bool isConstantUnderPrefix(const Work& work, WrittenId id) {
    const WrittenGraph& written = *work.opened->written();
    const Node& node = written.graph[id];
    const Scope* scope = work.project.findScope(work.round.painting->paints[id].scope);
    return node.is(OpFamily::Constant) && written.functionOf(id).empty() && scope != nullptr &&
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
    std::vector<WrittenId> nodes;
    for (const WrittenId id : written.graph.ids()) {
        const Fate& fate = work.fates[id];
        const Paint& paint = work.round.painting->paints[id];
        if (fate.cluster && !computes[fate.cluster] && paint.scope && paint.compile == true &&
            paint.rule != PaintRule::Override && !written.graph[id].attrs[paintAttrs::compile] &&
            (fate.kind == Fate::Kind::Clustered || fate.kind == Fate::Kind::Merged ||
             fate.kind == Fate::Kind::Folded) &&
            !isConstantUnderPrefix(work, id)) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

} // namespace jitscope::stages
