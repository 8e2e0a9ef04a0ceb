// Builds the models in resources/examples and checks that the files are up to date. To write them afresh, run it
// with JITSCOPE_WRITE_EXAMPLES=1.

#include "engine/formats/disk/files.h"
#include "engine/formats/model.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/builder.h"
#include "tests/support/test.h"

#include <array>
#include <random>

namespace jitscope {
namespace {

constexpr std::int64_t batch = 8;
constexpr std::int64_t width = 8;

Attr flag(const char* name) { return {name, AttrValue::ofBool(true)}; }

/// Common layers, with small seeded weights.
class Layers {
public:
    explicit Layers(GraphBuilder& builder, unsigned seed = 1) : b(builder), m_random(seed) {}

    Literal randomValues(std::vector<std::int64_t> dims) {
        const Shape shape = Shape::of(std::move(dims));
        std::vector<float> values(static_cast<std::size_t>(shape.elementCount().value_or(0)));
        for (float& value : values) {
            value = static_cast<float>(m_random() % 65) / 64 - 0.5F;
        }
        return Literal::ofFloats(shape, values);
    }
    Endpoint weights(const char* name, std::vector<std::int64_t> dims) {
        return b.constant(randomValues(std::move(dims)), name);
    }
    Endpoint number(float value, const char* name) {
        return b.constant(Literal::ofFloats(Shape::scalar(), {value}), name);
    }
    Endpoint integer(std::int64_t value, const char* name) {
        return b.constant(Literal::ofIntegers(DataType::Int32, Shape::scalar(), {value}), name);
    }
    Endpoint allAxes() { return b.constant(Literal::ofIntegers(DataType::Int32, Shape::of({2}), {0, 1}), "axes"); }

    Endpoint project(Endpoint x, const char* name, std::int64_t outputs = width) {
        const auto scope = b.nameScope(name);
        return b.op("MatMul", {x, weights("kernel", {width, outputs})});
    }

    Endpoint embed(Endpoint ids, std::int64_t count) {
        return b.op("GatherV2", {weights("table", {count, width}), ids, integer(0, "axis")}, "lookup");
    }

    Endpoint normalize(Endpoint x) {
        const auto scope = b.nameScope("norm");
        const Endpoint power = b.op("Mean", {b.op("Square", {x}), integer(1, "axis")}, {}, {flag("keep_dims")});
        return b.op("Mul", {x, b.op("Rsqrt", {b.op("AddV2", {power, number(1e-5F, "epsilon")}, "add")})}, "scale");
    }

    Endpoint attend(Endpoint x) {
        const auto scope = b.nameScope("attention");
        const Endpoint scores =
            b.op("MatMul", {project(x, "query"), project(x, "key")}, "scores", {flag("transpose_b")});
        return b.op("MatMul", {b.op("Softmax", {scores}), project(x, "value")}, "context");
    }

    Endpoint encoderLayer(Endpoint x, const char* name) {
        const auto scope = b.nameScope(name);
        const Endpoint attended = normalize(b.op("AddV2", {x, attend(x)}, "residual"));
        const Endpoint mixed = b.op("Tanh", {project(attended, "feed_forward")}, "activation");
        return b.op("AddV2", {attended, mixed}, "output");
    }

