// Measures the whole window, offscreen and through real events, and exits with 1 if a figure misses its target.
//
//     benchmark_window MODEL [LARGE_MODEL...] [-- PEER COMMAND...]
//
// Only frames are measured on the large models. Starting is compared with the peer command, which should have
// TensorFlow cluster MODEL.
#include "engine/analysis/analysis.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/scopes/edits.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/window/main_window.h"

#include <QAction>
#include <QApplication>
#include <QMouseEvent>
#include <QProcess>
#include <QTemporaryDir>
#include <QTimer>

#include <cstdio>

namespace jitscope {
namespace {

using Times = std::vector<double>;

double median(Times times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

class Report {
public:
    /// A target of 0 is none.
    void add(const QString& what, double seconds, double target = 0) {
        const bool isMissed = target > 0 && seconds > target;
        m_hasMiss = m_hasMiss || isMissed;
        const QString verdict = QString::asprintf("  target %.0f%s", target * 1e3, isMissed ? ", MISSED" : "");
        std::printf("%-62s %8.1f ms%s\n", qPrintable(what), seconds * 1e3, target > 0 ? qPrintable(verdict) : "");
        std::fflush(stdout);
    }
    [[nodiscard]] bool hasMiss() const { return m_hasMiss; }

private:
    bool m_hasMiss = false;
};

double timeProgram(const QStringList& command, int runs) {
    Times times;
    for (int run = 0; run < runs; ++run) {
        QProcess program;
        const Stopwatch watch;
        program.start(command.front(), command.mid(1));
        if (!program.waitForFinished(-1) || program.exitCode() != 0) {
            qFatal("%s failed: %s", qPrintable(command.front()), program.readAllStandardError().constData());
        }
        times.push_back(watch.seconds());
    }
    return median(times);
}

void waitUntil(const std::function<bool()>& isDone) {
    QEventLoop loop;
    QTimer poll;
    poll.setTimerType(Qt::PreciseTimer);
    QObject::connect(&poll, &QTimer::timeout, &loop, [&] { isDone() ? loop.quit() : void(); });
    poll.start(1);
    loop.exec();
}

/// The longest gap between the ticks of a timer that is due every millisecond.
class StallMeter {
public:
    StallMeter() {
        m_timer.setTimerType(Qt::PreciseTimer);
        QObject::connect(&m_timer, &QTimer::timeout,
                         [this] { m_longest = std::max(m_longest, std::exchange(m_sinceTick, {}).seconds()); });
        m_timer.start(1);
    }
    double take() {
        m_sinceTick = {};
        return std::exchange(m_longest, 0);
    }

private:
    QTimer m_timer;
    Stopwatch m_sinceTick;
    double m_longest = 0;
};

/// Names the events that take long, so that a stall can be traced.
class WatchfulApplication : public QApplication {
public:
    using QApplication::QApplication;

    bool notify(QObject* receiver, QEvent* event) override {
        const char* name = receiver->metaObject()->className();
        const QEvent::Type type = event->type();
        const Stopwatch watch;
        const bool result = QApplication::notify(receiver, event);
        if (watch.seconds() > 0.02) {
            std::fprintf(stderr, "  %.0f ms in event %d of a %s\n", watch.seconds() * 1e3, int(type), name);
        }
        return result;
    }
};

class Session {
public:
    Session(const QString& model, Report& report) : m_report(report), m_canvas(m_window.view().canvas()) {
        m_window.resize(1920, 1080);
        m_window.show();
        settle();
        m_stalls.take();
        m_window.open({.path = pathFromQt(model)});
        settle();
        if (!m_window.document().isOpen()) {
            qFatal("Cannot open %s", qPrintable(model));
        }
        std::printf("%s: %zu nodes\n", qPrintable(model.section('/', -1)), outline().shown().graph().size());
    }

    void reportStall(const QString& during) { m_report.add("Longest stall while " + during, m_stalls.take(), 0.05); }

    /// The groups with the most children, and all on the way to them.
    void openGroups() {
        std::vector<ItemId> groups(outline().items().begin() + 1, outline().items().end());
        std::erase_if(groups, [&](ItemId id) { return !outline()[id].isGroup(); });
        std::ranges::stable_sort(groups, std::greater(), [&](ItemId id) { return outline()[id].children.size(); });
        groups.resize(std::min<std::size_t>(groups.size(), 30));
        m_stalls.take();
        Times times{0};
        for (const ItemId group : groups) {
            for (const ItemId id : outline().pathTo(group)) {
                if (!m_canvas.scene()->boxShowing(id).isOpen()) {
                    const QPointF position = bringIntoView(id);
                    const Stopwatch watch;
                    send(QEvent::MouseButtonDblClick, position);
                    send(QEvent::MouseButtonRelease, position);
                    waitUntil([&] { return m_canvas.paintedPicture().scene->boxShowing(id).isOpen(); });
                    m_canvas.repaint();
                    times.push_back(watch.seconds());
                    settle();
                }
            }
        }
        m_report.add(QString("Opening a group, slowest of %1").arg(times.size() - 1), std::ranges::max(times), 0.3);
    }

    void paint(const char* tool, ClusteringMode mode, const QString& title) {
        Document& document = m_window.document();
        document.edit("Set the mode", {{.kind = Edit::Kind::AutoClustering, .value = mode == ClusteringMode::Auto}});
        trigger("openAll");
        trigger(tool);
        std::vector<ItemId> ops(outline().items().begin(), outline().items().end());
        std::erase_if(ops, [&](ItemId id) { return outline()[id].isGroup() || outline()[id].ops == 0; });
        constexpr std::size_t strokes = 9;
        Times times;
        for (std::size_t i = 0; i < strokes; ++i) {
            const QPointF position = bringIntoView(ops[ops.size() * i / strokes]);
            send(QEvent::MouseButtonPress, position);
            send(QEvent::MouseMove, position + QPointF(120, 200));
            const Stopwatch watch;
            send(QEvent::MouseButtonRelease, position + QPointF(120, 200));
            waitUntil([&] {
                const Analysis& shown = *m_canvas.paintedPicture().colouring->source().analysis;
                return document.isAnalysisCurrent() && shown.prediction == document.analysis()->prediction;
            });
            m_canvas.repaint();
            times.push_back(watch.seconds());
            settle();
        }
        trigger("selectTool");
        m_report.add("End of a stroke to new colours, " + title + ", median", median(times), 0.1);
    }

    /// Sixty events a second, from the whole graph down to actual size. The slowest zoom counts.
    void panAndZoom() {
        trigger("openAll");
        Times frames;
        Times sharpening;
        const Camera whole = m_canvas.camera().fitting(m_canvas.scene()->bounds());
        const QPointF busy = m_canvas.scene()->boxes()[BoxId(m_canvas.scene()->boxes().size() / 2)].rect.center();
        for (const double zoom : {whole.zoom, 0.04, 0.1, 0.26, 0.56, 1.0}) {
            m_canvas.steer({zoom == whole.zoom ? whole.centre : busy, zoom, whole.viewport});
            settle();
            const QPointF middle = QRectF(m_canvas.rect()).center();
            send(QEvent::MouseButtonPress, middle);
            frames.push_back(medianFrame([&](int i) { send(QEvent::MouseMove, middle + QPointF(11, 7) * (i + 1)); }));
            send(QEvent::MouseButtonRelease, middle);
            frames.push_back(medianFrame([&](int i) {
                QWheelEvent wheel(middle, middle, {}, {0, i < 12 ? 10 : -10}, {}, {}, Qt::NoScrollPhase, false);
                QApplication::sendEvent(&m_canvas, &wheel);
            }));
            const Stopwatch watch;
            waitUntil([&] { return m_canvas.isSharp(); });
            sharpening.push_back(watch.seconds());
        }
        m_report.add("A frame, fully open, median at the slowest zoom", std::ranges::max(frames), 0.016);
        m_report.add("Last frame to a sharp picture, slowest zoom", std::ranges::max(sharpening));
    }

private:
    [[nodiscard]] const Outline& outline() const { return m_canvas.scene()->outline(); }

    void settle() {
        waitUntil([&] { return m_window.isSettled(); });
    }

    void trigger(const char* action) {
        const QList<QAction*> actions = m_window.view().actions();
        (*std::ranges::find(actions, QString(action), &QAction::objectName))->trigger();
        settle();
    }

    void send(QEvent::Type type, QPointF position) {
        QMouseEvent event(type, position, m_canvas.mapToGlobal(position),
                          type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton,
                          type == QEvent::MouseButtonRelease ? Qt::NoButton : Qt::LeftButton, {});
        QApplication::sendEvent(&m_canvas, &event);
    }

    QPointF bringIntoView(ItemId id) {
        const QPointF centre = m_canvas.scene()->boxShowing(id).rect.center();
        m_canvas.steer({centre, 1, m_canvas.size()});
        settle();
        return m_canvas.camera().toScreen(centre);
    }

    double medianFrame(const std::function<void(int)>& input) {
        Times times;
        for (int i = 0; i < 25; ++i) {
            const Stopwatch watch;
            input(i);
            m_canvas.repaint();
            times.push_back(watch.seconds());
            waitUntil([&] { return watch.seconds() >= 1.0 / 60; });
        }
        return median(times);
    }

    Report& m_report;
    MainWindow m_window;
    Canvas& m_canvas;
    StallMeter m_stalls;
};

bool measure(const QStringList& models, const QStringList& peer) {
    Report report;
    const QTemporaryDir folder;
    const double peerSeconds = peer.empty() ? 0 : timeProgram(peer, 1);
    if (!peer.empty()) {
        report.add("The peer command", peerSeconds);
    }
    const QString program = QCoreApplication::applicationDirPath() + "/jitscope";
    report.add("Start to first analysed picture, median",
               timeProgram({program, models.front(), "--screenshot", folder.filePath("window.png")}, 3),
               peerSeconds / 2);
    for (const QString& model : models) {
        Session session(model, report);
        const bool isMain = model == models.front();
        session.reportStall("loading");
        if (isMain) {
            session.openGroups();
            session.reportStall("opening groups");
        }
        session.panAndZoom();
        session.reportStall("panning and zooming");
        if (isMain) {
            session.paint("brushTool", ClusteringMode::ScopesOnly, "scopes only");
            session.paint("neverTool", ClusteringMode::Auto, "auto-clustering");
            session.reportStall("painting");
        }
    }
    return !report.hasMiss();
}

} // namespace
} // namespace jitscope

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QStringList arguments(argv + 1, argv + argc);
    const qsizetype dashes = arguments.contains("--") ? arguments.indexOf("--") : arguments.size();
    if (dashes == 0) {
        std::fputs("usage: benchmark_window MODEL [LARGE_MODEL...] [-- PEER COMMAND...]\n", stderr);
        return 2;
    }
    const jitscope::WatchfulApplication application(argc, argv);
    const bool isMet = jitscope::measure(arguments.first(dashes), arguments.mid(dashes + 1));
    jitscope::BackgroundJob::waitForAll();
    return isMet ? 0 : 1;
}
