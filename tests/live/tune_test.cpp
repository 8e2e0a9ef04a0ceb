#include "engine/explain/facts/units.h"
#include "engine/graph/basics/text.h"
#include "engine/live/tune/tuning.h"
#include "engine/scopes/project_file.h"
#include "tests/live/models.h"
#include "tests/live/simulated_bench.h"

#include <random>

namespace jitscope::test {
namespace {

using live::Candidate;
using live::isAsTuned;
using live::SharedPrediction;
using live::TrialFailure;
using live::tune;
using live::TuneOptions;
using live::Tuning;

using Outcome = Candidate::Outcome;

/// XLA is ten times as slow on Erf.
struct Rig {
    Rig() { bench.costs["Erf"] = {1, 10}; }
    Tuning run(const SharedPrediction& given, const TuneOptions& options = {}, const std::vector<int>& sizes = {1},
               const Job& job = {}) {
        Tuning tuning = tune(bench, *given, requestsOf(sizes), options, job);
        winner = predict(given->model, tuning.project());
        return tuning;
    }

    SimulatedBench bench;
    SharedPrediction winner;
};

SharedPrediction lightChain() { return predictionOf(concat("x; ", chainOf("a", "Sin", "x", 20), "; y=Cos(a19)")); }

const Candidate& named(const Tuning& tuning, std::string_view name) {
    return tuning.candidates.at(
        std::size_t(std::ranges::find(tuning.candidates, name, &Candidate::name) - tuning.candidates.begin()));
}

} // namespace

class TuneTest : public QObject {
    Q_OBJECT
private slots:
    void findsTheLoopAfterWhatXlaSlows() {
        GraphBuilder builder;
        sketch(builder, "x; a=Erf(x); b=Erf(a)");
        addLoop(builder, "b", chainOf("s", "Sin", "x", 6));
        sketch(builder, "y=Erf(looped)");
        Rig rig;
        const Tuning tuning = rig.run(predictionOf(builder));
        COMPARE_TEXT(tuning.winner().name, "the loop 'while', oneDNN off");
        VERIFY_CONTAINS(tuning.headline(), "Fastest: the loop");
        QCOMPARE(tuning.sourceChanges().size(), 1U);
        QVERIFY(tuning.timeWon[rig.winner->written->graph.find("while/body/s0")] > 0.5);
        QVERIFY(rig.bench.mostLoaded <= 6);
        QCOMPARE(rig.bench.loaded, 0);
    }

