// What the commands say, and their exit statuses, where an all-clear would be wrong.

#include "engine/analysis/analysis.h"
#include "engine/explain/figures/comparison.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/predict/recipe.h"
#include "tests/explain/explain_support.h"
#include "tests/support/program.h"
#include "tests/support/test.h"

#include <QJsonArray>
#include <QJsonObject>

namespace jitscope::test {
namespace {

/// Three stages. `pattern` has an "x" for each place where an uncompilable op follows one.
Graph stages(std::string_view name, std::string_view pattern, bool mustCompile = false) {
    GraphBuilder builder;
    const auto body = [&](GraphBuilder& inner, Endpoint x) {
        for (std::size_t i = 0; i < 3; ++i) {
            x = stage(inner, x, concat(name, i));
            x = pattern[i] == 'x' ? uncompilable(inner, x, concat(name, "_bad", i)) : x;
        }
        return x;
    };
    if (mustCompile) {
        const FunctionRef function = builder.defineFunction(
            "f", {{"x", DataType::Float32}},
            [&](GraphBuilder& inner, std::span<const Endpoint> args) { return std::vector{body(inner, args[0])}; });
        builder.op("Identity", {{compiledCall(builder, function, {matrix(builder)})}}, "y");
    } else {
        body(builder, matrix(builder));
    }
    return builder.graph();
}

} // namespace

class GreenLightTest : public QObject {
    Q_OBJECT

    std::string write(const char* name, const std::string& text) {
        const std::string path = m_folder.filePath(name).toStdString();
        writeFileAtomically(path, text);
        return path;
    }
    std::string write(const char* name, const Graph& graph) { return write(name, toGraphDefText(graph)); }

    QTemporaryDir m_folder;

private slots:
    void diffFailsOnEveryRegression() {
        const auto status = [&](const Graph& before, const Graph& after) {
            return runJitscope({"diff", write("a.pbtxt", before), write("b.pbtxt", after), "--fail-on-regression"})
                .status;
        };
        QCOMPARE(status(stages("a", "..."), stages("a", "..x")), 1);
        QCOMPARE(status(stages("a", "..."), stages("b", "xx.")), 1);
        QCOMPARE(status(stages("a", "...", true), stages("a", "..x", true)), 1);
        QCOMPARE(status(stages("a", "x.."), stages("b", "x..")), 0);
        QCOMPARE(status(stages("a", "xxx"), stages("b", "...")), 0);
    }

    void diffFailsWhereNothingWasCompiledOrTensorFlowNowStops() {
        const std::string plain = write("a.pbtxt", stages("a", "..."));
        const ProgramResult blocked = runJitscope(
            {"diff", plain, write("b.pbtxt", stages("a", "..x")), "--xla-flags", "", "--fail-on-regression", "--json"});
        QCOMPARE(blocked.status, 1);
        QCOMPARE(blocked["after"]["blockers"].toInt(), 1);
        for (const char* flags : {"--after-xla-flags=--tf_xla_bogus", "--after-xla-flags=tf_xla_auto_jit=2"}) {
            const ProgramResult stopped =
                runJitscope({"diff", plain, plain, "--xla-flags", "", flags, "--fail-on-regression"});
            QCOMPARE(stopped.status, 1);
            VERIFY_CONTAINS(stopped.out, "TensorFlow would now fail");
        }
    }

    void anExportThatWouldFailGetsNoRecipe() {
        const std::string model = write("m.pbtxt", stages("a", "x..", true));
        for (const char* name : {"failing.pb", "failing.py"}) {
            const ProgramResult result = runJitscope({"export", model, "-o", m_folder.filePath(name).toStdString()});
            QCOMPARE(result.status, 1);
            VERIFY_CONTAINS(result.err, "TensorFlow will not run this model");
            QVERIFY(result.out.starts_with("Wrote ") && result.out.find("Run it with") == std::string::npos);
        }
    }

