#include "engine/cluster/cluster_graph.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/whole_functions.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"
#include <QRegularExpression>
#include <algorithm>

namespace jitscope::test {
namespace {

/// Each node but the copies of constants, with its op and its inputs in no order.
std::set<std::string> nodesOf(const Graph& graph) {
    const auto original = [&](NodeId id) { return graph[id].name.substr(0, graph[id].name.find("/clone_")); };
    std::set<std::string> nodes;
    for (const NodeId id : graph.ids()) {
        std::set<std::string> inputs;
        for (const Endpoint input : graph[id].inputs) {
            inputs.insert(concat(original(input.node), ':', input.port));
        }
        for (const NodeId control : graph[id].controlInputs) {
            inputs.insert('^' + original(control));
        }
        nodes.insert(
            concat(original(id), '=', graph[id].op, '(', join(std::vector(inputs.begin(), inputs.end()), ","), ')'));
    }
    return nodes;
}

/// The compute ops of each cluster, as far as `other` has them too.
std::set<std::set<std::string>> partitionOf(const Graph& graph, const Clustering& clustering, const Graph& other) {
    std::set<std::set<std::string>> partition;
    for (const Cluster& cluster : clustering.clusters) {
        std::set<std::string> names;
        for (const NodeId id : cluster.nodes) {
            if (isComputeOp(graph[id]) && other.find(graph[id].name)) {
                names.insert(graph[id].name);
            }
        }
        partition.insert(std::move(names));
    }
    return partition;
}

/// TensorFlow numbers the bodies that it inlines in the order in which it rewrites the functions of the library.
std::string withoutCounters(const std::string& name) {
    static const QRegularExpression counter(R"(/_\d+)");
    return QString::fromStdString(name).remove(counter).toStdString();
}

} // namespace

/// Compares predictions with what live/record.py saw TensorFlow do.
class LiveTest : public QObject {
    Q_OBJECT

private slots:
    void predicts_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("run");
        QTest::addColumn<bool>("nodeForNode");
        const auto add = [](const char* model, bool nodeForNode, std::initializer_list<const char*> runs) {
            for (const char* run : runs) {
                QTest::addRow("%s %s", model, run) << model << run << nodeForNode;
            }
        };
        add("greedy_search", true, {"function", "session"});
        add("recurrent", true, {"function", "session", "function_onednn"});
        add("unet", true, {"function", "session", "function_onednn"});
        add("convnet_training", true, {"function", "session"});
        add("simplifications", true, {"function"});
        add("onednn_layers", false, {"function_onednn"});
        add("any_batch_training", false, {"function", "session"});
    }

    void predicts() {
        QFETCH(QString, model);
        QFETCH(QString, run);
        QFETCH(bool, nodeForNode);
        const std::filesystem::path folder = sourcePath("tests/predict/live/recorded") / model.toStdString();
        Project project = projectFor("lower,optimize,clone,scope,mark",
                                     run.startsWith("session") ? Loader::Session : Loader::Function);
        project.settings.onednn = run.endsWith("onednn");
        const auto prediction = predict(readModel(folder / "saved_model.pb.gz"), project);
        const auto dump = readModel(folder / (run.toStdString() + ".pbtxt.gz"));
        const Graph& live = dump->graphs.front().graph;
        const Clustering recorded = recordedClusters(live);

        if (nodeForNode) {
            std::vector<std::string> different;
            std::ranges::set_symmetric_difference(nodesOf(prediction->graph), nodesOf(live),
                                                  std::back_inserter(different));
            QCOMPARE(join(different, "\n"), "");
        }
        QCOMPARE(prediction->clustering.clusters.size(), recorded.clusters.size());
        QVERIFY(partitionOf(prediction->graph, prediction->clustering, live) ==
                partitionOf(live, recorded, prediction->graph));
    }

    void predictsTheFunctionsThatStayWhole_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("run");
        QTest::addColumn<int>("functions");
        QTest::addColumn<std::size_t>("clusters");
        QTest::newRow("function") << "whole_calls" << "function" << 2 << std::size_t{3};
        QTest::newRow("session") << "whole_control_flow" << "session" << 3 << std::size_t{4};
    }

    /// Each has a dump of its own, in which its nodes lack the name of the call.
    void predictsTheFunctionsThatStayWhole() {
        QFETCH(QString, model);
        QFETCH(QString, run);
        QFETCH(int, functions);
        QFETCH(std::size_t, clusters);
        const std::filesystem::path folder = sourcePath("tests/predict/live/recorded") / model.toStdString();
        const auto prediction = predict(
            readModel(folder / "saved_model.pb.gz"),
            projectFor("lower,optimize,clone,scope,mark", run == "session" ? Loader::Session : Loader::Function));
        std::multiset<std::set<std::string>> predicted;
        for (const Cluster& cluster : prediction->clustering.clusters) {
            std::set<std::string> names;
            for (const RewrittenId id : cluster.nodes) {
                if (wholeCallAround(prediction->graph[id]) && isComputeOp(prediction->graph[id])) {
                    names.insert(withoutCounters(std::string(nameInOwnGraph(prediction->graph, id))));
                }
            }
            predicted.insert(std::move(names));
        }
        predicted.erase(std::set<std::string>());
        std::multiset<std::set<std::string>> recorded;
        for (int function = 1; function <= functions; ++function) {
            const auto dump = readModel(folder / concat(run.toStdString(), ".in_", function, ".pbtxt.gz"));
            const Graph& live = dump->graphs.front().graph;
            for (const std::set<std::string>& cluster : partitionOf(live, recordedClusters(live), live)) {
                std::set<std::string> names;
                std::ranges::transform(cluster, std::inserter(names, names.end()), withoutCounters);
                recorded.insert(std::move(names));
            }
        }
        QCOMPARE(recorded.size(), clusters);
        QVERIFY(predicted == recorded);
    }

    void paintInAFunctionThatStaysWholeIsNotLost() {
        Project project;
        project.scopes = {{.id = ScopeId(0), .name = "text", .patterns = {"text/PartitionedCall/(Sin|Cos)"}}};
        const auto prediction =
            predict(readModel(sourcePath("tests/predict/live/recorded/whole_calls/saved_model.pb.gz")), project);
        QVERIFY(!prediction->clustering.clusters.empty());
        QCOMPARE(std::ranges::count(prediction->notices, codes::paintLost, &Notice::code), 0);
    }
};

JITSCOPE_TEST(LiveTest);

} // namespace jitscope::test

#include "live_test.moc"
