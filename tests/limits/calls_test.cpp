#include "engine/graph/basics/text.h"
#include "tests/limits/capped_program.h"
#include "tests/limits/graph_text.h"

namespace jitscope::test {
namespace {

constexpr std::string_view tooManyNodes = "with its calls opened, the graph is past the limit of 4,000,000 nodes";

std::string named(int level) { return concat('f', level); }
std::string functionAttr(std::string_view name, std::string_view function) {
    return attr(name, concat("func{name:'", function, "'}"));
}
std::string floats(std::string_view name) { return attr(name, "list{type:DT_FLOAT}"); }

/// The functions from `first` on, each of which calls the next one once.
std::string nesting(int levels, int first = 0) {
    return eachOf(
        levels, [&](int i) { return function(named(first + i), call("a", named(first + i + 1), "x"), "a:output:0"); });
}

/// The same, but twice.
std::string doubling(int levels, int first = 0, std::string_view name = "a") {
    return eachOf(levels, [&](int i) {
        const std::string next = named(first + i + 1);
        return function(named(first + i), call(name, next, "x") + call("b", next, concat(name, ":output:0")),
                        "b:output:0");
    });
}

/// Its selector is not a constant, so compiled code keeps the branch.
std::string caseFunction(std::string_view name, std::string_view branch) {
    return function(
        name,
        node("i", "Cast", {"x"}, typeAttr("SrcT") + typeAttr("DstT", "INT32")) +
            node("a", "StatelessCase", {"i:y:0", "x"},
                 floats("Tin") + floats("Tout") + attr("branches", concat("list{func{name:'", branch, "'}}"))),
        "a:output:0");
}

/// A graph that runs "f0" as compiled code. Analysis does not look inside a launch.
std::string launch() {
    return placeholder("x") + node("y", "XlaLaunch", {"x"},
                                   attr("Tconstants", "list{}") + floats("Targs") + attr("Nresources", "i:0") +
                                       floats("Tresults") + functionAttr("function", "f0"));
}

} // namespace

class CallsTest : public QObject {
    Q_OBJECT
private slots:
    void refusesCallsThatDoubleInEveryCommand() {
        const Sandbox sandbox({.memoryMebibytes = 400});
        sandbox.write("m.pbtxt", graphCalling(doubling(64) + leafFunction("f64")));
        VERIFY_NO_SURPRISE(sandbox.surprise(analysingCommands(), "m.pbtxt", 1, tooManyNodes));
        VERIFY_NO_SURPRISE(sandbox.surprise(runningCommands(), "m.pbtxt", 1, tooManyNodes));
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL", "cluster MODEL --function f58"}, "m.pbtxt", 0));
    }

    void refusesWhatCallsMultiply_data() {
        QTest::addColumn<QByteArray>("graph");
        const auto calling = [](int levels, const std::string& body, std::string_view result) {
            return graphCalling(doubling(levels) + function(named(levels), body, result));
        };
        addTextRow("4,000,000 nodes", graphCalling(eachOf(14, [](int i) {
                       return function(named(i), eachOf(14, [](int j) { return call(named(j), named(j), "x"); }),
                                       "f0:output:0");
                   })));
        addTextRow("16,000,000 edges",
                   calling(16, node("s", "AddN", Names(1000, "x"), typeAttr() + attr("N", "i:1000")), "s:sum:0"));
        addTextRow("8,000,000 tensors",
                   calling(16, node("u", "Unpack", {"x"}, typeAttr() + attr("num", "i:1000")), "u:output:0"));
        addTextRow("1 GiB of names", graphCalling(doubling(16, 0, repeated("a", 10'000)) + leafFunction("f16")));
    }
    void refusesWhatCallsMultiply() {
        QFETCH(QByteArray, graph);
        const Sandbox sandbox({.memoryMebibytes = 400});
        sandbox.write("m.pbtxt", graph.toStdString());
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "m.pbtxt", 1,
                                            concat("the graph is past the limit of ", QTest::currentDataTag())));
    }

    void refusesToRunDoublingThatAnalysisLeavesClosed_data() {
        QTest::addColumn<QByteArray>("graph");
        const std::string library = concat("library{", doubling(40), leafFunction("f40"), '}');
        addTextRow("below deep calls", graphCalling(nesting(210) + doubling(40, 210) + leafFunction("f250")));
        addTextRow("in a gradient", placeholder("x") +
                                        node("y", "SymbolicGradient", {"x", "x"},
                                             attr("Tin", "list{type:DT_FLOAT type:DT_FLOAT}") + floats("Tout") +
                                                 functionAttr("f", "f0")) +
                                        library);
        addTextRow("in a launch", launch() + library);
    }
    void refusesToRunDoublingThatAnalysisLeavesClosed() {
        QFETCH(QByteArray, graph);
        const Sandbox sandbox({.memoryMebibytes = 400});
        sandbox.write("m.pbtxt", graph.toStdString());
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL", "export MODEL -o out.pb"}, "m.pbtxt", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL", "run MODEL --jit clusters"}, "m.pbtxt", 1, tooManyNodes));
    }

