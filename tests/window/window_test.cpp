#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "tests/window/driver.h"
#include "ui/canvas/colours/theme.h"
#include "ui/document/background_job.h"
#include "ui/document/qt_text.h"
#include "ui/window/examples.h"

#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include <QAbstractButton>
#include <QAccessible>
#include <QDockWidget>
#include <QMenuBar>
#include <QProcess>
#include <QThread>
#include <QToolBar>

namespace jitscope::test {
namespace {

QList<QAction*> menuActions(const MainWindow& window) {
    QList<QAction*> all = window.menuBar()->actions();
    for (qsizetype index = 0; index < all.size(); ++index) {
        if (const QMenu* menu = all[index]->menu()) {
            all += menu->actions();
        }
    }
    return all;
}

struct Outcome {
    int status = -1;
    QString errors;
};

/// The program itself, on a machine without a display.
Outcome runProgram(const QStringList& arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
        environment.remove(variable);
    }
    QProcess program;
    program.setProcessEnvironment(environment);
    program.start(QCoreApplication::applicationDirPath() + "/jitscope", arguments);
    program.waitForFinished(-1);
    return {program.exitStatus() == QProcess::NormalExit ? program.exitCode() : -1, program.readAllStandardError()};
}

std::string twoSignatures() {
    const auto signature = [](const char* name, const char* output) {
        return concat("signature_def { key: '", name,
                      "' value { inputs { key: 'x' value { name: 'x:0' dtype: DT_FLOAT } }",
                      " outputs { key: 'y' value { name: '", output, "' dtype: DT_FLOAT } } } }");
    };
    const auto graph = [&](const char* tag, const char* head) {
        return concat("meta_graphs { meta_info_def { tags: '", tag, "' } graph_def { ", chainModel(head), " } ",
                      signature("serving_default", concat(head, "/e:0").c_str()), signature("encode", "encoder/e:0"),
                      " }");
    };
    return concat("saved_model_schema_version: 1 ", graph("serve", "head"), graph("train", "loss"));
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void welcomePageOpensEveryExample() {
        Driver user;
        QVERIFY(!examples().isEmpty());
        for (const Example& example : examples()) {
            QVERIFY(!example.description.isEmpty());
            user.click(example.title);
            QVERIFY2(user.document().isOpen(), qPrintable(user.banner("open")));
            user.press("Ctrl+W");
        }
        user.chooseMenu({"File", "Open Recent", "Clear"});
        QVERIFY(user.window.findChild<QAbstractButton*>(examples().front().file) == nullptr);
    }

    void graphSignatureFunctionAndLoaderAreChosen() {
        Driver user;
        user.open(user.write("saved_model.pbtxt", twoSignatures()));
        QCOMPARE(user.find<QAbstractButton>("What is run").text(),
                 "Graph 1 of 2, Signature serving_default, run in a session");
        user.chooseFromButton("What is run", {"Signature encode"});
        QCOMPARE(user.document().analysis()->summary.ops, 5U);
        user.chooseMenu({"Model", "What Is Run", "Graph", "train"});
        QVERIFY(user.node("loss/a"));
        user.click("Undo");
        user.click("Undo");
        QCOMPARE(user.document().analysis()->summary.ops, 11U);

        user.open(user.write("call.pbtxt", callModel(false)));
        user.chooseFromButton("What is run", {"Function", "inner"});
        QVERIFY(user.node("log"));
        user.chooseFromButton("What is run", {"What the Model Suggests"});
        user.chooseFromButton("What is run", {"In a Session"});
        QCOMPARE(user.project().settings.entry.loader, Loader::Session);
    }

    void longWorkShowsProgressAndIsCancelled() {
        Driver user;
        user.openChain();
        user.document().analysisJob().start([](const Job& job) -> BackgroundJob::Delivery {
            for (;;) {
                job.report("waiting", 0.5);
                QThread::msleep(5);
            }
        });
        waitFor("the progress", [&] { return user.window.findChild<QWidget*>("Activity")->isVisible(); });
        waitFor("the stage", [&] { return user.label("Activity") == "Analysing: waiting"; });
        user.click("Cancel Work");
        QVERIFY(user.banner("analysis").contains("cancelled"));
        user.click("Analyse Again");
        QVERIFY(user.document().isAnalysisCurrent());
    }

    void everyActionIsInAMenuWithItsOwnShortcut() {
        Driver user;
        user.openChain();
        const QList<QAction*> inMenus = menuActions(user.window);
        for (const QToolBar* bar : user.window.findChildren<QToolBar*>()) {
            for (const QAction* action : bar->actions()) {
                QVERIFY2(action->text().isEmpty() || inMenus.contains(action), qPrintable(action->text()));
            }
        }
        QSet<QKeySequence> taken;
        for (const QAction* action : inMenus) {
            for (const QKeySequence& shortcut : action->shortcuts()) {
                QVERIFY2(!taken.contains(shortcut), qPrintable(action->text() + " " + shortcut.toString()));
                taken.insert(shortcut);
            }
        }
    }

    void everyControlHasAnAccessibleName() {
        Driver user;
        user.openExample("compile_region");
        for (QWidget* widget : user.window.findChildren<QWidget*>()) {
            const bool isPartOfAnother =
                widget->focusProxy() != nullptr || widget->inherits("QTabBar") || widget->window() != &user.window;
            if ((widget->focusPolicy() & Qt::TabFocus) != 0 && widget->isVisible() && !isPartOfAnother) {
                QVERIFY2(!QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty(),
                         widget->metaObject()->className());
            }
        }
    }

    void layoutAndThemeAreRemembered() {
        const QTemporaryDir folder;
        const QString file = folder.filePath("window.ini");
        const auto opsDock = [](Driver& user) { return user.window.findChild<QDockWidget*>("ops"); };
        {
            Driver user({}, file);
            writeFileAtomically(pathFromQt(folder.filePath("chain.pbtxt")), chainModel());
            user.open(folder.filePath("chain.pbtxt"));
            user.chooseMenu({"Window", "Theme", "Dark"});
            user.chooseMenu({"Window", "Lock Panels"});
            user.showPanel("Ops");
            QTest::mouseClick(opsDock(user)->findChild<QAbstractButton*>("qt_dockwidget_closebutton"), Qt::LeftButton);
            QVERIFY(opsDock(user)->isHidden());
            user.press("Ctrl+Q");
            QVERIFY(!user.window.isVisible());
        }
        BackgroundJob::waitForAll();
        QVERIFY(!Preferences::load(file).panelsAreLocked);
        Driver user(Preferences::load(file), file);
        QVERIFY(Theme::of(user.window.palette()).isDark);
        user.click("chain.pbtxt");
        QVERIFY(opsDock(user)->isHidden() && user.isInFront("clusters") != user.isInFront("changes"));
        user.chooseMenu({"Window", "Reset Layout"});
        QVERIFY(!user.isInFront("clusters") && !user.isInFront("changes"));
        QVERIFY(user.rows("Ops").contains("Softmax"));
    }

    void theGraphHasMostOfALaptopsScreen() {
        Driver user;
        user.window.resize(1280, 720);
        user.openExample("tour");
        QCOMPARE(user.window.size(), QSize(1280, 720));
        const QWidget& canvas = user.window.view().canvas();
        const QSize atFirst = canvas.size();
        QVERIFY(atFirst.width() * atFirst.height() >= 0.55 * 1280 * 720);
        QVERIFY(user.isInFront("problems"));
        user.press("B");
        QVERIFY(user.isInFront("scopes"));
        QCOMPARE(canvas.size(), atFirst);
        user.press("Ctrl+F");
        user.type("head");
        QVERIFY(user.isInFront("search"));
        user.press("Esc");
        QCOMPARE(canvas.size(), atFirst);
        user.press("F9");
        QCOMPARE(canvas.width(), 1280);
        user.press("F8");
        QVERIFY(user.isInFront("problems"));
    }

    void firstVersionOfPreferencesIsRead() {
        const Preferences stored = Preferences::load(pathToQt(sourcePath("tests/window/fixtures/preferences_v1.ini")));
        QCOMPARE(stored.appearance, Appearance::Dark);
        QCOMPARE(stored.recentFiles, (QStringList{"/models/a, b/é.jitscope", "/models/resnet50"}));
        QCOMPARE(stored.python, "/opt/venv/bin/python");
        QVERIFY(!stored.panelsAreLocked && !stored.measuresGains);
        Driver user(stored);
        user.openChain();
        QVERIFY(user.window.findChild<QDockWidget*>("ops")->isHidden());
        QVERIFY(user.window.findChild<QDockWidget*>("scopes")->isVisible());
    }

    void newerAndBrokenPreferencesGiveTheDefaults() {
        const QTemporaryDir folder;
        const QString file = folder.filePath("window.ini");
        const std::string newer = "[General]\nversion=2\ntheme=dark\n";
        writeFileAtomically(pathFromQt(file), newer);
        QVERIFY(Preferences::load(file) == Preferences());
        Preferences().save(file);
        QCOMPARE(readFile(pathFromQt(file)), newer);

        const QString broken = folder.filePath("broken.ini");
        writeFileAtomically(pathFromQt(broken), "[General]\ntheme=7\nlayout=AAAA/wAAAAD9\ngeometry=\1\2\n[[[");
        Driver user(Preferences::load(broken));
        user.openChain();
        QVERIFY(user.rows("Ops").contains("Softmax"));
    }

    void withoutADisplayTheProgramSaysWhatToDo() {
        const Outcome outcome = runProgram({});
        QCOMPARE(outcome.status, 2);
        QVERIFY(outcome.errors.contains("no display") && outcome.errors.contains("--screenshot"));
    }

    void screenshotNeedsNoDisplay() {
        const QTemporaryDir folder;
        const QString picture = folder.filePath("window.png");
        const Outcome missing = runProgram({folder.filePath("absent.pb"), "--screenshot", picture});
        QCOMPARE(missing.status, 2);
        QVERIFY(missing.errors.contains("absent.pb") && !QFile::exists(picture));
        const Outcome outcome = runProgram({pathToQt(sourcePath("resources/examples/tour.pbtxt")), "--screenshot",
                                            picture, "--size", "1200x800", "--theme", "dark"});
        QCOMPARE(outcome.errors, "");
        QCOMPARE(outcome.status, 0);
        QCOMPARE(QImage(picture).size(), QSize(1200, 800));
        QVERIFY(QImage(picture).pixelColor(600, 5).lightness() < 100);
    }
};

JITSCOPE_TEST(WindowTest);

} // namespace jitscope::test

#include "window_test.moc"
