#include "ui/window/measure/answers_page.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/live/bisect/bug_report.h"
#include "engine/live/parts/part_text.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/finding_details.h"
#include "ui/window/measure/measure_actions.h"

#include <QCoreApplication>

#include <algorithm>

namespace jitscope {
namespace {

using Age = Circumstances::Age;
using Kind = Paragraph::Kind;
using Line = live::Verification::Line;
using Outcome = live::Candidate::Outcome;
using Tone = Line::Tone;

/// In the order of Verification::verdicts().
enum Question : std::uint8_t { Compiles, Same, Faster };

constexpr std::size_t mostNodesOfCulprit = 6;
constexpr QRgb goodColour = 0x009e73;

QString capitalised(std::string_view text) {
    QString result = displayText(text);
    return result.replace(0, 1, result.left(1).toUpper());
}

class AnswersPage {
    Q_DECLARE_TR_FUNCTIONS(AnswersPage)

public:
    AnswersPage(const MeasureState& state, MeasureActions* actions)
        : m_state(state), m_actions(actions), m_tuned(state.results.tuned.get()),
          m_bisected(state.results.bisected.get()) {
        if (const auto& verified = state.results.verified) {
            m_verifiedAge = verified->of.ageAt(state.now);
            m_verified = m_verifiedAge == Age::Current ? &verified->result : nullptr;
        }
        m_tunedAge = m_tuned != nullptr ? m_tuned->ageAt(state.now) : Age::Current;
        m_bisectedAge = m_bisected != nullptr ? m_bisected->of.ageAt(state.now) : Age::Current;
        if (m_tuned != nullptr && m_tunedAge == Age::Current) {
            m_trial = m_tuned->trialOf(*state.now.project);
        }
    }

    Paragraphs write() {
        if (m_state.showsPreview) {
            add(Kind::Note, tr("These answers are for your project, not for the preview."));
        }
        addFailure();
        ask(tr("Will it compile?"));
        answerCompiles();
        ask(tr("Is it faster?"));
        answerFaster();
        addSearch();
        addColourLinks();
        ask(tr("Is it the same?"));
        answerSame();
        addCulprits();
        addWinner();
        addWarnings();
        return std::move(m_page);
    }

    [[nodiscard]] const std::array<std::optional<ShortAnswer>, 3>& measured() const { return m_measured; }

private:
    void ask(const QString& question) {
        add(Kind::Heading, question);
        m_answer = &m_measured.at(m_asked++);
    }

    void add(Kind kind, const QString& text, const QString& value = {}) { m_page.push_back({kind, text, value}); }

    void addAction(Kind kind, const QString& text, const std::function<void(MeasureActions&)>& run) {
        m_page.push_back(
            {.kind = kind, .text = text, .action = [actions = m_actions, run](Document&) { run(*actions); }});
    }

    void addVerdict(Tone tone, const QString& text, const QString& note = {}) {
        if (std::optional<ShortAnswer>* answer = std::exchange(m_answer, nullptr)) {
            *answer = {tone == Tone::Good  ? ShortAnswer::Tone::Good
                       : tone == Tone::Bad ? ShortAnswer::Tone::Bad
                                           : ShortAnswer::Tone::Doubtful,
                       text};
        }
        m_page.push_back({.kind = Kind::Verdict,
                          .text = text,
                          .severity = tone == Tone::Bad ? std::optional(Severity::Error) : std::nullopt,
                          .swatch = tone == Tone::Good ? QColor(goodColour) : QColor()});
        if (!note.isEmpty()) {
            add(Kind::Note, note);
        }
    }

    /// What stands before its first colon is the verdict.
    void addVerdict(Tone tone, std::string_view text) {
        const std::size_t colon = text.find(": ");
        addVerdict(tone, capitalised(text.substr(0, colon)),
                   colon == std::string_view::npos ? QString() : displayText(text.substr(colon + 2)));
    }

    void addEarlier(Age age, std::string_view text) { add(Kind::Note, markOf(age) + ": " + displayText(text)); }

    void addUnmeasured(Question question, const QString& hint) {
        m_answer = nullptr;
        addVerdict(Tone::Open, tr("Not measured"));
        if (m_state.results.verified) {
            addEarlier(m_verifiedAge, m_state.results.verified->result.verdicts()[question].text);
        } else if (!hint.isEmpty()) {
            add(Kind::Note, hint);
        }
    }