    void anExportNeverReplacesTheProjectThatItRead() {
        const std::string model = write("m.pbtxt", stages("a", "..."));
        const std::string project = m_folder.filePath("scopes.pbtxt").toStdString();
        QCOMPARE(runJitscope({"cluster", model, "-o", project}).status, 0);
        const std::string saved = readFile(project);
        VERIFY_CONTAINS(runJitscope({"export", model, "--scopes", project, "-o", project}).err, "replace the input");
        QCOMPARE(readFile(project), saved);
    }

    void aSavedProjectKeepsItsFlagsAndItsComments() {
        write("m.pbtxt", stages("a", "..."));
        const std::string text = "// mine\n"
                                 R"({"version": 1, "model": "m.pbtxt", "scopes": [{"nodes": ""}]})";
        const std::string project = write("noted.jitscope", text);
        QCOMPARE(runJitscope({"cluster", project, "-o", project}).status, 2);
        QCOMPARE(runJitscope({"cluster", project, "-o", project, "--overwrite"}).status, 0);
        QCOMPARE(readFile(project + ".old"), text);
        VERIFY_CONTAINS(readFile(project), R"("xla_flags": "")");
    }

    void renamedOpsAreMatchedByStructure() {
        const Comparison comparison =
            compare(*predict(modelOf(stages("a", "...")), {}), *predict(modelOf(stages("b", "xx.")), {}));
        QCOMPARE(comparison.commonOps, 12U);
        QCOMPARE(comparison.split.at(0).parts.size(), 3U);
        QCOMPARE(comparison.addedUncompiled.size(), 2U);
    }

    void blockersHaveOneCount() {
        for (const bool mustCompile : {false, true}) {
            const std::string path = write("m.pbtxt", stages("a", "xx.", mustCompile));
            const ProgramResult cluster = runJitscope({"cluster", path, "--json"});
            QCOMPARE(runJitscope({"check", path, "--json"})["blockers"].toInt(), 2);
            QCOMPARE(cluster["blockers"].toInt(), 2);
            QCOMPARE(cluster.status, mustCompile ? 1 : 0);
            const auto analysis = analyse(readModel(path), {});
            VERIFY_CONTAINS(analysis->headline(), mustCompile
                                                      ? " 0% of work compiled · 2 blockers, so TensorFlow would fail"
                                                      : "2 blockers of jit_compile=True");
        }
    }

    void flagsThatTensorFlowRefusesOrIgnoresAreNamed() {
        const std::string path = write("m.pbtxt", stages("a", "..."));
        QCOMPARE(runJitscope({"cluster", path, "--xla-flags=--tf_xla_autojit=2"}).status, 1);
        const auto analysis = analyse(readModel(path), projectWith("--tf_xla_auto_jit=2 and --tf_xla_cpu_global_jit"));
        QCOMPARE(analysis->summary.clusters, 0U);
        VERIFY_CONTAINS(analysis->findings.at(0).message, "the stray word 'and'");
        QCOMPARE(afterFix(*analysis, analysis->findings.at(0).fixes.at(0))->summary.clusters, 1U);
    }

    void sizeDropsNoFinding() {
        GraphBuilder builder;
        Endpoint x = builder.placeholder("x", DataType::Float32, Shape::of({-1, 4}));
        for (int i = 0; i < 1300; ++i) {
            x = stage(builder, x, concat('s', i));
        }
        VERIFY_CONTAINS(findingOf(analyse(modelOf(builder), {})->findings, "will-recompile").message, "dimension 0");
    }

    void everyCommandReportsEditsThatMatchNothing() {
        const std::string model = write("m.pbtxt", stages("layer", "..."));
        const std::string project = write(
            "p.jitscope",
            R"({"version": 1, "scopes": [{"nodes": "layr1/"}, {"nodes": "layer0/", "compile_ops": "node_def.op != 'Coss'"}]})");
        const std::string out = m_folder.filePath("out").toStdString();
        for (std::vector<std::string> command : std::vector<std::vector<std::string>>{{"cluster"},
                                                                                      {"check"},
                                                                                      {"run"},
                                                                                      {"bench", "--seconds=0"},
                                                                                      {"diff", model},
                                                                                      {"explain"},
                                                                                      {"export", "-o", out + ".pb"},
                                                                                      {"export", "-o", out + ".py"},
                                                                                      {"export", "-o", out + ".dot"}}) {
            command.insert(command.begin() + 1, model);
            if (command.front() == "explain") {
                command.emplace_back("layer2/a");
            }
            command.insert(command.end(), {"--scopes", project});
            const ProgramResult result = runJitscope(command);
            const std::string said =
                QString::fromStdString(command.front() + result.out + result.err).simplified().toStdString();
            VERIFY_CONTAINS(said, "did you mean 'Cos'");
            VERIFY_CONTAINS(said, "did you mean 'layer1/'");
        }
    }

