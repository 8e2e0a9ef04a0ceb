#include "tests/support/program.h"
#include "tests/support/test.h"

#include <jitscope/jitscope.h>

#include <QJsonArray>
#include <QJsonDocument>

#include <future>

namespace jitscope::test {
namespace {

using api::Analysis;
using api::GraphBuilder;
using api::Model;
using api::Options;
using Kind = api::Error::Kind;

/// "{a b} {c d}", sorted.
std::string clustersOf(const Model& model, const Options& options = {}) {
    QStringList all;
    for (const api::Cluster& cluster : Analysis(model, options).clusters()) {
        QStringList nodes;
        std::ranges::transform(cluster.nodes, std::back_inserter(nodes), QString::fromStdString);
        nodes.sort();
        all.append('{' + nodes.join(' ') + '}');
    }
    all.sort();
    return all.join(' ').toStdString();
}

bool failsWith(Kind kind, std::string_view text, const std::function<void()>& work) {
    try {
        work();
    } catch (const api::Error& error) {
        qInfo("%s", error.what());
        return error.kind() == kind && std::string_view(error.what()).find(text) != std::string_view::npos;
    }
    return false;
}

/// Two element-wise ops in a row would be fused by Grappler, which drops their scope.
std::string twoOps(GraphBuilder& graph, const std::string& input) {
    return graph.op("Softmax", {graph.op("Tanh", {input})});
}

} // namespace

class ApiTest : public QObject {
    Q_OBJECT
private slots:
    void nestedScopesShareAClusterAndSiblingsDoNot() {
        GraphBuilder graph;
        std::string last = graph.placeholder("x", "float32", {8, -1});
        {
            const auto outer = graph.jitScope();
            last = twoOps(graph, last);
            const auto name = graph.nameScope("inner");
            const auto inner = graph.jitScope();
            last = twoOps(graph, last);
        }
        const Model firstHalf = graph.model();
        {
            const auto second = graph.jitScope();
            last = twoOps(graph, last);
            const auto hole = graph.jitScope(false);
            last = graph.op("Cos", {last}, "hole");
        }
        QCOMPARE(last, "hole");
        QCOMPARE(clustersOf(graph.model()), "{Softmax Tanh inner/Softmax inner/Tanh} {Softmax_1 Tanh_1}");
        QCOMPARE(clustersOf(firstHalf), "{Softmax Tanh inner/Softmax inner/Tanh}");
        QCOMPARE(Analysis(firstHalf).xlaFlags(), "");
    }

    void aPredicateChoosesTheOps() {
        GraphBuilder graph;
        const std::string x = graph.placeholder("x", "float32", {8});
        const auto jit = graph.jitScopeWhere([](auto& node, auto& op) { return op != "Cos" && node != "last"; });
        graph.op("Softmax", {graph.op("Cos", {twoOps(graph, x)})}, "last");
        QCOMPARE(clustersOf(graph.model()), "{Softmax Tanh}");
    }

    void scopesMayEndInAnyOrderAndAfterTheirBuilder() {
        struct Open {
            GraphBuilder::Scope scope;
            Open(GraphBuilder& graph, const char* name) : scope(graph.nameScope(name)) {}
        };
        std::optional<GraphBuilder> graph(std::in_place);
        std::optional<Open> outer(std::in_place, *graph, "a");
        std::optional<Open> inner(std::in_place, *graph, "b");
        QCOMPARE(graph->op("NoOp", {}), "a/b/NoOp");
        outer.reset();
        const Open later(*graph, "c");
        inner.reset();
        QCOMPARE(graph->op("NoOp", {}), "c/NoOp");
        graph.reset();
    }

