#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/kernels/registry.h"
#include "engine/prepare/shapes/shape_rule.h"
#include "tests/kernels/op_device.h"
#include "tests/kernels/op_selection.h"
#include "tests/support/test.h"

#include <algorithm>
#include <map>

namespace jitscope::test {
namespace {

/// Keeps what each node of the top level gave, every time that it ran.
struct Outputs final : runtime::Observer {
    void nodeRan(const Node& node, std::span<const Tensor> outputs, double /*seconds*/) override {
        for (int port = 0; port < std::ssize(outputs) && depth == 0; ++port) {
            const Tensor& value = outputs[port].isReference() ? outputs[port].cell().value : outputs[port];
            // TensorFlow's handles of arrays and stacks are pairs of strings, and ours are scalars.
            if (value && value.type() != DataType::Resource) {
                values.insert({{node.name, port}, value});
            }
        }
    }
    void enterCall(const Node& /*call*/, std::string_view /*role*/) override { ++depth; }
    void leaveCall() override { --depth; }

    std::multimap<std::pair<std::string, int>, Tensor> values;
    int depth = 0;
};

Shapes inferredFor(const Graph& graph) { return inferShapes(openCalls(graph), {.trustRecordedShapes = false}); }

Graph withFeedShapes(const OpCase& opCase, const std::function<Shape(Shape)>& blur) {
    Graph graph = opCase.graph;
    for (const auto& [tensor, literal] : opCase.feeds) {
        graph[tensor.node].attrs.set("shape", AttrValue::ofShape(blur(literal.shape)));
    }
    return graph;
}

/// One message would be cut short.
void failOnEach(QStringList problems) {
    problems.removeDuplicates();
    for (const QString& problem : problems) {
        QTest::qFail(qPrintable(problem), __FILE__, __LINE__);
    }
}

bool allows(const TensorInfo& info, const Tensor& value) {
    const auto agree = [](shapes::Element inferred, std::int64_t actual) {
        return inferred.value_or(actual) == actual;
    };
    return info.type == value.type() && value.dims().fits(info.shape) &&
           (!info.elements || std::ranges::equal(*info.elements, value.toIntegers(), agree));
}

} // namespace

/// Holds each shape rule to the results of its op's kernel, and to what TensorFlow infers.
class ShapeRulesTest : public QObject {
    Q_OBJECT
private slots:
    void everyKernelWithAnOutputHasARule() {
        std::vector<std::string> missing;
        for (const auto& [op, registration] : kernels::Registry::builtin().all()) {
            if (!findBuiltinOp(op)->outputs.empty() && shapes::allRules().find(OpType(op)) == nullptr) {
                missing.emplace_back(op);
            }
        }
        QVERIFY2(missing.empty(), join(missing, " ").c_str());
    }

    void rulesAllowWhatKernelsGive() {
        const auto withoutFirstSize = [](Shape shape) {
            std::fill_n(shape.dims.begin(), std::min(shape.rank(), 1), Shape::unknownDim);
            return shape;
        };
        const auto onlyRank = [](const Shape& shape) { return shapes::unknownOfRank(shape.rank()); };
        QStringList wrong;
        std::size_t compared = 0;
        for (const OpCase& opCase : opCases()) {
            // Like TensorFlow, the rule of NotEqual takes two unknown sizes to fit each other.
            if (opCase.failure || opCase.name == "Binary.NotEqual_any_shapes") {
                continue;
            }
            Outputs outputs;
            runOnDevice("CPU", opCase, &outputs);
            for (const Graph& graph :
                 {opCase.withConstantsFrom(0).graph, withFeedShapes(opCase, std::identity()),
                  withFeedShapes(opCase, withoutFirstSize), withFeedShapes(opCase, onlyRank), opCase.graph}) {
                const Shapes inferred = inferredFor(graph);
                for (const auto& [tensor, value] : outputs.values) {
                    const TensorInfo& info = inferred[{graph.find(tensor.first), tensor.second}];
                    compared += info.shape.hasRank ? 1 : 0;
                    if (!allows(info, value)) {
                        wrong.append(concat(tensor.first, ':', tensor.second, " is ", value.describe(), ", not ",
                                            info.toString())
                                         .c_str());
                    }
                }
            }
        }
        failOnEach(wrong);
        QVERIFY(compared > 4 * opCases().size());
    }

    /// Grappler rewrites a graph by what TensorFlow knows, so knowing more would be as wrong as knowing less.
    void rulesKnowWhatTensorFlowKnows() {
        const Manifest manifest = Manifest::read("shapes.txt");
        QStringList different;
        QStringList unexpected;
        for (const OpCase& opCase : opCases()) {
            const Graph graph = withFeedShapes(opCase, std::identity());
            const Shapes inferred = inferredFor(graph);
            for (const NodeId id : graph.ids()) {
                int port = 0;
                for (const Shape& theirs : graph[id].attrs["_inferred"].asList().shapes) {
                    if (const Shape& ours = inferred[{id, port++}].shape; ours != theirs) {
                        different.append(QString::fromStdString(concat(opCase.name, ' ', graph[id].op)));
                        if (!manifest.disables(different.back())) {
                            unexpected.append(different.back() +
                                              concat(": ", ours.toString(), " for ", theirs.toString()).c_str());
                        }
                    }
                }
            }
        }
        failOnEach(unexpected);
        QCOMPARE(manifest.unusedLines(different), "");
    }
};

JITSCOPE_TEST(ShapeRulesTest);

} // namespace jitscope::test

#include "shape_rules_test.moc"
