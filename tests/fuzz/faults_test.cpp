#include "engine/cluster/codes.h"
#include "engine/cluster/compilability.h"
#include "engine/explain/facts/value_flow.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/checkpoints/tensor_slice.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/instantiate.h"
#include "engine/scopes/predicate.h"
#include "engine/scopes/project_file.h"
#include "engine/scopes/settings/xla_flags.h"
#include "tests/fuzz/targets/target.h"
#include "tests/support/repeated.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

#include <google/protobuf/text_format.h>
#include <jitscope/checkpoint.pb.h>

namespace jitscope::test {
namespace {

template <typename Message> std::string binaryOf(const std::string& text) {
    Message message;
    fuzz::require(google::protobuf::TextFormat::ParseFromString(text, &message), "the sample parses");
    return message.SerializeAsString();
}

/// A variable of two bytes in two parts, the second of which lies at that offset of the data file.
std::shared_ptr<const Checkpoint> checkpointInParts(int offset) {
    using Entry = proto::BundleEntryProto;
    std::string input = wire::replaced("", 2, "ab");
    const auto add = [&](std::string_view key, std::string_view value) {
        wire::appendDelimited(input, 1, wire::replaced(wire::replaced("", 1, key), 2, value));
    };
    add("", binaryOf<proto::BundleHeaderProto>("num_shards: 1"));
    add(sliceKey("v", {{0, 1}}), binaryOf<Entry>("size: 1 crc32c: 1"));
    add(sliceKey("v", {{1, 1}}), binaryOf<Entry>(concat("size: 1 crc32c: 1 offset: ", offset)));
    add("v", binaryOf<Entry>("dtype: DT_UINT8 shape { dim { size: 2 } } slices { extent { length: 1 } } "
                             "slices { extent { start: 1 length: 1 } }"));
    return Checkpoint::open(fuzz::targets::checkpoint.unpack(input, fuzz::emptyFolder()));
}

} // namespace

/// The right answer for each fault that fuzzing, or writing its targets, has brought out.
class FaultsTest : public QObject {
    Q_OBJECT
private slots:
    void stringsWithoutWidthAreRefused() {
        const std::string file = readFile(sourcePath("tests/fuzz/findings/numpy/strings_without_width"));
        VERIFY_CONTAINS(errorOf([&] { parseNpy(file, "a.npy"); }), "a.npy: its strings have a width of 0");
    }