    void attributesConstantsAndPortsReachTheGraph() {
        GraphBuilder graph;
        const std::string image = graph.placeholder("image", "float32", {1, 8, 8, 3});
        const auto device = graph.deviceScope("/device:CPU:0");
        const auto jit = graph.jitScope();
        graph.op("Conv2D", {image, graph.constant("filter", "float32", {3, 3, 3, 4}, {0.5})}, "conv",
                 {{"strides", "[1, 2, 2, 1]"}, {"padding", "SAME"}, {"use_cudnn_on_gpu", "False"}});
        graph.op("Split", {graph.constant("axis", "int32", {}, {3}), "conv"}, "halves", {{"num_split", "2"}});
        graph.op("LeakyRelu", {"halves:1", "^conv"}, "leaky", {{"alpha", "0.1"}});
        graph.op("Cast", {"leaky"}, "y", {{"DstT", "float64"}});
        const Analysis analysis(graph.model(), Options().fetch({"y"}));
        QCOMPARE(analysis.clusters().size(), 1);
        QVERIFY(analysis.clusters()[0].device.ends_with("CPU:0"));
        const QJsonValue cluster = QJsonDocument::fromJson(analysis.json().c_str())["clusters"][0];
        QCOMPARE(cluster["output_bytes"]["value"].toInt(), 4 * 4 * 2 * 8);
    }

    void mistakesInBuildingAreNamed() {
        GraphBuilder graph;
        const std::string x = graph.placeholder("x", "float32", {2});
        const std::vector<std::pair<std::string, std::function<void()>>> mistakes{
            {"did you mean MatMul", [&] { graph.op("Matmul", {x, x}, "", {{"transpose_a", "true"}}); }},
            {"no node 'y'", [&] { graph.op("Neg", {"y"}); }},
            {"not a tensor", [&] { graph.op("Neg", {"x:1"}); }},
            {"takes 2 inputs", [&] { graph.op("MatMul", {x}); }},
            {"needs the attribute 'DstT'", [&] { graph.op("Cast", {x}); }},
            {"no attribute 'colour'", [&] { graph.op("Neg", {x}, "", {{"colour", "red"}}); }},
            {"'alpha' of LeakyRelu: '1x' is not a number", [&] { graph.op("LeakyRelu", {x}, "", {{"alpha", "1x"}}); }},
            {"not a list", [&] { graph.op("Squeeze", {x}, "", {{"squeeze_dims", "0"}}); }},
            {"cannot be given as text", [&] { graph.op("Const", {}, "", {{"value", "1"}}); }},
            {"not a valid name", [&] { graph.op("Neg", {x}, "a:0"); }},
            {"not a valid name", [&] { const auto scope = graph.nameScope("a b"); }},
            {"not a device name", [&] { const auto scope = graph.deviceScope("nowhere"); }},
            {"no predicate", [&] { const auto scope = graph.jitScopeWhere({}); }},
            {"not a type", [&] { graph.placeholder("p", "real", {}); }},
            {"less than -1", [&] { graph.placeholder("p", "int32", {-2}); }},
            {"cannot hold 2 values", [&] { graph.constant("c", "int32", {3}, {1, 2}); }},
            {"cannot hold 1 value", [&] { graph.constant("c", "int32", {-1}, {1}); }},
            {"not a value of uint8", [&] { graph.constant("c", "uint8", {}, {256}); }},
            {"not a value of int64", [&] { graph.constant("c", "int64", {}, {0.5}); }},
            {"use a Cast", [&] { graph.constant("c", "float16", {}, {1}); }},
        };
        for (const auto& [text, mistake] : mistakes) {
            QVERIFY2(failsWith(Kind::Usage, text, mistake), text.c_str());
        }
    }

