#include "engine/graph/basics/error.h"
#include "tests/canvas/canvas_support.h"
#include "tests/support/test.h"
#include "ui/canvas/exports/picture_export.h"
#include "ui/canvas/scene/picture_request.h"

#include <QProcess>
#include <QXmlStreamReader>

namespace jitscope::test {
namespace {

QByteArray contentOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

/// The words in an SVG file, or nothing if it is malformed.
QStringList textsOf(const QByteArray& svg) {
    QStringList texts;
    QXmlStreamReader reader(svg);
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text") {
            texts << reader.readElementText();
        }
    }
    return reader.hasError() ? QStringList() : texts;
}

QString examplePath(const char* name) {
    return sourcePath(std::string("resources/examples/") + name + ".pbtxt").c_str();
}

/// The exit status, or -1. The program sees no variables but these: no display, and no other program on its path.
int exportWithoutDisplay(const QString& model, const QString& file, const QStringList& options = {},
                         const QStringList& environment = {"LANG=C.UTF-8"}) {
    QProcess program;
    program.setEnvironment(environment);
    program.start(QCoreApplication::applicationDirPath() + "/jitscope",
                  QStringList{"export", model, "-o", file} + options);
    return program.waitForFinished(120'000) && program.exitStatus() == QProcess::NormalExit ? program.exitCode() : -1;
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void exportsKeepNamesAsText() {
        Easel easel(sketchModel("x = Placeholder(); <b>&lt\"\\\\N = Neg(x)"), plainProject());
        const QString name = "<b>&lt\"\\N";
        const QTemporaryDir folder;
        for (const char* file : {"g.svg", "g.PNG", "g.pdf", "g.dot"}) {
            easel.view.pictureExporter(folder.filePath(file), PictureExtent::WholeGraph)();
        }
        QVERIFY(textsOf(contentOf(folder.filePath("g.svg"))).contains(name));
        QVERIFY(QImage(folder.filePath("g.PNG")).height() > easel.scene().bounds().height());
        QVERIFY(contentOf(folder.filePath("g.pdf")).startsWith("%PDF"));
        QProcess dot;
        dot.start("dot", {"-Tsvg", folder.filePath("g.dot")});
        QVERIFY(dot.waitForFinished(120'000));
        QVERIFY(textsOf(dot.readAllStandardOutput()).contains(name));

        QVERIFY_THROWS_EXCEPTION(Error, easel.view.pictureExporter(folder.filePath("g.bmp"), PictureExtent::View)());
        QVERIFY_THROWS_EXCEPTION(Error, easel.view.pictureExporter(folder.filePath("no/g.svg"), PictureExtent::View)());
    }

    void exportOfTheViewLeavesTheRestOut() {
        Easel easel(sketchModel(layerChain("g", 200)), plainProject());
        easel.trigger("openAll");
        easel.view.reveal(easel.node("g_0/neg"));
        easel.settle();
        const QTemporaryDir folder;
        easel.view.pictureExporter(folder.filePath("view.svg"), PictureExtent::View)();
        easel.view.pictureExporter(folder.filePath("all.svg"), PictureExtent::WholeGraph)();
        const QStringList part = textsOf(contentOf(folder.filePath("view.svg")));
        QVERIFY(part.contains("g_0") && !part.contains("g_199"));
        QVERIFY(textsOf(contentOf(folder.filePath("all.svg"))).contains("g_199"));
    }

    void exportsFromTheCommandLineWithoutADisplay() {
        const QTemporaryDir folder;
        const auto run = [&](const QString& file, const QStringList& options) {
            return exportWithoutDisplay(examplePath("tour"), folder.filePath(file), options);
        };
        QCOMPARE(run("g.png", {"--theme", "dark"}), 0);
        QCOMPARE(QImage(folder.filePath("g.png")).pixelColor(1, 1), Theme::dark().background);
        QCOMPARE(run("g.svg", {"--colour", "op-family", "--levels", "all"}), 0);
        QVERIFY(textsOf(contentOf(folder.filePath("g.svg"))).contains("Elementwise"));
        QCOMPARE(run("g.dot", {"--view", "clusters", "--levels", "0"}), 0);
        QVERIFY(contentOf(folder.filePath("g.dot")).contains("label=\"cluster_0"));
        QCOMPARE(run("g.pdf", {"--levels", "many"}), 2);
        QVERIFY(!QFile::exists(folder.filePath("g.pdf")));
    }

    void sameInputGivesTheSameBytes_data() {
        QTest::addColumn<QString>("file");
        for (const char* file : {"g.svg", "g.png", "g.dot", "g.html"}) {
            QTest::newRow(file) << file;
        }
    }
    void sameInputGivesTheSameBytes() {
        QFETCH(QString, file);
        const QTemporaryDir first;
        const QTemporaryDir second;
        const QString model = examplePath("training_step");
        QCOMPARE(exportWithoutDisplay(model, first.filePath(file), {"--levels", "all"}), 0);
        QCOMPARE(
            exportWithoutDisplay(model, second.filePath(file), {"--levels", "all"},
                                 {"LC_ALL=de_DE.UTF-8", "QT_SCALE_FACTOR=2", "QT_FONT_DPI=144", "OMP_NUM_THREADS=1"}),
            0);
        QVERIFY(contentOf(first.filePath(file)).size() > 1000);
        QVERIFY(contentOf(first.filePath(file)) == contentOf(second.filePath(file)));
    }

    void windowDrawsWhatTheCommandDoesWhateverCameBefore() {
        Easel easel(exampleModel("tour"), {});
        for (const char* action : {"closeAll", "showConstants", "openAll", "showConstants", "openAll"}) {
            easel.trigger(action);
        }
        const QTemporaryDir folder;
        easel.view.pictureExporter(folder.filePath("window.svg"), PictureExtent::WholeGraph)();
        QCOMPARE(exportWithoutDisplay(examplePath("tour"), folder.filePath("command.svg"), {"--levels", "all"}), 0);
        QVERIFY(contentOf(folder.filePath("window.svg")) == contentOf(folder.filePath("command.svg")));
    }

    void firstLayoutIsTheLast() {
        GraphView view;
        std::set<std::shared_ptr<const Scene>> scenes;
        connect(&view.canvas(), &Canvas::frameArrived, this, [&] { scenes.insert(view.canvas().picture().scene); });
        view.setAnalysis(analyse(exampleModel("tour"), {}));
        QTRY_VERIFY_WITH_TIMEOUT(view.isPictureReady(), 120'000);
        scenes.erase(nullptr);
        QCOMPARE(scenes.size(), 1);
        QVERIFY(view.canvas().picture().shapes);
        view.canvas().disconnect(this);
    }
};

JITSCOPE_TEST(ExportTest);

} // namespace jitscope::test

#include "export_test.moc"
