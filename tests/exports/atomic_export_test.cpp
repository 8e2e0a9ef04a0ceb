#include "engine/exports/export_model.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "tests/formats/samples.h"
#include "tests/support/size_limit.h"

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

/// Every file below it, hidden ones too, with its content.
std::map<fs::path, std::string> contentOf(const fs::path& folder) {
    std::map<fs::path, std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        files[entry.path()] = entry.is_regular_file() ? readFile(entry) : "";
    }
    return files;
}

} // namespace

class AtomicExportTest : public QObject {
    Q_OBJECT

private slots:
    void aFailureChangesNothing_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"out", "out.pb", "out.pbtxt", "out.pb.gz", "out.meta", "out.py"}) {
            QTest::newRow(name) << name;
        }
    }

    void aFailureChangesNothing() {
        QFETCH(QString, name);
        const Scratch scratch;
        const fs::path out = scratch.path() / name.toStdString();
        const fs::path file = scratch.write(out.has_extension() ? out : out / "saved_model.pb", "old");
        const auto before = contentOf(scratch.path());
        const auto prediction = predict(readModel(fixture("saved_model")), {});
        const auto error = [&] { return fileErrorOf([&] { exportModel(*prediction, out, {.overwrite = true}); }); };

        VERIFY_CONTAINS(withFileSizeLimit(100, error), "cannot be written: file too large");
        QVERIFY(contentOf(scratch.path()) == before);
        fs::permissions(file, fs::perms::owner_read);
        VERIFY_CONTAINS(error(), "is read-only");
        QVERIFY(contentOf(scratch.path()) == before);

        const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
        fs::permissions(file, mode);
        QCOMPARE(error(), "no error");
        QVERIFY(readFile(file) != "old" && fs::status(file).permissions() == mode);
    }

    void aMetaGraphWaitsForItsCheckpoint() {
        const Scratch scratch;
        const fs::path out = scratch.write("out.meta", "old");
        scratch.write("out.data-00000-of-00001/in the way", "");
        const auto prediction = predict(readModel(fixture("saved_model")), {});
        VERIFY_CONTAINS(fileErrorOf([&] { exportModel(*prediction, out, {.overwrite = true}); }), "it is a folder");
        QCOMPARE(readFile(out), "old");
    }

    void refusesBelongingsThatHaveChanged() {
        const Scratch scratch;
        const fs::path folder = scratch.copyOfFixture("saved_model");
        const auto prediction = predict(readModel(folder), {});
        const auto error = [&](const char* name) {
            return fileErrorOf([&] { exportModel(*prediction, scratch.path() / name); });
        };
        fs::remove(folder / "assets/words.txt");
        VERIFY_CONTAINS(error("out"), "words.txt: this asset was removed since");
        fs::resize_file(prediction->model->checkpoint->files().back(), 1);
        VERIFY_CONTAINS(error("out"), "cut short");
        VERIFY_CONTAINS(error("out.meta"), "cut short");
        QCOMPARE(std::distance(fs::directory_iterator(scratch.path()), fs::directory_iterator()), 1);
    }
};
JITSCOPE_TEST(AtomicExportTest);

} // namespace jitscope::test

#include "atomic_export_test.moc"