    void flagsThatAreWrappedTwiceAreRead() {
        QCOMPARE(XlaFlags::parse(readFile(sourcePath("tests/fuzz/findings/flags/wrapped_twice"))).generalLevel, 2);
        QCOMPARE(XlaFlags::parse(repeated("$ ", 500'000) + "--tf_xla_auto_jit=2").generalLevel, 2);
    }

    void aFlagKeepsTheSpaceAtItsEnd() {
        const std::string text = "--tf_xla_ops_to_cluster=\"PW\v\"";
        QCOMPARE(XlaFlags::parse(text).replacing({}, {}), text);
    }

    void aHugeListArgumentIsRefused() {
        const auto library = std::make_shared<Library>();
        library->addFunction(
            {.signature = {.name = "f", .inputs = {{.name = "xs", .type = DataType::Float32, .numberAttr = "N"}}}});
        const auto withLength = [&](std::int64_t length) {
            return instantiate(library, {.name = "f", .attrs = AttrMap({{"N", AttrValue::ofInt(length)}})});
        };
        QCOMPARE(withLength(10'000).args.size(), 10'000U);
        VERIFY_CONTAINS(errorOf([&] { withLength(std::int64_t{1} << 31U); }), "past the limit of 10,000 tensors");
    }

    void anArchiveIsRefusedByTheSizeItDeclares() {
        std::string file = readFile(sourcePath("tests/runtime/fixtures/arrays.npz"));
        constexpr std::size_t sizeInDirectory = 24;
        file.replace(file.find("PK\1\2") + sizeInDirectory, 4, "\xF0\xF0\xF0\xF0");
        VERIFY_CONTAINS(errorOf([&] { fuzz::targets::numpy.run(file); }), "unpacks to more than");
    }

    void partsOfAVariableMayNotShareTheirBytes() {
        QCOMPARE(std::string(checkpointInParts(1)->read("v").content.view), std::string("ab"));
        VERIFY_CONTAINS(errorOf([] { checkpointInParts(0); }), "the entry of 'v' is damaged");
    }

    // These three took minutes while their work grew with the square of their size, or its cube.
    void aLongListOfObjectsIsRead() {
        const std::string text = concat(R"({"version": 1, "erased_scopes": [)", repeated("{},", 300'000), "{}]}");
        QCOMPARE(parseProject(text).project.erasedPaints.size(), 1U);
    }
    void thousandsOfScopesNestByTheirPrefixes() {
        const std::string scope = R"({"nodes": ["a/", "b/"], "colour": "#000000"})";
        const std::string text =
            concat(R"({"version": 1, "scopes": [)", repeated(concat(scope, ','), maxScopes - 1), scope, "]}");
        QCOMPARE(parseProject(text).project.scopes.back().parent.index(), maxScopes - 2);
    }
    void flagsMayWrapAMillionTimes() {
        QCOMPARE(XlaFlags::parse(repeated("\\\n\\\r\n", 500'000) + "--tf_xla_auto_jit=2").generalLevel, 2);
    }

    void aProjectIsNotCutShortAtAZeroByte() {
        VERIFY_CONTAINS(errorOf([] { parseProject(concat(R"({"version": 1})", '\0', "rest")); }), "a zero byte");
        QCOMPARE(errorOf([] { parseProject(" \n"); }), std::string("it is empty"));
    }

    void pythonGetsTheCharactersOfAPredicate() {
        QCOMPARE(Predicate::parse("node_def.name == '\\x85\u00e9\xE2\x80\xAE\\'\xE2\x80\xAC'").toPython(),
                 std::string("node_def.name == '\\x85\u00e9\\u202e\\'\\u202c'"));
        QCOMPARE(Predicate::parse(R"(b'\xff\n\\' == b'')").toPython(), std::string(R"(b'\xff\x0a\\' == b'')"));
        for (const char* bytes : {"\xFF", "\x80", "\xC3", "\xC0\xAF", "\xED\xA0\x80"}) {
            QCOMPARE(errorOf([&] { Predicate::parse(concat("'' == '", bytes, "'")); }),
                     std::string("column 7: this string is not valid UTF-8"));
        }
    }

    void aFileCannotClaimThatAConstantWasFolded() {
        const auto model = parseModel("node { name: 'a' op: 'Const' attr { key: '_jitscope_folded' value { i: 9 } } }");
        QVERIFY(model->graphs[0].graph[NodeId(0)].attrs.empty());
    }

    void aFunctionThatCallsItselfTwiceHasEachFaultOnce() {
        const auto model = parseModel(R"(
            node { name: 'call' op: 'f' }
            library { function { signature { name: 'f' }
                node_def { name: 'a' op: 'f' } node_def { name: 'b' op: 'f' } node_def { name: 'c' op: 'Abort' } } })");
        const Graph& graph = model->graphs[0].graph;
        std::multiset<std::string> nodes;
        for (const Uncompilable& fault : Checker(graph.sharedLibrary(), {}).distinctFindings(graph, NodeId(0))) {
            nodes.insert(fault.stack.back().node);
            QCOMPARE(fault.code == codes::callTooDeep, fault.op == "f");
        }
        QVERIFY((nodes == std::multiset<std::string>{"a", "b", "c"}));
    }

    void aStrayArgumentComesFromNoInput() {
        const auto model = parseModel(R"(
            node { name: 'p' op: 'Placeholder' }
            node { name: 'if' op: 'If' input: 'p' attr { key: 'then_branch' value { func { name: 'f' } } }
                   attr { key: 'else_branch' value { func { name: 'f' } } } }
            library { function { signature { name: 'f' }
                node_def { name: 'low' op: '_Arg' attr { key: 'index' value { i: -1 } } }
                node_def { name: 'high' op: '_Arg' attr { key: 'index' value { i: 9223372036854775807 } } } } })");
        const WrittenGraph written = openCalls(model->graphs[0].graph);
        for (const char* name : {"if/then/low", "if/then/high"}) {
            QVERIFY(written.graph.find(name));
            QVERIFY(!ValueFlow(written).callerInput(written.graph.find(name)).node);
        }
    }
};
JITSCOPE_TEST(FaultsTest);

} // namespace jitscope::test

#include "faults_test.moc"
