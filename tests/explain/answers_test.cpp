#include "engine/explain/figures/cluster_table.h"
#include "engine/explain/figures/comparison.h"
#include "engine/explain/questions/why.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "tests/explain/explain_support.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

const std::string autoFlags(Settings::autoClusteringFlags);

Finding apart(const Analysis& analysis, std::string_view first, std::string_view second) {
    return explainApart(*analysis.prediction, nodeNamed(analysis, first), nodeNamed(analysis, second));
}

std::shared_ptr<const Analysis> measured(const GraphBuilder& builder, const Project& project = projectWith()) {
    return measureGains(*analyse(modelOf(builder), project));
}

std::shared_ptr<const Model> twoStages() {
    GraphBuilder builder;
    stage(builder, builder.op("Erf", {stage(builder, matrix(builder), "one")}, "middle"), "two");
    return modelOf(builder);
}

} // namespace

class AnswersTest : public QObject {
    Q_OBJECT

private slots:
    void drawsTheCycleThatAMergeWouldMake() {
        const auto analysis = analyse(storedModel("reports/where_excluded.pbtxt.gz"),
                                      projectWith(autoFlags + " --tf_xla_cluster_exclude_ops=Where"));
        for (const Finding& finding :
             {apart(*analysis, "scores/gate", "rows"), apart(*analysis, "rows", "scores/gate")}) {
            QCOMPARE(finding.code.name, "would-create-cycle");
            VERIFY_CONTAINS(namesOf(*analysis->prediction, finding.path), "above hits rows");
            QCOMPARE(afterFix(*analysis, finding.fixes.at(0))->summary.clusters, 1U);
        }
        QCOMPARE(apart(*analysis, "scores/gate", "above").code.name, "compiled-together");
        QCOMPARE(apart(*analysis, "scores/gate", "hits").code.name, "where-op");
    }

    void wordsBothConditions() {
        GraphBuilder builder;
        const Endpoint outside = stage(builder, matrix(builder), "outside");
        const NodeId gate =
            builder.add("Switch", {outside, builder.placeholder("training", DataType::Bool, Shape::scalar())});
        stage(builder, builder.op("Mul", {{gate, 1}, outside}), "inside");
        const Finding finding = apart(*analyse(modelOf(builder), projectWith()), "outside/d", "inside/a");
        QCOMPARE(finding.code.name, "deadness-mismatch");
        VERIFY_CONTAINS(finding.message, "'outside/d' runs always, and 'inside/a' runs when 'training' is true");
    }

    void namesTheWriteAndTheRead() {
        GraphBuilder builder;
        const Endpoint variable = builder.variable("v", Literal::ofFloats(Shape::of({4, 4}), {0}));
        const NodeId write =
            builder.add("AssignVariableOp", {variable, stage(builder, matrix(builder), "one")}, "write");
        const auto after = builder.controlDependencies({&write, 1});
        stage(builder, builder.read(variable, "read"), "two");
        Project project = projectWith();
        project.settings.passes = Passes{.mark = true};
        const auto analysis = measured(builder, project);
        VERIFY_CONTAINS(apart(*analysis, "one/a", "two/d").message,
                        "the write 'write' (AssignVariableOp) comes before the read 'read'");
        const Finding& split = findingOf(analysis->findings, "splits-cluster");
        QCOMPARE(split.cause.name, "resource-hazard");
        QCOMPARE(split.gain->clusters, 1U);
    }

    void namesScopesDevicesAndTheLimit() {
        GraphBuilder scoped;
        GraphBuilder placed;
        Endpoint inScope = matrix(scoped);
        Endpoint onDevice = matrix(placed);
        for (const int i : {0, 1}) {
            const auto scope = scoped.jitScope();
            inScope = stage(scoped, inScope, concat('s', i));
            const auto device = placed.deviceScope(concat("/device:GPU:", i));
            onDevice = stage(placed, onDevice, concat('s', i));
        }
        const auto byScope = measured(scoped, projectWith(""));
        VERIFY_CONTAINS(apart(*byScope, "s0/d", "s1/a").message,
                        "scope jit_scope_0, and 's1/a' is in the scope jit_scope_1");
        QCOMPARE(findingOf(byScope->findings, "splits-cluster").gain->clusters, 1U);
        Project onGpus = projectWith();
        onGpus.settings.passes = Passes{.mark = true};
        const auto byDevice = measured(placed, onGpus);
        VERIFY_CONTAINS(apart(*byDevice, "s0/d", "s1/a").message, "GPU:1");
        QCOMPARE(findingOf(byDevice->findings, "splits-cluster").gain->clusters, 1U);
        const auto bySize = analyse(twoStages(), projectWith(autoFlags + " --tf_xla_max_cluster_size=5"));
        VERIFY_CONTAINS(apart(*bySize, "one/a", "two/d").message, "--tf_xla_max_cluster_size is 5");
    }

