#include "engine/analysis/analysis.h"

#include "engine/analysis/entry_verdict.h"
#include "engine/analysis/xla_trace.h"
#include "engine/explain/blockers/blockers.h"
#include "engine/explain/blockers/cluster_check.h"
#include "engine/explain/blockers/recompilation.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/facts/whole_entry.h"
#include "engine/explain/figures/comparison.h"
#include "engine/explain/findings/notice_findings.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/no_effect/ineffective.h"
#include "engine/explain/rehearsal/fault.h"
#include "engine/explain/remarks/device_copies.h"
#include "engine/explain/remarks/remarks.h"
#include "engine/explain/splits/causes.h"
#include "engine/graph/basics/distinct.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/apply_edits.h"

#include <algorithm>

namespace jitscope {
namespace {

/// The causes that get an entry of their own.
constexpr std::size_t mostCauses = 8;

void append(std::vector<Finding>& findings, std::vector<Finding> more) {
    std::ranges::move(more, std::back_inserter(findings));
}

/// What XLA refuses, or may.
struct Faults {
    Faults(const Prediction& prediction, const LazyShapes& shapes, const Job& job)
        : ofUnits(mustCompileFindings(prediction, job)), ofClusters(clusterFindings(prediction, shapes, job)) {}

    [[nodiscard]] std::vector<Finding> all() const {
        std::vector<Finding> findings = ofUnits;
        append(findings, ofClusters);
        return findings;
    }

    std::vector<Finding> ofUnits;
    std::vector<Finding> ofClusters;
};

/// Predicts again, for a fix or without a cause. Large graphs get fewer tries.
class Experiments {
public:
    Experiments(const Analysis& analysis, const Job& job)
        : m_analysis(analysis), m_prediction(*analysis.prediction), m_job(job),
          m_limit(std::clamp<std::size_t>(2'000'000 / (m_prediction.graph.size() + 1), 2, 60)) {}

    void measure(Finding& finding) {
        for (Fix& fix : finding.fixes) {
            fix.promised = outcomeOf(applyEdits(m_prediction.project, fix.edits, m_prediction));
        }
    }

    /// Only the first fix is sure to remove the cause and nothing else.
    void measure(Finding& finding, const Cause& cause) {
        measure(finding);
        if (!finding.fixes.empty()) {
            finding.gain = finding.fixes.front().promised;
        } else if (mayTry()) {
            finding.gain = summaryWithout(m_prediction, cause, m_analysis.findings, {.stop = m_job.stop});
        }
        finding.gainsNothing = finding.gain == m_analysis.summary;
        if (!finding.gain && m_tries > m_limit) {
            finding.message += " Its gain was not measured, because the graph is too large for so many tries.";
        }
    }

private:
    bool mayTry() {
        m_job.report("Measuring remedies");
        return ++m_tries <= m_limit;
    }

    std::optional<Summary> outcomeOf(Project project) {
        for (const auto& [tried, outcome] : m_outcomes) {
            if (tried == project) {
                return outcome;
            }
        }
        std::optional<Summary> outcome;
        try {
            const auto result =
                mayTry() ? predict(m_prediction.model, project, {.stop = m_job.stop}, &m_prediction) : nullptr;
            if (result && !result->failure) {
                const Faults faults(*result, LazyShapes(result), {.stop = m_job.stop});
                outcome = summarize(*result, result->clustering, faults.all());
            }
        } catch (const Error&) {
            // A corrected flag can still have a bad value. Such a fix promises nothing.
            outcome.reset();
        }
        return m_outcomes.emplace_back(std::move(project), outcome).second;
    }