    /// The set-up that the project's own measurements name, if the project is still that.
    [[nodiscard]] const TuningRecord::SetUp* storedWinner() const {
        if (!m_state.isAsTuned) {
            return nullptr;
        }
        const std::vector<TuningRecord::SetUp>& all = m_state.now.project->tuning->setUps;
        const auto found = std::ranges::find(all, "winner", &TuningRecord::SetUp::outcome);
        return found == all.end() ? nullptr : &*found;
    }

    void addFailure() {
        const std::shared_ptr<const MeasureFailure>& failure = m_state.results.failure;
        if (!failure || failure->of.ageAt(m_state.now) != Age::Current) {
            return;
        }
        const std::array titles{tr("Could not verify"), tr("Could not tune"), tr("Could not bisect")};
        addVerdict(Tone::Bad, titles.at(std::size_t(failure->task)));
        for (const QString& line : failure->message.split('\n')) {
            add(Kind::Text, displayText(line.toStdString()));
        }
    }

    void answerCompiles() {
        const Analysis& analysis = *m_state.analysis;
        if (m_verified != nullptr) {
            const Line line = m_verified->verdicts()[Compiles];
            const bool compiled = m_verified->compiling.count > 0;
            addVerdict(line.tone == Tone::Good && !compiled ? Tone::Open : line.tone,
                       line.tone != Tone::Good ? tr("Not as predicted")
                       : compiled              ? tr("Yes, as predicted")
                                               : tr("Nothing was compiled"),
                       tr("The prediction was %1").arg(displayText(line.text)));
            std::ranges::for_each(m_verified->mismatchLines(),
                                  [&](const auto& text) { add(Kind::Note, displayText(text)); });
        } else if (m_trial != nullptr && m_trial->outcome == Outcome::Failed) {
            addVerdict(Tone::Bad, tr("It failed in Tune"), displayText(m_trial->reason));
        } else if (m_trial != nullptr && m_trial->compiling.count > 0) {
            addVerdict(Tone::Good, tr("Yes, it did in Tune"), displayText(m_trial->compiling.describe()));
        } else {
            m_answer = nullptr;
            addVerdict(analysis.wouldFail() ? Tone::Bad : Tone::Open,
                       analysis.wouldFail() ? tr("Predicted to fail: see Problems") : tr("Predicted, not measured"),
                       displayText(analysis.headline()));
        }
    }

    void answerFaster() {
        using Verdict = live::Gain::Verdict;
        if (m_verified != nullptr) {
            const Line line = m_verified->verdicts()[Faster];
            addVerdict(line.tone, line.text);
        } else if (m_trial != nullptr && m_trial->outcome == Outcome::Timed) {
            const Verdict verdict = speedOf(*m_trial);
            addVerdict(verdict == Verdict::Faster   ? Tone::Good
                       : verdict == Verdict::Slower ? Tone::Bad
                                                    : Tone::Open,
                       displayText(m_tuned->result.describe(*m_trial)));
        } else if (m_trial != nullptr && m_trial->outcome == Outcome::Recompiles) {
            addVerdict(Tone::Bad, m_tuned->result.describe(*m_trial));
        } else if (const TuningRecord::SetUp* winner = storedWinner()) {
            const TuningRecord& record = *m_state.now.project->tuning;
            addVerdict(Tone::Open, tr("%1 a step when it was tuned").arg(toQt(live::timeText(winner->step))),
                       tr("Against %1 for %2. Measured with %3; %4.")
                           .arg(toQt(live::timeText(record.setUps.front().step)),
                                displayText(record.setUps.front().name), displayText(record.measuredWith),
                                displayText(record.inputs)));
        } else {
            addUnmeasured(
                Faster, m_tuned != nullptr
                            ? QString()
                            : tr("Verify (F5) times your edits against no XLA. Tune searches for the fastest set-up."));
        }
    }

    void addColourLinks() {
        if (m_state.hasTimeWon) {
            addAction(Kind::Link, tr("Colour by time won or lost"),
                      [](auto& actions) { actions.colourBy(ColourMode::TimeWon); });
        }
        if (m_state.hasPlainTimes) {
            addAction(Kind::Link, tr("Colour by time without XLA"),
                      [](auto& actions) { actions.colourBy(ColourMode::MeasuredTime); });
        }
    }

