#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/reading/debug_info.h"
#include "engine/formats/reading/graph_decoder.h"
#include "engine/formats/wire/fields.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "tests/formats/samples.h"
#include "tests/support/repeated.h"

#include <random>

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

std::string damaged(std::string bytes, std::mt19937& random) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 4) {
    case 0:
        return bytes.substr(0, at);
    case 1:
        return bytes.erase(at, 1 + random() % 8);
    case 2:
        return bytes.insert(at, bytes.substr(random() % bytes.size(), 1 + random() % 40));
    default:
        bytes[at] = static_cast<char>(random());
        return bytes;
    }
}

/// Goes through everything that is read lazily, and writes the model back.
void useFully(const Model& model) {
    for (const StoredGraph& stored : model.graphs) {
        sourceFramesOf(stored, "", "x");
        writeMessage(stored, {}, {MessageKind::SavedModel, true});
    }
    for (std::size_t i = 0; model.checkpoint && i < model.checkpoint->entries().size(); ++i) {
        std::ignore = model.checkpoint->read(model.checkpoint->entries()[i].key);
    }
}

} // namespace

class HostileFileTest : public QObject {
    Q_OBJECT
private slots:
    void damageGivesAResultOrAMessage_data() {
        QTest::addColumn<QByteArray>("model");
        const auto row = [](const char* file, const char* model) { QTest::newRow(file) << QByteArray(model); };
        row("saved_model/saved_model.pb", "saved_model");
        row("saved_model/variables/variables.index", "saved_model");
        row("saved_model/debug/saved_model_debug_info.pb", "saved_model");
        row("checkpoint/model-7.meta", "checkpoint");
        row("checkpoint/model-7.data-00001-of-00002", "checkpoint");
        row("checkpoint/checkpoint", "checkpoint");
        for (const char* file : {"events.out.tfevents.1", "text", "packed"}) {
            row(file, file);
        }
    }
    void damageGivesAResultOrAMessage() {
        QFETCH(QByteArray, model);
        const Scratch scratch;
        for (const char* name : {"saved_model", "checkpoint", "events.out.tfevents.1"}) {
            scratch.copyOfFixture(name);
        }
        const auto checkpoint = readModel(fixture("checkpoint"));
        scratch.write("text", writeMessage(checkpoint->graphs[0], {}, {MessageKind::MetaGraph, true}).content);
        scratch.write("packed", gzip(tinyGraph));
        const std::string sound = readFile(scratch.path() / QTest::currentDataTag());
        std::mt19937 random(1);
        for (int round = 0; round < 150; ++round) {
            scratch.write(QTest::currentDataTag(), damaged(sound, random));
            const std::string error = fileErrorOf([&] { useFully(*readModel(scratch.path() / model.toStdString())); });
            QVERIFY2(error == "no error" || error.starts_with(scratch.path().string()), error.c_str());
        }
    }

    /// Checksums hide most damage from the code behind them, so here they are made to fit.
    void damagedIndexEntriesGiveAResultOrAMessage() {
        const Scratch scratch;
        const fs::path prefix = scratch.copyOfFixture("checkpoint") / "model-7";
        const std::string sound = readFile(fixture("checkpoint/model-7.index"));
        const auto checksumOf = [](std::string_view block) {
            const std::uint32_t checksum = maskedCrc(crc32c(block));
            return std::string(reinterpret_cast<const char*>(&checksum), sizeof checksum);
        };
        std::size_t size = 1;
        while (sound.compare(size, 4, checksumOf(sound.substr(0, size))) != 0) {
            ++size;
        }
        std::mt19937 random(2);
        int opened = 0;
        for (int round = 0; round < 2000; ++round) {
            std::string block = sound.substr(0, size);
            block[random() % size] = static_cast<char>(random() % 2 == 0 ? random() : random() % 8);
            scratch.write("checkpoint/model-7.index", concat(block, checksumOf(block), sound.substr(size + 4)));
            const std::string error = fileErrorOf([&] {
                const Model model{.checkpoint = Checkpoint::open(prefix)};
                ++opened;
                useFully(model);
            });
            QVERIFY2(error == "no error" || error.starts_with(prefix.string()), error.c_str());
        }
        QVERIFY(opened > 100);
    }

    void refusesAGzipBomb() {
        const Scratch scratch;
        const std::string bomb = repeated(gzip(std::string(std::size_t{1} << 20U, ' ')), 10'000);
        VERIFY_CONTAINS(readingError(scratch.write("bomb.pbtxt.gz", bomb)), "limit of 200 times its size");
    }

    void refusesAHugeFileWithoutReadingIt() {
        const Scratch scratch;
        const fs::path file = scratch.write("huge.pb", binaryOf(tinyGraph));
        fs::resize_file(file, maxFileBytes + 1);
        VERIFY_CONTAINS(readingError(file), "limit of 2 GiB");
    }

    void refusesDeepNesting() {
        const Scratch scratch;
        for (const char* level : {"args {", "unknown {"}) {
            const std::string text = concat("node { experimental_type {", repeated(level, 200'000));
            VERIFY_CONTAINS(readingError(scratch.write("deep", text)), "nested more than 100 levels deep");
        }
        std::string type;
        for (int depth = 0; depth < 200; ++depth) {
            type = wire::replaced("", 2, type);
        }
        const std::string node = wire::replaced(binaryOf("name: 'a' op: 'NoOp'", "NodeDef"), 7, type);
        VERIFY_CONTAINS(readingError(scratch.write("deep", wire::replaced("", 1, node))), "nested more than 100");
    }

    void refusesTooManyNodes() {
        const Scratch scratch;
        const std::string nodes = concat(binaryOf(tinyGraph), repeated(binaryOf("node {}"), maxStoredNodes));
        VERIFY_CONTAINS(readingError(scratch.write("many.pb", nodes)), "limit of 4,000,000 nodes");
    }

    void readsANameWithTenThousandLevels() {
        const Scratch scratch;
        const std::string name = repeated("a/", 10'000);
        const std::string bytes = binaryOf(concat("node { name: '", name, "' op: 'NoOp' }"));
        QCOMPARE(readModel(scratch.write("long.pb", bytes))->graphs[0].graph[NodeId(0)].name, name);
    }

    void keepsAssetsInsideTheModel() {
        const Scratch scratch;
        const std::string text =
            concat("meta_graphs { graph_def {", tinyGraph, "} asset_file_def { filename: 'a/../../../secret' } }");
        QVERIFY(readModel(scratch.write("saved_model.pbtxt", text))->graphs[0].assets.at(0).file ==
                scratch.path() / "assets/secret");
    }
};
JITSCOPE_TEST(HostileFileTest);

} // namespace jitscope::test

#include "hostile_file_test.moc"