    void comesCloseToTheBestOnRandomMixturesWhileTheMachineDrifts() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            std::string nodes = "x";
            std::string last = "x";
            double ideal = 0.1;
            for (unsigned block = 0, blocks = 2 + (seed % 5); block < blocks; ++block) {
                const bool isSlowed = (block + seed) % 2 == 0;
                const int length = isSlowed ? 1 + int(random() % 2) : 20 + int(random() % 30);
                nodes += concat("; ", chainOf(concat('b', block, '/'), isSlowed ? "Erf" : "Sin", last, length));
                last = concat('b', block, '/', length - 1);
                ideal += isSlowed ? length : 0.02 + (0.01 * length);
            }
            Rig rig;
            rig.bench.noise = 0.05;
            rig.bench.drift = [](double seconds) { return int(seconds / 7) % 2 == 0 ? 1 : 1.7; };
            const Tuning tuning = rig.run(predictionOf(concat(nodes, "; y=Cos(", last, ')')));
            QVERIFY2(rig.bench.stepOf(*rig.winner) < 1.15 * ideal,
                     concat("seed ", seed, ": ", tuning.headline()).c_str());
        }
    }

    void theSimplerOfTwoEqualsWins() {
        Rig rig;
        COMPARE_TEXT(rig.run(lightChain()).winner().name, "jit_compile, oneDNN off");
        rig.bench.lightOp = {0.1, 0.099};
        rig.bench.noise = 0.1;
        const Tuning tuning = rig.run(lightChain());
        QCOMPARE(tuning.best, 0U);
        VERIFY_CONTAINS(tuning.headline(), "Do not use XLA here");
    }

    void onednnAloneCanWin() {
        Rig rig;
        rig.bench.onednnFactor = 0.5;
        rig.run(predictionOf("x; a=Erf(x); y=Erf(a)"));
        QCOMPARE(rig.winner->project.settings.onednn, true);
        COMPARE_TEXT(compiledOps(*rig.winner), "");
    }

    void aCandidateWhoseOutputsDifferIsOut() {
        Rig rig;
        rig.bench.culprits = {{"a3"}};
        const Tuning tuning = rig.run(lightChain());
        QVERIFY(named(tuning, "jit_compile, oneDNN off").outcome == Outcome::Differs);
        QVERIFY(!compiledNodes(*rig.winner)[rig.winner->written->graph.find("a3")]);
        QVERIFY(tuning.winner().gain.factor > 2);

        rig.bench.isErratic = true;
        VERIFY_CONTAINS(errorOf([&] { rig.run(lightChain()); }), "two runs without XLA differ");
    }

    void dropsNoCheckUnlessToldThatItMay() {
        GraphBuilder builder;
        sketch(builder, concat("x; ", chainOf("a", "Sin", "x", 9)));
        builder.op("CheckNumerics", {{builder.graph().find("a8")}}, "check", {{"message", AttrValue::ofString("")}});
        sketch(builder, concat(chainOf("b", "Sin", "check", 9), "; y=Cos(b8)"));
        Rig rig;
        rig.bench.onStart = [](const Prediction& prediction, const Job&) {
            QVERIFY(compiledOps(prediction).find("check") == std::string::npos);
        };
        const Tuning careful = rig.run(predictionOf(builder));
        VERIFY_CONTAINS(named(careful, "jit_compile, oneDNN off").reason, "would drop the check in 'check'");
        QVERIFY(careful.winner().gain.factor > 3);

        rig.bench.onStart = {};
        COMPARE_TEXT(rig.run(predictionOf(builder), {.mayDropChecks = true}).winner().name, "jit_compile, oneDNN off");
    }

    void countsTheCompilationsToCome() {
        Rig rig;
        const Tuning buckets = rig.run(lightChain(), {}, {1, 2, 1, 2, 3, 3});
        QVERIFY(buckets.winner().usesXla);
        QCOMPARE(buckets.winner().compiling.count, 3U);
        QVERIFY(buckets.winner().slowest.at(0).firstMilliseconds > 200);
        QVERIFY(buckets.paidAfter(buckets.winner()) > 300U && buckets.paidAfter(buckets.winner()) < 340U);

        QVERIFY(!rig.run(lightChain(), {}, {1, 2, 1, 2, 3, 4}).winner().usesXla);
        std::vector<int> sizes(100);
        std::iota(sizes.begin(), sizes.end(), 1);
        QVERIFY(named(rig.run(lightChain(), {}, sizes), "jit_compile, oneDNN off").outcome == Outcome::Recompiles);
    }

    void aCrashCostsOneTrial() {
        Rig rig;
        rig.bench.onStart = [](const Prediction& prediction, const Job&) {
            if (prediction.settings.jitCompile == true) {
                throw TrialFailure("signal 11");
            }
        };
        const Tuning tuning = rig.run(lightChain());
        COMPARE_TEXT(tuning.describe(named(tuning, "jit_compile, oneDNN off")), "failed: signal 11");
        QVERIFY(tuning.winner().gain.factor > 3);
    }

    void aValueThatRecompilesIsNamedWithTheWinner() {
        GraphBuilder builder;
        sketch(builder, concat("x; ", chainOf("a", "Sin", "x", 20)));
        builder.op("TopKV2",
                   {{builder.graph().find("a19")}, builder.placeholder("k", DataType::Int32, Shape::scalar())}, "y");
        Rig rig;
        // A region takes no value as a constant, so this is about clusters.
        rig.bench.onStart = [](const Prediction& prediction, const Job&) {
            if (!prediction.project.regions.empty() || prediction.settings.jitCompile == true) {
                throw TrialFailure("refused");
            }
        };
        const Tuning tuning = rig.run(predictionOf(builder));
        VERIFY_CONTAINS(tuning.headline(), "Fastest only while 'k' stays the same");
        QCOMPARE(tuning.paidAfter(tuning.winner()), std::nullopt);
    }

    void aLostBaselineDoesNotLoseTheBestSoFar() {
        Rig rig;
        int mishaps = 0;
        rig.bench.drift = [&](double) { return mishaps-- > 0 ? throw TrialFailure("killed") : 1.0; };
        for (const int count : {1, 2}) {
            const auto strike = [&](const Tuning& tuning) { mishaps = tuning.candidates.size() == 3 ? count : 0; };
            const Tuning tuning = rig.run(lightChain(), {.onCandidate = strike});
            QCOMPARE(tuning.isSettled, count == 1);
            COMPARE_TEXT(tuning.winner().name, "jit_compile, oneDNN off");
            VERIFY_CONTAINS(join(tuning.warnings, " "), "killed");
        }
    }

    void keepsToItsBudget() {
        Rig rig;
        const Tuning tuning = rig.run(lightChain(), {.budgetSeconds = 9});
        QVERIFY2(rig.bench.seconds() <= 9, concat(int(rig.bench.seconds())).c_str());
        VERIFY_CONTAINS(join(tuning.warnings, ""), "The budget ended");
        Rig hurried;
        VERIFY_CONTAINS(hurried.run(lightChain(), {.budgetSeconds = 1}).headline(), "Cannot tell whether XLA helps");
    }

    void stoppingKeepsTheBestSoFar() {
        std::stop_source stop;
        const auto stopAfterThree = [&](const Tuning& tuning) {
            if (tuning.candidates.size() == 3) {
                stop.request_stop();
            }
        };
        const Tuning tuning = Rig().run(lightChain(), {.onCandidate = stopAfterThree}, {1}, {.stop = stop.get_token()});
        QVERIFY(!tuning.isSettled);
        VERIFY_CONTAINS(tuning.headline(), "Best so far, before any final: jit_compile");
    }

    void theProjectHoldsItsMeasurementsUntilItIsEdited() {
        Rig rig;
        const Project tuned = rig.run(lightChain()).project();
        Project loaded = parseProject(formatProject("model", tuned)).project;
        QVERIFY(loaded.tuning && loaded.tuning == tuned.tuning);
        VERIFY_CONTAINS(loaded.tuning->measuredWith, "TensorFlow 2.19.1 in /opt/env/bin/python, on the CPU");
        QVERIFY(isAsTuned(*predict(rig.winner->model, loaded)));
        loaded.settings.onednn = true;
        QVERIFY(!isAsTuned(*predict(rig.winner->model, loaded)));
    }
};
JITSCOPE_TEST(TuneTest);

} // namespace jitscope::test

#include "tune_test.moc"
