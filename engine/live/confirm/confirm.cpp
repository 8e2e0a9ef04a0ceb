#include "engine/live/confirm/confirm.h"

#include "engine/explain/blockers/blockers.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/pasted/pasted_error.h"
#include "engine/explain/rehearsal/fault.h"
#include "engine/graph/basics/text.h"
#include "engine/live/parts/stretches.h"
#include "engine/predict/apply_edits.h"

#include "engine/explain/blockers/fault_findings.h"
#include "engine/explain/facts/whole_entry.h"
#include <algorithm>
#include <ranges>

namespace jitscope::live {
namespace {

constexpr std::size_t mostRefusals = 20;

class Search {
public:
    Search(const Prediction& prediction, Bench& bench, const std::shared_ptr<const Requests>& requests, const Job& job,
           Confirmation& result)
        : m_prediction(prediction), m_bench(bench), m_requests(requests), m_job(job), m_result(result),
          m_plain(withoutXla(prediction, job)) {}

    void run() {
        m_result.host = m_bench.host(*m_plain, m_job);
        const std::vector<MustCompileUnit> units = mustCompileUnits(m_prediction);
        // Clusters are no part of the question. A compiled entry has none, and the edit would undo that.
        const Edits alone =
            compilesWholeEntry(m_prediction) ? Edits() : Edits{{.kind = Edit::Kind::AutoClustering, .value = false}};
        const SharedPrediction whole =
            units.empty() ? withJitCompile(*m_plain, m_job)
                          : predict(m_prediction.model, applyEdits(m_prediction.project, alone, m_prediction), m_job,
                                    &m_prediction);
        m_job.report("Compiling in real XLA");
        m_isCompiled = compiledNodes(*whole);
        // A top-level graph is compiled as a region, which takes less than the function that is in question.
        const bool isMisjudged =
            units.empty() && errorCount(m_result.findings) == 0 && keepOutBlockers(mustCompileFindings(*whole, m_job));
        std::string failure = isMisjudged ? failureOfRest() : failureOf(*whole);
        m_result.compiles = failure.empty();
        if (m_result.compiles) {
            return;
        }
        if (const std::string own = failureOf(*m_plain, true); !own.empty()) {
            throw Error(Error::Kind::Model, concat("the model fails on these inputs even without XLA (",
                                                   m_requests->description, "): ", own));
        }
        for (const MustCompileUnit& unit : units) {
            keepOut(unit.node ? m_plain->written->enclosingCall(unit.node) : WrittenId());
        }
        if (keepOutBlockers(m_result.findings)) {
            failure = failureOfRest();
        }
        for (std::size_t round = 0; round < mostRefusals && !failure.empty() && takeNoteOf(failure); ++round) {
            failure = failureOfRest();
        }
    }

private:
    std::string failureOf(const Prediction& setUp, bool stripsXla = false) {
        ++m_result.tries;
        try {
            return m_bench.start(setUp, m_requests, {.stripsXla = stripsXla}, m_job)->record.failure();
        } catch (const TrialFailure& failure) {
            return failure.what();
        }
    }

    [[nodiscard]] SharedPrediction setUpOf(std::span<const Stretch> stretches) const {
        std::vector<Part> parts;
        std::ranges::transform(stretches, std::back_inserter(parts), [](const Stretch& each) { return partOf(each); });
        return withParts(*m_plain, parts, m_job);
    }

    /// Compiles all that is not kept out. What only the cuts make fail is left out too, and is no blocker.
    std::string failureOfRest() {
        m_job.report(concat("Trying again without ", counted(errorCount(m_result.findings), "blocker")));
        SharedPrediction rest = setUpOf(compiledStretches());
        while (keepOutBlockers(mustCompileFindings(*rest, m_job))) {
            rest = setUpOf(compiledStretches());
        }
        return mustCompileUnits(*rest).empty() ? "" : failureOf(*rest);
    }

    /// Returns whether one was not kept out yet.
    bool keepOutBlockers(std::span<const Finding> findings) {
        const std::size_t before = m_keptOut.size();
        for (const Finding& finding : findings) {
            if (finding.severity == Severity::Error) {
                keepOut(finding.node);
                std::ranges::for_each(finding.instances, [this](WrittenId id) { keepOut(id); });
            }
        }
        return m_keptOut.size() > before;
    }

