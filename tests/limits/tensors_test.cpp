#include "engine/graph/basics/text.h"
#include "tests/limits/capped_program.h"
#include "tests/limits/graph_text.h"

namespace jitscope::test {
namespace {

constexpr std::int64_t side = 1 << 20;

std::string sides() { return constant("sides", "INT32", concat("int_val:", side), {2}); }

/// Compiled code could sum the node "huge" without ever storing it.
std::string summed(const std::string& nodes, std::string_view type = "FLOAT") {
    return nodes + constant("axis", "INT32", "int_val:0") + node("y", "Sum", {"huge", "axis"}, typeAttr("T", type));
}

} // namespace

class TensorsTest : public QObject {
    Q_OBJECT
private slots:
    void analysesAHugeTensorAndRefusesToMakeIt_data() {
        QTest::addColumn<QByteArray>("graph");
        const std::string one = constant("one", "FLOAT", "float_val:1");
        const std::string most = constant("most", "INT32", "int_val:2147483647");
        addTextRow("Const", summed(constant("huge", "FLOAT", "float_val:1", {side, side})));
        addTextRow("Placeholder", summed(placeholder("huge", {side, side})));
        addTextRow("Fill", summed(sides() + one + node("huge", "Fill", {"sides", "one"})));
        addTextRow("Tile", summed(sides() + placeholder("x", {1, 1}) + node("huge", "Tile", {"x", "sides"})));
        addTextRow("BroadcastTo", summed(sides() + placeholder("x") + node("huge", "BroadcastTo", {"x", "sides"})));
        addTextRow("broadcasting",
                   summed(constant("a", "FLOAT", "float_val:2", {side, 1}) +
                          constant("b", "FLOAT", "float_val:3", {1, side}) + node("huge", "AddV2", {"a", "b"})));
        addTextRow("Range", summed(constant("one", "INT64", "int64_val:1") +
                                       constant("end", "INT64", concat("int64_val:", side * side)) +
                                       node("huge", "Range", {"one", "end", "one"}, typeAttr("Tidx", "INT64")),
                                   "INT64"));
        addTextRow("TensorListReserve", sides() + most +
                                            node("huge", "TensorListReserve", {"sides", "most"},
                                                 typeAttr("element_dtype") + typeAttr("shape_type", "INT32")) +
                                            node("y", "TensorListLength", {"huge"}, ""));
    }
    void analysesAHugeTensorAndRefusesToMakeIt() {
        QFETCH(QByteArray, graph);
        const Sandbox sandbox({.memoryMebibytes = 400});
        sandbox.write("m.pbtxt", graph.toStdString());
        const bool triesAll = QTest::currentDataTag() == std::string_view("Const");
        VERIFY_NO_SURPRISE(sandbox.surprise(triesAll ? analysingCommands() : Commands{"cluster MODEL"}, "m.pbtxt", 0));
        for (const std::string& command : runningCommands()) {
            const ProgramResult result = sandbox.run(command + " --memory-limit 4096", "m.pbtxt");
            QVERIFY2(result.status == 1, (command + ": " + result.err).c_str());
            VERIFY_CONTAINS(result.err, "'huge'");
            VERIFY_CONTAINS(result.err, "would pass the memory limit of");
        }
    }

