#include "engine/formats/disk/outputs.h"
#include "tests/formats/samples.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace {
bool hasAttributes = true;
}

/// Stands in for the C library's, to play a file system without extended attributes.
extern "C" int setxattr(const char* path, const char* name, const void* value, std::size_t size, int flags) noexcept {
    errno = ENOTSUP;
    return hasAttributes ? int(::syscall(SYS_setxattr, path, name, value, size, flags)) : -1;
}

namespace jitscope::test {

namespace fs = std::filesystem;

class OutputsTest : public QObject {
    Q_OBJECT

    static std::string write(const fs::path& path, const OutputRules& rules = {}) {
        return errorOf([&] { writeOutput(path, "output", rules); });
    }

private slots:
    void replacesOnlyItsOwnUnchangedOutput_data() {
        QTest::addColumn<bool>("attributes");
        QTest::newRow("with extended attributes") << true;
        QTest::newRow("without") << false;
    }
    void replacesOnlyItsOwnUnchangedOutput() {
        QFETCH(bool, attributes);
        hasAttributes = attributes;
        const Scratch cache;
        qputenv("XDG_CACHE_HOME", cache.path().c_str());
        const auto restore = qScopeGuard([] {
            hasAttributes = true;
            qunsetenv("XDG_CACHE_HOME");
        });
        const Scratch scratch;
        const fs::path file = scratch.write("out", "mine");
        VERIFY_CONTAINS(write(file), "was not written by Jitscope");
        QCOMPARE(readFile(file), "mine");
        writeOutput(file, "earlier output", {.overwrite = true});
        QCOMPARE(write(file), "no error");
        QCOMPARE(std::distance(fs::directory_iterator(scratch.path()), fs::directory_iterator()), 1);

        const auto time = fs::last_write_time(file);
        writeFile(file, "outpuT");
        fs::last_write_time(file, time);
        VERIFY_CONTAINS(write(file), "--overwrite");

        writeFile(file, "");
        QCOMPARE(write(file), "no error");
        fs::rename(file, scratch.path() / "kept");
        VERIFY_CONTAINS(write(scratch.path() / "kept"), "--overwrite");
    }

    void anInputStaysTheUsers() {
        const Scratch scratch;
        const fs::path file = scratch.path() / "model";
        writeOutput(file, "first", {});
        VERIFY_CONTAINS(write(file, {.inputs = {file}}), "would replace the input");
        QCOMPARE(write(file, {.overwrite = true, .inputs = {file}}), "no error");
        VERIFY_CONTAINS(write(file), "--overwrite");
    }

    void seesAFileThatAppearsWhileItWrites() {
        const Scratch scratch;
        Outputs outputs({});
        outputs.add(scratch.path() / "out", "output");
        const fs::path file = scratch.write("out", "mine");
        QVERIFY_THROWS_EXCEPTION(WouldOverwrite, outputs.commit());
        QCOMPARE(readFile(file), "mine");
    }

    void isNoMoreReadableThanItsSource_data() {
        QTest::addColumn<int>("folderMode");
        QTest::addColumn<int>("fileMode");
        QTest::addColumn<QString>("out");
        QTest::addColumn<int>("expected");
        QTest::newRow("open") << 0755 << 0444 << "out" << 0644;
        QTest::newRow("private") << 0755 << 0600 << "out" << 0600;
        QTest::newRow("for the group") << 0755 << 0640 << "out" << 0640;
        QTest::newRow("out of a private folder") << 0700 << 0644 << "out" << 0600;
        QTest::newRow("within a private folder") << 0700 << 0644 << "folder/out" << 0644;
    }
    void isNoMoreReadableThanItsSource() {
        QFETCH(int, folderMode);
        QFETCH(int, fileMode);
        QFETCH(QString, out);
        QFETCH(int, expected);
        const auto restore = qScopeGuard([before = ::umask(022)] { ::umask(before); });
        const Scratch scratch;
        const fs::path source = scratch.write("folder/source", "weights");
        fs::permissions(source, fs::perms(fileMode));
        fs::permissions(source.parent_path(), fs::perms(folderMode));
        const fs::path file = scratch.path() / out.toStdString();
        for (int round = 0; round < 2; ++round) {
            QCOMPARE(write(file, {.sources = {source}}), "no error");
            QCOMPARE(int(fs::status(file).permissions()), expected);
            fs::permissions(file, fs::perms(0644));
        }
    }
};
JITSCOPE_TEST(OutputsTest);

} // namespace jitscope::test

#include "outputs_test.moc"