    void optionsAreThoseOfTheCommandLine() {
        const std::string saved = sourcePath("tests/runtime/fixtures/tf2");
        const std::vector<std::pair<Options, std::vector<std::string>>> rows{
            {Options(), {m_tour}},
            {Options().xlaFlags(""), {m_tour, "--xla-flags="}},
            {Options().xlaFlags("").setJit(true).target(Options::Target::Gpu),
             {m_tour, "--xla-flags=", "--set-jit", "--target=gpu"}},
            {Options().disableOptimizer("remapping"), {m_tour, "--disable-optimizer=remapping"}},
            {Options().signature("other").fetch({"scores"}), {m_tour, "--fetch=scores"}},
            {Options().loader(Options::Loader::Session).signature("serving_default"),
             {saved, "--loader=session", "--signature=serving_default"}},
        };
        for (auto [options, words] : rows) {
            const Analysis analysis(Model::open(words[0]), options);
            words.insert(words.begin(), {"cluster", "--quick", "--json"});
            const ProgramResult expected = runJitscope(words);
            QCOMPARE(expected.status, 0);
            const QJsonDocument json = QJsonDocument::fromJson(analysis.json().c_str());
            for (const char* key : {"clusters", "findings", "entry", "loader", "target", "disabled_optimizers"}) {
                QCOMPARE(json[key], expected[key]);
            }
            for (const api::UnclusteredNode& node : analysis.unclustered()) {
                QCOMPARE(node.code, expected["unclustered"][node.node.c_str()].toString().toStdString());
                QVERIFY(!node.reason.empty());
            }
            QCOMPARE(std::ssize(analysis.findings()), expected["findings"].toArray().size());
        }
    }

    void aFindingNamesTheCallsAroundItsNode() {
        const std::vector<api::Finding> findings =
            Analysis(api::Model::open(test::sourcePath("resources/examples/tour.pbtxt"))).findings();
        const auto found = std::ranges::find(findings, "AsString", &api::Finding::node);
        QVERIFY(found != findings.end());
        QCOMPARE(found->fullNode, "topics/hash/AsString");
        QCOMPARE(found->function, "hash_topic");
    }

    void aFindingNamesItsNode() {
        GraphBuilder graph;
        const std::string x = graph.placeholder("x", "float32", {8});
        const std::string text = graph.op("AsString", {twoOps(graph, twoOps(graph, x))}, "text");
        twoOps(graph, twoOps(graph, graph.op("StringToNumber", {text})));
        const std::vector<api::Finding> findings = Analysis(graph.model()).findings();
        const auto found = std::ranges::find(findings, "text", &api::Finding::node);
        QVERIFY(found != findings.end());
        QCOMPARE(found->code, "splits-cluster");
        QCOMPARE(found->op, "AsString");
        QVERIFY(found->severity != api::Finding::Severity::Error && !found->remedy.empty());
    }

    void aProjectBringsItsSettingsAndWarnings() {
        const QTemporaryDir folder;
        QFile file(folder.filePath("p.jitscope"));
        QVERIFY(file.open(QFile::WriteOnly) && QFile::copy(m_tour.c_str(), folder.filePath("m.pbtxt")));
        file.write(R"({"version": 1, "model": "m.pbtxt", "xla_flags": "", "scopes": [], "novelty": 1})");
        file.close();
        const Model model = Model::open(file.fileName().toStdString());
        QCOMPARE(model.warnings().size(), 1);
        QCOMPARE(clustersOf(model), "");
        QCOMPARE(clustersOf(model, Options().xlaFlags("--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit")),
                 clustersOf(Model::open(m_tour)));
    }

    void failuresHaveTheirKind() {
        QVERIFY(failsWith(Kind::File, "no such model", [] { Model::open("no such model"); }));
        QVERIFY(failsWith(Kind::File, "", [] { Model::parse("node {"); }));
        QVERIFY(failsWith(Kind::Usage, "nothing",
                          [&] { clustersOf(Model::open(m_tour), Options().disableOptimizer("nothing")); }));
        const Model cycle =
            Model::parse(R"(node { name: "a" op: "NoOp" input: "^b" } node { name: "b" op: "NoOp" input: "^a" })");
        QVERIFY(failsWith(Kind::Model, "cycle", [&] { clustersOf(cycle); }));
    }

    void threadsShareAModel() {
        const Model model = Model::open(m_tour);
        auto other = std::async(std::launch::async, [&] { return clustersOf(model); });
        const std::string own = clustersOf(model);
        QVERIFY(!own.empty());
        QCOMPARE(other.get(), own);
    }

private:
    std::string m_tour = sourcePath("resources/examples/tour.pbtxt");
};

JITSCOPE_TEST(ApiTest);

} // namespace jitscope::test

#include "api_test.moc"
