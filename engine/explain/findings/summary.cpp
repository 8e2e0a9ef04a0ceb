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

namespace jitscope {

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

Summary summarize(const Prediction& prediction, std::span<const Finding> blockers) {
    Summary summary = summarize(prediction, prediction.clustering);
    if (summary.mustCompileUnits == 0 || errorCount(blockers) == 0) {
        return summary;
    }
    const IdVector<WrittenId, int> unitOf = unitPositions(*prediction.painting.painted, mustCompileUnits(prediction));
    std::set<int> blocked;
    for (const Finding& finding : blockers) {
        if (finding.severity == Severity::Error && finding.node) {
            blocked.insert(unitOf[finding.node]);
            std::ranges::for_each(finding.instances, [&](WrittenId id) { blocked.insert(unitOf[id]); });
        }
    }
    for (const WrittenId id : prediction.fates.ids()) {
        if (prediction.fates[id].kind == Fate::Kind::MustCompile && blocked.contains(unitOf[id]) &&
            isCountedOp(prediction, id)) {
            --summary.compiledOps;
            summary.compiledWork -= workOf(prediction, id);
        }
    }
    return summary;
}

Summary summarize(const Prediction& prediction, const Clustering& clustering) {
    Summary summary{.clusters = clustering.clusters.size(), .mustCompileUnits = mustCompileUnits(prediction).size()};
    IdVector<ClusterId, std::size_t> sizes(clustering.clusters.size());
    for (const WrittenId id : prediction.fates.ids()) {
        if (!isCountedOp(prediction, id)) {
            continue;
        }
        const Fate& fate = prediction.fates[id];
        const double work = workOf(prediction, id);
        ++summary.ops;
        summary.work += work;
        if (fate.kind == Fate::Kind::MustCompile) {
            ++summary.compiledOps;
            summary.compiledWork += work;
        } else if (clustering.clusterOf.contains(fate.node) && clustering.clusterOf[fate.node]) {
            ++summary.compiledOps;
            summary.compiledWork += work;
            summary.largestCluster = std::max(summary.largestCluster, ++sizes[clustering.clusterOf[fate.node]]);
        }
    }
    return summary;
}

} // namespace jitscope