    void refusesShapesThatNoTensorCanHave() {
        const Sandbox sandbox;
        sandbox.write("large.pbtxt", summed(constant("huge", "FLOAT", "float_val:1", {side * side, side * side})));
        sandbox.write("axes.pbtxt", summed(placeholder("huge", Sizes(100'000, 1))));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster large.pbtxt", "cluster axes.pbtxt"}, "", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise(runningCommands(), "large.pbtxt", 1, "is too large for any memory"));
        VERIFY_NO_SURPRISE(sandbox.surprise(runningCommands(), "axes.pbtxt", 1, "a tensor may have at most 12 axes"));
    }

    void refusesToRepeatALongString_data() {
        QTest::addColumn<QByteArray>("graph");
        const std::string value = concat("string_val:'", repeated("a", 100'000), '\'');
        const std::string text = constant("text", "STRING", value, {1});
        const std::string strings = typeAttr("T", "STRING");
        const std::string zero = constant("zero", "INT32", "int_val:0");
        addTextRow("Const", constant("x", "STRING", value, {side}) + node("y", "Identity", {"x"}, strings));
        addTextRow("BroadcastTo", text + constant("size", "INT32", concat("int_val:", side), {1}) +
                                      node("y", "BroadcastTo", {"text", "size"}, strings));
        addTextRow("Add", text + constant("x", "STRING", "", {side}) + node("y", "Add", {"text", "x"}, strings));
        addTextRow("GatherV2", text + zero + constant("rows", "INT32", "", {20'000}) +
                                   node("y", "GatherV2", {"text", "rows", "zero"},
                                        typeAttr("Tparams", "STRING") + typeAttr("Tindices", "INT32") +
                                            typeAttr("Taxis", "INT32")));
        addTextRow("Pack", text + node("y", "Pack", Names(20'000, "text"), strings + attr("N", "i:20000")));
    }
    void refusesToRepeatALongString() {
        QFETCH(QByteArray, graph);
        const Sandbox sandbox({.memoryMebibytes = 400});
        sandbox.write("m.pbtxt", graph.toStdString());
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL"}, "m.pbtxt", 1,
                                            "the text of a string tensor would pass the limit of 1024 MiB"));
    }

    void stopsATensorThatDoublesAtTheMemoryLimit() {
        const Sandbox sandbox;
        sandbox.write("m.pbtxt", constant("n0", "INT32", "int_val:1", {1}) + constant("axis", "INT32", "int_val:0") +
                                     eachOf(50, [](int i) {
                                         return node(concat('n', i + 1), "ConcatV2",
                                                     {concat('n', i), concat('n', i), "axis"},
                                                     typeAttr("T", "INT32") + attr("N", "i:2"));
                                     }));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "m.pbtxt", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --memory-limit 64", "run MODEL --jit whole --memory-limit 64"},
                                            "m.pbtxt", 1, "would pass the memory limit"));
    }

    void refusesHugeListsOfTensors() {
        const Sandbox sandbox({.memoryMebibytes = 400});
        sandbox.write("in.pbtxt", placeholder("x") + node("y", "AddN", {"x"}, typeAttr() + attr("N", "i:2147483648")));
        VERIFY_NO_SURPRISE(sandbox.surprise(
            {"cluster MODEL", "check MODEL", "run MODEL"}, "in.pbtxt", 1,
            "node 'y' (AddN) has N=2147483648, which is past the limit of 1,000,000 tensors in one list"));
        sandbox.write("out.pbtxt", placeholder("x") + eachOf(2000, [](int i) {
                                       return node(concat('n', i), "Unpack", {"x"},
                                                   typeAttr() + attr("num", "i:1000000"));
                                   }));
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL"}, "out.pbtxt", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL --fetch n0", "cluster MODEL", "run MODEL"}, "out.pbtxt", 1,
                                            "past the limit of 8,000,000 tensors"));
    }

    /// Only Jitscope's own limit can be met under a sanitizer, which ends the program when the system refuses memory.
    void saysSoWhenMemoryRunsOut() {
        const Sandbox sandbox({.memoryMebibytes = 200});
        sandbox.write("m.pbtxt", summed(placeholder("huge", {side, 256})));
        if (isSanitized()) {
            VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --memory-limit 200"}, "m.pbtxt", 1,
                                                "a tensor of 1024 MiB would pass the memory limit of 200 MiB"));
            return;
        }
        VERIFY_NO_SURPRISE(
            sandbox.surprise(runningCommands(), "m.pbtxt", 1, "the system has no memory for a tensor of 1024 MiB"));
        std::filesystem::resize_file(sandbox.path() / "m.pbtxt", std::uintmax_t{1} << 30U);
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL", "cluster MODEL"}, "m.pbtxt", 2, "error: out of memory"));

        const Sandbox tight({.memoryMebibytes = 32});
        tight.write("m.pbtxt", placeholder("x") + node("y", "Tanh", {"x"}));
        VERIFY_NO_SURPRISE(tight.surprise({"run MODEL --jit whole"}, "m.pbtxt", 1, "failed: out of memory"));
    }
};
JITSCOPE_TEST(TensorsTest);

} // namespace jitscope::test

#include "tensors_test.moc"