    void paintingEverythingLeavesNoClusterOfPlumbing() {
        for (const char* name : {"keras", "tf1/model.meta"}) {
            const auto prediction = predict(readModel(sourcePath("tests/runtime/fixtures") / name),
                                            {.scopes = {{.id = ScopeId(0), .name = "all", .prefixes = {""}}}});
            QVERIFY(!prediction->clustering.clusters.empty());
            for (const Cluster& cluster : prediction->clustering.clusters) {
                QVERIFY(
                    std::ranges::any_of(cluster.nodes, [&](auto id) { return isComputeOp(prediction->graph[id]); }));
            }
        }
    }

    void mixedPrecisionIsTheUsersChoice() {
        GraphBuilder builder;
        denseLayer(builder, matrix(builder), "dense");
        const auto analysis =
            analyse(modelOf(builder), {.scopes = {{.id = ScopeId(0), .name = "all", .prefixes = {"dense/"}}},
                                       .settings = {.target = Target::Gpu}});
        VERIFY_CONTAINS(recipeOf(*analysis->prediction).sentence(), "without auto_mixed_precision");
        const auto mixed =
            afterFix(*analysis, findingOf(analysis->findings, "paint-stops-mixed-precision").fixes.at(0));
        QVERIFY(preservedContractions(*mixed->prediction).empty());
        QCOMPARE(mixed->summary.compiledOps, analysis->summary.compiledOps);
        VERIFY_CONTAINS(recipeOf(*mixed->prediction).sentence(),
                        R"({"remapping": False, "auto_mixed_precision": True})");
    }

    void theRecipeIsWhole() {
        const Project project{.settings = {.xlaFlags = "--tf_xla_cpu_global_jit",
                                           .setJit = true,
                                           .disabledOptimizers = {"model_pruning"}}};
        QCOMPARE(
            recipeOf(*predict(modelOf(stages("a", "...")), project)).sentence(),
            R"(TF_XLA_FLAGS="--tf_xla_cpu_global_jit" TF_ENABLE_ONEDNN_OPTS=0, then tf.config.optimizer.set_jit(True); )"
            R"(tf.config.optimizer.set_experimental_options({"disable_model_pruning": True}), on the CPU, in a session)");
    }

    void aFixIsAppliedFromTheCommandLine() {
        const std::string model = write("m.pbtxt", stages("a", "..."));
        const std::string fixed = m_folder.filePath("fixed.jitscope").toStdString();
        const std::vector<std::string> command{"cluster", model, "--xla-flags=--tf_xla_auto_jit=2",
                                               "-o",      fixed, "--fix"};
        const auto with = [&](const char* code) {
            std::vector<std::string> arguments = command;
            arguments.emplace_back(code);
            return runJitscope(arguments);
        };
        VERIFY_CONTAINS(with("no-xla-kernel").err, "flag-has-no-effect");
        VERIFY_CONTAINS(with("flag-has-no-effect").out,
                        R"(set xla_flags "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit")");
        QCOMPARE(runJitscope({"cluster", fixed, "--json"})["clusters"].toArray().size(), 1);
    }

    void theManualOfSettingsIsCurrent() {
        QVERIFY2(runJitscope({"settings-page"}).out == readFile(sourcePath("docs/settings.md")),
                 "run: jitscope settings-page > docs/settings.md");
    }
};

JITSCOPE_TEST(GreenLightTest);

} // namespace jitscope::test

#include "green_light_test.moc"
