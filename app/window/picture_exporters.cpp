#include "app/exporters.h"
#include "app/output.h"
#include "app/report_exporters.h"
#include "app/window/qt_application.h"
#include "engine/analysis/analysis.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "ui/canvas/exports/picture_export.h"
#include "ui/canvas/exports/report_picture.h"
#include "ui/canvas/scene/picture_request.h"

#include <QGuiApplication>

#include <charconv>
#include <limits>

namespace jitscope {
namespace {

/// In the order of ViewMode and of ColourMode. The other colourings need a baseline or times.
std::vector<std::string> viewNames() { return {"written", "running", "clusters"}; }
std::vector<std::string> colourNames() { return {"cluster", "fate", "scope", "reason", "device", "op-family"}; }

struct PictureOptions {
    std::string view = "written";
    std::string colour = "cluster";
    std::string levels = "auto";
    std::string theme = "light";
};

PictureOptions& options() {
    static PictureOptions shared;
    return shared;
}

void declare(Arguments& arguments) {
    arguments.addChoice("--view", options().view, viewNames(), "For a picture: which graph to show");
    arguments.addChoice("--colour,--color", options().colour, colourNames(), "For a picture: what its colours mean");
    arguments.add("--levels N|all|auto", options().levels, "For a picture: how many levels of groups to open");
    arguments.suggest("--levels", {"all", "auto"});
    arguments.addChoice("--theme", options().theme, {"light", "dark"}, "For a picture: its background");
}

std::optional<std::uint32_t> parseLevels(std::string_view text) {
    if (text == "auto") {
        return std::nullopt;
    }
    std::uint32_t levels = std::numeric_limits<std::uint32_t>::max();
    const auto result = std::from_chars(text.begin(), text.end(), levels);
    if (text != "all" && (result.ec != std::errc() || result.ptr != text.end())) {
        throw Error(Error::Kind::Usage, concat("--levels must be a number, all or auto, not ", printable(text)));
    }
    return levels;
}

template <typename Enum> Enum chosen(const std::vector<std::string>& names, const std::string& name) {
    return Enum(std::ranges::find(names, name) - names.begin());
}

/// Fonts need an application, but nothing is shown, so Qt's remarks on the desktop are beside the point.
std::unique_ptr<QGuiApplication> startWithoutDisplay() {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& text) {
        if (type == QtCriticalMsg || type == QtFatalMsg) {
            printError(text.toStdString());
        }
    });
    return makeApplication<QGuiApplication>();
}

ReportPicture paintForReport(const std::shared_ptr<const Analysis>& analysis) {
    const std::unique_ptr<QGuiApplication> application = startWithoutDisplay();
    return reportPicture(analysis);
}

void writePicture(const OpenedModel& opened, const std::filesystem::path& path) {
    const std::optional<std::uint32_t> levels = parseLevels(options().levels);
    const std::unique_ptr<QGuiApplication> application = startWithoutDisplay();

    PictureRequest request = PictureRequest::of(analyse(opened.model, opened.project));
    if (const std::optional<Notice>& failure = request.colours.analysis->prediction->failure) {
        printWarning(concat("TensorFlow would fail, so the picture has no clusters: ", failure->message));
    }
    request.mode = chosen<ViewMode>(viewNames(), options().view);
    request.colours.mode = chosen<ColourMode>(colourNames(), options().colour);
    request.viewport = {1600, 1100};
    Picture picture = finishedPicture(request, levels);
    picture.theme = options().theme == "dark" ? &Theme::dark() : &Theme::light();
    exportFrame({picture, wholeOf(*picture.scene)}, {}, path);
}

// The four share their options, so only one declares them.
const bool svg = registerExporter({".svg", "a picture of the graph", writePicture, declare});
const bool png = registerExporter({".png", "a picture of the graph", writePicture});
const bool pdf = registerExporter({".pdf", "a picture of the graph", writePicture});
const bool dot = registerExporter({".dot", "the graph for Graphviz", writePicture});
const bool report = registerReportPainter(paintForReport);

} // namespace
} // namespace jitscope
