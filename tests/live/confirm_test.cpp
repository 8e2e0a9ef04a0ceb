#include "engine/explain/blockers/blockers.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/rehearsal/fault.h"
#include "engine/graph/basics/text.h"
#include "engine/live/confirm/confirm.h"
#include "tests/live/models.h"
#include "tests/live/simulated_bench.h"
#include "tests/support/text_checks.h"

namespace jitscope::test {
namespace {

constexpr std::string_view chain = "x; a=Neg(x); b=Tanh(a); c=Exp(b); d=Sin(c); e=Cos(d); y=Abs(e)";

/// XLA refuses the first of these nodes that is compiled, with that text.
live::Confirmation confirmed(std::string_view nodes, const std::vector<std::pair<std::string, std::string>>& refusals) {
    SimulatedBench bench;
    bench.onStart = [&](const Prediction& tried, const Job&) {
        for (const auto& [node, text] : refusals) {
            if (node.empty() || compiledNodes(tried)[tried.written->graph.find(node)]) {
                throw live::TrialFailure(text);
            }
        }
    };
    const live::SharedPrediction prediction = predictionOf(nodes);
    return live::confirm(*prediction, findBlockers(*prediction, {.orWholeEntry = true}).findings, bench, requestsOf());
}

std::string errorsOf(const live::Confirmation& confirmation) {
    std::vector<std::string> errors;
    for (const Finding& finding : confirmation.findings) {
        if (finding.severity == Severity::Error) {
            errors.push_back(concat(finding.code.name, ' ', finding.stack.back().node));
        }
    }
    return join(errors, ", ");
}

} // namespace

class ConfirmTest : public QObject {
    Q_OBJECT

private slots:
    void whatCompilesTakesOneTry() {
        const live::Confirmation result = confirmed(chain, {});
        QVERIFY(result.compiles);
        QCOMPARE(result.tries, 1U);
    }

    void oneRunListsEveryRefusal() {
        const live::Confirmation result =
            confirmed(chain, {{"b", "No. [[{{node b}}]]"}, {"e", "Nor this. [[{{node e}}]]"}});
        QVERIFY(!result.compiles);
        QCOMPARE(errorsOf(result), "xla-refused b, xla-refused e");
    }

    void aCrashIsNarrowedDown() {
        QCOMPARE(errorsOf(confirmed(chain, {{"d", "TensorFlow crashed"}})), "xla-refused d");
    }

    void aForeseenBlockerHidesNoOther() {
        QCOMPARE(errorsOf(confirmed("x; a=BesselJ0(x); b=Tanh(a); y=Abs(b)",
                                    {{"a", "[[{{node a}}]]"}, {"y", "[[{{node y}}]]"}})),
                 "no-xla-kernel a, xla-refused y");
    }

    void jitCompileOnTheEntryIsWhatIsTried() {
        SimulatedBench bench;
        bench.onStart = [](const Prediction& tried, const Job&) {
            if (compiledNodes(tried)[tried.written->graph.find("b")]) {
                throw live::TrialFailure("[[{{node b}}]]");
            }
        };
        const auto prediction = predict(predictionOf(chain)->model, {.settings = {.jitCompile = true}});
        QCOMPARE(errorsOf(live::confirm(*prediction, {}, bench, requestsOf())), "xla-refused b");
    }

    void generatedInputsSettleNoDoubtAboutAnInput() {
        SimulatedBench bench;
        const std::vector<Finding> doubts{
            {.code = codes::cannotTell,
             .severity = Severity::Warning,
             .remedy = "Give the shape, with check --shape x="},
            {.code = codes::cannotTell, .severity = Severity::Warning, .remedy = "Ask XLA."}};
        for (const bool isGenerated : {false, true}) {
            live::Requests requests = *requestsOf();
            requests.hasGenerated = isGenerated;
            const live::Confirmation result =
                live::confirm(*predictionOf(chain), doubts, bench, std::make_shared<const live::Requests>(requests));
            QCOMPARE(result.findings.size(), isGenerated ? 1U : 0U);
        }
    }

    void realXlaHasTheLastWord() {
        const live::Confirmation result = confirmed("x; a=BesselJ0(x); y=Abs(a)", {});
        QVERIFY(result.compiles);
        QCOMPARE(errorsOf(result), "");
        VERIFY_CONTAINS(result.findings.at(0).message, "this TensorFlow compiled it");
    }

    void aModelThatFailsAnywayIsNoRefusal() { QVERIFY_THROWS_EXCEPTION(Error, confirmed(chain, {{"", "bad input"}})); }
};

JITSCOPE_TEST(ConfirmTest);

} // namespace jitscope::test

#include "confirm_test.moc"