    void addSearch() {
        if (m_tuned == nullptr) {
            return;
        }
        const live::Tuning& tuning = m_tuned->result;
        if (m_tunedAge != Age::Current) {
            addEarlier(m_tunedAge, tuning.headline());
        } else {
            add(Kind::Text, displayText(tuning.headline()));
        }
        if (m_tunedAge != Age::OtherModel && m_tuned->best != *m_state.now.project) {
            addAction(Kind::Button, tuning.isSettled ? tr("Apply the fastest") : tr("Apply the best so far"),
                      [best = tuning.best](auto& actions) { actions.apply(best); });
        }
    }

    void answerSame() {
        using Verdict = live::Results::Verdict;
        const auto addResults = [&](const live::Results& results) {
            addVerdict(results.verdict == Verdict::Same        ? Tone::Good
                       : results.verdict == Verdict::Different ? Tone::Bad
                                                               : Tone::Open,
                       results.describe());
        };
        const bool isBisected = m_bisected != nullptr && m_bisectedAge == Age::Current;
        if (isBisected && (m_verified == nullptr || m_bisected->number > m_state.results.verified->number)) {
            addResults(m_bisected->result.results);
        } else if (m_verified != nullptr) {
            addResults(m_verified->results);
        } else if (m_trial != nullptr && m_trial->outcome == Outcome::Differs) {
            addResults({.verdict = Verdict::Different, .reason = m_trial->reason});
        } else if (m_trial != nullptr && m_trial->outcome == Outcome::Timed) {
            addVerdict(m_trial->compiling.count > 0 ? Tone::Good : Tone::Open,
                       m_trial->compiling.count > 0 ? tr("Yes, it was in Tune") : tr("Nothing was compiled"));
        } else if (storedWinner() != nullptr) {
            addVerdict(Tone::Open, tr("It was when it was tuned"));
        } else {
            addUnmeasured(Same,
                          m_bisected != nullptr
                              ? QString()
                              : tr("Verify compares the results. Bisect names the ops that XLA computes differently."));
        }
        if (!isBisected && m_verified != nullptr && m_verified->results.verdict == Verdict::Different) {
            addAction(Kind::Button, tr("Find the ops that differ"),
                      [](auto& actions) { actions.measurements().start(MeasureTask::Bisect); });
        }
    }

    void addCulprits() {
        if (m_bisected == nullptr) {
            return;
        }
        const live::Bisection& result = m_bisected->result;
        if (m_bisectedAge != Age::Current) {
            add(Kind::Heading, markOf(m_bisectedAge));
            add(Kind::Note, tr("Bisect found the results %1").arg(displayText(result.results.describe())));
        } else if (!result.request.empty()) {
            add(Kind::Field, tr("Request"), displayText(result.request));
        }
        if (m_bisectedAge == Age::OtherModel) {
            return;
        }
        for (const live::Culprit& culprit : result.culprits) {
            addCulprit(culprit);
        }
        if (result.remedy && m_bisectedAge == Age::Current) {
            addAction(Kind::Button, displayText(result.remedy->label), &MeasureActions::applyRemedy);
            add(Kind::Note, result.remedy->restoresResults ? tr("The results were then the same.")
                                                           : tr("The results still differed then."));
        }
        if (!result.culprits.empty()) {
            addAction(Kind::Link, tr("Show the culprits"), &MeasureActions::showCulprits);
        }
        if (live::hasBugReport(result)) {
            addAction(Kind::Link, tr("Save a bug report…"), &MeasureActions::saveBugReport);
        }
    }

    void addCulprit(const live::Culprit& culprit) {
        const Prediction& prediction = *m_bisected->of.prediction;
        const std::span nodes(culprit.nodes);
        add(m_bisectedAge == Age::Current ? Kind::Text : Kind::Note, toQt(meaningOf(culprit.kind)));
        for (const WrittenId id : nodes.first(std::min(nodes.size(), mostNodesOfCulprit))) {
            m_page.push_back(nodeLink(prediction, id));
            m_page.back().text = displayText(localNameOf(prediction, id));
            if (const std::optional<SourceLine> source = live::sourceLineOf(prediction, id)) {
                add(Kind::Code, displayText(concat(source->file, ':', source->line)));
            }
        }
        if (nodes.size() > mostNodesOfCulprit) {
            add(Kind::Note, toQt(counted(nodes.size() - mostNodesOfCulprit, "more op")));
        }
        if (!culprit.difference.empty()) {
            add(Kind::Field, tr("Values"), displayText(culprit.difference));
        }
    }