    void refusesTooLargeAUnitOfCompiledCode() {
        const Sandbox sandbox;
        sandbox.write("m.pbtxt", concat(launch(), "library{", doubling(19), leafFunction("f19"), '}'));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --jit clusters"}, "m.pbtxt", 1,
                                            "the code to compile is past the limit of 2,000,000 nodes"));
    }

    void refusesAnAttributeThatDoublesWithEachCall() {
        const std::string handedOn = attr("l", "placeholder:'g'") + attr("r", "placeholder:'g'");
        const std::string functions = eachOf(64, [&](int i) {
            return function(named(i), node("a", named(i + 1), {"x"}, attr("g", "func{name:'f64' " + handedOn + '}')),
                            "a:r:0");
        });
        const Sandbox sandbox;
        sandbox.write("m.pbtxt", concat(placeholder("x"), node("y", "f0", {"x"}, functionAttr("g", "f64")), "library{",
                                        functions, leafFunction("f64"), '}'));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "m.pbtxt", 0));
        VERIFY_NO_SURPRISE(
            sandbox.surprise({"run MODEL"}, "m.pbtxt", 1, "whose attributes are past the limit of 4,096 bytes"));
    }

    void refusesSetsOfAttributesThatDoubleWithEachCall() {
        const std::string functions = eachOf(40, [](int i) {
            const std::string handedOn =
                eachOf(i, [](int j) { return attr(concat('k', j), concat("placeholder:'k", j, '\'')); });
            return function(named(i),
                            node("a", named(i + 1), {"x"}, handedOn + attr(concat('k', i), "b:false")) +
                                node("b", named(i + 1), {"a:r:0"}, handedOn + attr(concat('k', i), "b:true")),
                            "b:r:0");
        });
        const Sandbox sandbox;
        sandbox.write("m.pbtxt", graphCalling(functions + leafFunction("f40")));
        VERIFY_NO_SURPRISE(
            sandbox.surprise({"cluster MODEL"}, "m.pbtxt", 1, "the limit of 100,000 different sets of attributes"));
    }

    void analysesRecursionAndStopsItsRun_data() {
        QTest::addColumn<QByteArray>("graph");
        const std::string always = constant("p", "BOOL", "bool_val:true");
        const std::string lowered = attr("_lower_using_switch_merge", "b:true");
        addTextRow("direct", graphCalling(function("f0", call("a", "f0", "x"), "a:output:0")));
        addTextRow("twice",
                   graphCalling(function("f0", call("a", "f0", "x") + call("b", "f0", "a:output:0"), "b:output:0")));
        addTextRow("mutual", graphCalling(function("f0", node("a", "f1", {"x"}, ""), "a:r:0") +
                                          function("f1", node("a", "f0", {"x"}, ""), "a:r:0")));
        addTextRow("if", graphCalling(function("f0",
                                               always + node("a", "StatelessIf", {"p:output:0", "x"},
                                                             typeAttr("Tcond", "BOOL") + floats("Tin") +
                                                                 floats("Tout") + functionAttr("then_branch", "f0") +
                                                                 functionAttr("else_branch", "f0") + lowered),
                                               "a:output:0")));
        addTextRow("while", graphCalling(function("go", always, "p:output:0", "BOOL") +
                                         function("f0",
                                                  node("a", "StatelessWhile", {"x"},
                                                       floats("T") + functionAttr("cond", "go") +
                                                           functionAttr("body", "f0") + lowered),
                                                  "a:output:0")));
        addTextRow("no recursion, but very deep", graphCalling(nesting(5000) + leafFunction("f5000")));
    }
    void analysesRecursionAndStopsItsRun() {
        QFETCH(QByteArray, graph);
        const Sandbox sandbox;
        sandbox.write("m.pbtxt", graph.toStdString());
        Commands analysing =
            QTest::currentDataTag() == std::string_view("twice") ? analysingCommands() : Commands{"cluster MODEL"};
        std::erase(analysing, "check MODEL");
        VERIFY_NO_SURPRISE(sandbox.surprise(analysing, "m.pbtxt", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({"check MODEL", "run MODEL --jit whole"}, "m.pbtxt", 1,
                                            "its calls are recursive, or nest more than 50 deep"));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL", "run MODEL --jit clusters", "bench MODEL"}, "m.pbtxt", 1,
                                            "calls are nested more than 1000 deep"));
    }

    /// TensorFlow's checker does not look into a Case, so the compiler meets these itself.
    void stopsEndlessCasesInCompiledCode() {
        const Sandbox sandbox;
        sandbox.write("self.pbtxt", graphCalling(caseFunction("f0", "f0"), mustCompile()));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL"}, "self.pbtxt", 1, "calls are nested more than 1000 deep"));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --jit clusters"}, "self.pbtxt", 1,
                                            "compiled code cannot call 'f0' from inside itself"));
        const std::string cases = eachOf(120, [](int i) { return caseFunction(named(i), named(i + 1)); });
        sandbox.write("deep.pbtxt", graphCalling(cases + leafFunction("f120")));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --jit whole"}, "deep.pbtxt", 1,
                                            "loops and branches in compiled code are nested more than 100 deep"));
    }

    void runsCallsThatAreJustWithinTheLimits() {
        const Sandbox sandbox;
        sandbox.write("deep.pbtxt", graphCalling(nesting(999) + leafFunction("f999")));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL"}, "deep.pbtxt", 0));
        sandbox.write("wide.pbtxt", graphCalling(doubling(10) + leafFunction("f10"), mustCompile()));
        VERIFY_NO_SURPRISE(sandbox.surprise(runningCommands(), "wide.pbtxt", 0));
    }
};
JITSCOPE_TEST(CallsTest);

} // namespace jitscope::test

#include "calls_test.moc"
