#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "tests/window/driver.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/window/measure/measurements.h"

#include <QDir>
#include <QJsonObject>

namespace jitscope::test {
namespace {

QString fixture(const char* name) { return pathToQt(sourcePath(concat("tests/live/fixtures/", name))); }

/// The model of callModel(), as traced from the script at that path.
std::string tracedModel(const QString& script) {
    const auto trace = [](const char* key, int line, const char* function) {
        return concat("traces { key: '", key, "' value { file_line_cols { file_index: 0 line: ", line, " func: '",
                      function, "' } } }");
    };
    QString model = toQt(callModel(true));
    model.replace("'inner'", "'__inference_<lambda>_3786'");
    return concat(model.toStdString(), " debug_info { files: '", script.toStdString(), "' ",
                  trace("nested@outer", 1, "step"), trace("log@__inference_<lambda>_3786", 2, "<lambda>"), " }");
}

} // namespace

/// Jobs that take a user through several parts of the window.
class JourneyTest : public QObject {
    Q_OBJECT

private slots:
    void aBlockerLeadsToTheUsersLineInTheirEditor() {
        Driver user({.measuresGains = false, .editor = "cp {file} {file}.at_{line}"});
        const QString script = user.write("my train.py", "y = inner(x)\n    return tf.linalg.logm(x)  # <b>\n");
        user.open(user.write("call.pbtxt", tracedModel(script)));
        QCOMPARE(user.caption("Will it compile?"), "No: 1 blocker");
        const Row& row = user.find<RowView>("Problems").rows().front();
        QCOMPARE(row.cells[0].text + " at " + row.cells[1].text, "MatrixLogarithm: No XLA kernel at my train.py:2");
        QCOMPARE(user.caption("Next step"), "Show the Blocker");
        user.click("Next step");
        QCOMPARE(user.selectedNames(), QStringList{"call/nested/log"});
        const QString page = user.details("Problem details");
        QVERIFY2(page.contains("my train.py:1  in step\ny = inner(x)\nnested  in outer\n"
                               "my train.py:2  in <lambda>\nreturn tf.linalg.logm(x)  # <b>\nlog  in <lambda>"),
                 qPrintable(page));
        user.clickLink("Problem details", "my train.py:2");
        waitFor("the editor", [&] { return QFile::exists(script + ".at_2"); });

        QVERIFY(QFile::remove(script));
        user.clickLink("Problem details", "my train.py:2");
        QVERIFY(user.banner("editor").contains("is not on this machine"));
    }

    void aProfileGivesTimesAndCompilations() {
        Driver user;
        user.open(fixture("serving.xplane.pb"));
        QVERIFY(user.banner("open").contains("Open its model first"));
        user.open(fixture("serving.pb.gz"));
        user.drop(fixture("serving.xplane.pb"));
        user.settle();
        QVERIFY2(user.label("Summary of the profile").contains("5 compilations in"),
                 qPrintable(user.label("Summary of the profile")));
        QCOMPARE(user.window.view().colourMode(), ColourMode::ProfileTime);
        const GraphView::Seconds seconds = user.window.view().seconds(ColourMode::ProfileTime);
        QVERIFY((*seconds)[user.node("PartitionedCall/text/AsString")] > 0);
        user.clickRow("Profile", "cluster_0");
        QVERIFY(user.selectedNames().contains("PartitionedCall/first/Tanh"));
        user.clickRow("Profile", "cluster_1");
        QVERIFY(user.selectedNames().contains("PartitionedCall/second/Softmax"));

        user.click("Scopes Only");
        QVERIFY(user.label("Summary of the profile")
                    .contains("has 2 clusters and the prediction 0, so they cannot be matched"));
        user.chooseMenu({"File", "Open Profile"});
        user.chooseFile(user.write("empty.xplane.pb", "text"));
        QVERIFY(user.banner("open").contains("it records no op"));
        user.press("Ctrl+Z");
        user.openChain();
        QVERIFY(user.window.view().seconds(ColourMode::ProfileTime) == nullptr);
    }

    void theViewTheSelectionAndTheInputsComeBack() {
        const QTemporaryDir folder;
        const QString settings = folder.filePath("window.ini");
        const QString model = folder.filePath("chain.pbtxt");
        const QString input = folder.filePath("x.npy");
        writeFile(pathFromQt(model), chainModel());
        writeFile(pathFromQt(input), toNpy(Tensor::zeros(DataType::Float32, {2, 3})));
        QJsonObject view;
        {
            Driver user({.measuresGains = false}, settings);
            user.open(model);
            user.select("head/c");
            user.press("Ctrl+3");
            user.press("Ctrl++");
            user.showPanel("Run");
            user.click("Input from File");
            user.chooseFile(input);
            QCOMPARE(user.window.measurements().setUp().inputs.given.at("x"), input.toStdString());
            view = user.window.view().savedView();
            user.press("Ctrl+Q");
        }
        BackgroundJob::waitForAll();
        Driver user({.measuresGains = false}, settings);
        for (int visit = 0; visit < 2; ++visit) {
            user.open(model);
            QCOMPARE(user.window.view().viewMode(), ViewMode::Clusters);
            QCOMPARE(user.window.view().savedView(), view);
            QCOMPARE(user.selectedNames(), QStringList{"head/c"});
            user.showPanel("Run");
            QCOMPARE(user.find<RowView>("Values of the run").rows().front().children.front().cells[2].text, "x.npy");
            user.openExample("tour");
            QVERIFY(user.document().selection().empty() && user.window.measurements().setUp().inputs.given.empty());
        }
    }

    void firstVersionOfAVisitIsReadAndOthersAreLeftAlone() {
        const QTemporaryDir folder;
        const QString model = folder.filePath("chain.pbtxt");
        writeFile(pathFromQt(model), chainModel());
        const auto visit = [&] {
            Driver user({.measuresGains = false}, folder.filePath("window.ini"));
            user.open(model);
            const QStringList selected = user.selectedNames();
            user.press("Ctrl+Q");
            BackgroundJob::waitForAll();
            return selected;
        };
        visit();
        const std::filesystem::path file =
            pathFromQt(QDir(folder.filePath("visits")).entryInfoList({"*.json"}).front().filePath());
        writeFileAtomically(file, readFile(sourcePath("tests/window/fixtures/visit_v1.json")));
        QCOMPARE(visit(), QStringList{"head/c"});
        writeFileAtomically(file, "{\"version\": [");
        QCOMPARE(visit(), QStringList());
        const std::string newer = R"({"version": 2, "selection": ["head/c"]})";
        writeFileAtomically(file, newer);
        QCOMPARE(visit(), QStringList());
        QCOMPARE(readFile(file), newer);
    }
};

JITSCOPE_TEST(JourneyTest);

} // namespace jitscope::test

#include "journey_test.moc"
