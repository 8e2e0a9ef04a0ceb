// What check foresees, says when it cannot tell, and makes of TensorFlow's own errors.

#include "engine/analysis/entry_verdict.h"
#include "engine/explain/figures/comparison.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/pasted/pasted_error.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/apply_edits.h"
#include "engine/report/html_report.h"
#include "tests/explain/explain_support.h"
#include "tests/support/program.h"
#include "tests/support/test.h"

#include <QJsonArray>
#include <QJsonObject>

namespace jitscope::test {
namespace {

Endpoint integers(GraphBuilder& builder, const std::vector<std::int64_t>& values) {
    return builder.constant(Literal::ofIntegers(DataType::Int32, Shape::of({std::ssize(values)}), values));
}

/// The positions that a mask keeps, beside a table of three rows.
Graph positionsBesideRows(std::int64_t maskLength) {
    GraphBuilder builder;
    const Endpoint mask = builder.placeholder("mask", DataType::Bool, Shape::of({maskLength}));
    const Endpoint rows = builder.placeholder("rows", DataType::Int64, Shape::of({3, 2}));
    const Endpoint kept = builder.op("Where", {mask}, "kept");
    builder.op("ConcatV2", {kept, rows, integer(builder, 1)}, "table");
    return builder.graph();
}

/// A range whose limit is a cumulative sum, among enough ops for a cluster.
Graph rangeOfSum() {
    GraphBuilder builder;
    const Endpoint counts = builder.placeholder("counts", DataType::Int32, Shape::of({4}));
    const Endpoint ends = builder.op("Cumsum", {builder.op("Abs", {counts}), integer(builder, 0)}, "ends");
    const Endpoint limit = builder.op("Max", {ends, integer(builder, 0)}, "limit");
    const Endpoint places = builder.op("Range", {integer(builder, 0), limit, integer(builder, 1)}, "places");
    builder.op("Square", {builder.op("Neg", {places})}, "y");
    return builder.graph();
}

Graph lookUp() {
    GraphBuilder builder;
    const Endpoint ids = builder.placeholder("ids", DataType::Int32, Shape::of({4}));
    const Endpoint rows =
        builder.op("GatherV2", {stage(builder, matrix(builder), "a"), ids, integer(builder, 0)}, "rows");
    stage(builder, rows, "b");
    return builder.graph();
}

bool has(const Analysis& analysis, std::string_view code) {
    return std::ranges::any_of(analysis.findings, [&](const Finding& finding) { return finding.code.name == code; });
}

} // namespace

class VerdictsTest : public QObject {
    Q_OBJECT

    std::string write(const char* name, const std::string& text) {
        const std::string path = m_folder.filePath(name).toStdString();
        writeFileAtomically(path, text);
        return path;
    }

    QTemporaryDir m_folder;

private slots:
    void givesTheRecordedVerdict_data() {
        QTest::addColumn<QString>("file");
        for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/explain/verdicts/recorded"))) {
            QTest::newRow(entry.path().filename().c_str()) << QString(entry.path().c_str());
        }
    }

    void givesTheRecordedVerdict() {
        QFETCH(QString, file);
        std::vector<std::string> command{"check", file.toStdString(), "--json"};
        for (const char* name : {"x", "y", "ids", "n"}) {
            command.push_back(
                concat("--feed=", name, '=', sourcePath("tests/explain/verdicts/inputs").native(), '/', name, ".npy"));
        }
        for (const char* falseAlarm : {"seed_10428.ok.pb.gz", "seed_11316.ok.pb.gz"}) {
            QEXPECT_FAIL(falseAlarm, "XLA keeps track of this dynamic size, by a rule that we do not know", Abort);
        }
        QCOMPARE(runJitscope(command)["verdict"].toString(), file.endsWith(".fails.pb.gz") ? "fails" : "compiles");
    }

    void aConditionMayNotHaveMoreAxesThanItsValues() {
        GraphBuilder builder;
        const Endpoint condition = builder.placeholder("condition", DataType::Bool, Shape::of({2, 3, 4}));
        const Endpoint values = builder.placeholder("values", DataType::Float32, Shape::of({2}));
        builder.op("Select", {condition, values, values});
        const auto analysis = analyse(modelOf(builder), {});
        VERIFY_CONTAINS(findingOf(*analysis->entryBlockers, "shape-mismatch").message, "[2,3,4] and [2]");
    }

