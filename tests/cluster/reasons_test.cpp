#include "engine/cluster/codes.h"
#include "engine/cluster/compilability.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/fanout.h"
#include "tests/cluster/cluster_support.h"
#include "tests/support/test.h"

#include <random>

namespace jitscope {
namespace {

const std::string automatic = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_min_cluster_size=2";

bool feeds(const GraphOf<RewrittenId>& graph, RewrittenId producer, RewrittenId consumer) {
    bool found = false;
    forEachProducer(graph[consumer], [&](NodeId id) { found = found || id == producer; });
    return found;
}

GraphOf<RewrittenId> shuffled(const GraphOf<RewrittenId>& graph, unsigned seed) {
    std::vector<RewrittenId> order = graph.ids().toVector();
    std::ranges::shuffle(order, std::mt19937(seed));
    IdVector<RewrittenId, RewrittenId> newIds(graph.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        newIds[order[i]] = RewrittenId(i);
    }
    GraphOf<RewrittenId> result(graph.sharedLibrary());
    for (const RewrittenId id : order) {
        Node node = graph[id];
        for (Endpoint& input : node.inputs) {
            input.node = input.node ? newIds[input.node] : RewrittenId();
        }
        for (NodeId& control : node.controlInputs) {
            control = newIds[control];
        }
        result.add(std::move(node));
    }
    return result;
}

/// Functions f0 to f(count - 1), each calling the next twice; the last holds `op`.
Graph nestedCalls(int count, const std::string& op) {
    auto library = std::make_shared<Library>();
    for (int i = 0; i < count; ++i) {
        const std::string callee = i + 1 < count ? concat('f', i + 1) : op;
        library->addFunction(
            {.signature = {.name = concat('f', i), .family = OpFamily::FunctionCall},
             .nodes = {{.name = "left", .op = OpType(callee)}, {.name = "right", .op = OpType(callee)}}});
    }
    Graph graph(library);
    graph.add({.name = "call", .op = OpType("f0")});
    return graph;
}

} // namespace

class ReasonsTest : public QObject {
    Q_OBJECT
private slots:
    void nodeIsLeftOut_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("flags");
        const auto row = [](const char* code, const char* text, const char* flags = "") {
            QTest::newRow(code) << QString(text) << QString(flags);
        };
        row("already-clustered", "a = NoOp() _XlaAlreadyClustered=true; x = NoOp()");
        row("tpu-graph", "a = TPUExecute(); x = NoOp()");
        row("out-of-fuel", "a = NoOp(); x = NoOp(^a)", "--tf_xla_clustering_fuel=1");
        row("compile-attr-false", "x = NoOp() _XlaCompile=false");
        row("no-jit-device", "x = NoOp() @/device:TPU:0");
        row("jit-not-enabled", "x = NoOp()", "--tf_xla_auto_jit=-1");
        row("no-xla-kernel", "x = Placeholder()");
        row("string-const", "x = Const() dtype=string");
        row("ref-identity", "v = VariableV2(); x = Identity(v)");
        row("stateful-random", "s = Placeholder(); x = RandomUniform(s) T=int32");
        row("not-in-ops-to-cluster", "x = NoOp()", "--tf_xla_ops_to_cluster=RED,Neg");
        row("stateful-must-be-constant", "v = VarHandleOp(); x = ReadVariableOp(v) dtype=int32; r = Reshape(v, x)");
        row("too-small", "x = NoOp()");
        row("fill-declustered", "a = Placeholder(); n = Neg(a); x = Fill(a, n)");
        row("root-shape-decluster", "a = Placeholder(); x = Shape(a); n = Neg(x) T=int32");
        row("recompilation-decluster", "a = Placeholder(); x = Neg(a) T=int32; r = Reshape(a, x)");
        row("loop-frame-cycle", "a = Placeholder(); in = Enter(a) frame_name=f; out = Exit(in); x = Neg(out); "
                                "again = Enter(x) frame_name=f");
    }
    void nodeIsLeftOut() {
        QFETCH(QString, text);
        QFETCH(QString, flags);
        GraphOf<RewrittenId> graph = test::sketch(text.toStdString());
        const Clustering result =
            clusterGraph(graph, test::optionsFor(automatic + ' ' + flags.toStdString(), "mark,decluster"));
        QCOMPARE(std::string(result.reasonOf[graph.find("x")].name), QTest::currentDataTag());
    }

