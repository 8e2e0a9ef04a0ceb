#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/report/html_report.h"
#include "tests/live/simulated_bench.h"
#include "tests/window/driver.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/details_view.h"
#include "ui/window/measure/measurements.h"

#include <QLabel>
#include <QUndoStack>

#include "engine/explain/facts/units.h"
#include <atomic>
#include <thread>

namespace jitscope::test {
namespace {

/// What the benches of a window did, as seen from the GUI thread.
struct Log {
    std::atomic<int> made = 0;
    std::atomic<int> alive = 0;
    std::atomic<int> trials = 0;
    /// The trial of this number waits until it is stopped, or this changes.
    std::atomic<int> hangsAt = 0;
    std::atomic<bool> endedOnGuiThread = false;
    std::filesystem::path python;
};

class LoggedBench : public SimulatedBench {
public:
    explicit LoggedBench(std::shared_ptr<Log> log) : m_log(std::move(log)) {
        ++m_log->made;
        ++m_log->alive;
        // Compiling the middle of the chain costs far more than compiling the rest saves.
        costs["Softmax"] = {.plain = 1, .compiled = 8};
        lightOp = {.plain = 0.5, .compiled = 0.05};
        onStart = [this](const Prediction&, const Job& job) {
            for (const int number = ++m_log->trials; number == m_log->hangsAt;) {
                job.throwIfStopped();
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }
        };
    }
    ~LoggedBench() override {
        m_log->endedOnGuiThread = m_log->endedOnGuiThread || QThread::currentThread() == qApp->thread();
        --m_log->alive;
    }

private:
    std::shared_ptr<Log> m_log;
};

/// The chain model, before a simulated TensorFlow.
class Lab : public Driver {
public:
    explicit Lab(const std::function<void(SimulatedBench&)>& adjust = [](SimulatedBench&) {}) {
        window.measurements().setBenchFactory([kept = log, adjust](const std::filesystem::path& python) {
            kept->python = python;
            auto bench = std::make_unique<LoggedBench>(kept);
            adjust(*bench);
            return bench;
        });
        openChain();
    }

    void pressWithoutWaiting(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(&window, key, modifiers);
    }
    /// Returns once the trial of that number has begun, and will not end.
    void hangIn(int trial, Qt::KeyboardModifiers modifiers = {}) {
        log->hangsAt = trial;
        pressWithoutWaiting(Qt::Key_F5, modifiers);
        waitFor("the trial", [&] { return log->trials == trial; });
    }
    void paint(const QString& pattern) {
        select(pattern);
        press("Shift+B");
    }
    QString answers() { return details("Answers"); }
    QString report() const { return toQt(htmlReport(*document().analysis())); }
    QString conditions() { return label("Measured with").remove(QChar(0x200B)); }
    [[nodiscard]] const Colouring& colouring() const { return *window.view().canvas().picture().colouring; }
    [[nodiscard]] QString noteOn(const std::string& name) const {
        return colouring().noteOn(colouring().outline().itemOfPainted(node(name)));
    }

    std::shared_ptr<Log> log = std::make_shared<Log>();
};

#define VERIFY_SAYS(text, part) QVERIFY2((text).contains(part), qPrintable(text))

} // namespace

class MeasureTest : public QObject {
    Q_OBJECT

private slots:
    void theDockIsMadeWhenSeenAndClaimsNothingUnmeasured() {
        Lab user;
        QVERIFY(user.window.findChild<DetailsView*>("Answers") == nullptr);
        user.showPanel("Measure");
        QVERIFY(user.answers().startsWith("Will it compile?\n● Predicted, not measured"));
        VERIFY_SAYS(user.answers(), "Is it faster?\n● Not measured");
        VERIFY_SAYS(user.answers(), "Is it the same?\n● Not measured");
        QCOMPARE(user.log->made, 0);
    }