    void comparesTheBoundOfADynamicSize() {
        const auto analysis = analyse(modelOf(positionsBesideRows(8)), {});
        const Finding& finding = findingOf(*analysis->entryBlockers, "dynamic-size");
        VERIFY_CONTAINS(finding.message, "[<=8,1] and [3,2]");
        QCOMPARE(namesOf(*analysis->prediction, finding.path), "kept table");
        QVERIFY(exampleFor(finding.remedy) != nullptr);
        QCOMPARE(verdictOf(*analyse(modelOf(positionsBesideRows(3)), {})), Verdict::Compiles);
    }

    void givesNoGreenLightForAnOpenSize() {
        const std::string model = write("open.pbtxt", toGraphDefText(positionsBesideRows(-1)));
        const ProgramResult unsure = runJitscope({"check", model});
        QCOMPARE(unsure.status, 0);
        VERIFY_CONTAINS(unsure.out, ": cannot tell\n");
        VERIFY_CONTAINS(unsure.out, "--shape mask=");
        for (const char* command : {"check", "cluster"}) {
            QCOMPARE(runJitscope({command, model, "--json"})["verdict"].toString(), "cannot tell");
        }
        const auto analysis = analyse(readModel(model), {});
        VERIFY_CONTAINS(analysis->headline(), "cannot tell whether jit_compile=True compiles");
        VERIFY_CONTAINS(htmlReport(*analysis, {}), "<b>Cannot tell</b>");

        QCOMPARE(runJitscope({"check", model, "--shape", "mask=3", "--json"})["verdict"].toString(), "compiles");
        QCOMPARE(runJitscope({"check", model, "--shape", "mask=8", "--json"})["verdict"].toString(), "fails");
        VERIFY_CONTAINS(runJitscope({"check", model, "--shape", "mask=2,2"}).err, "does not fit");
        VERIFY_CONTAINS(runJitscope({"check", model, "--shape", "masks=2"}).err, "there is no input");
    }

    void anOpenBatchIsNoDoubt() {
        GraphBuilder builder;
        const Endpoint x = builder.placeholder("x", DataType::Float32, Shape::of({-1, 4}));
        const Endpoint y = builder.placeholder("y", DataType::Float32, Shape::of({-1, 4}));
        builder.op("Reshape", {builder.op("AddV2", {x, y}), integers(builder, {-1, 8})});
        QCOMPARE(verdictOf(*analyse(modelOf(builder), {})), Verdict::Compiles);
    }

    void aBoundElsewhereIsNoDoubtAboutOpenSizes() {
        GraphBuilder builder;
        builder.op("Where", {builder.placeholder("mask", DataType::Bool, Shape::of({8}))});
        builder.op("Reshape", {builder.placeholder("x", DataType::Float32, Shape::of({-1})), integers(builder, {7})});
        QCOMPARE(verdictOf(*analyse(modelOf(builder), {})), Verdict::Compiles);
    }

    void aVariableOfAnOpenShapeMayNotChangeIt() {
        const auto verdictFor = [](std::int64_t declared, std::int64_t assigned) {
            GraphBuilder builder;
            const Endpoint cache = builder.op("VarHandleOp", {}, "cache",
                                              {{"dtype", AttrValue::ofType(DataType::Float32)},
                                               {"shape", AttrValue::ofShape(Shape::of({declared}))}});
            builder.op("AssignVariableOp", {cache, builder.placeholder("x", DataType::Float32, Shape::of({assigned}))},
                       "keep");
            return verdictOf(*analyse(modelOf(builder), {}));
        };
        QCOMPARE(verdictFor(4, 4), Verdict::Compiles);
        QCOMPARE(verdictFor(4, 8), Verdict::Fails);
        QCOMPARE(verdictFor(-1, 8), Verdict::CannotTell);
    }

    void warnsOfAVariableThatIsReadAsItWasBeforeABranch() {
        const ProgramResult result = runJitscope(
            {"check", sourcePath("tests/explain/verdicts/recorded/variable_assigned_in_branch.ok.pb.gz").string()});
        QCOMPARE(result.status, 0);
        VERIFY_CONTAINS(result.out, "the value from before the call");
    }

