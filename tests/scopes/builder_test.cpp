#include "engine/formats/model.h"
#include "engine/graph/basics/text.h"
#include "tests/scopes/sketch.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

using Results = GraphBuilder::Results;
using Program = void (*)(GraphBuilder&);

Endpoint scalar(GraphBuilder& b, const char* name) { return b.constant(Literal::ofFloats(Shape::scalar(), {1}), name); }
std::vector<Endpoint> matrices(GraphBuilder& b) {
    return {b.constant(Literal::ofFloats(Shape::of({2, 2}), {1}), "a"),
            b.constant(Literal::ofFloats(Shape::of({2, 2}), {2}), "b")};
}

void tensorOutputs(GraphBuilder& b) {
    b.compile(
        [&](Endpoint x, Endpoint w) {
            const Endpoint layer = b.op("Tanh", {b.op("AddV2", {b.op("MatMul", {x, w}), x}, "add")});
            const Endpoint product = b.op("Mul", {x, w}, "mul");
            const Endpoint axes = b.constant(Literal::ofIntegers(DataType::Int32, Shape::of({2}), {0, 1}));
            return Results{layer, b.op("Sum", {product, axes})};
        },
        matrices(b));
}

void unusedInput(GraphBuilder& b) {
    b.compile([&](Endpoint x, Endpoint) { return b.op("Sub", {b.op("Square", {x}), scalar(b, "sub/y")}, "sub"); },
              matrices(b));
}

void opOutputOnly(GraphBuilder& b) {
    const Endpoint total = b.variable("total", Literal::ofFloats(Shape::of({2}), {1, 2}));
    const Endpoint step = b.constant(Literal::ofFloats(Shape::of({2}), {0.5, -4}), "step");
    b.compile(
        [&](Endpoint x) { return b.add("AssignAddVariableOp", {total, b.op("Mul", {x, scalar(b, "mul/y")}, "mul")}); },
        {step});
    b.op("Identity", {b.read(total, "result/ReadVariableOp")}, "result");
}

/// From the pivot on: before it, Python gives a variable two more nodes that nothing reads.
std::string regionWiring(const Graph& graph) {
    const std::string wiring = wiringOf(graph);
    return wiring.substr(wiring.find("cluster/pivot="));
}

class BuilderTest : public QObject {
    Q_OBJECT
private slots:
    void regionsAreTensorFlows_data() {
        QTest::addColumn<Program>("program");
        QTest::newRow("tensor_outputs") << &tensorOutputs;
        QTest::newRow("unused_input") << &unusedInput;
        QTest::newRow("op_output_only") << &opOutputOnly;
    }
    void regionsAreTensorFlows() {
        QFETCH(Program, program);
        GraphBuilder builder;
        program(builder);
        const auto model =
            readModel(sourcePath(concat("tests/scopes/fixtures/regions/", QTest::currentDataTag(), ".pbtxt")));
        const Graph& theirs = model->graphs[0].graph;
        QCOMPARE(regionWiring(builder.graph()), regionWiring(theirs));
        for (const Node& node : builder.graph()) {
            for (const AttrDef& attr : node.def->attrs) {
                if (attr.type == "type") {
                    QVERIFY2(node.attr(attr.name) == theirs[theirs.find(node.name)].attr(attr.name), node.name.c_str());
                }
            }
        }
    }

    void namedResultsHaveNoExtraNoOpAndOutsideControlInputsAreReplaced() {
        GraphBuilder b;
        sketch(b, "a=Const(); n=NoOp()");
        b.compile([&] {
            const auto after = b.controlDependencies(std::vector{NodeId(0), NodeId(1)});
            return GraphBuilder::NamedResults{{"only", scalar(b, "c")}};
        });
        COMPARE_TEXT(regionWiring(b.graph()), "cluster/pivot=NoOp()\n"
                                              "Identity=Identity(a)@cluster\n"
                                              "c=Const(^cluster/pivot,^Identity)@cluster\n"
                                              "Identity_1=Identity(c)@cluster\n"
                                              "output0=XlaClusterOutput(Identity_1)\n"
                                              "output_0=Identity(output0)\n");
    }

    void variablesMadeInsideAreResourcesAndStayOutside() {
        GraphBuilder b;
        b.compile([] {});
        const auto compiled = b.compile([&](std::span<const Endpoint>) {
            b.read(b.variable("v", Literal::ofFloats(Shape::scalar(), {1}), GraphBuilder::VariableKind::Reference));
        });
        VERIFY_CONTAINS(wiringOf(b.graph()), "v=VarHandleOp()\n");
        VERIFY_CONTAINS(wiringOf(b.graph()), "ReadVariableOp=ReadVariableOp(v)@cluster_1\n");
        QVERIFY(compiled.tensors.empty());
        COMPARE_TEXT(b.graph()[compiled.operation].name, "output_0_1");
    }