    void oneKeyMeasuresAStrokeWithTheWarmWorker() {
        Lab user;
        user.click("Scopes Only");
        user.press("F5");
        VERIFY_SAYS(user.answers(), "● Nothing was compiled");
        VERIFY_SAYS(user.answers(), "Is it the same?\n● Cannot tell");
        VERIFY_SAYS(user.conditions(), "TensorFlow 2.19.1 in /opt/env/bin/python, on the CPU");
        VERIFY_SAYS(user.conditions(), "is generated: float32 [2,3]");

        user.paint("encoder/");
        VERIFY_SAYS(user.answers(), "Is it faster?\n● Not measured\nBefore your last edits");
        user.press("F5");
        VERIFY_SAYS(user.answers(), "● Yes, as predicted");
        VERIFY_SAYS(user.answers(), "times as fast");
        VERIFY_SAYS(user.answers(), "Is it the same?\n● The same");
        QCOMPARE(user.log->made, 1);
        QCOMPARE(user.log->trials, 3);
    }

    void theHeaderLeadsFromTheFirstQuestionToTheExport() {
        Lab user;
        QCOMPARE(user.caption("Is it faster?"), "Not measured");
        QCOMPARE(user.label("Compiled"), "100% of work compiled");
        for (const char* step : {"Measure It", "Search for the Fastest", "Apply the Fastest"}) {
            QCOMPARE(user.caption("Next step"), step);
            user.click("Next step");
        }
        QCOMPARE(user.caption("Next step"), "Export");
        VERIFY_SAYS(user.caption("Is it faster?"), "times as fast");
        VERIFY_SAYS(user.label("Compiled"), "% of time compiled");
        user.click("jit_compile");
        user.paint("encoder/");
        QCOMPARE(user.caption("Is it faster?") + user.caption("Is it the same?"), "Not measuredNot measured");
    }

    void timesColourTheGraphOnlyWhileTheyHold() {
        Lab user;
        user.click("Scopes Only");
        user.paint("encoder/");
        user.press("F5");
        user.clickLink("Answers", "Colour by time without XLA");
        QVERIFY(user.noteOn("middle/softmax").endsWith("ms"));
        user.clickLink("Answers", "Colour by time won or lost");
        VERIFY_SAYS(user.noteOn("encoder/b"), "won");

        user.click("jit_compile");
        QCOMPARE(user.window.view().colourMode(), ColourMode::Cluster);
        QVERIFY(user.window.view().seconds(ColourMode::MeasuredTime) != nullptr);
        user.press("F5");
        VERIFY_SAYS(user.answers(), "times as slow");
        QCOMPARE(user.window.view().colourMode(), ColourMode::TimeWon);
        QVERIFY(user.noteOn("middle/softmax").endsWith("lost"));
        user.select("softmax");
        user.showPanel("Inspector");
        VERIFY_SAYS(user.details("Inspector"), "TensorFlow without XLA");
    }

    void aResultThatAnEditOvertookIsMarkedAndMeasuredAgainOnRequest() {
        Lab user;
        user.hangIn(2);
        user.document().edit("edit", {Edit::set("jit_compile_entry", true)});
        user.log->hangsAt = 0;
        user.settle();
        VERIFY_SAYS(user.answers(), "● Not measured\nBefore your last edits");
        user.press("Ctrl+Z");
        QVERIFY(!user.answers().contains("Before your last edits"));

        user.hangIn(3);
        user.document().undoStack().redo();
        user.pressWithoutWaiting(Qt::Key_F5);
        user.log->hangsAt = 0;
        user.settle();
        VERIFY_SAYS(user.answers(), "times as slow");
        QCOMPARE(user.log->made, 1);
    }

