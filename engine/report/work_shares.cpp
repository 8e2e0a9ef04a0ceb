#include "engine/report/work_shares.h"

#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/wording.h"

#include <algorithm>
#include <map>

namespace jitscope {

WorkShares workSharesOf(const Analysis& analysis) {
    const Prediction& prediction = *analysis.prediction;
    const Clustering& clustering = prediction.clustering;
    WorkShares shares{.compiled = {analysis.summary.compiledOps, analysis.summary.compiledWork},
                      .clusters = IdVector<ClusterId, WorkShare>(clustering.clusters.size())};
    WorkShare meantToCompile;
    std::map<std::string, WorkShare> outside;
    for (const WrittenId id : prediction.fates.ids()) {
        if (!isCountedOp(prediction, id)) {
            continue;
        }
        const auto addTo = [work = workOf(prediction, id)](WorkShare& share) {
            ++share.ops;
            share.work += work;
        };
        const Fate& fate = prediction.fates[id];
        if (fate.kind == Fate::Kind::MustCompile) {
            addTo(meantToCompile);
        } else if (clustering.clusterOf.contains(fate.node) && clustering.clusterOf[fate.node]) {
            addTo(meantToCompile);
            addTo(shares.clusters[clustering.clusterOf[fate.node]]);
        } else {
            const Code cause = clustering.reasonOf.contains(fate.node) ? causeOf(prediction, fate.node) : Code();
            addTo(outside[cause ? titleOf(cause) : "Not clustered"]);
        }
    }
    if (meantToCompile.ops > shares.compiled.ops) {
        outside["In code that XLA refuses"] = {meantToCompile.ops - shares.compiled.ops,
                                               meantToCompile.work - shares.compiled.work};
    }
    for (const auto& [cause, share] : outside) {
        shares.outside.push_back({cause, share});
    }
    std::ranges::stable_sort(shares.outside, std::greater(), [&](const WorkShares::Outside& each) {
        return std::pair(each.share.fractionOf(analysis.summary), each.share.ops);
    });
    return shares;
}

} // namespace jitscope