    const Analysis& m_analysis;
    const Prediction& m_prediction;
    const Job& m_job;
    std::size_t m_limit;
    std::size_t m_tries = 0;
    std::vector<std::pair<Project, std::optional<Summary>>> m_outcomes;
};

/// Those that keep more of the work out come first. Less than a hundredth of it counts as none.
void sortByWork(std::vector<Cause>& causes, const Analysis& analysis) {
    const Prediction& prediction = *analysis.prediction;
    IdVector<RewrittenId, double> workAt(causes.empty() ? 0 : prediction.graph.size());
    for (const WrittenId id : prediction.fates.ids()) {
        const Fate& fate = prediction.fates[id];
        if (workAt.contains(fate.node) && !fate.cluster && isCountedOp(prediction, id)) {
            workAt[fate.node] += workOf(prediction, id);
        }
    }
    std::vector<std::pair<int, Cause>> weighed;
    for (Cause& cause : causes) {
        double work = 0;
        std::ranges::for_each(cause.nodes, [&](RewrittenId id) { work += workAt[id]; });
        weighed.emplace_back(static_cast<int>(100 * work / std::max(analysis.summary.work, 1.0)), std::move(cause));
    }
    std::ranges::stable_sort(weighed, std::greater(), &std::pair<int, Cause>::first);
    std::ranges::transform(weighed, causes.begin(), [](auto& entry) { return std::move(entry.second); });
}

/// With `experiments`, the causes are ranked by their gain; otherwise by their work and size.
std::vector<Finding> causeFindings(const Analysis& analysis, Experiments* experiments) {
    constexpr std::size_t mostMeasured = 3 * mostCauses;
    const Prediction& prediction = *analysis.prediction;
    std::vector<Cause> causes = findCauses(prediction);
    sortByWork(causes, analysis);
    std::vector<std::pair<Finding, Cause>> worded;
    const std::size_t count = std::min(causes.size(), experiments ? mostMeasured : mostCauses + 1);
    for (Cause& cause : std::span(causes).first(count)) {
        Finding finding = wordCause(prediction, cause);
        if (experiments) {
            experiments->measure(finding, cause);
        }
        worded.emplace_back(std::move(finding), cause);
    }
    std::ranges::stable_sort(worded, {}, [&](const auto& entry) {
        const Summary outcome = entry.first.gain.value_or(analysis.summary);
        return std::pair(entry.first.severity, outcome.rank());
    });

    std::vector<Finding> findings;
    const std::size_t shown = causes.size() > mostCauses + 1 ? mostCauses : causes.size();
    for (std::size_t i = 0; i < count; ++i) {
        causes[i] = std::move(worded[i].second);
        if (i < shown) {
            findings.push_back(std::move(worded[i].first));
        }
    }
    if (shown < causes.size()) {
        findings.push_back(wordOtherCauses(prediction, std::span(causes).subspan(shown)));
    }
    return findings;
}

/// Paint has no say in them, so a stroke takes them over.
std::shared_ptr<const std::vector<Finding>> entryBlockersOf(const Prediction& prediction, const Analysis* previous,
                                                            const Job& job) {
    if (previous != nullptr && previous->entryBlockers) {
        const Prediction& before = *previous->prediction;
        if (before.written == prediction.written && before.entry == prediction.entry &&
            before.passes == prediction.passes && before.settings.target == prediction.settings.target &&
            !before.failure && !prediction.failure && before.fates.size() == prediction.fates.size()) {
            return previous->entryBlockers;
        }
    }
    if (const auto xlaTrace = predictXlaTrace(prediction, job)) {
        return std::make_shared<const std::vector<Finding>>(
            carriedBack(*entryBlockersOf(*xlaTrace, nullptr, job), *xlaTrace, prediction));
    }
    return std::make_shared<const std::vector<Finding>>(
        findBlockers(prediction, {.check = mustCompileOptions(prediction), .wholeEntry = true}, job).findings);
}

/// One remark for all, since they stop nothing that was asked for.
Finding wordEntryBlockers(const Prediction& prediction, const std::vector<Finding>& blockers) {
    std::vector<WrittenId> nodes;
    for (const Finding& blocker : blockers) {
        if (blocker.severity == Severity::Error) {
            const std::span own =
                blocker.instances.empty() ? std::span(&blocker.node, 1) : std::span(blocker.instances);
            nodes.insert(nodes.end(), own.begin(), own.end());
        }
    }
    Finding finding = findingAt(prediction, codes::blocksJitCompile, Severity::Remark, distinct(std::move(nodes)));
    finding.cause = blockers.front().code;
    finding.message = concat("jit_compile=True on the entry would meet ", counted(errorCount(blockers), "blocker"),
                             ". ", blockers.front().message);
    return finding;
}

/// The same where that cannot be told.
Finding wordEntryDoubt(const std::vector<Finding>& findings) {
    Finding finding = *std::ranges::find(findings, codes::cannotTell, &Finding::code);
    finding.severity = Severity::Remark;
    finding.message =
        concat("Jitscope cannot tell whether jit_compile=True on the entry would compile. ", finding.message);
    return finding;
}

/// What the clusters and the code that must be compiled do otherwise than plain TensorFlow.
std::vector<Finding> compiledCodeFindings(const Analysis& analysis) {
    const Prediction& prediction = *analysis.prediction;
    std::vector<Finding> findings = lostCheckFindings(prediction);
    if (const std::vector<WrittenId> compiled = compiledAndRun(prediction); !compiled.empty()) {
        append(findings,
               remarksOn(prediction, analysis.shapes.written(), compiled, mustCompileOptions(prediction).table));
    }
    return findings;
}

/// An open shape that both the clusters and the must-compile code depend on is one finding.
void addClusterRecompilations(std::vector<Finding>& findings, std::vector<Finding> ofClusters) {
    for (Finding& finding : ofClusters) {
        const auto isTwin = [&](const Finding& other) {
            return other.code == finding.code && other.severity == finding.severity && other.node == finding.node &&
                   other.instances == finding.instances;
        };
        if (std::erase_if(findings, isTwin) > 0) {
            finding.message += " The code that must be compiled depends on it too.";
        }
    }
    append(findings, std::move(ofClusters));
}

std::vector<Finding> allFindings(const Analysis& analysis, Faults faults, Experiments* experiments) {
    const Prediction& prediction = *analysis.prediction;
    std::vector<Finding> findings = std::move(faults.ofUnits);
    std::vector<Finding> causes = causeFindings(analysis, experiments);
    append(findings, flagFindings(prediction));
    append(findings, scopeFindings(prediction));
    if (!prediction.clustering.clusters.empty()) {
        addClusterRecompilations(findings, recompilationFindings(prediction, analysis.shapes.rewritten()));
    }
    if (std::optional<Finding> copies = deviceCopyRemark(prediction, analysis.shapes)) {
        findings.push_back(std::move(*copies));
    }
    append(findings, noticeFindings(prediction));
    append(findings, std::move(faults.ofClusters));
    append(findings, compiledCodeFindings(analysis));
    if (analysis.entryBlockers && errorCount(*analysis.entryBlockers) > 0) {
        findings.push_back(wordEntryBlockers(prediction, *analysis.entryBlockers));
    } else if (analysis.entryBlockers && verdictOf(*analysis.entryBlockers) == Verdict::CannotTell) {
        findings.insert(findings.begin(), wordEntryDoubt(*analysis.entryBlockers));
    }
    for (Finding& finding : findings) {
        if (experiments) {
            experiments->measure(finding);
        }
    }

    // A flag or scope that does nothing is the first thing to put right; the causes of splits are the second.
    const auto rest = std::ranges::stable_partition(findings, [&](const Finding& finding) {
        return (finding.code == codes::flagHasNoEffect || finding.code == codes::scopeHasNoEffect) &&
               finding.severity != Severity::Remark;
    });
    findings.insert(rest.begin(), std::move_iterator(causes.begin()), std::move_iterator(causes.end()));
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
}

} // namespace

std::size_t Analysis::blockerCount() const {
    std::size_t count = entryBlockers ? errorCount(*entryBlockers) : 0;
    for (const Finding& finding : findings) {
        count += finding.code == codes::flagHasNoEffect || finding.code == codes::clusterFails
                     ? 0
                     : errorCount({&finding, 1});
    }
    return count;
}

std::string_view Analysis::blockedSubject() const { return entryBlockers ? "jit_compile=True" : "must-compile code"; }

std::vector<std::string> Analysis::failureWarnings() const {
    constexpr std::size_t most = 3;
    std::vector<std::string> lines;
    for (const Finding& finding : findings) {
        if (finding.severity == Severity::Error && lines.size() < most) {
            lines.push_back(concat("TensorFlow will not run this model: ", split(finding.message, '\n').front()));
        } else if (finding.code == codes::droppedByXla) {
            lines.push_back(concat(finding.message, " cluster --fix ", finding.code.name, " keeps the check."));
        } else if (finding.code == codes::cannotTell && finding.severity == Severity::Warning) {
            lines.push_back(finding.message);
        }
    }
    return lines;
}

Comparison compare(const Analysis& before, const Analysis& after) {
    Comparison comparison = compare(*before.prediction, *after.prediction);
    comparison.before = before.summary;
    comparison.after = after.summary;
    // Blockers of the whole entry and of must-compile code are not on one scale.
    if (before.blockedSubject() == after.blockedSubject()) {
        comparison.blockersBefore = before.blockerCount();
        comparison.blockersAfter = after.blockerCount();
    }
    comparison.failsOnlyAfter = after.wouldFail() && !before.wouldFail();
    const auto isRefused = [](const Analysis& analysis) {
        return std::ranges::count(analysis.findings, codes::clusterFails, &Finding::code) > 0;
    };
    comparison.isRefusedOnlyAfter = isRefused(after) && !isRefused(before);
    return comparison;
}

std::string Analysis::headline(const Analysis* before) const {
    std::string text = summary.toString(before ? &before->summary : nullptr);
    if (compilesWholeEntry(*prediction)) {
        // There are then no clusters or units to count.
        text.replace(0, text.rfind(" · "), "jit_compile on the entry");
    }
    if (const std::size_t blockers = blockerCount(); blockers > 0) {
        text += concat(" · ", counted(blockers, "blocker"), entryBlockers ? concat(" of ", blockedSubject()) : "");
    } else if (verdictOf(*this) == Verdict::CannotTell) {
        text += concat(" · cannot tell whether ", blockedSubject(), " compiles");
    }
    text += !wouldFail()                           ? ""
            : entryBlockers || blockerCount() == 0 ? " · TensorFlow would fail"
                                                   : ", so TensorFlow would fail";
    return text;
}

std::shared_ptr<const Analysis> analyse(std::shared_ptr<const Model> model, Project project, const Job& job,
                                        const Analysis* previous) {
    const Stopwatch stopwatch;
    auto analysis = std::make_shared<Analysis>();
    analysis->prediction =
        predict(std::move(model), std::move(project), job, previous ? previous->prediction.get() : nullptr);
    job.report("Explaining");
    const Prediction& prediction = *analysis->prediction;
    analysis->shapes = LazyShapes(analysis->prediction);
    Faults faults(prediction, analysis->shapes, job);
    analysis->summary = summarize(prediction, prediction.clustering, faults.all());
    if (analysis->summary.mustCompileUnits == 0) {
        analysis->entryBlockers = entryBlockersOf(prediction, previous, job);
    }
    analysis->findings = allFindings(*analysis, std::move(faults), nullptr);
    analysis->seconds = stopwatch.seconds();
    return analysis;
}

std::shared_ptr<const Analysis> measureGains(const Analysis& analysis, const Job& job) {
    auto measured = std::make_shared<Analysis>(analysis);
    Experiments experiments(analysis, job);
    measured->findings = allFindings(analysis, Faults(*analysis.prediction, analysis.shapes, job), &experiments);
    measured->hasGains = true;
    return measured;
}

} // namespace jitscope
