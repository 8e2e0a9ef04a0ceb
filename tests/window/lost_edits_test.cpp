#include "engine/formats/disk/files.h"
#include "engine/predict/anchors/following.h"
#include "engine/scopes/project_file.h"
#include "tests/window/driver.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/window/disk_watcher.h"

#include <QApplication>
#include <QDir>
#include <QMessageBox>

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;
using Ops = std::set<std::string>;

/// What several windows of one user share. A window that is destroyed without being closed stands for a crash.
class Home {
public:
    Home() {
        writeFileAtomically(pathFromQt(model), chainModel());
        saveProject(pathFromQt(project), pathFromQt(model), {});
    }

    [[nodiscard]] std::unique_ptr<Driver> start(const QString& file = {}) const {
        // The workers of a window that has ended would have ended with its process.
        BackgroundJob::waitForAll();
        auto user = std::make_unique<Driver>(Preferences{.measuresGains = false}, folder.filePath("window.ini"));
        if (!file.isEmpty()) {
            user->open(file);
        }
        return user;
    }

    [[nodiscard]] qsizetype backupCount() const { return QDir(backups).entryList({"*.jitscope"}).size(); }
    [[nodiscard]] Ops savedOps() const { return loadProject(pathFromQt(project)).project.excludedOps; }

    const QTemporaryDir folder;
    const QString model = folder.filePath("chain.pbtxt");
    const QString project = folder.filePath("edits.jitscope");
    const QString backups = folder.filePath("unsaved");
};

void untick(Driver& user, const char* op) {
    user.settle();
    user.clickRow("Ops", op, true);
}

QString question(Driver& user) {
    waitFor("a question", [] { return qobject_cast<QMessageBox*>(QApplication::activeModalWidget()) != nullptr; });
    user.settle();
    return qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->text();
}

void waitUntilWatching(Driver& user) {
    user.settle();
    QVERIFY(std::ranges::any_of(user.window.findChildren<DiskWatcher*>(), &DiskWatcher::isWatching));
}

} // namespace

class LostEditsTest : public QObject {
    Q_OBJECT

private slots:
    void editsComeBackInTheirProject() {
        const Home home;
        untick(*home.start(home.project), "Softmax");

        const auto user = home.start();
        QVERIFY(user->banner("backup").contains("edits to edits.jitscope"));
        user->click("Restore");
        QCOMPARE(user->clusterCount(), 2U);
        QVERIFY(user->window.isWindowModified());
        QCOMPARE(home.backupCount(), 1);
        user->press("Ctrl+S");
        QVERIFY(home.savedOps() == Ops{"Softmax"});
        waitFor("the backup to go", [&] { return QDir(home.backups).isEmpty(); });
    }

    void anOfferOutlastsReloadsAndOtherCrashes() {
        const Home home;
        untick(*home.start(home.model), "Softmax");
        {
            const auto user = home.start(home.model);
            user->press("Ctrl+Shift+R");
            user->click("Restore");
        }
        const auto user = home.start();
        user->openExample("tour");
        QCOMPARE(user->banner("backup"), "");
        user->open(home.model);
        user->click("Discard");
        QVERIFY(QDir(home.backups).isEmpty());
    }

    void anOrderlyEndLeavesNothing() {
        const Home home;
        auto user = home.start(home.model);
        untick(*user, "Softmax");
        waitFor("a backup", [&] { return home.backupCount() == 1; });
        user->press("Ctrl+Q");
        user->click("Discard");
        user.reset();
        QCOMPARE(home.start()->banner("backup"), "");
        QVERIFY(QDir(home.backups).isEmpty());
    }

    void windowsKeepTheirOwnBackups() {
        const Home home;
        auto first = home.start(home.model);
        untick(*first, "Softmax");
        waitFor("a backup", [&] { return home.backupCount() == 1; });
        auto second = home.start(home.model);
        QCOMPARE(second->banner("backup"), "");
        untick(*second, "Mul");
        waitFor("a second backup", [&] { return home.backupCount() == 2; });
        first.reset();
        second.reset();

        first = home.start(home.model);
        second = home.start(home.model);
        first->click("Restore");
        second->click("Restore");
        QCOMPARE(second->banner("backup"), "Another window has taken these edits.");
        second->press("Ctrl+Shift+R");
        second->click("Restore");
        QVERIFY((std::set{first->project().excludedOps, second->project().excludedOps}) ==
                (std::set{Ops{"Softmax"}, Ops{"Mul"}}));
    }

    void backupsOfVersion1AreRead() {
        const Home home;
        fs::copy(sourcePath("tests/window/fixtures/unsaved_v1"), pathFromQt(home.backups));
        const fs::path newer = pathFromQt(home.backups) / "newer.jitscope";
        writeFile(newer, R"({"version": 999, "model": "../chain.pbtxt"})");
        const auto user = home.start(home.model);
        user->click("Restore");
        QVERIFY(user->project().excludedOps == Ops{"Softmax"});
        QCOMPARE(user->document().projectFile(), pathFromQt(home.project));
        QCOMPARE(user->banner("backup"), "");
        QVERIFY(isFile(newer));
    }

