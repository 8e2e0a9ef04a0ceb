#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "tests/limits/capped_program.h"
#include "tests/limits/graph_text.h"

namespace jitscope::test {
namespace {

/// No frame is smaller than 16 bytes, so this stack overflows if anything recurs along a chain of 40,000 nodes.
constexpr std::size_t smallStackKibibytes = 512;

/// A multiple of 4. JITSCOPE_CHAIN_LENGTH=1000000 gives the full size.
int chainLength() {
    const int given = qEnvironmentVariableIntValue("JITSCOPE_CHAIN_LENGTH");
    return given > 0 ? given / 4 * 4 : isSanitized() ? 2000 : 40'000;
}

Caps capsForChains() {
    const auto length = static_cast<std::size_t>(chainLength());
    return {.memoryMebibytes = 1024 + (length / 100),
            .stackKibibytes = smallStackKibibytes,
            .cpuSeconds = 30 + (length / 2000)};
}

/// The nodes of a chain that starts at "x" and ends at "y".
std::string linkName(int index) { return index < 0 ? "x" : index == chainLength() - 1 ? "y" : concat('n', index); }

/// With x = 1, it counts its pairs of nodes. Grappler leaves it as it is.
std::string countingChain(std::string_view output = {}) {
    return eachOf(chainLength(), [&](int i) {
        return node(linkName(i), i % 2 == 0 ? "AddV2" : "Maximum", {concat(linkName(i - 1), i > 0 ? output : ""), "x"});
    });
}

std::string chainOf(std::string_view op) {
    return placeholder("x") + eachOf(chainLength(), [&](int i) { return node(linkName(i), op, {linkName(i - 1)}); });
}

/// Runs the model with x = 1, and gives the mean of "y" or the reason why there is none.
std::string resultOf(const Sandbox& sandbox, std::string_view mode, bool feeds = true) {
    sandbox.write("x.npy", toNpy(Tensor::scalar(1.0F)));
    const ProgramResult result =
        sandbox.run(concat("run MODEL --json --jit ", mode, feeds ? " --feed x=x.npy" : ""), "m.pbtxt");
    return result.status == 0 ? std::to_string(result["outputs"]["y"]["mean"].toDouble(-1))
                              : concat("status ", result.status, ": ", result.out, result.err);
}

void addRow(const char* name, const std::string& graph, double result) {
    QTest::newRow(name) << QByteArray::fromStdString(graph) << result;
}

} // namespace

class LargeGraphsTest : public QObject {
    Q_OBJECT
private slots:
    void takesAChainThroughEveryCommand() {
        const Sandbox sandbox(capsForChains());
        sandbox.write("m.pbtxt", placeholder("x") + countingChain());
        VERIFY_NO_SURPRISE(sandbox.surprise(analysingCommands(), "m.pbtxt", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({"explain MODEL n0 y"}, "m.pbtxt", 0, "cluster_0"));
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL", "bench MODEL --seconds 0.001"}, "m.pbtxt", 0));
        QCOMPARE(resultOf(sandbox, "clusters"), std::to_string(1 + (chainLength() / 2.0)));
    }

    void clustersAndRunsAChain_data() {
        QTest::addColumn<QByteArray>("graph");
        QTest::addColumn<double>("result");
        const double count = 1 + (chainLength() / 2.0);
        const std::string library = function("f0", countingChain(":z:0"), "y:z:0");
        addRow("constants", constant("x", "FLOAT", "float_val:1") + countingChain(), count);
        addRow("in a function", graphCalling(library), count);
        addRow("with jit_compile", graphCalling(library, mustCompile()), count);
        addRow("identities", chainOf("Identity"), 1);
        addRow("ops that cancel", chainOf("Neg"), 1);
        addRow("control edges",
               placeholder("x") +
                   eachOf(chainLength(), [](int i) { return node(linkName(i), "Neg", {"x", '^' + linkName(i - 1)}); }),
               -1);
    }
    void clustersAndRunsAChain() {
        QFETCH(QByteArray, graph);
        QFETCH(double, result);
        const Sandbox sandbox(capsForChains());
        sandbox.write("m.pbtxt", graph.toStdString());
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "m.pbtxt", 0));
        for (const char* mode : {"off", "whole"}) {
            QCOMPARE(resultOf(sandbox, mode, graph.contains("Placeholder")), std::to_string(result));
        }
    }