    void aClusterThatFailsIsFixedByKeepingTheCulpritOut() {
        const auto analysis = analyse(modelOf(rangeOfSum()), projectWith());
        const Finding& finding = findingOf(analysis->findings, "cluster-fails");
        QVERIFY(analysis->wouldFail());
        QCOMPARE(finding.cause.name, "not-a-constant");
        QCOMPARE(namesOf(*analysis->prediction, finding.path), "ends limit places");
        QVERIFY(!afterFix(*analysis, finding.fixes.at(0))->wouldFail());
    }

    void aClusterThatFallsBackIsNotCompiled() {
        const auto analyseWith = [](bool truncates) {
            GraphBuilder builder;
            const Endpoint wide = builder.op(
                "Cast", {stage(builder, matrix(builder), "a")}, "wide",
                {{"DstT", AttrValue::ofType(DataType::Float64)}, {"Truncate", AttrValue::ofBool(truncates)}});
            stage(builder, wide, "b");
            return analyse(modelOf(builder), projectWith());
        };
        const auto accepted = analyseWith(false);
        const auto refused = measureGains(*analyseWith(true));
        const Finding& finding = findingOf(refused->findings, "cluster-fails");
        QCOMPARE(finding.severity, Severity::Warning);
        QCOMPARE(accepted->summary.compiledPercent(), "100%");
        QCOMPARE(refused->summary.clusters, 1U);
        QCOMPARE(refused->summary.compiledOps, 0U);
        QCOMPARE(finding.fixes.at(0).promised.value_or(Summary()).compiledOps, accepted->summary.ops - 1);
        QVERIFY(compare(*accepted, *refused).isRegression());
        QVERIFY(!compare(*refused, *accepted).isRegression());
    }

    void aClusterKnowsNoValueOfItsInputs() {
        const auto analysis =
            analyse(modelOf(positionsBesideRows(8)),
                    projectWith("--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_min_cluster_size=1"));
        const Finding& finding = findingOf(analysis->findings, "cluster-fails");
        QCOMPARE(finding.cause.name, "dynamic-size");
        QCOMPARE(namesOf(*analysis->prediction, finding.fixes.at(0).edits.at(0).nodes), "table kept");
    }

    void aFoldedConstantIsNotTakenForZeros() {
        GraphBuilder builder;
        const Endpoint halves = builder.constant(Literal::ofFloats(Shape::of({2}), {4, 64}));
        const Endpoint sizes =
            builder.op("Cast", {builder.op("Sqrt", {halves})}, "sizes", {{"DstT", AttrValue::ofType(DataType::Int32)}});
        const Endpoint rows = builder.op("Reshape", {stage(builder, matrix(builder), "a"), sizes});
        builder.op("Where", {stage(builder, rows, "b")});
        QVERIFY(!has(*analyse(modelOf(builder), projectWith()), "cluster-fails"));
    }

    void aRegionKeepsTheCulpritOut() {
        const auto plain = analyse(modelOf(rangeOfSum()), projectWith(""));
        const Edit region{.kind = Edit::Kind::MakeRegion, .nodes = plain->prediction->written->graph.ids().toVector()};
        const auto analysis = afterFix(*plain, {.edits = {region}});
        const auto fixed = afterFix(*analysis, findingOf(analysis->findings, "not-a-constant").fixes.at(0));
        QVERIFY(!fixed->wouldFail());
        QCOMPARE(fixed->prediction->project.regions.size(), 1U);
    }

    void aVariableOnAnotherDeviceIsOutOfReach() {
        for (const bool isApart : {false, true}) {
            GraphBuilder builder;
            Endpoint value = matrix(builder);
            for (const char* device : {"/CPU:0", isApart ? "/CPU:1" : "/CPU:0"}) {
                const auto block = builder.deviceScope(device);
                value = builder.op(
                    "Mul", {value, builder.read(builder.variable("w", Literal::ofFloats(Shape::scalar(), {1})))});
            }
            const auto analysis = analyse(modelOf(builder), {});
            QCOMPARE(analysis->blockerCount(), isApart ? 1U : 0U);
        }
    }

    void anEditThatLosesACheckSaysSo_data() {
        QTest::addColumn<bool>("isRegion");
        QTest::newRow("paint") << false;
        QTest::newRow("region") << true;
    }