    void saysWhenNoEdgeJoinsTwo() {
        GraphBuilder builder;
        stage(builder, matrix(builder), "left");
        stage(builder, matrix(builder), "right");
        QCOMPARE(apart(*analyse(modelOf(builder), projectWith()), "left/a", "right/a").code.name, "not-connected");
    }

    void ranksCausesByTheWorkThatTheyKeepOut() {
        GraphBuilder builder;
        Endpoint value = stage(builder, matrix(builder), "first");
        for (int i = 0; i < 3; ++i) {
            value = stage(builder, builder.op("RandomShuffle", {value}, "shuffle"), "stage");
        }
        // Five in a row split only once, yet do more work than the shuffles.
        for (int i = 0; i < 5; ++i) {
            value = uncompilable(builder, value, "bessel");
        }
        stage(builder, value, "last");
        const auto analysis = measured(builder);
        QCOMPARE(analysis->summary.clusters, 5U);
        QCOMPARE(analysis->findings[0].cause.name, "no-xla-kernel");
        QCOMPARE(analysis->findings[0].gain->clusters, 4U);
        QCOMPARE(analysis->findings[1].cause.name, "stateful-random");
        QCOMPARE(analysis->findings[1].instances.size(), 3U);
        QCOMPARE(analysis->findings[1].gain->clusters, 2U);
    }

    void blamesFusionAndItsFlagSpelling() {
        GraphBuilder builder;
        stage(builder, denseLayer(builder, stage(builder, matrix(builder), "one"), "dense"), "two");
        const auto analysis = measured(builder);
        const Finding& split = findingOf(analysis->findings, "splits-cluster");
        QCOMPARE(split.cause.name, "fuse-contraction");
        QCOMPARE(split.fixes.size(), 2U);
        for (const Fix& fix : split.fixes) {
            QCOMPARE(fix.promised->toString(), "1 cluster · 100% of work compiled");
        }
        QCOMPARE(findingOf(analysis->findings, "remapper-under-jit").fixes.at(0).promised->clusters, 1U);
        VERIFY_CONTAINS(explainNode(*analysis->prediction, nodeNamed(*analysis, "dense/BiasAdd")).message,
                        "fuses MatMul, BiasAdd and Relu into _FusedMatMul");
    }

    void measuresControlFlow() {
        GraphBuilder builder;
        const auto branch = [&](std::string_view name) {
            return builder.defineFunction(name, {{"x"}}, [](GraphBuilder& inner, std::span<const Endpoint> args) {
                return std::vector{stage(inner, args[0], "branch")};
            });
        };
        const NodeId cond = builder.cond(builder.placeholder("p", DataType::Bool, Shape::scalar()), branch("f"),
                                         branch("g"), {stage(builder, matrix(builder), "one")});
        stage(builder, {cond}, "two");
        const auto analysis = measured(builder);
        QCOMPARE(analysis->summary.clusters, 4U);
        QCOMPARE(analysis->findings[0].cause.name, "control-flow");
        QCOMPARE(analysis->findings[0].gain->clusters, 1U);
    }

    void undoesAnOptOut() {
        Project project = projectWith();
        setOpCompiled(project, "Erf", false);
        const auto analysis = analyse(twoStages(), project);
        const Fix& fix = findingOf(analysis->findings, "splits-cluster").fixes.at(0);
        QCOMPARE(fix.label, "Compile Erf again");
        QCOMPARE(afterFix(*analysis, fix)->summary.clusters, 1U);
    }