    void aBackupThatFailsIsReported() {
        const Home home;
        writeFile(pathFromQt(home.backups), "in the way");
        const auto user = home.start(home.model);
        untick(*user, "Softmax");
        waitFor("the warning", [&] { return user->banner("no-backup").contains("would not survive a crash"); });
    }

    void aStrokeInFlightIsAskedAbout() {
        const Home home;
        const auto user = home.start(home.project);
        user->document().editInBackground("Untick",
                                          {{.kind = Edit::Kind::CompileOp, .subject = "Mul", .value = false}});
        user->press("Ctrl+Q");
        QVERIFY(question(*user).startsWith("Save your scopes"));
        user->click("Save");
        QVERIFY(home.savedOps() == Ops{"Mul"});
    }

    void aStrokeInFlightStopsOpening() {
        const Home home;
        const auto user = home.start(home.model);
        user->window.open({.path = pathFromQt(home.project)});
        user->document().editInBackground("Untick",
                                          {{.kind = Edit::Kind::CompileOp, .subject = "Mul", .value = false}});
        user->settle();
        QVERIFY(user->project().excludedOps == Ops{"Mul"});
    }

    void twoWindowsOnOneProject() {
        const Home home;
        const auto first = home.start(home.project);
        const auto second = home.start(home.project);
        untick(*first, "Softmax");
        const fs::file_time_type before = fs::last_write_time(pathFromQt(home.project));
        first->press("Ctrl+S");
        waitFor("the news", [&] { return second->banner("project").contains("changed by another window"); });
        QVERIFY(!second->window.isWindowModified());
        QCOMPARE(first->banner("project"), "");

        // A file system with coarse times could do this.
        fs::last_write_time(pathFromQt(home.project), before);
        untick(*second, "Mul");
        second->press("Ctrl+S");
        QVERIFY(question(*second).contains("has changed on disk"));
        QVERIFY(home.savedOps() == Ops{"Softmax"});
        second->click("Overwrite");
        QVERIFY(home.savedOps() == Ops{"Mul"});
        QCOMPARE(second->banner("project"), "");

        waitFor("the overwritten edits to count as unsaved", [&] { return first->window.isWindowModified(); });
        waitFor("their backup", [&] { return home.backupCount() == 1; });
    }

    void aDeletedProjectCountsAsUnsaved() {
        const Home home;
        saveProject(pathFromQt(home.project), pathFromQt(home.model), {.excludedOps = {"Softmax"}});
        const auto user = home.start(home.project);
        user->settle();
        QVERIFY(QFile::remove(home.project));
        waitFor("the news", [&] { return user->banner("project").contains("moved or deleted"); });
        QVERIFY(user->window.isWindowModified());
        user->press("Ctrl+S");
        QVERIFY(home.savedOps() == Ops{"Softmax"});
    }

    void otherScopesDoNotBelongToTheOpenedProject() {
        const Home home;
        const fs::path other = pathFromQt(home.folder.filePath("other.jitscope"));
        saveProject(other, {}, {.excludedOps = {"Mul"}});
        const auto user = home.start();
        user->window.open({.path = pathFromQt(home.project), .scopesFile = other});
        user->settle();
        QVERIFY(user->project().excludedOps == Ops{"Mul"});
        QVERIFY(user->document().projectFile().empty());
    }

    void aModelThatChangesOnDisk_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("change");
        for (const char* file :
             {"saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"}) {
            for (const char* change : {"truncate", "replace", "remove"}) {
                QTest::addRow("%s %s", change, file) << file << change;
            }
        }
    }

    void aModelThatChangesOnDisk() {
        QFETCH(QString, file);
        QFETCH(QString, change);
        Driver user;
        const fs::path model = pathFromQt(user.path("model"));
        const fs::path changed = model / file.toStdString();
        fs::copy(sourcePath("tests/runtime/fixtures/keras"), model, fs::copy_options::recursive);
        user.open(user.path("model"));
        waitUntilWatching(user);
        if (change == "truncate") {
            fs::resize_file(changed, fs::file_size(changed) / 2);
        } else if (change == "replace") {
            writeFileAtomically(changed, readFile(sourcePath("tests/runtime/fixtures/tf2") / file.toStdString()));
        } else {
            fs::remove(changed);
        }
        waitFor("the news", [&] { return user.banner("reload").contains("has changed on disk"); });

        user.press("B");
        user.scribble();
        const Project painted = user.project();
        QVERIFY(!painted.scopes.empty());
        user.press("Ctrl+Return");
        user.press("Ctrl+E");
        user.chooseFile(user.path("out"));
        // The graph is in memory, and the variables are not.
        QCOMPARE(isFile(pathFromQt(user.path("out/saved_model.pb"))), file == "saved_model.pb");
        QCOMPARE(user.banner("export").contains("reload it, then export again"), file != "saved_model.pb");
        user.press("Ctrl+Shift+R");
        // Edits that another model has no place for are set aside, and kept.
        Project kept = user.project();
        trustNames(kept);
        QVERIFY(kept.scopes == painted.scopes);
    }
};

JITSCOPE_TEST(LostEditsTest);

} // namespace jitscope::test

#include "lost_edits_test.moc"