    void mergeIsRefused_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("flags");
        const auto row = [](const char* code, const char* text, const char* flags = "") {
            QTest::newRow(code) << QString("in = Placeholder(); ") + text << QString(flags);
        };
        row("deadness-mismatch", "s = Switch(in, in); a = Neg(in); b = Add(a, s:1)");
        row("device-mismatch", "a = Neg(in) @/gpu:0; b = Neg(a) @/gpu:1");
        row("scope-mismatch", "a = Neg(in) _XlaCompile=true _XlaScope=p; b = Neg(a) _XlaCompile=true _XlaScope=q",
            "--tf_xla_auto_jit=0");
        row("max-cluster-size", "a = Neg(in); b = Neg(a)", "--tf_xla_max_cluster_size=1");
        row("cross-device-dependency", "a = Neg(in) @/gpu:0; c = Neg(in) @/gpu:1; b = Add(a, c) @/gpu:0");
        row("resource-hazard", "a = AssignVariableOp(in, in); b = ReadVariableOp(in, ^a)");
        row("would-create-cycle", "a = Neg(in); u = Neg(a) _XlaCompile=false; b = Add(a, u)");
    }
    void mergeIsRefused() {
        QFETCH(QString, text);
        QFETCH(QString, flags);
        GraphOf<RewrittenId> graph = test::sketch(text.toStdString());
        const Clustering result = clusterGraph(graph, test::optionsFor(automatic + ' ' + flags.toStdString()));
        QVERIFY(!result.refusals.empty());
        const Refusal& refusal = result.refusals.front();
        QCOMPARE(test::namesOf(graph, std::array{refusal.producer, refusal.consumer}), "a b");
        QCOMPARE(std::string(refusal.code.name), QTest::currentDataTag());
    }

    void passFails_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("words");
        const auto row = [](const char* code, const char* text, const char* words, const char* flags = "") {
            QTest::newRow(code) << QString(text) << QString(flags) << QString(words);
        };
        row("error-illegal-cycle", "a = Neg(b); b = Neg(a)", "Edge from a to b would create a cycle.\n+-> b\n+-- a\n");
        row("error-bad-device", "a = NoOp() @/what", "Malformed assigned device '/what'");
        row("error-bad-frames", "a = Placeholder(); e = Enter(a) frame_name=f; b = Add(a, e)", "different frames");
        row("error-bad-op-list", "a = NoOp()", "The operation 'AsString' passed", "--tf_xla_ops_to_cluster=AsString");
        row("error-missing-function", "a = PartitionedCall()", "is not defined");
        row("error-deadness",
            "a = Placeholder(); e = Enter(a) frame_name=f; m = Merge(e, n, o); b = Neg(m); n = NextIteration(b); "
            "o = NextIteration(b)",
            "Multiple NextIteration inputs");
    }
    void passFails() {
        QFETCH(QString, text);
        QFETCH(QString, flags);
        QFETCH(QString, words);
        GraphOf<RewrittenId> graph = test::sketch(text.toStdString());
        const Clustering result = clusterGraph(graph, test::optionsFor(automatic + ' ' + flags.toStdString()));
        QVERIFY(result.failure && result.clusters.empty());
        QCOMPARE(std::string(result.failure->code.name), QTest::currentDataTag());
        QVERIFY2(QString::fromStdString(result.failure->message).contains(words), result.failure->message.c_str());
    }

    void aCycleIsReportedEvenWithoutCandidates() {
        GraphOf<RewrittenId> graph = test::sketch("a = Neg(b); b = Neg(a); c = Neg(b)");
        const Clustering result = clusterGraph(graph, test::optionsFor(""));
        QVERIFY(!result.failure && result.loadFailure);
        QCOMPARE(result.loadFailure->message, "3 nodes in a cycle");
        QCOMPARE(test::namesOf(graph, result.loadFailure->path), "b a");
    }

    void conditionsReadAsWords() {
        GraphOf<RewrittenId> graph =
            test::sketch("p = Placeholder(); q = Placeholder(); s = Switch(p, p); t = Switch(s, q); "
                         "a = Neg(t:1); m = Merge(s, s:1); b = Neg(m)");
        const Clustering result = clusterGraph(graph, test::optionsFor(automatic));
        const auto name = [&](RewrittenId id) { return graph[id].name; };
        QCOMPARE(result.evidence->condition(graph.find("a"), name), "when p is false and q is true");
        QCOMPARE(result.evidence->condition(graph.find("b"), name), "always");
    }

    void stagesSeparateScopes() {
        GraphOf<RewrittenId> graph =
            test::sketch("u = Unstage(); a = Neg(u); b = Neg(a); c = Neg(b); d = Neg(c); s = Stage(b)");
        const Clustering result = clusterGraph(graph, test::optionsFor(automatic, "scope,mark"));
        QCOMPARE(test::partitionOf(graph, result), "{a b} {c d}");
        QCOMPARE(result.evidence->scope(graph.find("a")), "_0&_1");
    }

    void callsThatDoubleAtEveryLevelAreCheckedQuickly() {
        const auto verdict = [](const Graph& graph) {
            return Checker(graph.sharedLibrary(), {}).verdict(graph, NodeId(0));
        };
        QVERIFY(!verdict(nestedCalls(50, "NoOp")));
        QVERIFY(verdict(nestedCalls(51, "NoOp")) == codes::calleeNotCompilable);

        const Graph recursive = nestedCalls(1, "f0");
        const auto findings = Checker(recursive.sharedLibrary(), {}).findings(recursive, NodeId(0));
        QCOMPARE(findings.size(), Checker::maxFindings);
        QVERIFY(findings.front().code == codes::callTooDeep);
        QCOMPARE(findings.front().stack.size(), 51U);
    }

    void recordsAreTrueInAnyFileOrder_data() { test::addCaseRows({"random"}); }
    void recordsAreTrueInAnyFileOrder() {
        QFETCH(QString, name);
        const test::StoredCase stored = test::readCase(name);
        for (const unsigned seed : {1U, 2U, 3U}) {
            GraphOf<RewrittenId> graph = shuffled(stored.graph, seed);
            ClusterOptions options = test::optionsFor(stored.answers["xla_flags"].toString().toStdString());
            options.rules = seed == 3 ? Rules::Legacy : Rules::Current;
            const Clustering result = clusterGraph(graph, options);
            for (const RewrittenId id : graph.ids()) {
                QVERIFY(!result.clusterOf[id] != !result.reasonOf[id]);
                if (result.evidence && result.reasonOf[id] == codes::statefulMustBeConstant) {
                    verifyPath(graph, result, result.evidence->constantDemand(id), false);
                }
            }
            for (const Refusal& refusal : result.refusals) {
                verifyRefusal(graph, result, refusal);
            }
        }
    }

