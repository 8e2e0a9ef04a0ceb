// What edits do to the prediction for the bundled examples.

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/predict/prediction.h"
#include "engine/scopes/edits.h"
#include "tests/scopes/sketch.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

std::shared_ptr<const Prediction> predictExample(std::string_view name) {
    return predict(readModel(sourcePath(concat("resources/examples/", name, ".pbtxt"))), {});
}

std::vector<WrittenId> nodesUnder(const GraphOf<WrittenId>& graph, std::string_view prefix) {
    std::vector<WrittenId> nodes = graph.ids().toVector();
    std::erase_if(nodes, [&](WrittenId id) { return !graph[id].name.starts_with(prefix); });
    return nodes;
}

const Fate& fateOf(const Prediction& prediction, std::string_view name) {
    return prediction.fates[prediction.written->graph.find(name)];
}

class PredictedTest : public QObject {
    Q_OBJECT
private slots:
    void theTourShowsWhatItPromises() {
        const auto tour = predictExample("tour");
        const ClusterId before = fateOf(*tour, "encoder/layer_1/output").cluster;
        const ClusterId after = fateOf(*tour, "gate/residual").cluster;
        QVERIFY(before && after && before != after);
        QCOMPARE(fateOf(*tour, "topics/hash/AsString").kind, Fate::Kind::Fused);
        QCOMPARE(fateOf(*tour, "head/BiasAdd").kind, Fate::Kind::Fused);
    }

    void separateGradientsGetTheirOwnCluster() {
        const auto plain = predictExample("training_step");
        Project project;
        const ScopeId scope = addScope(project);
        paintNodes(project, *plain->written, nodesUnder(plain->written->graph, "model/"), scope);
        setSeparateGradients(project, scope, true);
        const auto painted = predict(plain->model, project, {}, plain.get());
        const ClusterId forward = fateOf(*painted, "model/hidden/Tanh").cluster;
        const ClusterId backward = fateOf(*painted, "gradients/model/hidden/Tanh_grad/TanhGrad").cluster;
        QVERIFY(forward && backward && forward != backward);
    }

    void aRegionMustBeCompiled_data() {
        QTest::addColumn<QString>("example");
        QTest::newRow("encoder/") << "tour";
        QTest::newRow("head/") << "tour";
        QTest::newRow("topics/lookup") << "tour";
        QTest::newRow("rnn/body/") << "control_flow";
        QTest::newRow("choose") << "control_flow";
        QTest::newRow("optimizer/") << "training_step";
    }
    void aRegionMustBeCompiled() {
        QFETCH(QString, example);
        const auto plain = predictExample(example.toStdString());
        const std::vector<WrittenId> nodes = nodesUnder(plain->written->graph, QTest::currentDataTag());
        Project project;
        QVERIFY(!makeRegion(project, *plain->written, nodes).refusal);
        const auto marked = predict(plain->model, project, {}, plain.get());
        QVERIFY(!marked->failure);
        for (const WrittenId id : nodes) {
            const Node& node = plain->written->graph[id];
            QVERIFY2(!isComputeOp(node) || marked->fates[id].kind == Fate::Kind::MustCompile, node.name.c_str());
        }
    }
};

JITSCOPE_TEST(PredictedTest);

} // namespace
} // namespace jitscope::test

#include "predicted_test.moc"