    void fillsAGapInAScope() {
        const auto plain = analyse(twoStages(), projectWith(""));
        Project project = projectWith("");
        const std::vector nodes{nodeNamed(*plain, "one/d"), nodeNamed(*plain, "two/a")};
        paintNodes(project, *plain->prediction->written, nodes, addScope(project, "mine"));
        const auto analysis = analyse(plain->prediction->model, project);
        const Finding& finding = findingOf(analysis->findings, "splits-cluster");
        QCOMPARE(namesOf(*analysis->prediction, finding.path), "one/d middle two/a");
        QCOMPARE(afterFix(*analysis, finding.fixes.at(0))->summary.clusters, 1U);
    }

    void tracesRecompilationToTheInputs() {
        GraphBuilder builder;
        const Endpoint frames = builder.placeholder("frames", DataType::Float32, Shape::of({4, -1}));
        const Endpoint copies = builder.placeholder("copies", DataType::Int32, Shape::of({2}));
        builder.op("Tile", {stage(builder, uncompilable(builder, frames, "before"), "s"), copies});
        const auto analysis = analyse(modelOf(builder), projectWith());
        const std::vector<CompilationKey> keys = clusterTable(*analysis->prediction, analysis->shapes).at(0).keys;
        QCOMPARE(keys.size(), 2U);
        QCOMPARE(keys[0].text, "dimension 1 of 'frames'");
        QCOMPARE(keys[1].text, "the value of 'copies'");
        QCOMPARE(namesOf(*analysis->prediction, findingOf(analysis->findings, "will-recompile").path), "copies Tile");
    }

    void tabulatesBytesAndWork() {
        GraphBuilder builder;
        const Endpoint weights = builder.placeholder("w", DataType::Float32, Shape::of({4, 8}));
        uncompilable(builder, builder.op("MatMul", {stage(builder, matrix(builder), "s"), weights}), "after");
        const auto analysis = analyse(modelOf(builder), projectWith());
        const ClusterRow row = clusterTable(*analysis->prediction, analysis->shapes).at(0);
        QCOMPARE(row.extent, "s/a … MatMul");
        QCOMPARE(row.inputBytes.asBytes(), "192 B");
        QCOMPARE(row.outputBytes.asBytes(), "128 B");
        QCOMPARE(row.work.value, 4 * 16 + 2 * 4 * 4 * 8);
        QVERIFY(row.keys.empty());
        QCOMPARE((Estimate{1.5 * 1024 * 1024, true}).asBytes(), "≥ 1.5 MiB");
    }

    void findsIdleFlags_data() {
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("words");
        const QString both = autoFlags.c_str();
        QTest::newRow("no cpu flag") << "--tf_xla_auto_jit=2" << "without --tf_xla_cpu_global_jit";
        QTest::newRow("cpu flag alone") << "--tf_xla_cpu_global_jit" << "does nothing by itself";
        QTest::newRow("misspelt") << "--tf_xla_autojit=2 --tf_xla_cpu_global_jit" << "--tf_xla_autojit is not a flag";
        QTest::newRow("one gpu") << "--tf_xla_auto_jit=single-gpu(2) --tf_xla_cpu_global_jit" << "exactly one GPU";
        QTest::newRow("no Where") << both + " --tf_xla_cluster_exclude_ops=Where" << "has no Where";
        QTest::newRow("far limit") << both + " --tf_xla_max_cluster_size=500" << "no cluster gets that big";
    }