    void anEditThatLosesACheckSaysSo() {
        QFETCH(bool, isRegion);
        const auto plain = analyse(modelOf(lookUp()), projectWith(""));
        QVERIFY(!has(*plain, "dropped-by-xla") && !has(*plain, "other-results"));
        const Edit edit{.kind = isRegion ? Edit::Kind::MakeRegion : Edit::Kind::Paint,
                        .subject = "all",
                        .nodes = plain->prediction->written->graph.ids().toVector()};
        const auto edited = afterFix(*plain, {.edits = {edit}});
        const Finding& finding = findingOf(edited->findings, "dropped-by-xla");
        QCOMPARE(finding.node, nodeNamed(*edited, "rows"));
        VERIFY_CONTAINS(edited->failureWarnings().at(0), "will never fail");
        const auto fixed = afterFix(*edited, finding.fixes.at(0));
        QVERIFY(!has(*fixed, "dropped-by-xla"));
        QVERIFY(fixed->summary.compiledOps > 0);
    }

    void remarksOnSlowOpsOnlyWhereTheyHaveTheWork() {
        for (const std::int64_t side : {4, 64}) {
            GraphBuilder builder;
            const Endpoint image = builder.placeholder("image", DataType::Float32, Shape::of({1, side, side, 8}));
            builder.op("ResizeBilinear", {image, integers(builder, {2 * side, 2 * side})}, "larger");
            const ProgramResult result = runJitscope({"check", write("slow.pbtxt", toGraphDefText(builder.graph()))});
            QCOMPARE(result.status, 0);
            QCOMPARE(result.out.find("slow-under-xla") != std::string::npos &&
                         result.out.find("tune") != std::string::npos,
                     side > 4);
        }
    }

    void recompilationNamesTheInputThatDecides() {
        GraphBuilder builder;
        const Endpoint table = builder.placeholder("table", DataType::Float32, Shape::of({-1, 4}));
        const Endpoint ids = builder.placeholder("ids", DataType::Int32, Shape::of({-1}));
        const Endpoint rows = builder.op("GatherV2", {table, builder.op("Abs", {ids}), integer(builder, 0)}, "rows");
        stage(builder, uncompilable(builder, rows, "bessel"), "after");
        const auto analysis = analyse(modelOf(builder), projectWith());
        VERIFY_CONTAINS(findingOf(analysis->findings, "will-recompile").message, "dimension 0 of 'ids'");
    }

    void aPastedErrorFindsItsPlace() {
        const std::string model = write("range.pbtxt", toGraphDefText(rangeOfSum()));
        const auto explained = [&](const std::string& text) {
            return runJitscope({"explain", model, "--xla-flags=", "--error", write("error.txt", text), "--json"});
        };
        const QJsonValue foreseen = explained(
            "Traceback (most recent call last):\n  File \"train.py\", line 3, in <module>\n    step(x)\n"
            "tensorflow.python.framework.errors_impl.InvalidArgumentError: Input 1 to node `call/places` with op "
            "Range must be a compile-time constant.\n\t [[{{node call/places}}]] [Op:__inference_step_9]")["findings"]
                                                                                                          [0];
        QCOMPARE(foreseen["code"].toString(), "not-a-constant");
        QCOMPARE(foreseen["path"].toArray(), (QJsonArray{"ends", "limit", "places"}));
        QVERIFY(!foreseen["example"]["after"].toString().isEmpty());

        const QJsonValue other =
            explained("InternalError: Something new.\n [[{{function_node f_1}}{{node y}}]]")["findings"][0];
        QCOMPARE(other["code"].toString(), "xla-refused");
        QCOMPARE(other["node"].toString(), "y");
        QVERIFY(other["message"].toString().endsWith("TensorFlow says: Something new."));

        QCOMPARE(explained("[[{{node elsewhere}}]]").status, 2);
        VERIFY_CONTAINS(explained("Segmentation fault").out, "names no node");
        QCOMPARE(runJitscope({"explain", model}).status, 2);
    }

    void everyRemedyHasItsExample() {
        QVERIFY(remedies().size() > 20);
        for (const Remedy& remedy : remedies()) {
            QVERIFY(!remedy.before.empty() && !remedy.after.empty());
            QCOMPARE(exampleFor(remedy.advice), &remedy);
        }
    }
};

JITSCOPE_TEST(VerdictsTest);

} // namespace jitscope::test

#include "verdicts_test.moc"