    void mistakes_data() {
        QTest::addColumn<Program>("program");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* name, Program program, const char* message) {
            QTest::newRow(name) << program << message;
        };
        row(
            "argument count", [](GraphBuilder& b) { b.compile([](Endpoint x) { return x; }, matrices(b)); },
            "takes 1 argument, but compile() was given 2 inputs");
        row(
            "operation first",
            [](GraphBuilder& b) { b.compile([&] { return Results{b.add("NoOp", {}), scalar(b, "c")}; }); },
            "tensors before its operations");
        row(
            "named operation",
            [](GraphBuilder& b) { b.compile([&] { return GraphBuilder::NamedResults{{"n", b.add("NoOp", {})}}; }); },
            "'n' is an operation");
        row("nested", [](GraphBuilder& b) { b.compile([&] { b.compile([] {}); }); }, "cannot be nested");
        row(
            "reference input",
            [](GraphBuilder& b) {
                const Endpoint v =
                    b.variable("v", Literal::ofFloats(Shape::scalar(), {1}), GraphBuilder::VariableKind::Reference);
                b.compile([&] { return b.read(v); });
            },
            "Non-resource Variables are not supported");
        row("unknown op", [](GraphBuilder& b) { b.add("Matmull", {}); }, "did you mean MatMul?");
        row("input count", [](GraphBuilder& b) { b.add("Neg", matrices(b)); }, "takes 1 input, not 2");
        row(
            "input type", [](GraphBuilder& b) { b.add("LogicalNot", {scalar(b, "c")}); },
            "has to be bool, not float32");
        row(
            "missing attribute", [](GraphBuilder& b) { b.add("Cast", {scalar(b, "c")}); },
            "needs the attribute 'DstT'");
        row(
            "foreign tensor", [](GraphBuilder& b) { b.add("Neg", {{.node = NodeId(7)}}); },
            "not a tensor of this graph");
    }
    void mistakes() {
        QFETCH(Program, program);
        QFETCH(QString, message);
        GraphBuilder b;
        VERIFY_CONTAINS(errorOf([&] { program(b); }), message.toStdString());
        QVERIFY(b.graph()[b.add("NoOp", {})].attrs.empty());
    }

    void namesAreMadeUniqueWhateverTheirCase() {
        GraphBuilder b;
        for (const char* scope : {"layer", "Layer", "layer/"}) {
            const auto block = b.nameScope(scope);
            b.add("NoOp", {});
        }
        COMPARE_TEXT(wiringOf(b.graph()), "layer/NoOp=NoOp()\nLayer_1/NoOp=NoOp()\nlayer/NoOp_1=NoOp()\n");
    }

    void deviceScopesMerge() {
        GraphBuilder b;
        const auto outer = b.deviceScope("/job:worker/cpu:0");
        const auto inner = b.deviceScope("/device:GPU:1");
        COMPARE_TEXT(b.graph()[b.add("NoOp", {})].device, "/job:worker/device:GPU:1");
    }

    void attrScopesYieldToInnerOnesAndToTheNode() {
        GraphBuilder b;
        const auto outer = b.attrScope("_tag", [](const Node& node) { return AttrValue::ofString(node.name); });
        const auto tagOf = [&](std::vector<Attr> attrs) {
            return b.graph()[b.add("NoOp", {}, {}, std::move(attrs))].attrs["_tag"].toString();
        };
        COMPARE_TEXT(tagOf({}), "\"NoOp\"");
        COMPARE_TEXT(tagOf({{"_tag", AttrValue::ofInt(1)}}), "1");
        {
            const auto inner = b.attrScope("_tag", AttrValue());
            COMPARE_TEXT(tagOf({}), "none");
        }
        COMPARE_TEXT(tagOf({}), "\"NoOp_3\"");
    }

    void jitScopesNestAsTensorFlows() {
        GraphBuilder b;
        sketch(b, "x");
        {
            const auto outer = b.jitScope(false);
            sketch(b, "a=Neg(x)");
            const auto inner = b.jitScopeWhere([](const Node& node) { return node.op == ops::Sin; }, true);
            sketch(b, "b=Sin(x); c=Cos(x)");
        }
        sketch(b, "d=Neg(x)");
        const auto second = b.jitScope();
        sketch(b, "e=Neg(x)");
        COMPARE_TEXT(scopeAttrsOf(b.graph()), "a:jit_scope_0-s b:jit_scope_0+S c:jit_scope_0-S e:jit_scope_1+s");
    }

    void listLengthsFollowFromTheInputs() {
        GraphBuilder b;
        std::vector<Endpoint> inputs = matrices(b);
        inputs.push_back(b.constant(Literal::ofIntegers(DataType::Int64, Shape::scalar(), {0})));
        const Node& node = b.graph()[b.add("ConcatV2", inputs)];
        QCOMPARE(node.attrs["N"].asInt(), 2);
        QCOMPARE(node.attrs["Tidx"].asType(), DataType::Int64);
    }
};

JITSCOPE_TEST(BuilderTest);

} // namespace
} // namespace jitscope::test

#include "builder_test.moc"
