#include "app/command.h"
#include "app/feed_options.h"
#include "app/output.h"
#include "app/window/qt_application.h"
#include "engine/analysis/analysis.h"
#include "engine/exports/export_model.h"
#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "ui/document/background_job.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/window/main_window.h"
#include "ui/window/measure/measurements.h"

#include <QApplication>
#include <QBuffer>
#include <QTimer>

#include <cstdlib>

namespace jitscope {
namespace {

constexpr std::string_view otherWays = "Run it in a desktop session or through ssh -X, save a picture of it with "
                                       "--screenshot FILE.png, or use a command such as \"jitscope cluster MODEL\".";

bool isSet(const char* variable) { return !qEnvironmentVariableIsEmpty(variable); }

/// Qt aborts when it cannot reach the display, so its last words are turned into an error of ours.
std::unique_ptr<QApplication> startQt() {
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& text) {
        static QString cause;
        if (type == QtFatalMsg) {
            printError(concat("cannot open the window (", cause.toStdString(), "). ", otherWays));
            std::_Exit(static_cast<int>(ExitStatus::BadInput));
        }
        cause = cause.isEmpty() ? text.simplified() : cause;
    });
    auto application = makeApplication<QApplication>();
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& text) {
        // The offscreen platform remarks on everything that only a screen can do.
        if (!text.startsWith("This plugin does not support")) {
            printWarning(text.toStdString());
        }
    });
    QApplication::setApplicationName("Jitscope");
    QApplication::setDesktopFileName("jitscope");
    return application;
}

QSize parseSize(const std::string& text) {
    constexpr int smallest = 400;
    constexpr int largest = 8000;
    const QStringList parts = toQt(text).toLower().split('x');
    const QSize size(parts.value(0).toInt(), parts.value(1).toInt());
    if (parts.size() != 2 || std::min(size.width(), size.height()) < smallest ||
        std::max(size.width(), size.height()) > largest) {
        throw Error(Error::Kind::Usage, concat("--size must be WIDTHxHEIGHT, each from ", smallest, " to ", largest));
    }
    return size;
}

void waitUntilSettled(const MainWindow& window) {
    QEventLoop loop;
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
        if (window.isSettled()) {
            loop.quit();
        }
    });
    poll.start(5);
    loop.exec();
    // The panels may have asked for a new layout just now.
    QCoreApplication::sendPostedEvents();
}

class WindowCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.add("MODEL", m_path, modelHelp);
        arguments.add("--screenshot FILE", m_screenshot,
                      "Save the window as this PNG file once it is drawn and analysed, then quit");
        arguments.add("--overwrite", m_overwrite, "Let --screenshot replace a file of yours");
        arguments.add("--size WIDTHxHEIGHT", m_size, "The size of the window, in pixels");
        arguments.addChoice("--theme", m_theme, {"light", "dark"}, "The colours of the window");
        arguments.add("--select NODE", m_select, "With --screenshot, a node to select and show");
        arguments.add("--gains", m_gains, "With --screenshot, wait until the gain of each remedy is predicted");
        arguments.add("--profile FILE", m_profile,
                      "A .xplane.pb file of TensorFlow's profiler, to show beside the model");
        arguments.startGroup("Inputs of the Run and Measure panels");
        m_feeds.declare(arguments);
        arguments.add("--requests DIR", m_requests,
                      "A sample of your traffic: one .npz file of inputs for each request");
        m_options.declare(arguments);
    }

    ExitStatus run(bool /*json*/) override {
        const QSize size = m_size.empty() ? QSize() : parseSize(m_size);
        if (!m_screenshot.empty() && extensionOf(m_screenshot) != ".png") {
            throw Error(Error::Kind::Usage, "--screenshot writes a .png file");
        }
        if (!m_screenshot.empty()) {
            checkOutput(m_screenshot, {.overwrite = m_overwrite});
        }
        if (!m_profile.empty() && !m_path) {
            throw Error(Error::Kind::Usage, "--profile needs the model that it was taken of");
        }
        const MeasureInputs inputs = MeasureInputs::of({m_feeds.sources(m_options), m_requests});
        if (!isSet("QT_QPA_PLATFORM")) {
            if (!m_screenshot.empty()) {
                qputenv("QT_QPA_PLATFORM", "offscreen");
            } else if (!isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY")) {
                throw Error(Error::Kind::Usage, concat("there is no display for the window. ", otherWays));
            }
        }
        const std::unique_ptr<QApplication> application = startQt();
        const auto endWorkers = qScopeGuard(&BackgroundJob::waitForAll);

        // A screenshot is the same for every user, and leaves no trace in their settings.
        const QString preferencesFile = m_screenshot.empty() ? Preferences::usualFile() : QString();
        Preferences preferences = Preferences::load(preferencesFile);
        if (!m_theme.empty()) {
            preferences.appearance = m_theme == "dark" ? Appearance::Dark : Appearance::Light;
        }
        if (!m_screenshot.empty()) {
            preferences.measuresGains = m_gains;
        }
        if (m_options.namesPython() || isSet("JITSCOPE_PYTHON")) {
            // It is remembered, and the next start may be in another folder.
            const std::filesystem::path python = m_options.python();
            preferences.python = pathToQt(python.has_parent_path() ? std::filesystem::absolute(python) : python);
        }
        MainWindow window(preferences, preferencesFile);
        if (m_path) {
            openWith(window, inputs);
        }
        if (size.isValid() || !m_screenshot.empty()) {
            window.resize(size.isValid() ? size : QSize(1480, 920));
        }
        window.show();
        if (m_screenshot.empty()) {
            QApplication::exec();
        } else {
            takeScreenshot(window);
        }
        return ExitStatus::Done;
    }

private:
    void openWith(MainWindow& window, const MeasureInputs& inputs) const {
        const auto adjust = [options = m_options, arrays = inputs.arrays](Project& project) {
            options.applyTo(project.settings);
            addFeeds(project.settings.entry, arrays ? *arrays : runtime::Feeds());
        };
        window.open({*m_path, m_options.scopesFile(), adjust,
                     [&window, inputs, profile = m_profile] {
                         // Without any, those of the last visit stay.
                         if (inputs != MeasureInputs()) {
                             Measurements::SetUp setUp = window.measurements().setUp();
                             setUp.inputs = inputs;
                             window.measurements().change(std::move(setUp));
                         }
                         if (!profile.empty()) {
                             window.openProfile(profile);
                         }
                     },
                     m_options.keras()});
    }

    void takeScreenshot(MainWindow& window) const {
        Document& document = window.document();
        auto failure = std::make_shared<QString>();
        QObject::connect(&document, &Document::openFailed, &window,
                         [failure](const QString& text) { *failure = text; });
        waitUntilSettled(window);
        if (!failure->isEmpty()) {
            throw Error(Error::Kind::File, failure->toStdString());
        }
        if (!m_select.empty()) {
            const WrittenId node =
                document.isOpen() ? document.analysis()->prediction->written->graph.find(m_select) : WrittenId();
            if (!node) {
                throw Error(Error::Kind::Usage, concat("--select: there is no node ", m_select));
            }
            document.reveal({.node = node});
            waitUntilSettled(window);
        }
        QBuffer png;
        window.grab().save(&png, "PNG");
        writeOutput(m_screenshot, png.data().toStdString(),
                    document.isOpen() ? outputRulesFor(*document.model(), document.project(), m_overwrite)
                                      : OutputRules{.overwrite = m_overwrite});
    }

    std::optional<std::string> m_path;
    std::string m_screenshot;
    std::string m_size;
    std::string m_theme;
    std::string m_select;
    bool m_gains = false;
    bool m_overwrite = false;
    std::string m_requests;
    std::string m_profile;
    FeedOptions m_feeds;
    ModelOptions m_options;
};

const bool registered =
    registerCommand<WindowCommand>("", "See what TensorFlow's XLA JIT will do to a model, and change it");

} // namespace
} // namespace jitscope