    void addWinner() {
        if (m_tuned == nullptr || m_tunedAge > Age::OtherEdits) {
            return;
        }
        const live::Tuning& tuning = m_tuned->result;
        const live::Candidate& best = tuning.winner();
        add(Kind::Heading, tuning.isSettled ? tr("The fastest set-up") : tr("The best so far"));
        add(Kind::Text, displayText(best.name));
        if (best.compiling.count > 0) {
            add(Kind::Field, tr("Compiling"), displayText(best.compiling.describe()));
            add(Kind::Field, tr("First call"), toQt(live::timeText(best.compiling.firstCallMilliseconds)));
        }
        if (const std::optional<std::size_t> paid = tuning.paidAfter(best)) {
            add(Kind::Field, tr("Paid after"), toQt(counted(*paid, "step")));
        }
        for (const live::Candidate::SlowRequest& request : best.slowest) {
            add(Kind::Field, tr("Slow request"),
                displayText(concat(request.name, ": ", live::timeText(request.firstMilliseconds), " at first, then ",
                                   live::timeText(request.laterMilliseconds))));
        }
        if (!tuning.keptChecks.empty()) {
            add(Kind::Field, tr("Checks kept outside XLA"),
                displayText(nameAndOp(*tuning.plain, tuning.keptChecks.front()) +
                            andOthers(tuning.keptChecks.size(), "check")));
        }
        for (const std::string& change : tuning.sourceChanges()) {
            add(Kind::Field, tr("In the source"), displayText(change));
        }
    }

    void addWarnings() {
        QStringList lines;
        const auto take = [&](const std::vector<std::string>& warnings) {
            std::ranges::transform(warnings, std::back_inserter(lines), displayText);
        };
        if (m_verified != nullptr) {
            take(m_verified->warnings);
        }
        if (m_tuned != nullptr && m_tunedAge <= Age::OtherEdits) {
            take(m_tuned->result.warnings);
        }
        if (m_bisected != nullptr && m_bisectedAge == Age::Current) {
            take(m_bisected->result.warnings);
        }
        lines.removeDuplicates();
        if (!lines.isEmpty()) {
            add(Kind::Heading, tr("Warnings"));
        }
        std::ranges::for_each(lines, [&](const QString& line) { add(Kind::Text, line); });
    }

    const MeasureState& m_state;
    MeasureActions* m_actions;
    const Tuned* m_tuned;
    const Bisected* m_bisected;
    /// These two are null unless they are of the project as it is.
    const live::Verification* m_verified = nullptr;
    const live::Candidate* m_trial = nullptr;
    Age m_verifiedAge = Age::Current;
    Age m_tunedAge = Age::Current;
    Age m_bisectedAge = Age::Current;
    Paragraphs m_page;
    std::array<std::optional<ShortAnswer>, 3> m_measured;
    std::size_t m_asked = 0;
    /// Where the next verdict goes too; null once the question has one.
    std::optional<ShortAnswer>* m_answer = nullptr;
};

} // namespace

MeasureState MeasureState::of(const Document& document, const Measurements& measurements, const GraphView& view) {
    const bool showsPreview = document.previewed() != nullptr;
    return {.results = measurements.results(),
            .now = measurements.now(),
            .analysis = document.ownAnalysis(),
            .isAsTuned = (document.isAnalysisCurrent() || showsPreview) && document.project().tuning,
            .showsPreview = showsPreview,
            .hasPlainTimes = view.seconds(ColourMode::MeasuredTime) != nullptr,
            .hasTimeWon = view.seconds(ColourMode::TimeWon) != nullptr};
}

MeasureState MeasureState::checked() const {
    MeasureState state = *this;
    state.isAsTuned = isAsTuned && live::isAsTuned(*analysis->prediction);
    return state;
}

std::array<std::optional<ShortAnswer>, 3> measuredAnswers(const MeasureState& state) {
    AnswersPage page(state, nullptr);
    page.write();
    return page.measured();
}

Paragraphs answersPage(const MeasureState& state, MeasureActions* actions) {
    return AnswersPage(state, actions).write();
}

} // namespace jitscope
