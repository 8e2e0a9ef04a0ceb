#include "engine/graph/tensors/tensor_memory.h"
#include "tests/runtime/support.h"

#include <QScopeGuard>

#include <random>

namespace jitscope::test {
namespace {

using runtime::Executable;

/// Stops a job once enough nodes have run, which needs no clock.
class Stopper : public runtime::Observer {
public:
    void nodeRan(const Node&, std::span<const Tensor>, double) override {
        if (++m_count == 1000) {
            source.request_stop();
        }
    }
    void enterCall(const Node&, std::string_view) override {}
    void leaveCall() override {}

    std::stop_source source;

private:
    int m_count = 0;
};

FunctionRef unary(GraphBuilder& builder, const char* name, const char* op) {
    return builder.defineFunction(name, {{"x"}},
                                  [=](GraphBuilder& body, auto args) { return std::vector{body.op(op, {args[0]})}; });
}

} // namespace

class ExecutorTest : public QObject {
    Q_OBJECT

private slots:
    void runsOnlyWhatIsNeeded() {
        Sketch s;
        const Endpoint middle = s.op("Neg", {s.input("unfed")});
        const Endpoint y = s.op("Square", {middle});
        s.op("MatrixLogarithm", {y});
        Executable program = s.plan({.feeds = {middle}, .fetches = {y, middle, y}});
        QVERIFY(program.placeholders().empty());
        QCOMPARE(program.computeNodeCount(), 1U);
        COMPARE_TEXT(show(program.run({floats({3})})), "9; 3; 9");
        VERIFY_FAILS(s.run({y}), "the placeholder 'unfed' needs a value");
    }

    void listsEveryMissingKernelBeforeRunning() {
        Sketch s;
        const Endpoint total = s.variable("total", Literal::ofFloats(Shape::scalar(), {1}));
        const Endpoint inCall{s.call(unary(s, "f", "Dawsn"), {s.number(1)})};
        const Endpoint text = s.op("AsString", {s.op("Spence", {inCall})});
        const NodeId write = s.add("WriteFile", {text, text});
        const std::string message = errorOf([&] { s.plan({.targets = {s.initializer(), write}}).run({}); });
        VERIFY_CONTAINS(message, "no kernel for 3 ops: Dawsn (node '");
        VERIFY_CONTAINS(message, "Spence (node 'Spence')");
        VERIFY_CONTAINS(message, "WriteFile (node 'WriteFile'; a model may not reach outside itself)");
        VERIFY_FAILS(s.run({s.read(total)}), "the variable 'total' has no value");
    }

    void deadBranchesDoNotRun() {
        Sketch s;
        const NodeId fork = s.add("Switch", {s.number(2), s.placeholder("p", DataType::Bool, {})});
        const Endpoint failing = s.op("CheckNumerics", {s.op("Log", {s.op("Neg", {{fork, 0}})})}, {},
                                      {{"message", AttrValue::ofString("bad")}});
        const std::vector pivot{s.add("Identity", {{fork, 1}})};
        const Endpoint seven = [&] {
            const auto after = s.controlDependencies(pivot);
            return s.number(7);
        }();
        const NodeId merge = s.add("Merge", {failing, seven});
        COMPARE_TEXT(s.run({{merge, 0}, {merge, 1}}, {Tensor::scalar(true)}), "7; 1");
        VERIFY_FAILS(s.run({{merge, 0}}, {Tensor::scalar(false)}), "bad : Tensor had NaN values");
        VERIFY_FAILS(s.run({seven}, {Tensor::scalar(false)}), "in a branch that was not taken");
    }