    void aTrialIsPreviewedAndAppliedAsOneStep() {
        Lab user;
        const Project before = user.project();
        const std::size_t clusters = user.clusterCount();
        user.press("Shift+F5");
        VERIFY_SAYS(user.answers(), "Fastest: ");
        QVERIFY(user.rows("Trials").size() > 3);

        user.clickRow("Trials", "jit_compile");
        QVERIFY(user.banner("preview").startsWith("Preview of “jit_compile"));
        QVERIFY(user.label("Summary").startsWith("Preview: jit_compile"));
        QCOMPARE(user.colouring().source().analysis->summary.mustCompileUnits, 1);
        QVERIFY(user.project() == before && !user.document().isModified());
        QVERIFY(user.document().currentAnalysis()({})->prediction->project == before);
        user.click("Dismiss");
        QCOMPARE(user.clusterCount(), clusters);

        user.clickRow("Trials", "jit_compile");
        user.click("Apply");
        QVERIFY(user.project().settings.jitCompile == true);
        QVERIFY(user.banner("preview").isEmpty());
        VERIFY_SAYS(user.answers(), "times as slow");
        user.press("Ctrl+Z");
        QVERIFY(user.project() == before && !user.document().undoStack().canUndo());
    }

    void anEditEndsThePreviewAndGoesToTheProject() {
        Lab user;
        user.press("Shift+F5");
        user.clickRow("Trials", "jit_compile");
        user.paint("encoder/");
        QVERIFY(!user.document().previewed());
        QCOMPARE(user.project().scopes.size(), 1);
        QVERIFY(!user.project().settings.jitCompile);
        QVERIFY(user.label("Caption of the trials").startsWith("Before your last edits"));
    }

    void theWinnerKeepsItsMeasurementsInTheFileAndTheReport() {
        Lab user;
        user.press("Shift+F5");
        const QStringList trials = user.rows("Trials");
        user.clickLink("Answers", "Apply the fastest");
        QVERIFY(live::isAsTuned(user.prediction()));
        VERIFY_SAYS(user.report(), "<h2>Measured</h2>");
        user.press("Ctrl+S");
        user.chooseFile(user.path("best.jitscope"));

        Lab later;
        later.open(user.path("best.jitscope"));
        QCOMPARE(later.rows("Trials"), trials);
        VERIFY_SAYS(later.answers(), "a step when it was tuned");
        later.click("jit_compile");
        QVERIFY(later.label("Caption of the trials").contains("of other edits"));
        VERIFY_SAYS(later.answers(), "Is it faster?\n● Not measured");
        VERIFY_SAYS(later.report(), "<h2>Measured earlier</h2>");
    }

    void trialsShowAsTheyEndAndStopKeepsThem() {
        Lab user;
        user.hangIn(5, Qt::ShiftModifier);
        waitFor("the trials", [&] {
            return user.window.isSettled() && user.window.measurements().results().tuned &&
                   user.window.measurements().results().tuned->result.candidates.size() == 4;
        });
        QTest::qWait(1);
        QCOMPARE(user.rows("Trials").size(), 4);
        user.click("Stop Measuring");
        QCOMPARE(user.label("State of the measurement"), "Stopped.");
        BackgroundJob::waitForAll();
        QCOMPARE(user.log->alive, 0);
        user.clickLink("Answers", "Apply the best so far");
        QCOMPARE(user.project().tuning->setUps.size(), 4);
    }

    void closingEndsTheBenchOffTheGuiThread() {
        for (const bool isBusy : {false, true}) {
            auto user = std::make_unique<Lab>();
            const std::shared_ptr<Log> log = user->log;
            isBusy ? user->hangIn(2) : user->press("F5");
            QCOMPARE(log->alive, 1);
            user.reset();
            BackgroundJob::waitForAll();
            QCOMPARE(log->alive, 0);
            QVERIFY(!log->endedOnGuiThread);
        }
    }

    void resultsOfAnEarlierModelAreMarkedOrGone() {
        Lab user;
        user.press("F5");
        user.press("Shift+F5");
        user.write("chain.pbtxt", chainModel("other"));
        user.press("Ctrl+Shift+R");
        VERIFY_SAYS(user.answers(), "● Not measured\nOf an earlier model");
        QVERIFY(!user.answers().contains("Apply"));
        QVERIFY(user.window.view().seconds(ColourMode::MeasuredTime) == nullptr);
        user.clickRow("Trials", "jit_compile");
        QVERIFY(!user.document().previewed());

        user.openExample("tour");
        user.showPanel("Measure");
        QVERIFY(!user.answers().contains("earlier"));
        BackgroundJob::waitForAll();
        QCOMPARE(user.log->alive, 0);
    }

