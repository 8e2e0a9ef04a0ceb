#include "engine/exports/export_model.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "tests/formats/samples.h"

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

std::string exportError(const fs::path& model, const fs::path& out, bool overwrite = false) {
    return errorOf([&] { exportModel(*predict(readModel(model), {}), out, {.overwrite = overwrite}); });
}

void replaceByLink(const fs::path& path, const fs::path& target) {
    fs::remove_all(path);
    fs::create_symlink(target, path);
}

bool isPrivate(const fs::path& path) {
    return (fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none;
}

} // namespace

class BelongingsTest : public QObject {
    Q_OBJECT
private slots:
    void refusesALinkThatLeadsOut_data() {
        QTest::addColumn<QByteArray>("target");
        for (const char* file : {"assets/words.txt", "assets/unnamed", "variables/variables.data-00000-of-00001",
                                 "fingerprint.pb", "keras_metadata.pb"}) {
            QTest::newRow(file) << QByteArray("private/key");
        }
        QTest::newRow("assets") << QByteArray("private");
        QTest::newRow("assets.extra") << QByteArray("private");
        QTest::newRow("assets/blob") << QByteArray("blobs/key");
    }
    void refusesALinkThatLeadsOut() {
        QFETCH(QByteArray, target);
        const Scratch scratch;
        const fs::path model = scratch.copyOfFixture("saved_model");
        scratch.write("private/key", "secret");
        scratch.write("blobs/key", "secret");
        replaceByLink(model / QTest::currentDataTag(), scratch.path() / target.toStdString());
        const std::string named = QTest::currentDataTag() + std::string(": this leads out of the model");
        VERIFY_CONTAINS(exportError(model, scratch.path() / "out"), named);
        QVERIFY(!fs::exists(scratch.path() / "out"));

        // Nor does a graph that lies beside the private file make it the model's.
        fs::rename(model / "saved_model.pb", scratch.path() / "private/graph");
        replaceByLink(model / "saved_model.pb", "../private/graph");
        VERIFY_CONTAINS(exportError(model, scratch.path() / "out"), named);
    }

    void followsLinksWithinTheModel() {
        const Scratch scratch;
        const fs::path model = scratch.copyOfFixture("saved_model");
        const fs::path links = scratch.path() / "links";
        fs::create_symlink("words.txt", model / "assets/alias");
        fs::create_directory(links);
        for (const fs::directory_entry& entry : fs::directory_iterator(model)) {
            fs::create_symlink(entry, links / entry.path().filename());
        }
        QCOMPARE(exportError(model, scratch.path() / "out"), "no error");
        QVERIFY(!fs::is_symlink(scratch.path() / "out/assets/alias"));
        QCOMPARE(readFile(scratch.path() / "out/assets/alias"), "one\ntwo\n");
        fs::remove(model / "assets/alias");
        QCOMPARE(exportError(links, scratch.path() / "out"), "no error");
        QCOMPARE(readFile(scratch.path() / "out/assets/words.txt"), "one\ntwo\n");
        fs::create_directory_symlink(".", model / "assets/circle");
        VERIFY_CONTAINS(exportError(model, scratch.path() / "out"), "may lead in a circle");
    }

    void aPrivatePartMakesAPrivateCopy_data() {
        QTest::addColumn<QByteArray>("out");
        for (const char* part : {"", "saved_model.pb", "variables", "assets/words.txt"}) {
            QTest::addRow("saved_model/%s", part) << QByteArray("out");
        }
        QTest::newRow("saved_model/variables/variables.index") << QByteArray("out.meta");
    }
    void aPrivatePartMakesAPrivateCopy() {
        QFETCH(QByteArray, out);
        const Scratch scratch;
        const fs::path model = scratch.copyOfFixture("saved_model");
        const fs::path exports = scratch.path() / "exports";
        fs::create_directory(exports);
        QCOMPARE(exportError(model, exports / out.toStdString()), "no error");
        fs::permissions(scratch.path() / QTest::currentDataTag(), fs::perms::owner_all);
        QCOMPARE(exportError(model, exports / out.toStdString()), "no error");
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(exports)) {
            QVERIFY2(isPrivate(entry), entry.path().c_str());
        }
    }

    void aChangedExportIsTheUsers() {
        for (const char* changed : {"out/assets/words.txt", "out/assets/added.txt", "out/saved_model.pb"}) {
            const Scratch scratch;
            QCOMPARE(exportError(fixture("saved_model"), scratch.path() / "out"), "no error");
            QCOMPARE(exportError(fixture("saved_model"), scratch.path() / "out/"), "no error");
            const fs::path file = scratch.write(changed, "mine");
            VERIFY_CONTAINS(exportError(fixture("saved_model"), scratch.path() / "out"), file.filename().native());
            QCOMPARE(readFile(file), "mine");
        }
    }

    void aMetaGraphNeverGetsOtherWeights() {
        const Scratch scratch;
        const fs::path theirs = scratch.copyOfFixture("checkpoint");
        fs::remove(theirs / "model-7.meta");
        const fs::path plain = scratch.write("plain.pbtxt", tinyGraph);
        for (const fs::path& model : {fixture("saved_model"), plain}) {
            VERIFY_CONTAINS(exportError(model, theirs / "model-7.meta", true), "another checkpoint has this name");
        }
        QVERIFY(!fs::exists(theirs / "model-7.meta"));
        QCOMPARE(exportError(fixture("checkpoint"), theirs / "model-7.meta"), "no error");

        const fs::path out = scratch.path() / "out.meta";
        QCOMPARE(exportError(fixture("checkpoint"), out), "no error");
        QCOMPARE(exportError(fixture("saved_model"), out), "no error");
        QVERIFY(readModel(out)->checkpoint->find("w/.ATTRIBUTES/VARIABLE_VALUE") != nullptr);
        QVERIFY(!fs::exists(scratch.path() / "out.data-00000-of-00002"));
        QCOMPARE(exportError(plain, out), "no error");
        QVERIFY(!fs::exists(scratch.path() / "out.index"));
    }
};
JITSCOPE_TEST(BelongingsTest);

} // namespace jitscope::test

#include "belongings_test.moc"
