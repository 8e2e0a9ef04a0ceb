#include "engine/report/answers.h"

#include "engine/analysis/entry_verdict.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/rehearsal/fault.h"
#include "engine/explain/remarks/remarks.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/live/judging/speed.h"
#include "engine/live/trials/bench.h"
#include "engine/live/tune/tuning.h"
#include "engine/report/measuring_command.h"

#include <algorithm>
#include <functional>

namespace jitscope {
namespace {

using Tone = Answer::Tone;

std::vector<std::size_t> positionsWhere(std::span<const ListedFinding> findings,
                                        const std::function<bool(const Finding&)>& matches) {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < findings.size(); ++i) {
        if (matches(*findings[i].finding)) {
            positions.push_back(i);
        }
    }
    return positions;
}

bool compilesAnything(const Analysis& analysis) {
    return analysis.summary.clusters + analysis.summary.mustCompileUnits > 0;
}

Answer willItCompile(const Analysis& analysis, std::span<const ListedFinding> findings) {
    const auto errors = positionsWhere(findings, [](const Finding& each) { return each.severity == Severity::Error; });
    const auto doubts = positionsWhere(findings, [](const Finding& each) { return each.code == codes::cannotTell; });
    const auto answer = [](Tone tone, const char* verdict, std::string detail, std::vector<std::size_t> causes) {
        return Answer{"Will it compile?", tone, verdict, std::move(detail), {}, std::move(causes)};
    };
    const std::size_t blockers = analysis.blockerCount();
    const std::string_view subject =
        analysis.entryBlockers ? "jit_compile=True on the entry" : "the code that must be compiled";
    const std::string stop = concat(counted(blockers, "blocker"), blockers == 1 ? " stops " : " stop ", subject);
    if (analysis.wouldFail()) {
        return answer(Tone::Bad, "No",
                      analysis.entryBlockers || blockers == 0 ? "TensorFlow would fail on the model as it is set up."
                                                              : stop + ", so TensorFlow would fail.",
                      errors);
    }
    const Verdict verdict = verdictOf(analysis);
    if (verdict == Verdict::Fails) {
        return answer(Tone::Bad, "Not as a whole",
                      concat(stop, '.', compilesAnything(analysis) ? " Clusters compile parts of it." : ""), errors);
    }
    if (verdict == Verdict::CannotTell) {
        return answer(Tone::Doubtful, "Cannot tell",
                      concat("Whether ", subject, " compiles depends on what the model does not say."), doubts);
    }
    const std::string clear = concat("Jitscope predicts that nothing stops ", subject, '.');
    return doubts.empty() ? answer(Tone::Predicted, "No blocker found", clear, {})
                          : answer(Tone::Doubtful, "Cannot tell for the clusters", clear, doubts);
}

/// Null unless the project is still as `tune` left it.
const TuningRecord::SetUp* winnerOf(const Prediction& prediction) {
    if (!prediction.project.tuning || !live::isAsTuned(prediction)) {
        return nullptr;
    }
    const std::vector<TuningRecord::SetUp>& setUps = prediction.project.tuning->setUps;
    const auto winner = std::ranges::find(setUps, "winner", &TuningRecord::SetUp::outcome);
    return winner == setUps.end() ? nullptr : &*winner;
}

/// Gives the command, or else says why it would not run.
void offer(Answer& answer, const Prediction& prediction, std::string_view verb, std::string_view purpose) {
    answer.detail += answer.detail.empty() ? "" : " ";
    try {
        live::requireRunnable(prediction);
    } catch (const Error& error) {
        answer.detail += prediction.failure ? "It cannot be measured until TensorFlow can load it."
                                            : concat("It cannot be measured. ", asSentence(error.what()));
        return;
    }
    answer.command = measuringCommand(verb, prediction);
    answer.detail += concat(
        purpose,
        needsProjectFile(prediction.project) ? concat(", given the project's file as ", projectPlaceholder) : "", ':');
}

Answer isItFaster(const Analysis& analysis, std::span<const ListedFinding> findings) {
    const Prediction& prediction = *analysis.prediction;
    Answer answer{.question = "Is it faster?",
                  .verdict = "Not measured",
                  .findings = positionsWhere(findings, [](const Finding& each) {
                      return each.code == codes::slowUnderXla || each.code == codes::willRecompile;
                  })};
    const TuningRecord::SetUp* winner = winnerOf(prediction);
    if (winner == nullptr) {
        answer.detail = prediction.project.tuning ? "The times below are of another set-up." : "";
        offer(answer, prediction, "tune", "This times it with and without XLA");
        answer.command += answer.command.empty() ? "" : " -o best.jitscope";
        return answer;
    }
    answer.tone = Tone::Recorded;
    if (!compilesAnything(analysis)) {
        answer.verdict = "No gain was found";
        answer.detail = concat("Tuning chose ", winner->name, ", at ", live::timeText(winner->step), " a step.");
        return answer;
    }
    const TuningRecord::SetUp& baseline = prediction.project.tuning->setUps.front();
    answer.verdict = concat(live::timeText(winner->step), " against ", live::timeText(baseline.step));
    answer.detail = concat("A step took that when it was tuned: ", winner->name, " against ", baseline.name, '.');
    return answer;
}

Answer areTheNumbersTheSame(const Analysis& analysis, std::span<const ListedFinding> findings) {
    Answer answer{.question = "Are the numbers the same?",
                  .verdict = "Not measured",
                  .findings = positionsWhere(findings, [](const Finding& each) {
                      return each.code == codes::otherResults || each.code == codes::droppedByXla;
                  })};
    if (!compilesAnything(analysis) && !analysis.prediction->failure) {
        answer.verdict = "Nothing to compare";
        answer.detail = "XLA compiles nothing in this set-up.";
        return answer;
    }
    if (winnerOf(*analysis.prediction) != nullptr) {
        answer.tone = Tone::Recorded;
        answer.verdict = "They were when it was tuned";
        answer.detail = "That holds for the inputs and the tolerance of that run.";
    }
    offer(answer, *analysis.prediction, "verify", "This compares them with and without XLA");
    return answer;
}

} // namespace

std::array<Answer, 3> answersFor(const Analysis& analysis, std::span<const ListedFinding> findings) {
    return {willItCompile(analysis, findings), isItFaster(analysis, findings),
            areTheNumbersTheSame(analysis, findings)};
}

} // namespace jitscope
