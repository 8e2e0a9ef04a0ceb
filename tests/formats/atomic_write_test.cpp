#include "engine/formats/disk/replacement.h"
#include "engine/process/clean_up.h"
#include "tests/formats/samples.h"
#include "tests/support/size_limit.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace jitscope::test {

namespace fs = std::filesystem;

class AtomicWriteTest : public QObject {
    Q_OBJECT

    static std::ptrdiff_t entryCount(const fs::path& folder) {
        return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
    }

private slots:
    void followsLinksAndKeepsPermissions() {
        const Scratch scratch;
        const fs::path file = scratch.write("real", "old");
        const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
        fs::permissions(file, mode);
        fs::create_symlink("real", scratch.path() / "link.png");
        replaceAtomically(scratch.path() / "link.png", [](const fs::path& fresh) {
            QCOMPARE(extensionOf(fresh), ".png");
            writeFile(fresh, "new");
        });
        QCOMPARE(readFile(file), "new");
        QVERIFY(fs::status(file).permissions() == mode);
        QCOMPARE(entryCount(scratch.path()), 2);
    }

    void replacesAFolderWhole() {
        const Scratch scratch;
        scratch.write("model/old", "");
        replaceAtomically(scratch.path() / "model/", [](const fs::path& fresh) {
            fs::create_directory(fresh);
            writeFile(fresh / "new", "");
        });
        QVERIFY(isFile(scratch.path() / "model/new"));
        QCOMPARE(entryCount(scratch.path() / "model") + entryCount(scratch.path()), 2);
    }

    void refusesWhatItCannotReplace() {
        const Scratch scratch;
        const auto error = [](const fs::path& path) { return fileErrorOf([&] { writeFileAtomically(path, "new"); }); };
        const fs::path file = scratch.write("folder/file", "old");
        fs::permissions(file, fs::perms::owner_read);
        VERIFY_CONTAINS(error(file), "file: cannot be written: it is read-only");
        VERIFY_CONTAINS(error(file.parent_path()), "it is a folder");
        VERIFY_CONTAINS(error(scratch.path() / "gone/file"), "its folder does not exist");
        QCOMPARE(readFile(file), "old");
    }

    void aFullDiskLeavesTheOldFile() {
        const Scratch scratch;
        const fs::path file = scratch.write("file", "old");
        const std::string error = withFileSizeLimit(
            100, [&] { return fileErrorOf([&] { writeFileAtomically(file, std::string(1000, 'x')); }); });
        QCOMPARE(error, file.string() + ": cannot be written: file too large");
        QCOMPARE(readFile(file), "old");
        QCOMPARE(entryCount(scratch.path()), 1);
    }

    void aKillLeavesTheOldFile() {
        const Scratch scratch;
        const fs::path file = scratch.write("file", "old");
        const pid_t child = ::fork();
        if (child == 0) {
            replaceAtomically(file, [](const fs::path& fresh) {
                writeFile(fresh, "half");
                std::raise(SIGKILL);
            });
        }
        int status = 0;
        QCOMPARE(::waitpid(child, &status, 0), child);
        QVERIFY(WIFSIGNALED(status));
        QCOMPARE(readFile(file), "old");

        QCOMPARE(entryCount(scratch.path()), 2);
        writeFileAtomically(file, "new");
        QCOMPARE(entryCount(scratch.path()), 1);
    }

    void aSignalLeavesNothingBehind() {
        for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
            const Scratch scratch;
            const fs::path file = scratch.write("model/file", "old");
            // The child's list is a copy of ours, and this folder is to be looked at afterwards.
            CleanUpList().forgetFolder(scratch.path());
            const pid_t child = ::fork();
            if (child == 0) {
                std::signal(signal, SIG_DFL);
                cleanUpOnSignals();
                const TemporaryFolder temporary(scratch.path());
                fileErrorOf([&] {
                    replaceAtomically(file.parent_path(), [&](const fs::path& fresh) {
                        fs::create_directory(fresh);
                        std::raise(signal);
                        for (int i = 0; i < 100'000; ++i) {
                            writeFile(fresh / std::to_string(i), "busy");
                        }
                    });
                });
                std::_Exit(0);
            }
            int status = 0;
            QCOMPARE(::waitpid(child, &status, 0), child);
            QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == signal);
            QCOMPARE(readFile(file), "old");
            QCOMPARE(entryCount(scratch.path()) + entryCount(file.parent_path()), 2);
        }
    }

    void leavesOtherWritersAndHiddenFoldersAlone() {
        const Scratch scratch;
        const fs::path mine = scratch.write(".jitscope-backup/notes", "mine");
        replaceAtomically(scratch.path() / "slow", [&](const fs::path& fresh) {
            writeFile(fresh, "slow");
            writeFileAtomically(scratch.path() / "quick", "quick");
        });
        QCOMPARE(readFile(scratch.path() / "slow"), "slow");
        QVERIFY(isFile(mine));
    }

    void filesThatBelongTogetherFailTogether() {
        const Scratch scratch;
        const fs::path first = scratch.write("first", "old");
        const std::string error = fileErrorOf([&] {
            Replacement together;
            for (const fs::path& path : {first, scratch.path() / "gone/second"}) {
                together.add(path, [](const fs::path& fresh) { writeFile(fresh, "new"); });
            }
            together.commit();
        });
        VERIFY_CONTAINS(error, "second: cannot be written");
        QCOMPARE(readFile(first), "old");
        QCOMPARE(entryCount(scratch.path()), 1);
    }
};
JITSCOPE_TEST(AtomicWriteTest);

} // namespace jitscope::test

#include "atomic_write_test.moc"