    GraphBuilder& b;

private:
    std::minstd_rand m_random;
};

/// A feature cross hashes strings, which XLA cannot do. The encoder's output also goes around it, so the ops before
/// and after cannot share a cluster.
void buildTour(GraphBuilder& b) {
    Layers layers(b);
    const FunctionRef hash =
        b.defineFunction("hash_topic", {{"topic", DataType::Int64}}, [](GraphBuilder& f, auto args) {
            const Endpoint text = f.op("AsString", {args[0]});
            return std::vector{
                f.op("StringToHashBucketFast", {text}, "bucket", {{"num_buckets", AttrValue::ofInt(4)}})};
        });
    const FunctionRef topicFeature = b.defineFunction("topic_feature", {{"encoded"}}, [&](GraphBuilder& f, auto args) {
        Layers inner(f, 2);
        const Endpoint topic = f.op("ArgMax", {args[0], inner.integer(1, "dimension")}, "topic");
        return std::vector{inner.embed({.node = f.call(hash, {topic}, "hash")}, 4)};
    });

    const Endpoint items = b.placeholder("items", DataType::Int32, Shape::of({batch}));
    const Endpoint features = b.placeholder("features", DataType::Float32, Shape::of({batch, width}));
    Endpoint x;
    {
        const auto scope = b.nameScope("embedding");
        x = b.op("AddV2", {layers.embed(items, 16), layers.project(features, "dense")}, "combine");
    }
    {
        const auto scope = b.nameScope("encoder");
        x = layers.encoderLayer(layers.encoderLayer(x, "layer_0"), "layer_1");
    }
    const Endpoint topics{.node = b.call(topicFeature, {x}, "topics")};
    {
        const auto scope = b.nameScope("gate");
        const Endpoint open = b.op("Sigmoid", {layers.project(topics, "dense")});
        x = layers.normalize(b.op("AddV2", {x, b.op("Mul", {open, topics})}, "residual"));
    }
    {
        const auto scope = b.nameScope("head");
        x = b.op("Relu", {b.op("BiasAdd", {layers.project(x, "hidden"), layers.weights("bias", {width})})});
        x = layers.project(layers.normalize(x), "logits", 3);
        x = b.op("Softmax", {b.op("Mul", {x, layers.number(2, "sharpness")}, "scaled")});
    }
    b.op("Identity", {x}, "scores");
}

void buildControlFlow(GraphBuilder& b) {
    Layers layers(b);
    const std::vector<GraphBuilder::Parameter> loopVariables{{"step", DataType::Int32}, {"state"}, {"inputs"}};
    const FunctionRef goOn = b.defineFunction("has_steps_left", loopVariables, [](GraphBuilder& f, auto args) {
        return std::vector{f.op("Less", {args[0], Layers(f).integer(5, "steps")})};
    });
    const FunctionRef cell = b.defineFunction("recurrent_cell", loopVariables, [](GraphBuilder& f, auto args) {
        Layers inner(f, 2);
        const Endpoint gate = f.op("Sigmoid", {inner.project(args[1], "gate")});
        const Endpoint candidate = f.op("Tanh", {f.op("AddV2", {inner.project(args[1], "candidate"), args[2]}, "add")});
        const Endpoint change = f.op("Mul", {gate, f.op("Sub", {candidate, args[1]})});
        return std::vector{f.op("AddV2", {args[0], inner.integer(1, "one")}, "next_step"),
                           f.op("AddV2", {args[1], change}, "next_state"), args[2]};
    });
    const FunctionRef rescale = b.defineFunction(
        "rescale", {{"x"}}, [](GraphBuilder& f, auto args) { return std::vector{Layers(f).normalize(args[0])}; });
    const FunctionRef refine = b.defineFunction("refine", {{"x"}}, [](GraphBuilder& f, auto args) {
        return std::vector{f.op("AddV2", {args[0], Layers(f, 3).attend(args[0])}, "residual")};
    });

    Endpoint x = b.placeholder("features", DataType::Float32, Shape::of({batch, width}));
    {
        const auto scope = b.nameScope("prepare");
        x = layers.normalize(layers.project(x, "dense"));
    }
    const Endpoint state{.node = b.whileLoop(goOn, cell, {layers.integer(0, "first_step"), x, x}, "rnn"), .port = 1};
    Endpoint isLarge;
    {
        const auto scope = b.nameScope("is_large");
        const Endpoint size = b.op("Sqrt", {b.op("Mean", {b.op("Square", {state}), layers.allAxes()})});
        isLarge = b.op("Greater", {size, layers.number(0.5F, "limit")});
    }
    x = {.node = b.cond(isLarge, rescale, refine, {state}, "choose")};
    {
        const auto scope = b.nameScope("head");
        x = b.op("Softmax", {layers.project(layers.normalize(x), "logits", 3)});
    }
    b.op("Identity", {x}, "scores");
}

/// The gradient ops have the names that tf.gradients would give them.
void buildTrainingStep(GraphBuilder& b) {
    Layers layers(b);
    const Endpoint x = b.placeholder("features", DataType::Float32, Shape::of({batch, width}));
    const Endpoint labels = b.placeholder("labels", DataType::Float32, Shape::of({batch, 1}));
    const Endpoint hiddenKernel = b.variable("weights/hidden", layers.randomValues({width, width}));
    const Endpoint outputKernel = b.variable("weights/output", layers.randomValues({width, 1}));
    b.initializer();

    const Endpoint w1 = b.read(hiddenKernel, "model/hidden/kernel");
    const Endpoint hidden = b.op("Tanh", {b.op("MatMul", {x, w1}, "model/hidden/MatMul")}, "model/hidden/Tanh");
    const Endpoint w2 = b.read(outputKernel, "model/output/kernel");
    const Endpoint predicted =
        b.op("Sigmoid", {b.op("MatMul", {hidden, w2}, "model/output/MatMul")}, "model/output/Sigmoid");
    Endpoint error;
    {
        const auto scope = b.nameScope("loss");
        error = b.op("Sub", {predicted, labels}, "error");
        b.op("Mean", {b.op("Square", {error}), layers.allAxes()});
    }

    Endpoint outputGradient;
    Endpoint hiddenGradient;
    {
        const auto scope = b.nameScope("gradients");
        Endpoint back = layers.number(2.0F / batch, "loss/Square_grad/factor");
        back = b.op("Mul", {error, back}, "loss/Square_grad/Mul");
        back = b.op("SigmoidGrad", {predicted, back}, "model/output/Sigmoid_grad/SigmoidGrad");
        outputGradient = b.op("MatMul", {hidden, back}, "model/output/MatMul_grad/MatMul_1", {flag("transpose_a")});
        back = b.op("MatMul", {back, w2}, "model/output/MatMul_grad/MatMul", {flag("transpose_b")});
        back = b.op("TanhGrad", {hidden, back}, "model/hidden/Tanh_grad/TanhGrad");
        hiddenGradient = b.op("MatMul", {x, back}, "model/hidden/MatMul_grad/MatMul_1", {flag("transpose_a")});
    }
    std::vector<NodeId> updates;
    {
        const auto scope = b.nameScope("optimizer");
        const Endpoint rate = layers.number(0.5F, "learning_rate");
        const auto after = b.controlDependencies(std::vector{hiddenGradient.node, outputGradient.node});
        updates = {b.add("ResourceApplyGradientDescent", {hiddenKernel, rate, hiddenGradient}, "update_hidden"),
                   b.add("ResourceApplyGradientDescent", {outputKernel, rate, outputGradient}, "update_output")};
    }
    const auto after = b.controlDependencies(updates);
    b.add("NoOp", {}, "train");
}

void buildCompileRegion(GraphBuilder& b) {
    Layers layers(b);
    Endpoint x = b.placeholder("features", DataType::Float32, Shape::of({batch, width}));
    {
        const auto scope = b.nameScope("prepare");
        const auto jit = b.jitScopeWhere([](const Node& node) { return !node.def->isStateful; });
        x = layers.normalize(layers.project(x, "dense"));
    }
    x = b.compile([&](Endpoint input) { return layers.encoderLayer(input, "encoder"); }, {x}).tensors[0];
    {
        const auto scope = b.nameScope("head");
        x = b.op("Softmax", {layers.project(layers.normalize(x), "logits", 3)});
    }
    b.op("Identity", {x}, "scores");
}

struct Example {
    const char* name;
    /// The window shows it on the welcome page.
    const char* description;
    void (*build)(GraphBuilder&);
};

constexpr auto examples = std::to_array<Example>({
    {"tour", "A ranking model with a blocker, a cycle and a fused layer", buildTour},
    {"control_flow", "A loop and a branch, each with clusters of its own", buildControlFlow},
    {"training_step", "Paint the model, and its gradient ops follow", buildTrainingStep},
    {"compile_region", "A jit scope, then a region that has to be compiled", buildCompileRegion},
});

class ExamplesTest : public QObject {
    Q_OBJECT
private slots:
    void filesAreUpToDate_data() {
        QTest::addColumn<std::size_t>("index");
        for (std::size_t i = 0; i < examples.size(); ++i) {
            QTest::newRow(examples[i].name) << i;
        }
    }
    void filesAreUpToDate() {
        QFETCH(std::size_t, index);
        const Example& example = examples[index];
        GraphBuilder builder;
        example.build(builder);
        const std::string text = concat("# ", example.description, '\n', toGraphDefText(builder.graph()));
        const auto path = test::sourcePath(concat("resources/examples/", example.name, ".pbtxt"));
        if (qEnvironmentVariableIsSet("JITSCOPE_WRITE_EXAMPLES")) {
            writeFileAtomically(path, text);
        }
        QCOMPARE(readTextFile(path), text);

        const auto model = readModel(path);
        QCOMPARE(model->graphs[0].graph.size(), builder.graph().size());
        QVERIFY(model->graphs[0].notices.empty());
    }
};

JITSCOPE_TEST(ExamplesTest);

} // namespace
} // namespace jitscope

#include "examples_test.moc"