    void nestedLoopsCanRunAgainAndBeDead() {
        Sketch s;
        const Endpoint limit = s.invariant("outer", s.number(100));
        const NodeId fork = s.add("Switch", {s.input(), s.placeholder("p", DataType::Bool, {})});
        // Each round of the outer loop doubles its value until that passes its square.
        const Endpoint result = s.loop(
            "outer", {fork, 1}, [&](Endpoint x) { return s.op("Less", {x, limit}); },
            [&](Endpoint x) {
                const Endpoint bound = s.invariant("inner", s.op("Square", {x}));
                return s.loop(
                    "inner", x, [&](Endpoint y) { return s.op("Less", {y, bound}); },
                    [&](Endpoint y) { return s.op("AddV2", {y, y}); });
            });
        Executable program = s.plan({.feeds = s.graph()[fork].inputs, .fetches = {s.op("Merge", {result, {fork, 0}})}});
        for (const auto& [x, enters, expected] :
             {std::tuple(3.0F, true, "192"), {3.0F, false, "3"}, {500.0F, true, "500"}, {2.0F, true, "256"}}) {
            COMPARE_TEXT(show(program.run({Tensor::scalar(x), Tensor::scalar(enters)})), expected);
        }
    }

    void malformedGraphsAreRefused() {
        Sketch s;
        const Endpoint one = s.number(1);
        const Endpoint inside = s.invariant("loop", one);
        VERIFY_FAILS(s.run({s.op("AddV2", {inside, one})}), "inputs from different loops");
        VERIFY_FAILS(s.run({s.op("Neg", {inside})}), "inside a loop, so it cannot be fetched");
        VERIFY_FAILS(s.run({s.op("Exit", {one})}), "is not inside a loop");
        VERIFY_FAILS(s.run({{one.node, 4}}), "has no output 4");

        const Endpoint negated = s.op("Neg", {one});
        for (const auto& [inputs, problem] : {std::pair(std::vector{negated}, "waits for a cycle"),
                                              {{Endpoint()}, "not in the graph"},
                                              {{}, "has 0 inputs and needs 1"}}) {
            Graph graph = s.finished();
            graph[negated.node].inputs = inputs;
            VERIFY_FAILS(runtime::makePlan(graph, {.fetches = {negated}}), problem);
        }
    }

    void aFailureGivesItsStackAndLeavesTheProgramUsable() {
        Sketch s;
        const FunctionRef inner =
            s.defineFunction("inner", {{"i", DataType::Int32}}, [](GraphBuilder& body, auto args) {
                return std::vector{
                    body.op("Gather", {body.constant(Literal::ofFloats(Shape::of({2}), {5, 6})), args[0]}, "pick")};
            });
        const FunctionRef outer =
            s.defineFunction("outer", {{"i", DataType::Int32}}, [&](GraphBuilder& body, auto args) {
                return std::vector{Endpoint{body.call(inner, {args[0]}, "nested")}};
            });
        Executable program = s.plan({.fetches = {{s.call(outer, {s.placeholder("i", DataType::Int32, {})}, "call")}}});
        const std::string message = errorOf([&] { program.run({Tensor::scalar(2)}); });
        VERIFY_CONTAINS(message, "node 'pick' (Gather) failed: ");
        VERIFY_CONTAINS(message, "(stack: call > nested in outer > pick in inner)");
        COMPARE_TEXT(show(program.run({Tensor::scalar(1)})), "6");
    }

    void endlessRecursionIsAnError() {
        const auto model = parseModel(R"(
            node { name: "call" op: "f" }
            library { function { signature { name: "f" is_stateful: true } node_def { name: "again" op: "f" } } })");
        kernels::Resources resources;
        Executable program({.graph = {model, &model->graphs[0].graph}, .ports = {.targets = {NodeId(0)}}}, resources);
        VERIFY_FAILS(program.run({}), "calls are nested more than 1000 deep");
    }

    void endlessLoopsCanBeCancelled() {
        Sketch s;
        const Endpoint frames = s.loop(
            "loop", s.number(1), [&](Endpoint x) { return s.op("Equal", {x, x}); }, [](Endpoint x) { return x; });
        const FunctionRef same = unary(s, "same", "Identity");
        for (const Endpoint endless : {frames, Endpoint{s.whileLoop(same, same, {s.number(1)})}}) {
            Stopper stopper;
            QVERIFY_THROWS_EXCEPTION(
                Cancelled, s.plan({.fetches = {endless}}).run({}, {.stop = stopper.source.get_token()}, &stopper));
        }
    }

