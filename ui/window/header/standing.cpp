#include "ui/window/header/standing.h"

#include "engine/analysis/entry_verdict.h"
#include "engine/explain/facts/whole_entry.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"

namespace jitscope {
namespace {

using Tone = ShortAnswer::Tone;
using Step = Standing::Step;

ShortAnswer predictedCompiling(const Analysis& analysis, std::optional<bool> confirmed) {
    const QString blockers = toQt(counted(analysis.blockerCount(), "blocker"));
    const bool isAboutEntry = analysis.entryBlockers != nullptr;
    // XLA's word is on the checked code alone, and a cluster can fail all the same.
    if (confirmed == true && (!isAboutEntry || !analysis.wouldFail())) {
        return {Tone::Good, QObject::tr("Yes, in real XLA")};
    }
    if (analysis.wouldFail() || (confirmed == false && !isAboutEntry)) {
        return {Tone::Bad, analysis.blockerCount() > 0 && !isAboutEntry ? QObject::tr("No: %1").arg(blockers)
                                                                        : QObject::tr("No: it would fail")};
    }
    if (confirmed == false) {
        return {Tone::Doubtful, QObject::tr("Not whole, in real XLA")};
    }
    switch (verdictOf(analysis)) {
    case Verdict::Fails:
        return {Tone::Doubtful, QObject::tr("Not whole: %1").arg(blockers)};
    case Verdict::CannotTell:
        return {Tone::Unknown, QObject::tr("Cannot tell")};
    default:
        return {Tone::Predicted, isAboutEntry || compilesWholeEntry(*analysis.prediction)
                                     ? QObject::tr("No blocker found")
                                     : QObject::tr("No blocker in the jit_compile parts")};
    }
}

/// A run has tried only the clusters.
ShortAnswer measuredCompiling(const Analysis& analysis, const ShortAnswer& measured) {
    return measured.tone == Tone::Good && analysis.entryBlockers && verdictOf(analysis) == Verdict::Fails
               ? ShortAnswer{Tone::Doubtful, QObject::tr("In clusters; not whole: %1")
                                                 .arg(toQt(counted(analysis.blockerCount(), "blocker")))}
               : measured;
}

/// The summary with times in the place of work.
Summary weighedByTime(const Analysis& analysis, const IdVector<WrittenId, double>& seconds) {
    const Prediction& prediction = *analysis.prediction;
    Summary summary = analysis.summary;
    summary.work = summary.compiledWork = 0;
    const IdVector<WrittenId, bool> isCompiled = compiledOps(prediction, prediction.clustering, analysis.findings);
    for (const WrittenId id : seconds.ids()) {
        if (prediction.fates.contains(id) && isCountedOp(prediction, id)) {
            summary.work += seconds[id];
            summary.compiledWork += isCompiled[id] ? seconds[id] : 0;
        }
    }
    return summary;
}

Step stepAfter(const std::array<ShortAnswer, 3>& answers, const MeasureState& state) {
    const auto& [compiles, faster, same] = answers;
    const auto isCurrent = [&](const auto& result) {
        return result && result->of.ageAt(state.now) == Circumstances::Age::Current;
    };
    const std::shared_ptr<const Tuned>& tuned = state.results.tuned;
    const bool isTuned = tuned && tuned->ageAt(state.now) == Circumstances::Age::Current;
    if (compiles.tone == Tone::Bad && faster.tone == Tone::Unknown) {
        return Step::ShowBlocker;
    }
    if (same.tone == Tone::Bad) {
        return isCurrent(state.results.bisected) ? Step::Tune : Step::Bisect;
    }
    if (isTuned) {
        return tuned->best == *state.now.project ? Step::Export : Step::ApplyFastest;
    }
    return faster.tone == Tone::Unknown                           ? Step::Verify
           : faster.tone == Tone::Good && same.tone == Tone::Good ? Step::Export
                                                                  : Step::Tune;
}

} // namespace

Standing Standing::of(const MeasureState& state, std::optional<bool> confirmed,
                      const Measurement::Seconds& plainSeconds) {
    const Analysis& analysis = *state.analysis;
    const auto [compiles, faster, same] = measuredAnswers(state);
    const ShortAnswer open{Tone::Unknown, QObject::tr("Not measured")};
    Standing standing{
        .answers = {compiles ? measuredCompiling(analysis, *compiles) : predictedCompiling(analysis, confirmed),
                    faster.value_or(open), same.value_or(open)},
        .isCompilingMeasured = compiles.has_value(),
        .isByTime = plainSeconds != nullptr};
    if (!analysis.wouldFail()) {
        standing.compiledShare =
            (standing.isByTime ? weighedByTime(analysis, *plainSeconds) : analysis.summary).compiledShare();
    }
    standing.next = stepAfter(standing.answers, state);
    return standing;
}

} // namespace jitscope