    /// Returns whether it was not kept out yet.
    bool keepOut(WrittenId id) {
        if (!m_isCompiled.contains(id) || std::ranges::count(m_keptOut, id) > 0) {
            return false;
        }
        m_keptOut.push_back(id);
        return true;
    }

    /// What is left of the code in question.
    [[nodiscard]] std::vector<Stretch> compiledStretches() const {
        const Stretches layout(*m_plain, m_keptOut);
        std::vector<Stretch> stretches;
        for (const Stretch& stretch : layout.all()) {
            stretches.emplace_back();
            for (const Link& link : stretch) {
                if (std::ranges::all_of(link, [this](WrittenId id) { return bool(m_isCompiled[id]); })) {
                    stretches.back().push_back(link);
                } else {
                    stretches.emplace_back();
                }
            }
        }
        std::erase_if(stretches, [&](const Stretch& stretch) { return !layout.computes(stretch); });
        return stretches;
    }

    /// For an error that names no node, such as a crash: the end of the shortest run of links that fails.
    WrittenId narrowDown(std::span<const Stretch> stretches) {
        const auto fails = [this](const Stretch& stretch) { return !failureOf(*setUpOf({&stretch, 1})).empty(); };
        const auto failing = std::ranges::find_if(stretches, fails);
        if (failing == stretches.end()) {
            return {};
        }
        const auto lengths = std::views::iota(std::ptrdiff_t{1}, std::ssize(*failing));
        const auto passing = std::ranges::partition_point(lengths, [&](std::ptrdiff_t length) {
            return !fails(Stretch(failing->begin(), failing->begin() + length));
        });
        const WrittenId last = (*failing)[static_cast<std::size_t>(passing - lengths.begin())].back();
        const WrittenId inner =
            m_plain->written->firstBodyOf[last] ? narrowDown(Stretches(*m_plain, m_keptOut).inside(last)) : WrittenId();
        return inner ? inner : last;
    }

    /// Returns whether there is a new node to leave out.
    bool takeNoteOf(const std::string& failure) {
        std::optional<Finding> finding = placeError(m_prediction, failure, {});
        if (!finding || (m_plain->written->firstBodyOf[finding->node] && !finding->cause) ||
            std::ranges::count(m_keptOut, finding->node) > 0) {
            finding = refusalAt(m_prediction, narrowDown(compiledStretches()), failure);
        }
        const bool isNew = keepOut(finding->node);
        m_result.findings.push_back(std::move(*finding));
        return isNew;
    }

    const Prediction& m_prediction;
    Bench& m_bench;
    const std::shared_ptr<const Requests>& m_requests;
    const Job& m_job;
    Confirmation& m_result;
    SharedPrediction m_plain;
    IdVector<WrittenId, bool> m_isCompiled;
    std::vector<WrittenId> m_keptOut;
};

} // namespace

std::string Confirmation::sentence() const {
    return concat(compiles ? "XLA compiles it" : "XLA refuses it", ", with ", host.describe());
}

Confirmation confirm(const Prediction& prediction, std::vector<Finding> foreseen, Bench& bench,
                     const std::shared_ptr<const Requests>& requests, const Job& job) {
    requireRunnable(prediction);
    Confirmation result{.inputs = requests->description, .findings = std::move(foreseen)};
    Search(prediction, bench, requests, job, result).run();
    // That generated inputs compile says nothing of the sizes and values that the user has.
    std::erase_if(result.findings, [&](const Finding& finding) {
        return finding.code == codes::cannotTell &&
               !(result.compiles && requests->hasGenerated && asksForInput(finding));
    });
    for (Finding& finding : result.findings) {
        if (result.compiles && finding.severity == Severity::Error) {
            finding.severity = Severity::Warning;
            finding.message =
                concat("Jitscope expected a refusal here, but this TensorFlow compiled it. ", finding.message);
        }
    }
    std::ranges::stable_sort(result.findings, {}, &Finding::severity);
    return result;
}

} // namespace jitscope::live