    void findsIdleFlags() {
        QFETCH(QString, flags);
        QFETCH(QString, words);
        const auto analysis = analyse(twoStages(), projectWith(flags.toStdString()));
        const Finding& finding = findingOf(analysis->findings, "flag-has-no-effect");
        VERIFY_CONTAINS(finding.message, words.toStdString());
        const auto fixed = afterFix(*analysis, finding.fixes.at(0));
        QCOMPARE(fixed->summary.clusters, 1U);
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, findingOf(fixed->findings, "flag-has-no-effect"));
    }

    void findsAScopeThatAutoClusteringIgnores() {
        const auto analysis = analyse(storedModel("reports/scope_ignored.pbtxt.gz"), projectWith());
        const auto fixed = afterFix(*analysis, findingOf(analysis->findings, "scope-has-no-effect").fixes.at(0));
        QCOMPARE(fixed->summary.compiledOps, 4U);
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, findingOf(fixed->findings, "scope-has-no-effect"));
    }

    void findsAMisspeltExcludedOp() {
        Project project = projectWith();
        project.excludedOps = {"Sofmax", "Conv3D"};
        const auto analysis = analyse(twoStages(), project);
        const Finding& finding = findingOf(analysis->findings, "edit-matches-nothing");
        QCOMPARE(finding.message,
                 "1 edit matches nothing in this graph: the excluded op 'Sofmax' (did you mean 'Softmax'?).");
        const auto fixed = afterFix(*analysis, finding.fixes.at(0));
        QVERIFY(fixed->prediction->project.excludedOps == std::set<std::string>({"Conv3D", "Softmax"}));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, findingOf(fixed->findings, "edit-matches-nothing"));
    }

    void findsScopesThatCompileNothing() {
        GraphBuilder builder;
        const FunctionRef function =
            builder.defineFunction("f", {{"x"}}, [](GraphBuilder& inner, std::span<const Endpoint> args) {
                return std::vector{stage(inner, args[0], "body")};
            });
        Endpoint value = matrix(builder);
        for (const bool isCall : {false, true}) {
            const auto scope = builder.jitScope();
            value = isCall ? Endpoint{builder.call(function, {value}, "call")} : uncompilable(builder, value, "bessel");
        }
        builder.op("Softmax", {value});
        const auto analysis = analyse(modelOf(builder), projectWith(""));
        VERIFY_CONTAINS(analysis->findings.at(0).message, "'jit_scope_0' compiles nothing");
        VERIFY_CONTAINS(analysis->findings.at(1).message, "It marks only 'call'");
        QCOMPARE(afterFix(*analysis, analysis->findings[1].fixes.at(0))->summary.compiledOps, 4U);
    }

    void findsAScopeNameThatAsksForNothing() {
        GraphBuilder builder;
        const auto scope = builder.attrScope("_XlaScope", AttrValue::ofString("mine"));
        stage(builder, matrix(builder), "s");
        VERIFY_CONTAINS(analyse(modelOf(builder), projectWith(""))->findings.at(0).message,
                        "only _XlaCompile=true asks");
    }

    void findsPaintThatGrapplerDrops() {
        GraphBuilder builder;
        const Endpoint x = matrix(builder);
        const auto scope = builder.jitScope();
        stage(builder, denseLayer(builder, x, "dense"), "s");
        const auto analysis = analyse(modelOf(builder), projectWith(""));
        const Finding& finding = findingOf(analysis->findings, "scope-has-no-effect");
        QCOMPARE(finding.cause.name, "paint-lost");
        QCOMPARE(finding.fixes.size(), 2U);
        for (const Fix& fix : finding.fixes) {
            QCOMPARE(afterFix(*analysis, fix)->summary.compiledPercent(), "100%");
        }
    }

    void comparesTwoPredictions() {
        Project project = projectWith();
        const auto whole = predict(twoStages(), project);
        setOpCompiled(project, "Erf", false);
        const auto cut = predict(twoStages(), project);
        QCOMPARE(compare(*whole, *whole).toString(), "no change");
        QCOMPARE(compare(*whole, *cut).toString(), "1 op no longer compiled, 1 cluster split");
        QVERIFY(compare(*whole, *cut).isRegression());
        QCOMPARE(compare(*cut, *whole).toString(), "1 op newly compiled, 2 clusters joined into 1");
        QVERIFY(!compare(*cut, *whole).isRegression());
    }

    void matchesOpsAcrossLoadersAndDumps() {
        GraphBuilder written;
        stage(written, matrix(written), "StatefulPartitionedCall/StatefulPartitionedCall/loop/body");
        GraphBuilder dumped;
        stage(dumped, matrix(dumped), "StatefulPartitionedCall/loop/body/_17");
        const Comparison comparison = compare(*predict(modelOf(written), {}), *predict(modelOf(dumped), {}));
        QCOMPARE(comparison.commonOps, 4U);
        QCOMPARE(comparison.toString(), "no change");
    }
};

JITSCOPE_TEST(AnswersTest);

} // namespace jitscope::test

#include "answers_test.moc"