private:
    static void verifyPath(const GraphOf<RewrittenId>& graph, const Clustering& result,
                           const std::vector<RewrittenId>& path, bool mayJump) {
        QVERIFY(path.size() >= 2);
        for (std::size_t i = 1; i < path.size(); ++i) {
            const bool shareGroup = result.groupOf[path[i]] && result.groupOf[path[i]] == result.groupOf[path[i - 1]];
            const bool shareLoop = graph[path[i - 1]].is(OpFamily::Enter) && graph[path[i]].is(OpFamily::Exit);
            QVERIFY(feeds(graph, path[i - 1], path[i]) || (mayJump && (shareGroup || shareLoop)));
        }
    }

    static void verifyRefusal(const GraphOf<RewrittenId>& graph, const Clustering& result, const Refusal& refusal) {
        const auto [code, from, to] = refusal;
        QVERIFY(feeds(graph, from, to) && result.groupOf[from] != result.groupOf[to]);
        QVERIFY(result.evidence->obstacle(to, from) == (code == codes::notRetried ? Code() : code));
        if (code == codes::wouldCreateCycle || code == codes::resourceHazard) {
            const bool isCycle = code == codes::wouldCreateCycle;
            const std::vector<RewrittenId> path =
                isCycle ? result.evidence->detour(from, to) : result.evidence->hazard(from, to);
            verifyPath(graph, result, path, isCycle);
            QVERIFY(!path.empty() && result.groupOf[path.front()] == result.groupOf[from] &&
                    result.groupOf[path.back()] == result.groupOf[to]);
        }
    }
};
JITSCOPE_TEST(ReasonsTest);

} // namespace jitscope

#include "reasons_test.moc"