    void bisectShowsTheCulpritAndKeepsItOut() {
        Lab user([](SimulatedBench& bench) { bench.culprits = {{"head/c"}}; });
        user.click("jit_compile");
        user.press("F5");
        VERIFY_SAYS(user.answers(), "● Different");
        user.clickLink("Answers", "Find the ops that differ");
        QCOMPARE(user.document().highlight(), std::vector{user.node("head/c")});
        VERIFY_SAYS(user.answers(), "one side has a NaN");
        VERIFY_SAYS(user.answers(), "instead of nan");

        user.clickLink("Answers", "Save a bug report");
        user.chooseFile(user.path("bug"));
        QVERIFY(isFile(pathFromQt(user.path("bug/reproduce.py"))));

        const int steps = user.document().undoStack().count();
        user.clickLink("Answers", "Compile ");
        QCOMPARE(user.document().undoStack().count(), steps + 1);
        QVERIFY(!compiledNodes(user.prediction())[user.node("head/c")]);
        VERIFY_SAYS(user.report(), "into a function with @tf.function(jit_compile=True)");
        user.press("F5");
        VERIFY_SAYS(user.answers(), "Is it the same?\n● The same");
    }

    void theSetUpReachesTheBench() {
        Lab user;
        user.press("F5");
        user.click("Set-up");
        user.fill("Python", "/other/python");
        user.fill("Input x", user.write("x.npy", toNpy(Tensor::zeros(DataType::Float32, {2, 3}))), false);
        user.press("F5");
        QCOMPARE(user.log->python, "/other/python");
        VERIFY_SAYS(user.conditions(), "is given: float32 [2,3]");

        user.click("Set-up");
        user.fill("Budget", "7");
        user.click("XLA may drop checks");
        user.fill("Input x", "5,3");
        QCOMPARE(user.window.measurements().setUp().budgetSeconds, 7.0);
        QVERIFY(user.window.measurements().setUp().mayDropChecks);
        user.click("Set-up");
        VERIFY_SAYS(user.answers(), "● Not measured\nWith another Python, target or inputs");
        user.press("F5");
        QVERIFY(user.answers().startsWith("● Could not verify"));
        VERIFY_SAYS(user.answers(), "[5,3]");

        user.click("Set-up");
        user.fill("Input x", "");
        user.fill("Requests", user.path("absent"));
        user.press("Shift+F5");
        QVERIFY(user.answers().startsWith("● Could not tune"));
        VERIFY_SAYS(user.answers(), "absent");
    }

    void anInputFileThatChangesIsReadAgain() {
        Lab user;
        user.showPanel("Measure");
        user.click("Set-up");
        Tensor value = Tensor::zeros(DataType::Float32, {2, 3});
        user.fill("Input x", user.write("x.npy", toNpy(value)));
        user.press("F5");
        user.press("F5");
        QCOMPARE(user.log->trials, 3);
        value.mutableValues<float>()[0] = 1;
        user.write("x.npy", toNpy(value));
        user.press("F5");
        QCOMPARE(user.log->trials, 5);
    }

    void aGpuIsOffered() {
        Lab user([](SimulatedBench& bench) { bench.hasGpu = true; });
        user.press("F5");
        user.click("Target the GPU");
        QCOMPARE(user.project().settings.target, Target::Gpu);
        VERIFY_SAYS(user.answers(), "Not measured");
        user.press("F5");
        VERIFY_SAYS(user.conditions(), "on the GPU");
    }

    void aMissingPythonIsNamed() {
        Driver user;
        user.openChain();
        user.showPanel("Measure");
        user.click("Set-up");
        user.fill("Python", user.path("no-python"));
        user.press("Ctrl+T");
        QVERIFY(user.details("Answers").startsWith("● Could not verify"));
        VERIFY_SAYS(user.details("Answers"), "no-python");
    }
};

JITSCOPE_TEST(MeasureTest);

} // namespace jitscope::test

#include "measure_test.moc"