    void compilesAVeryWideGraph() {
        const int width = chainLength() / 4;
        Names products;
        const std::string nodes = eachOf(width, [&](int i) {
            return constant(concat('k', i), "FLOAT", concat("float_val:", i + 2)) +
                   node(products.emplace_back(concat('p', i)), "Mul", {"x", concat('k', i)});
        });
        const Sandbox sandbox(capsForChains());
        sandbox.write("m.pbtxt", placeholder("x") + nodes + constant("axis", "INT32", "int_val:0") +
                                     node("all", "Pack", products, typeAttr() + attr("N", concat("i:", width))) +
                                     node("y", "Max", {"all", "axis"}));
        QCOMPARE(resultOf(sandbox, "clusters"), std::to_string(width + 1.0));
    }

    void takesNamesWithTenThousandLevelsThroughEveryCommand() {
        const std::string group = repeated("a/", 10'000);
        const std::string other = repeated("b/", 10'000) + 'c';
        const Sandbox sandbox({.stackKibibytes = smallStackKibibytes / 2});
        sandbox.write("m.pbtxt", placeholder("x") + node(group + 'p', "AddV2", {"x", "x"}) +
                                     node(group + 'q', "Maximum", {group + 'p', "x"}) + call(other, "f", group + 'q') +
                                     node("y", "Mul", {other, group + 'p'}) + "library{" + leafFunction("f") + '}');
        sandbox.write("p.jitscope", concat(jsonPiece("{'version': 1, 'model': 'm.pbtxt', 'scopes': [{'nodes': '"),
                                           group, jsonPiece("', 'patterns': '(b/)+c'}]}")));
        VERIFY_NO_SURPRISE(sandbox.surprise(allCommands(), "p.jitscope", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({concat("explain MODEL ", group, "p ", group, 'q')}, "p.jitscope", 0));
        QCOMPARE(resultOf(sandbox, "whole"), std::to_string(-4.0));
    }

    void runsLoopsThatAreNestedThousandsDeep() {
        const int depth = chainLength() / 8;
        const std::string loops = eachOf(depth, [&](int i) {
            const auto at = [](char role, int level) { return level == 0 && role == 'o' ? "y" : concat(role, level); };
            return node(at('e', i), "Enter", {i == 0 ? "x" : at('s', i - 1) + ":1"},
                        typeAttr() + attr("frame_name", concat("s:'", i, '\''))) +
                   node(at('m', i), "Merge", {at('e', i), at('i', i)}, typeAttr() + attr("N", "i:2")) +
                   node(at('l', i), "Less", {at('m', i), at('m', i)}) + node(at('c', i), "LoopCond", {at('l', i)}, "") +
                   node(at('s', i), "Switch", {at('m', i), at('c', i)}) +
                   node(at('i', i), "NextIteration", {i + 1 < depth ? at('o', i + 1) : at('s', i) + ":1"}) +
                   node(at('o', i), "Exit", {at('s', i)});
        });
        const Sandbox sandbox(capsForChains());
        sandbox.write("m.pbtxt", placeholder("x") + loops);
        QCOMPARE(resultOf(sandbox, "clusters"), std::to_string(1.0));
    }

    /// Reaching these limits takes seconds, and minutes under a sanitizer, where a small graph must pass instead.
    void refusesWhatTensorFlowsOwnRulesMakeQuadratic() {
        const int size = isSanitized() ? 100 : 10'000;
        const int status = isSanitized() ? 0 : 1;
        const Sandbox sandbox;
        sandbox.write("sums.pbtxt", placeholder("x") + constant("n0", "FLOAT", "float_val:1") + eachOf(size, [](int i) {
                                        return node(concat('c', i), "CheckNumerics", {"x"},
                                                    typeAttr() + attr("message", concat("s:'", i, '\''))) +
                                               node(concat('n', i + 1), "Neg", {concat('n', i), concat("^c", i)});
                                    }));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "sums.pbtxt", status,
                                            status == 0 ? "" : "make more than the limit of 20,000,000 edges"));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL --disable-optimizer meta_optimizer"}, "sums.pbtxt", 0));

        sandbox.write("conds.pbtxt", placeholder("n0") + eachOf(size, [](int i) {
                                         return placeholder(concat('p', i), {}, "BOOL") +
                                                node(concat('n', i + 1), "Switch", {concat('n', i), concat('p', i)});
                                     }) + node("y", "Neg", {concat('n', size)}));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "conds.pbtxt", status,
                                            status == 0 ? "" : "branches are past the limit"));
        VERIFY_NO_SURPRISE(sandbox.surprise(
            {"cluster MODEL --xla-flags=--tf_xla_disable_deadness_safety_checks_for_debugging"}, "conds.pbtxt", 0));
    }
};
JITSCOPE_TEST(LargeGraphsTest);

} // namespace jitscope::test

#include "large_graphs_test.moc"
