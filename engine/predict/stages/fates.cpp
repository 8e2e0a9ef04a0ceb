#include "engine/predict/stages/stages.h"

namespace jitscope::stages {
namespace {

Fate fateOf(const Outcome& outcome, const Clustering& clustering) {
    const ClusterId cluster = outcome.node ? clustering.clusterOf[outcome.node] : ClusterId();
    const auto as = [&](Fate::Kind kind, Code reason) {
        return Fate{.kind = kind, .node = outcome.node, .cluster = cluster, .reason = reason};
    };
    switch (outcome.kind) {
    case Outcome::Kind::Kept:
        return cluster ? as(Fate::Kind::Clustered, {}) : as(Fate::Kind::LeftOut, clustering.reasonOf[outcome.node]);
    case Outcome::Kind::Compiled:
        return as(Fate::Kind::MustCompile, outcome.rewrite);
    case Outcome::Kind::Fused:
        return as(Fate::Kind::Fused, outcome.rewrite);
    case Outcome::Kind::Folded:
        return as(Fate::Kind::Folded, outcome.rewrite);
    case Outcome::Kind::Merged:
        return as(Fate::Kind::Merged, outcome.rewrite);
    case Outcome::Kind::Bypassed:
        return as(Fate::Kind::Bypassed, outcome.rewrite);
    case Outcome::Kind::Inlined:
        return as(Fate::Kind::Inlined, outcome.rewrite);
    case Outcome::Kind::Pruned:
        break;
    }
    return as(Fate::Kind::Pruned, outcome.rewrite);
}

} // namespace

void findFates(Work& work) {
    const IdVector<WrittenId, Outcome>& outcomes = work.round.rewritten->prepared.outcomes;
    work.fates = {};
    work.fates.reserve(outcomes.size());
    for (const Outcome& outcome : outcomes) {
        work.fates.add(fateOf(outcome, work.round.clustered->clustering));
    }
}

} // namespace jitscope::stages