    void nothingPassesTheMemoryLimit() {
        const auto restore = qScopeGuard([before = tensorMemory::limit()] { tensorMemory::setLimit(before); });
        tensorMemory::setLimit(tensorMemory::bytesInUse() + (1U << 20U));
        Sketch s;
        const Endpoint many = s.integer(1 << 20);
        VERIFY_FAILS(s.run({s.op("Fill", {s.op("Pack", {many}), s.number(1)})}), "limit");
        const Attr type{"element_dtype", AttrValue::ofType(DataType::Float32)};
        VERIFY_FAILS(s.run({s.op("TensorListReserve", {s.integer(-1), many}, {}, {type})}), "memory limit");
        const Endpoint doubled = s.loop(
            "loop", s.op("AsString", {many}), [&](Endpoint x) { return s.op("Equal", {x, x}); },
            [&](Endpoint x) { return s.op("StringJoin", {x, x}); });
        VERIFY_FAILS(s.run({doubled}), "memory limit");
    }

    void aLongChainWorksInOneBufferAndLeavesItsInputAlone() {
        Sketch s;
        Endpoint value = s.input();
        for (int i = 0; i < 101; ++i) {
            s.op("Size", {value});
            value = s.op("Neg", {value});
        }
        const Tensor x = floats(std::vector<float>(1 << 18, 1));
        Executable program = s.plan({.fetches = {value}});
        const std::size_t before = tensorMemory::bytesInUse();
        tensorMemory::resetPeak();
        QCOMPARE(program.run({x})[0].numberAt(0), -1.0);
        QCOMPARE(x.numberAt(0), 1.0);
        QVERIFY(tensorMemory::peakBytes() - before < x.byteCount() * 3 / 2);
        QCOMPARE(tensorMemory::bytesInUse(), before);
    }

    void aReadBeforeAWriteKeepsItsValue() {
        Sketch s;
        const Endpoint v = s.variable("v", Literal::ofFloats(Shape::scalar(), {1}));
        s.plan({.targets = {s.initializer()}}).run({});
        const NodeId update = s.add("AssignAddVariableOp", {v, s.number(2)});
        Executable step = s.plan({.fetches = {s.read(v)}, .targets = {update}});
        const std::vector<Tensor> first = step.run({});
        COMPARE_TEXT(show(step.run({})), "3");
        COMPARE_TEXT(show(first), "1");
    }

    void aGradientNamesTheOpsThatHaveNone() {
        Sketch s;
        const FunctionRef f = s.defineFunction("f", {{"x"}}, [](GraphBuilder& body, auto args) {
            return std::vector{body.op("Digamma", {body.op("Lgamma", {args[0]})})};
        });
        const Endpoint gradient =
            s.op("SymbolicGradient", {s.number(1), s.number(1)}, {},
                 {{"f", AttrValue::ofFunction(f)}, {"Tout", AttrValue::ofList({.types = {DataType::Float32}})}});
        VERIFY_FAILS(s.run({gradient}), "cannot differentiate 'f': no gradient for Digamma, Lgamma");
    }

    /// Random graphs of branches, against evaluating each node where it is made.
    void randomGraphsGiveTheirValues() {
        for (unsigned seed = 0; seed < 100; ++seed) {
            std::mt19937 random(seed);
            Sketch s;
            std::vector<std::pair<Endpoint, int>> values{{s.integer(1), 1}, {s.integer(-2), -2}};
            const auto any = [&] { return values[random() % values.size()]; };
            for (int i = 0; i < 20; ++i) {
                const auto [a, first] = any();
                const auto [b, second] = any();
                if (random() % 2 == 0) {
                    values.emplace_back(s.op("Sub", {a, b}), first - second);
                } else {
                    const NodeId fork = s.add("Switch", {a, s.op("Less", {a, b})});
                    values.emplace_back(s.op("Merge", {s.op("Neg", {{fork, 0}}), s.op("AddV2", {{fork, 1}, b})}),
                                        first < second ? first + second : -first);
                }
            }
            const auto [other, otherValue] = any();
            Executable program = s.plan({.fetches = {values.back().first, other}});
            for (int step = 0; step < 2; ++step) {
                COMPARE_TEXT(show(program.run({})),
                             std::to_string(values.back().second) + "; " + std::to_string(otherValue));
            }
        }
    }
};

JITSCOPE_TEST(ExecutorTest);

} // namespace jitscope::test

#include "executor_test.moc"
