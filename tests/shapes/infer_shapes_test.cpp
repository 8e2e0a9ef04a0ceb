#include "engine/formats/model.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/prepare/shapes/infer_shapes.h"
#include "engine/prepare/shapes/shape_rule.h"
#include "tests/support/test.h"

#include <random>

namespace jitscope {

class InferShapesTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { m_graph = readModel(test::sourcePath("tests/shapes/cases.pbtxt.gz"))->graphs.front().graph; }

    /// We may know more than TensorFlow, never less and never something else.
    void shapesAreTensorFlows() {
        const Shapes inferred = inferShapes(openCalls(m_graph), {.trustRecordedShapes = false});
        std::vector<std::string> wrong;
        std::size_t compared = 0;
        for (const NodeId id : m_graph.ids()) {
            int port = 0;
            for (const Shape& recorded : m_graph[id].attrs["_output_shapes"].asList().shapes) {
                const Shape& ours = inferred[{id, port++}].shape;
                if (shapes::refined(recorded, ours) != ours) {
                    wrong.push_back(concat(m_graph[id].name, ": ", ours.toString(), " for ", recorded.toString()));
                }
                ++compared;
            }
        }
        QVERIFY2(wrong.empty(), join(wrong, "\n").c_str());
        QVERIFY(compared > 500);
    }

    void integersAreTensorFlows() {
        const Shapes inferred = inferShapes(m_graph);
        for (const NodeId id : m_graph.ids()) {
            if (const Node& node = m_graph[id]; node.name.starts_with("value/")) {
                const std::vector<std::int64_t>& values = node.attrs["_value"].asList().ints;
                QVERIFY2((inferred[{id, 0}].elements == shapes::Elements(values.begin(), values.end())),
                         node.name.c_str());
            }
        }
    }

    void everyFusibleOpHasARule() {
        const shapes::RuleTable& table = shapes::allRules();
        for (const auto& [category, ops] : opCategories()) {
            for (const std::string& op : ops) {
                const OpDef* definition = findBuiltinOp(op);
                QVERIFY2(definition == nullptr || definition->outputs.empty() || table.find(OpType(op)) != nullptr,
                         op.c_str());
            }
        }
    }

    void whatALoopChangesIsUnknown() {
        const auto model = parseModel(R"(
            node { name: "start" op: "Const" attr { key: "dtype" value { type: DT_INT32 } } attr { key: "value"
                   value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: [0, 5] } } } }
            node { name: "merge" op: "Merge" input: ["start", "next"] attr { key: "T" value { type: DT_INT32 } } }
            node { name: "twice" op: "Add" input: ["merge", "merge"] attr { key: "T" value { type: DT_INT32 } } }
            node { name: "next" op: "NextIteration" input: "twice" attr { key: "T" value { type: DT_INT32 } } })");
        const Graph& graph = model->graphs.front().graph;
        const TensorInfo merged = inferShapes(graph)[{graph.find("merge"), 0}];
        QCOMPARE(merged.toString(), "int32 [2]");
        QVERIFY((merged.elements == shapes::Elements{0, std::nullopt}));
    }

    void miswiredGraphsGiveConsistentAnswers() {
        std::mt19937 random(11);
        for (int round = 0; round < 60; ++round) {
            Graph graph = m_graph;
            for (const NodeId id : graph.ids()) {
                for (Endpoint& input : graph[id].inputs) {
                    input.node = random() % 3 == 0 ? NodeId(random() % id.index()) : input.node;
                }
            }
            const Shapes inferred = inferShapes(openCalls(graph), {.trustRecordedShapes = round % 2 == 0});
            for (const NodeId id : graph.ids()) {
                for (const TensorInfo& tensor : inferred.outputsOf(id)) {
                    QVERIFY(!tensor.elements || tensor.shape.elementCount() == std::ssize(*tensor.elements));
                }
            }
        }
    }

private:
    Graph m_graph;
};
JITSCOPE_TEST(InferShapesTest);

} // namespace jitscope

#include "infer_shapes_test.moc"
