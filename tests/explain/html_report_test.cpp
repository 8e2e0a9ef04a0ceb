#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "engine/live/tune/tuning.h"
#include "engine/report/answers.h"
#include "engine/report/html_report.h"
#include "engine/report/measuring_command.h"
#include "engine/report/work_shares.h"
#include "tests/explain/explain_support.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

using Tone = Answer::Tone;

std::array<Answer, 3> answersOf(const Analysis& analysis) { return answersFor(analysis, listedFindings(analysis)); }

std::shared_ptr<const Model> twoStages(bool isSplit) {
    GraphBuilder builder;
    const Endpoint first = stage(builder, matrix(builder), "first");
    stage(builder, isSplit ? uncompilable(builder, first, "odd") : first, "second");
    return modelOf(builder);
}

/// The project as `tune` would save it after that winner.
Project tuned(const Analysis& analysis) {
    return live::Tuning{
        .plain = analysis.prediction,
        .candidates = {{.name = "plain", .stepMilliseconds = 8},
                       {.name = "best", .project = analysis.prediction->project, .stepMilliseconds = 2}},
        .best = 1}
        .project();
}

} // namespace

class HtmlReportTest : public QObject {
    Q_OBJECT

private slots:
    void aPredictionAnswersOnlyTheFirstQuestion() {
        const auto [compiles, faster, same] = answersOf(*analyse(twoStages(false), {}));
        QCOMPARE(compiles.tone, Tone::Predicted);
        QCOMPARE(faster.tone, Tone::Open);
        QCOMPARE(faster.command, "jitscope tune MODEL -o best.jitscope");
        QCOMPARE(same.tone, Tone::Open);
        QCOMPARE(same.command, "jitscope verify MODEL");
    }

    void aBlockerIsListedWithItsRemedy() {
        const auto analysis = analyse(twoStages(true), {});
        const Answer compiles = answersOf(*analysis)[0];
        QCOMPARE(compiles.verdict, "Not as a whole");
        const ListedFinding blocker = listedFindings(*analysis).at(compiles.findings.at(0));
        QVERIFY(blocker.isHypothetical && blocker.finding->node == nodeNamed(*analysis, "odd"));
        QVERIFY(!blocker.finding->remedy.empty());

        const auto whole = analyse(twoStages(true), {.settings = {.jitCompile = true}});
        QCOMPARE(answersOf(*whole)[0].verdict, "No");
        QCOMPARE(workSharesOf(*whole).outside.at(0).cause, "In code that XLA refuses");
        VERIFY_CONTAINS(htmlReport(*whole), "<b>0%</b> of the work");
    }

    void aFailingClusterGetsNoGreenLight() {
        const auto analysis = analyse(twoStages(false), {});
        for (const auto& [finding, tone] :
             {std::pair(Finding{.code = Code{"cluster-fails"}, .severity = Severity::Error}, Tone::Bad),
              std::pair(Finding{.code = Code{"cannot-tell"}, .severity = Severity::Remark}, Tone::Doubtful)}) {
            Analysis changed = *analysis;
            changed.findings.push_back(finding);
            QCOMPARE(answersOf(changed)[0].tone, tone);
        }
    }

    void measurementsHoldOnlyForWhatWasTuned() {
        const auto model = twoStages(false);
        Project project = tuned(*analyse(model, projectWith()));
        const auto current = answersOf(*analyse(model, project));
        QCOMPARE(current[1].tone, Tone::Recorded);
        QCOMPARE(current[1].verdict, "2.00 ms against 8.00 ms");
        QCOMPARE(current[2].tone, Tone::Recorded);

        project.excludedOps.insert("Sqrt");
        const auto stale = answersOf(*analyse(model, project));
        QCOMPARE(stale[1].verdict, "Not measured");
        QCOMPARE(stale[2].verdict, "Not measured");
        VERIFY_CONTAINS(stale[2].command, "--scopes PROJECT");

        const auto without = answersOf(*analyse(model, tuned(*analyse(model, projectWith("")))));
        QCOMPARE(without[1].verdict, "No gain was found");
        QCOMPARE(without[2].verdict, "Nothing to compare");
    }

    void theCommandHasTheSetUpAndIsQuoted() {
        auto model = std::make_shared<Model>(*twoStages(false));
        model->path = "-it's $(here).pb";
        const Project project{.settings = {.xlaFlags = "--tf_xla_auto_jit=1", .onednn = false}};
        QCOMPARE(measuringCommand("verify", *predict(model, project)),
                 "jitscope verify './-it'\"'\"'s $(here).pb' --xla-flags '--tf_xla_auto_jit=1' --no-onednn");
    }

    void leadsWithWorkAndCountsInOneWay() {
        GraphBuilder builder;
        const Endpoint large = builder.placeholder("x", DataType::Float32, Shape::of({3, 4, 4}));
        const Endpoint sum = builder.op("Sum", {uncompilable(builder, large, "odd"), integer(builder, 0)});
        stage(builder, sum, "small");
        const auto analysis = analyse(modelOf(builder), {});
        const WorkShares shares = workSharesOf(*analysis);
        // 48 elements each for odd and the sum, and 16 for each of four ops.
        QCOMPARE(analysis->summary.work, 160);
        QCOMPARE(shares.clusters[ClusterId(0)].ops, 5);
        QCOMPARE(shares.clusters[ClusterId(0)].work, 112);
        QCOMPARE(shares.outside.size(), 1);
        QCOMPARE(shares.outside[0].share.percentOf(analysis->summary), "30%");
        VERIFY_CONTAINS(htmlReport(*analysis), "<b>70%</b> of the work is compiled <span>5 of 6 ops, in 1 cluster");
    }

    void onlyAllIsAHundredPercent() {
        const Summary summary{.ops = 10, .work = 1000};
        QCOMPARE((WorkShare{9, 999}.percentOf(summary)), ">99%");
        QCOMPARE((WorkShare{1, 1}.percentOf(summary)), "<1%");
        QCOMPARE((WorkShare{10, 999.9999}.percentOf(summary)), "100%");
        QCOMPARE((WorkShare{0, 1e-9}.percentOf(summary)), "0%");
        QCOMPARE((WorkShare{5, 0}.percentOf({.ops = 10})), "50%");
    }

    void quotesTheModelsSourceButNoFileThatItNames() {
        const TemporaryFolder folder;
        const std::string file = folder.path() / "train.py";
        writeFile(file, "password = 'swordfish'\n");
        const auto pageWith = [&](std::string_view code) {
            return htmlReport(
                *analyse(parseModel(concat(
                             "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
                             "node { name: 'y' op: 'BesselJ0' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }"
                             "debug_info { files: '",
                             file,
                             "' traces { key: 'y@' value { file_line_cols { line: 9 func: 'main' }"
                             "file_line_cols { line: 1 func: 'step' code: '",
                             code, "' } } } }")),
                         {}));
        };
        VERIFY_CONTAINS(pageWith("  y = j0(x < 1)"), "train.py:1 in step</div><pre>y = j0(x &#60; 1)</pre>");
        VERIFY_CONTAINS(pageWith(""), concat("called from ", file, ":9 in main"));
        QVERIFY(pageWith("").find("swordfish") == std::string::npos);
    }
};

JITSCOPE_TEST(HtmlReportTest);

} // namespace jitscope::test

#include "html_report_test.moc"
