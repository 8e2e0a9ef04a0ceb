#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"
#include "tests/limits/capped_program.h"
#include "tests/limits/graph_text.h"

#include <sys/stat.h>

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

std::string bombOf(std::size_t mebibytes) { return repeated(gzip(std::string(std::size_t{1} << 20U, ' ')), mebibytes); }

std::string smallGraph() { return placeholder("x") + node("y", "Neg", {"x"}); }

std::string littleEndian(std::uint64_t number, std::size_t bytes) {
    return {reinterpret_cast<const char*>(&number), bytes};
}

/// An archive with one deflated member, whose headers claim that it unpacks to `size` bytes.
std::string zipClaiming(const std::string& name, std::uint32_t size) {
    const std::string packed = gzip("x");
    const std::string data = packed.substr(10, packed.size() - 18);
    const std::string facts = concat(littleEndian(20, 4), littleEndian(8, 2), littleEndian(0, 8),
                                     littleEndian(data.size(), 4), littleEndian(size, 4), littleEndian(name.size(), 4));
    const std::string member = concat("PK\3\4", facts, name, data);
    const std::string directory = concat("PK\1\2", littleEndian(20, 2), facts, std::string(14, '\0'), name);
    return concat(member, directory, "PK\5\6", littleEndian(0, 4), littleEndian(0x10001, 4),
                  littleEndian(directory.size(), 4), littleEndian(member.size(), 6));
}

/// The index of a checkpoint with one shard and the float vector "v".
std::string indexDeclaring(std::uint64_t elements) {
    const auto number = [](int field, std::uint64_t value) {
        std::string bytes;
        wire::appendNumber(bytes, field, wire::Type::Varint, value);
        return bytes;
    };
    const auto entry = [](std::string_view key, std::string_view value) {
        return concat('\0', char(key.size()), char(value.size()), key, value);
    };
    const auto block = [](const std::string& entries) {
        const std::string content = concat(entries, littleEndian(0, 4), littleEndian(1, 5));
        return content + littleEndian(maskedCrc(crc32c(content)), 4);
    };
    constexpr std::size_t trailerBytes = 5;
    const std::string shape = wire::replaced("", 2, wire::replaced("", 2, number(1, elements)));
    const std::string data =
        block(entry("", number(1, 1)) + entry("v", number(1, 1) + shape + number(5, 4 * elements)));
    const std::string index = block(entry("w", concat('\0', char(data.size() - trailerBytes))));
    std::string footer = concat('\0', '\0', char(data.size()), char(index.size() - trailerBytes));
    footer.resize(40);
    return data + index + footer + littleEndian(0xDB4775248B80FB57, 8);
}

std::string projectWithPredicate(std::string_view predicate) {
    return concat(jsonPiece("{'version': 1, 'model': 'small.pbtxt', 'scopes': [{'nodes': 'y', 'compile_ops': '"),
                  predicate, jsonPiece("'}]}"));
}

} // namespace

class FilesTest : public QObject {
    Q_OBJECT
private slots:
    void refusesAGzipBomb_data() {
        QTest::addColumn<QByteArray>("model");
        const auto row = [](const char* file, const char* model) { QTest::newRow(file) << QByteArray(model); };
        row("bomb.pbtxt.gz", "bomb.pbtxt.gz");
        row("saved/saved_model.pb", "saved");
        row("versions/3/saved_model.pbtxt", "versions");
        row("log/train/events.out.tfevents.1", "log");
        row("checkpoint/model.meta", "checkpoint");
        row("dumps/before_mark_for_compilation.pbtxt", "dumps");
    }
    void refusesAGzipBomb() {
        QFETCH(QByteArray, model);
        const Sandbox sandbox;
        sandbox.write(QTest::currentDataTag(), bombOf(10'000));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, model.toStdString(), 2,
                                            "it unpacks to more than the limit of 200 times its size"));
    }

    void stopsReadingAFolderOfBombs_data() {
        QTest::addColumn<QByteArray>("extension");
        QTest::newRow("graphs") << QByteArray(".pb");
        QTest::newRow("logs") << QByteArray(".tfevents");
    }
    void stopsReadingAFolderOfBombs() {
        QFETCH(QByteArray, extension);
        const Sandbox sandbox;
        const std::string bomb = bombOf(130);
        for (int i = 0; i < 500; ++i) {
            sandbox.write(concat("bombs/", i, extension.toStdString()), bomb);
        }
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL"}, "bombs", 2, "the limit of 200 times its size"));
    }

    void refusesAHugeFileInEveryCommand() {
        const Sandbox sandbox;
        sandbox.write("huge.pbtxt", smallGraph());
        fs::resize_file(sandbox.path() / "huge.pbtxt", std::uintmax_t{100} << 30U);
        VERIFY_NO_SURPRISE(sandbox.surprise(allCommands(), "huge.pbtxt", 2, "the file is past the limit of 2 GiB"));
    }

    void refusesDeepNestingInEveryCommand() {
        const Sandbox sandbox;
        sandbox.write("deep.pbtxt", "node { experimental_type {" + repeated("args {", 200'000));
        VERIFY_NO_SURPRISE(sandbox.surprise(allCommands(), "deep.pbtxt", 2, "nested more than 100 levels deep"));
    }

    void refusesTooManyNodes() {
        const Sandbox sandbox;
        const std::string named = wire::replaced(wire::replaced("", 1, "y"), 2, "NoOp");
        sandbox.write("many.pb", wire::replaced("", 1, named) + repeated(wire::replaced("", 1, ""), 4'000'000));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "many.pb", 2, "limit of 4,000,000 nodes"));
    }

