#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/crc32c.h"
#include "tests/formats/samples.h"

namespace jitscope::test {

class CheckpointTest : public QObject {
    Q_OBJECT
private slots:
    void checksumMatchesItsStandard() {
        QCOMPARE(crc32c("123456789"), 0xE3069283U);
        QCOMPARE(crc32c("456789", crc32c("123")), 0xE3069283U);
    }

    void readsEveryShard() {
        const auto checkpoint = Checkpoint::open(fixture("checkpoint/model-7"));
        QCOMPARE(checkpoint->files().size(), 3U);
        QCOMPARE(checkpoint->read("step").integerAt(0), 7);
        QCOMPARE(checkpoint->read("words").strings, (std::vector<std::string>{"a", "", "ccc"}));
        QCOMPARE(checkpoint->find("table")->bytes, 2400U);
        VERIFY_CONTAINS(fileErrorOf([&] { std::ignore = checkpoint->read("gone"); }), "has no variable 'gone'");
    }

    void joinsAndCutsPartitionedVariables() {
        const auto checkpoint = Checkpoint::open(fixture("checkpoint/model-7"));
        const Literal whole = checkpoint->read("table");
        QCOMPARE(whole.shape.toString(), "[200,3]");
        QCOMPARE(reinterpret_cast<std::uintptr_t>(whole.content.view.data()) % 64, 0U);
        for (int i = 0; i < 600; ++i) {
            QCOMPARE(whole.numberAt(i), i);
        }
        QCOMPARE(checkpoint->read("table", "200 3 67,67:-").numberAt(0), 201);
        QVERIFY(checkpoint->read("table", "200 3 66,2:1,2") ==
                Literal::ofFloats(Shape::of({2, 2}), {199, 200, 202, 203}));
        QCOMPARE(checkpoint->read("words", "3 2,1").strings, std::vector<std::string>{"ccc"});
        for (const char* slice : {"200 3 199,2:-", "200 4 -:-", "200 3 -", "200 3 x,1:-"}) {
            VERIFY_CONTAINS(fileErrorOf([&] { std::ignore = checkpoint->read("table", slice); }), "does not fit");
        }
    }

    void touchesWeightsOnlyWhenAsked() {
        const Scratch scratch;
        const auto model = readModel(scratch.copyOfFixture("saved_model"));
        const auto error = [&] {
            return fileErrorOf([&] { std::ignore = model->checkpoint->read("w/.ATTRIBUTES/VARIABLE_VALUE"); });
        };
        const std::filesystem::path shard = model->checkpoint->files().back();
        writeFile(shard, std::string(readFile(shard).size(), 'x'));
        QCOMPARE(noticeCodes(readModel(model->path)->graphs[0]), "");
        VERIFY_CONTAINS(error(), "fails its checksum");
        writeFile(shard, "");
        VERIFY_CONTAINS(error(), "truncated");
        std::filesystem::remove(shard);
        VERIFY_CONTAINS(error(), "no such file");
    }
};
JITSCOPE_TEST(CheckpointTest);

} // namespace jitscope::test

#include "checkpoint_test.moc"
