#include "engine/cluster/compilability.h"
#include "engine/graph/basics/text.h"
#include "tests/cluster/cluster_support.h"
#include "tests/support/test.h"

#include <QJsonArray>

namespace jitscope {
namespace {

std::string textOf(const QJsonValue& value) { return value.toString().toStdString(); }

std::string sortedAndJoined(std::vector<std::string> parts, std::string_view separator) {
    std::ranges::sort(parts);
    return join(parts, separator);
}

std::string storedPartition(const QJsonValue& clusters) {
    std::vector<std::string> parts;
    for (const QJsonValue cluster : clusters.toArray()) {
        std::vector<std::string> names;
        std::ranges::transform(cluster.toArray(), std::back_inserter(names), textOf);
        parts.push_back(concat('{', sortedAndJoined(names, " "), '}'));
    }
    return sortedAndJoined(parts, " ");
}

} // namespace

/// Compares with answers that TensorFlow 2.19.1 gave.
class StoredCasesTest : public QObject {
    Q_OBJECT
private slots:
    void clusters_data() { test::addCaseRows({"reference", "random"}); }
    void clusters() {
        QFETCH(QString, name);
        auto [graph, answers] = test::readCase(name);
        const std::string flags = textOf(answers["xla_flags"]);
        const Clustering marked = clusterGraph(graph, test::optionsFor(flags));
        QCOMPARE(marked.failure ? marked.failure->message : "", textOf(answers["error"]));
        QCOMPARE(test::partitionOf(graph, marked), storedPartition(answers["clusters"]));
        if (answers.contains("clusters_after_all_passes")) {
            const Clustering finished = clusterGraph(graph, test::optionsFor(flags, "clone,scope,mark,decluster"));
            QCOMPARE(test::partitionOf(graph, finished), storedPartition(answers["clusters_after_all_passes"]));
        }
    }

    void changesCanBeUndone_data() { test::addCaseRows({"reference", "random"}); }
    void changesCanBeUndone() {
        QFETCH(QString, name);
        auto [graph, answers] = test::readCase(name);
        const Graph before = graph;
        GraphChanges changes;
        clusterGraph(graph, changes, test::optionsFor(textOf(answers["xla_flags"]), "clone,scope,mark,decluster"), {});
        QVERIFY(std::ranges::equal(changes.undoneOn(graph), before, [](const Node& one, const Node& other) {
            return one.name == other.name && one.inputs == other.inputs && one.controlInputs == other.controlInputs &&
                   one.attrs == other.attrs && one.origin.rewrite == other.origin.rewrite;
        }));
    }

    void legacyRules_data() { test::addCaseRows({"reference"}); }
    void legacyRules() {
        QFETCH(QString, name);
        test::StoredCase stored = test::readCase(name);
        ClusterOptions options = test::optionsFor(textOf(stored.answers["xla_flags"]));
        options.rules = Rules::Legacy;
        const Clustering result = clusterGraph(stored.graph, options);
        const QJsonObject expected = stored.answers["legacy_expects"].toObject();
        QCOMPARE(result.failure.has_value(), expected.contains("error_contains"));
        QVERIFY(!result.failure ||
                result.failure->message.find(textOf(expected["error_contains"])) != std::string::npos);

        const auto clusterOf = [&](const QJsonValue& node) {
            return result.clusterOf[stored.graph.find(textOf(node))];
        };
        const auto count = static_cast<int>(std::ranges::count(result.reasonOf, Code()));
        QCOMPARE(count, expected["count"].toInt(count));
        QVERIFY(count >= expected["min_count"].toInt());
        for (const QJsonValue node : expected["clustered"].toArray()) {
            QVERIFY(clusterOf(node));
        }
        for (const QJsonValue node : expected["unclustered"].toArray()) {
            QVERIFY(!clusterOf(node));
        }
        for (const QJsonValue group : expected["same"].toArray()) {
            for (const QJsonValue node : group.toArray()) {
                QVERIFY(clusterOf(node) == clusterOf(group[0]));
            }
        }
        for (const QJsonValue pair : expected["different"].toArray()) {
            QVERIFY(clusterOf(pair[0]) != clusterOf(pair[1]));
        }
    }

    void checker_data() { test::addCaseRows({"check"}); }
    void checker() {
        QFETCH(QString, name);
        const test::StoredCase stored = test::readCase(name);
        const Graph& graph = stored.graph;
        QCOMPARE(canTriggerXla(graph), stored.answers["can_trigger_xla_compilation"].toBool());
        QCOMPARE(stored.answers["device"].toString(), "CPU");
        Checker checker(graph.sharedLibrary(),
                        {.filter = stored.answers["mode"] == "must" ? Filter::Must : Filter::Strict});
        for (const NodeId id : graph.ids()) {
            const QJsonValue expected = stored.answers["nodes"][QString::fromStdString(graph[id].name)];
            QCOMPARE(!checker.verdict(graph, id), expected["compilable"].toBool());
            std::vector<std::string> theirs;
            for (const QJsonValue finding : expected["uncompilable"].toArray()) {
                theirs.emplace_back(split(textOf(finding["reason"]), '\n').front());
                for (const QJsonValue frame : finding["stack"].toArray()) {
                    theirs.back() += concat(" in ", textOf(frame["function"]), ':', textOf(frame["node"]));
                }
            }
            std::vector<std::string> ours;
            for (const Uncompilable& finding : checker.findings(graph, id)) {
                ours.emplace_back(split(finding.reason, '\n').front());
                for (const StackFrame& frame : finding.stack) {
                    ours.back() += concat(" in ", frame.function, ':', frame.node);
                }
            }
            QCOMPARE(sortedAndJoined(ours, "\n"), sortedAndJoined(theirs, "\n"));
        }
    }
};
JITSCOPE_TEST(StoredCasesTest);

} // namespace jitscope

#include "stored_cases_test.moc"
