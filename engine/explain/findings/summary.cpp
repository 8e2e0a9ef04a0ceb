#include "engine/explain/findings/summary.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/facts/work.h"
#include "engine/explain/findings/finding.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jitscope {
namespace {

ClusterId clusterAt(const Prediction& prediction, const Clustering& clustering, WrittenId id) {
    const Fate& fate = prediction.fates[id];
    return fate.kind != Fate::Kind::MustCompile && clustering.clusterOf.contains(fate.node)
               ? clustering.clusterOf[fate.node]
               : ClusterId();
}

} // namespace

std::string percentText(double share) {
    // Sums of shares are not exact.
    constexpr double slack = 1e-7;
    const long percent = std::lround(share * 100);
    return percent == 0 && share > 0 ? "<1%" : percent == 100 && share < 1 - slack ? ">99%" : concat(percent, '%');
}

double Summary::shareOf(std::size_t someOps, double theirWork) const {
    if (someOps == 0 || someOps >= ops) {
        return someOps == 0 ? 0 : 1;
    }
    constexpr double trace = 1e-6;
    return std::clamp(std::isnormal(work) ? theirWork / work : double(someOps) / double(ops), trace, 1 - trace);
}

std::string Summary::toString(const Summary* before) const {
    std::string text = counted(clusters, "cluster");
    if (before && before->clusters != clusters) {
        text += concat(" (was ", before->clusters, ")");
    }
    if (mustCompileUnits > 0) {
        text += " · " + counted(mustCompileUnits, "must-compile unit");
    }
    text += concat(" · ", compiledPercent(), " of work compiled");
    if (before && before->compiledPercent() != compiledPercent()) {
        text += concat(" (was ", before->compiledPercent(), ')');
    }
    return text;
}

std::tuple<int, std::size_t, std::size_t> Summary::rank() const {
    return {work > 0 ? static_cast<int>(100 * (work - compiledWork) / work) : 0, launches(), clusters};
}

double workOf(const Prediction& prediction, WrittenId id) {
    const Shapes& shapes = prediction.opened->shapes();
    return prediction.written->bodyOf.contains(id) ? workOf(prediction.written->graph, id, shapes).value : 0;
}

bool isCountedOp(const Prediction& prediction, WrittenId id) {
    using enum Fate::Kind;
    const Fate::Kind kind = prediction.fates[id].kind;
    if (kind != Clustered && kind != LeftOut && kind != MustCompile && kind != Fused) {
        return false;
    }
    // The body of a jit_compile call counts in its place.
    const WrittenGraph& painted = *prediction.painting.painted;
    return (kind != MustCompile || !painted.firstBodyOf[id]) && isComputeOp(painted.graph[id]) &&
           !painted.graph[id].is(traits::dataflowControl);
}

IdVector<WrittenId, bool> compiledOps(const Prediction& prediction, const Clustering& clustering,
                                      std::span<const Finding> faults) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const IdVector<WrittenId, int> unitOf =
        errorCount(faults) > 0 ? unitPositions(painted, mustCompileUnits(prediction)) : IdVector<WrittenId, int>();
    std::set<int> blockedUnits;
    std::set<ClusterId> refusedClusters;
    for (const Finding& fault : faults) {
        for (const WrittenId id : fault.instances.empty() ? std::span(&fault.node, 1) : std::span(fault.instances)) {
            if (id && fault.code == codes::clusterFails) {
                refusedClusters.insert(clusterAt(prediction, clustering, clusterMemberFor(prediction, id)));
            } else if (id && fault.severity == Severity::Error) {
                blockedUnits.insert(unitOf[id]);
            }
        }
    }
    IdVector<WrittenId, bool> isCompiled(prediction.fates.size());
    for (const WrittenId id : prediction.fates.ids()) {
        const ClusterId cluster = clusterAt(prediction, clustering, id);
        isCompiled[id] = prediction.fates[id].kind == Fate::Kind::MustCompile
                             ? blockedUnits.empty() || !blockedUnits.contains(unitOf[id])
                             : cluster && !refusedClusters.contains(cluster);
    }
    return isCompiled;
}

Summary summarize(const Prediction& prediction, const Clustering& clustering, std::span<const Finding> faults) {
    Summary summary{.clusters = clustering.clusters.size(), .mustCompileUnits = mustCompileUnits(prediction).size()};
    const IdVector<WrittenId, bool> isCompiled = compiledOps(prediction, clustering, faults);
    IdVector<ClusterId, std::size_t> sizes(clustering.clusters.size());
    for (const WrittenId id : prediction.fates.ids()) {
        if (!isCountedOp(prediction, id)) {
            continue;
        }
        const double work = workOf(prediction, id);
        ++summary.ops;
        summary.work += work;
        if (isCompiled[id]) {
            ++summary.compiledOps;
            summary.compiledWork += work;
        }
        if (const ClusterId cluster = clusterAt(prediction, clustering, id)) {
            summary.largestCluster = std::max(summary.largestCluster, ++sizes[cluster]);
        }
    }
    return summary;
}

} // namespace jitscope