    void refusesTooManyGraphs() {
        const Sandbox sandbox;
        const std::string graph = "meta_graphs { graph_def { node { name: 'y' op: 'NoOp' } } }\n";
        sandbox.write("most/saved_model.pbtxt", repeated(graph, 64));
        sandbox.write("more/saved_model.pbtxt", repeated(graph, 65));
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL"}, "most", 0));
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL"}, "more", 2, "past the limit of 64 graphs"));
    }

    void neitherWaitsForAPipeNorFollowsLinksForEver() {
        const Sandbox sandbox;
        sandbox.write("small.pbtxt", smallGraph());
        QCOMPARE(mkfifo((sandbox.path() / "pipe").c_str(), S_IRUSR | S_IWUSR), 0);
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL", "cluster MODEL", "cluster small.pbtxt --scopes MODEL",
                                             "cluster small.pbtxt --ops MODEL", "run small.pbtxt --feed x=pipe"},
                                            "pipe", 2, "pipe: is not a regular file"));
        fs::create_directories(sandbox.path() / "loop/inner");
        fs::create_directory_symlink("..", sandbox.path() / "loop/inner/up");
        fs::create_symlink("saved_model.pb", sandbox.path() / "loop/saved_model.pb");
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "loop", 2, "this folder holds no graph"));
    }

    void refusesArraysThatOnlyClaimToBeHuge() {
        const Sandbox sandbox;
        sandbox.write("small.pbtxt", smallGraph());
        const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1048576, 1048576), }\n";
        sandbox.write("x.npy", concat("\x93NUMPY", littleEndian(1, 2), littleEndian(header.size(), 2), header));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --feed x=x.npy"}, "small.pbtxt", 2,
                                            "its data is cut short of the shape [1048576,1048576]"));
        sandbox.write("x.npz", zipClaiming("x.npy", 4'000'000'000));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --inputs x.npz"}, "small.pbtxt", 2,
                                            "it unpacks to more than the memory limit or 2 GiB"));
    }

    void analysesButDoesNotRunACheckpointThatOnlyClaimsToBeHuge() {
        constexpr std::int64_t elements = std::int64_t{1} << 40;
        const Sandbox sandbox;
        const std::string attrs = typeAttr("dtype") + attr("shape", "shape" + shapeText({elements}));
        const std::string restoring =
            constant("file", "STRING", "") + constant("key", "STRING", "string_val:'v'", {1}) +
            constant("slice", "STRING", "", {1}) +
            node("stored", "RestoreV2", {"file", "key", "slice"}, attr("dtypes", "list{type:DT_FLOAT}")) +
            node("restore", "Assign", {"v", "stored"});
        sandbox.write("m.meta",
                      concat("graph_def{", node("v", "VariableV2", {}, attrs), restoring, node("y", "Neg", {"v"}),
                             "} saver_def{filename_tensor_name:'file:0' restore_op_name:'restore' version:V2}"));
        sandbox.write("m.index", indexDeclaring(elements));
        sandbox.write("m.data-00000-of-00001", "1234");
        VERIFY_NO_SURPRISE(sandbox.surprise({"info MODEL", "cluster MODEL"}, "m.meta", 0, "is missing or truncated"));
        VERIFY_NO_SURPRISE(sandbox.surprise({"run MODEL --fetch y"}, "m.meta", 1, "would pass the memory limit"));
    }

    void refusesAProjectPastALimit_data() {
        QTest::addColumn<QByteArray>("project");
        addTextRow("it is nested more than 16 levels deep",
                   jsonPiece("{'version': 1, 'scopes': ") + repeated("[", 1'000'000));
        addTextRow("10,000 scopes", concat(jsonPiece("{'version': 1, 'model': 'small.pbtxt', 'scopes': ["),
                                           repeated("{},", 10'000), "{}]}"));
        addTextRow("the predicate is longer than 16,384 bytes",
                   projectWithPredicate(repeated("True or ", 2048) + "True"));
        addTextRow("column 51: the predicate is nested more than 50 levels deep",
                   projectWithPredicate(repeated("(", 16'000)));
        addTextRow("column 201: the predicate is nested more than 50 levels deep",
                   projectWithPredicate(repeated("not ", 4000) + "True"));
        addTextRow("column 98: the predicate is nested more than 50 levels deep",
                   projectWithPredicate(repeated("1+", 8000) + "1"));
    }
    void refusesAProjectPastALimit() {
        QFETCH(QByteArray, project);
        const Sandbox sandbox;
        sandbox.write("small.pbtxt", smallGraph());
        sandbox.write("p.jitscope", project.toStdString());
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL", "run small.pbtxt --scopes MODEL"}, "p.jitscope", 2,
                                            QTest::currentDataTag()));
    }

    void takesThePredicateAtItsLimitButNoHugeProject() {
        const Sandbox sandbox;
        sandbox.write("small.pbtxt", smallGraph());
        sandbox.write("p.jitscope", projectWithPredicate(repeated("True or ", 2047) + "stateful"));
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "p.jitscope", 0, "1 cluster"));
        fs::resize_file(sandbox.path() / "p.jitscope", (std::uintmax_t{256} << 20U) + 1);
        VERIFY_NO_SURPRISE(sandbox.surprise({"cluster MODEL"}, "p.jitscope", 2, "can have at most 256 MiB"));
    }
};
JITSCOPE_TEST(FilesTest);

} // namespace jitscope::test

#include "files_test.moc"
