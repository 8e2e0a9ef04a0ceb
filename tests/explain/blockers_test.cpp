#include "engine/explain/blockers/blockers.h"
#include "engine/explain/findings/finding_text.h"
#include "engine/explain/questions/why.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "tests/explain/explain_support.h"
#include "tests/support/test.h"
#include <algorithm>

namespace jitscope::test {
namespace {

std::shared_ptr<const Analysis> analyseProgram(const std::string& name) {
    return analyse(storedModel(concat("programs/", name, ".pb.gz")), {});
}

} // namespace

class BlockersTest : public QObject {
    Q_OBJECT

private slots:
    void givesTensorFlowsVerdict_data() {
        QTest::addColumn<QString>("file");
        for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/explain/programs"))) {
            QTest::newRow(entry.path().filename().c_str()) << QString(entry.path().filename().c_str());
        }
    }

    void givesTensorFlowsVerdict() {
        QFETCH(QString, file);
        const auto analysis = analyse(storedModel("programs/" + file.toStdString()), {});
        QCOMPARE(analysis->summary.mustCompileUnits, 1U);
        QCOMPARE(analysis->blockerCount() > 0, file.contains(".fails."));
    }

    void saysWhy_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("words");
        const auto row = [](const char* program, const char* code, const char* words) {
            QTest::newRow(program) << code << words;
        };
        row("quantized_cast.fails", "no-xla-kernel", "the type is at fault, not the op");
        row("if_ruled_out.fails", "no-xla-kernel", "XLA compiles both branches of an If");
        row("range_of_counter.fails", "not-a-constant", "changes from one iteration");
        row("range_of_variable_in_loop.fails", "not-a-constant", "reads a variable inside a loop");
        row("range_of_random_list.fails", "not-a-constant", "reads a tensor list");
        row("range_of_constant_list.fails", "not-a-constant", "reads a tensor list");
        row("one_hot_of_row_count.fails", "not-a-constant", "comes from 'Where'");
        row("loop_gradient_unbounded.fails", "unbounded-list", "maximum_iterations");
        row("growing_tensor.fails", "shape-not-fixed", "longer in each iteration, from the shape [4,6] to [8,6]");
        row("branches_differ_in_rank.fails", "shape-not-fixed", "[4,6] in one branch and [6] in another");
        row("growing_array.ok", "unbounded-list", "lost without an error");
        row("range_of_argument.ok", "will-recompile", "Each new value of 'n'");
        row("range_of_invariant.ok", "will-recompile", "Each new value of 'n'");
        row("asserts.ok", "other-results", "XLA drops the check of");
        row("prefix_gradient_by_random.fails", "dynamic-size", "fails to pad");
    }

    void saysWhy() {
        QFETCH(QString, code);
        QFETCH(QString, words);
        const auto analysis = analyseProgram(QTest::currentDataTag());
        const Finding& finding = findingOf(analysis->findings, code.toStdString());
        VERIFY_CONTAINS(finding.message, words.toStdString());
        QVERIFY(!finding.remedy.empty());
    }

    void staticShapesCostNoRecompilation() {
        const auto analysis = analyseProgram("range_of_shape.ok");
        for (const Finding& finding : analysis->findings) {
            QVERIFY(finding.code != codes::willRecompile);
        }
    }

    void anOpenShapeOfClustersAndOfACompiledCallIsOneFinding() {
        const auto analysis = analyse(readModel(sourcePath("tests/live/fixtures/serving.pb.gz")), {});
        QCOMPARE(std::ranges::count(analysis->findings, codes::willRecompile, &Finding::code), 1);
        const auto found = std::ranges::find(analysis->findings, codes::willRecompile, &Finding::code);
        QVERIFY(found->message.ends_with("The code that must be compiled depends on it too."));
    }

    void reportsEveryBlockerWithItsStack() {
        const auto analysis = analyse(storedModel("reports/print_in_loop.pbtxt.gz"), {});
        QCOMPARE(analysis->blockerCount(), 2U);
        const std::vector<StackFrame> stack{{"", "StatefulPartitionedCall"},
                                            {"__inference_solve_89", "iterate"},
                                            {"iterate_body_39", "StatefulPartitionedCall"},
                                            {"__inference_log_progress_69", "log_format"}};
        QVERIFY(analysis->findings[0].stack == stack);
        QCOMPARE(analysis->findings[1].stack.back().node, "log");
        QVERIFY(!afterFix(*analysis, analysis->findings[0].fixes.at(0))->wouldFail());
    }

    void linksAGradientToItsForwardOp() {
        const auto analysis = analyse(storedModel("reports/upsampling_gradient.pbtxt.gz"), {});
        QCOMPARE(namesOf(*analysis->prediction, findingOf(analysis->findings, "no-xla-kernel").related), "upsample");
    }

    void tracesAConstantToItsSource() {
        const auto analysis = analyse(storedModel("reports/random_mask_length.pbtxt.gz"), {});
        QCOMPARE(namesOf(*analysis->prediction, findingOf(analysis->findings, "not-a-constant").path),
                 "spans ends mask/Max mask/Maximum mask/Range");
    }

    void aRuledOutBranchStillBlocksAutoClustering() {
        const auto analysis = analyseProgram("case_ruled_out.ok");
        const Blockers blockers = findBlockers(*analysis->prediction, {.check = {.filter = Filter::Strict}});
        QCOMPARE(errorCount(blockers.findings), 1U);
    }

    void judgesTheWholeEntryWithoutItsBoundary() {
        GraphBuilder builder;
        const Endpoint weights = builder.variable("w", Literal::ofFloats(Shape::scalar(), {1}));
        Endpoint value = builder.op("Mul", {matrix(builder), builder.read(weights)});
        for (int i = 0; i < 50; ++i) {
            value = uncompilable(builder, value, "bessel");
        }
        const auto analysis = analyse(modelOf(builder), {});
        QCOMPARE(analysis->blockerCount(), 50U);
        QVERIFY(!analysis->wouldFail());
        const Blockers blockers = findBlockers(*analysis->prediction, {.orWholeEntry = true});
        QVERIFY(blockers.coversWholeEntry);
        QCOMPARE(blockers.findings.size(), 1U);
        QCOMPARE(blockers.findings[0].instances.size(), 50U);
    }

    void aFunctionThatIsTheEntryCannotTakeAString() {
        GraphBuilder builder;
        const Endpoint x = matrix(builder);
        const Endpoint name = builder.placeholder("name", DataType::String, Shape::scalar());
        const FunctionRef function = builder.defineFunction("f", {{"x", DataType::Float32}, {"name", DataType::String}},
                                                            [](GraphBuilder& inner, std::span<const Endpoint> args) {
                                                                return std::vector{inner.op("Tanh", {args[0]})};
                                                            });
        builder.call(function, {x, name});
        const auto prediction = predict(modelOf(builder), {.settings = {.entry = {.function = function.name}}});
        const Blockers blockers = findBlockers(*prediction, {.orWholeEntry = true});
        QCOMPARE(findingOf(blockers.findings, "no-xla-kernel").stack.back().node, "name");
    }

    void followsALongChainWithoutRecursion() {
        constexpr std::size_t length = 50'000;
        GraphBuilder builder;
        const auto body = [&](GraphBuilder& inner, std::span<const Endpoint>) {
            const Endpoint one = integer(inner, 1);
            Endpoint limit = randomInteger(inner, one);
            for (std::size_t i = 0; i < length; ++i) {
                limit = inner.op("Maximum", {limit, one});
            }
            return std::vector{inner.op("Range", {one, limit, one})};
        };
        compiledCall(builder, builder.defineFunction("f", {}, body), {});
        QCOMPARE(findingOf(analyse(modelOf(builder), {})->findings, "not-a-constant").path.size(), length + 2);
    }

    void keepsTheUsersNamesInARegion() {
        GraphBuilder builder;
        const WrittenId bessel = uncompilable(builder, matrix(builder), "two\nlines").node;
        const auto plain = analyse(modelOf(builder), {});
        Project project;
        QVERIFY(!makeRegion(project, *plain->prediction->written, {&bessel, 1}).refusal);
        const auto analysis = analyse(plain->prediction->model, project);
        const Finding& finding = findingOf(analysis->findings, "no-xla-kernel");
        QVERIFY(findingText(*analysis->prediction, finding, false).headline.starts_with("'two\nlines' cannot be"));
        QCOMPARE(finding.stack.back().node, "two\nlines");
        VERIFY_CONTAINS(analysis->headline(), "1 blocker, so TensorFlow would fail");
        QVERIFY(!afterFix(*analysis, finding.fixes.at(0))->wouldFail());
    }

    void looksIntoACallWhoseResultIsFetched() {
        GraphBuilder builder;
        const FunctionRef function =
            builder.defineFunction("f", {{"x"}}, [](GraphBuilder& inner, std::span<const Endpoint> args) {
                return std::vector{uncompilable(inner, args[0], "bessel")};
            });
        builder.call(function, {matrix(builder)}, "call");
        const auto analysis = analyse(modelOf(builder), {});
        const Blockers blockers = findBlockers(*analysis->prediction, {.wholeEntry = true}, {});
        QCOMPARE(findingOf(blockers.findings, "no-xla-kernel").node, nodeNamed(*analysis, "call/bessel"));
    }

    void givesThePythonLine() {
        const auto model = parseModel(R"(
            node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
            node { name: "y" op: "BesselJ0" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
            debug_info {
              files: "/home/me/model.py" files: "/usr/lib/python3/site-packages/tensorflow/python/ops/special.py"
              traces { key: "y@" value { file_line_cols { file_index: 0 line: 12 func: "forward" }
                                         file_line_cols { file_index: 1 line: 400 func: "bessel_j0" } } }
            })");
        const auto analysis = analyse(model, {});
        const Finding finding = explainNode(*analysis->prediction, nodeNamed(*analysis, "y"));
        QVERIFY(finding.source);
        QCOMPARE(concat(finding.source->file, ':', finding.source->line), "/home/me/model.py:12");
    }
};

JITSCOPE_TEST(BlockersTest);

} // namespace jitscope::test

#include "blockers_test.moc"
