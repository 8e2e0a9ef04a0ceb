#include "ui/window/export_actions.h"

#include "engine/analysis/reports.h"
#include "engine/exports/export_model.h"
#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/banners.h"
#include "ui/window/dialogs.h"
#include "ui/window/file_actions.h"
#include "ui/window/status_line.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace jitscope {
namespace {

QString flagsLine(const std::string& flags) { return "TF_XLA_FLAGS=\"" + toQt(flags) + "\""; }

Banner exported(const std::filesystem::path& path) {
    return {"export", Severity::Remark, ExportActions::tr("Exported %1.").arg(pathToQt(path.filename()))};
}

Banner writeReport(const Analysis& analysis, const std::filesystem::path& path, const Job& job) {
    const std::shared_ptr<const Analysis> measured = measureGains(analysis, job);
    writeFileAtomically(path, extensionOf(path) == ".html" ? htmlReport(*measured) : jsonReport(*measured));
    return exported(path);
}

Banner writeModel(const Prediction& prediction, const std::filesystem::path& path, const ExportOptions& options,
                  const Job& job) {
    const ExportResult result = exportModel(prediction, path, options, job);
    Banner banner = exported(path);
    banner.severity = result.warnings.empty() ? Severity::Remark : Severity::Warning;
    if (result.format != "python" && !prediction.flags.text.empty()) {
        const QString line = flagsLine(prediction.flags.text);
        banner.text += ExportActions::tr(" Run it with %1").arg(line);
        banner.choices.push_back(
            {ExportActions::tr("Copy Flags"), [line] { QApplication::clipboard()->setText(line); }});
    }
    for (const std::string& warning : result.warnings) {
        banner.text += "\n" + displayText(warning);
    }
    return banner;
}

} // namespace

ExportActions::ExportActions(const WindowContext& context)
    : QObject(&context.window), m_context(context),
      m_recordClusters(makeToggle(this, tr("Include Clusters for &TensorBoard"), [](bool) {})) {
    const QStringList pictures{"SVG (*.svg)", "PNG (*.png)", "PDF (*.pdf)", "Graphviz (*.dot)"};
    m_actions = {
        makeAction(
            this, tr("Export &Model…"), [this] { chooseModelFile(); }, tr("Ctrl+E"), "export"),
        makeAction(this, tr("Export &Python Code…"),
                   [this] { chooseFile(tr("Export Python Code"), "_jit.py", {"Python (*.py)"}); }),
        makeAction(this, tr("Export &Report…"),
                   [this] { chooseFile(tr("Export Report"), ".html", {tr("Web page (*.html)"), "JSON (*.json)"}); }),
        makeAction(
            this, tr("Export Picture of the &View…"),
            [this, pictures] { chooseFile(tr("Export Picture of the View"), ".svg", pictures, PictureExtent::View); }),
        makeAction(this, tr("Export Picture of the Whole &Graph…"),
                   [this, pictures] { chooseFile(tr("Export Picture of the Whole Graph"), ".svg", pictures); })};
    const auto enable = [this] {
        for (QAction* action : m_actions) {
            action->setEnabled(m_context.document.isOpen() && !m_job.isRunning());
        }
    };
    connect(&context.document, &Document::modelChanged, this, enable);
    connect(&m_job, &BackgroundJob::runningChanged, this, enable);
    connect(&m_job, &BackgroundJob::failed, this, &ExportActions::fail);
    context.status.watch(m_job, tr("Exporting"));
    enable();
}

void ExportActions::addTo(QMenu& menu) const {
    menu.addActions(m_actions);
    menu.addSeparator();
    menu.addAction(m_recordClusters);
}

void ExportActions::chooseModelFile() {
    const std::string& format = m_context.document.model()->format;
    QStringList filters{"GraphDef (*.pb)", tr("GraphDef as text (*.pbtxt)")};
    QString suffix = ".pb";
    if (format.starts_with("saved_model")) {
        filters = QStringList{tr("SavedModel folder (*)"), "MetaGraph (*.meta)"} + filters;
        suffix.clear();
    } else if (format.starts_with("metagraph")) {
        filters = QStringList{"MetaGraph (*.meta)", tr("SavedModel folder (*)")} + filters;
        suffix = ".meta";
    } else {
        filters += {"MetaGraph (*.meta)", tr("SavedModel folder (*)")};
    }
    chooseFile(tr("Export Model"), "_jit" + suffix, filters);
}

void ExportActions::chooseFile(const QString& title, const QString& suffix, const QStringList& filters,
                               PictureExtent extent) {
    askForFile(m_context.window, {FileQuestion::Kind::Save, title, suggestedStem(m_context.document) + suffix, filters},
               [this, extent](const QString& path) { exportTo(pathFromQt(path), extent); });
}

void ExportActions::exportTo(std::filesystem::path path, PictureExtent extent) {
    // A dialog enters an existing folder instead of choosing it, so its main file stands for it.
    if (path.filename() == "saved_model.pb") {
        path = path.parent_path();
    }
    if (!m_context.document.isOpen()) {
        return;
    }
    if (wouldOverwriteInput(*m_context.document.model(), path)) {
        ask(m_context.window, tr("%1 is the model that you opened. Replace it?").arg(pathToQt(path.filename())),
            tr("The original will be lost."),
            {{tr("Choose &Another Name…"), [this] { chooseModelFile(); }},
             {tr("&Replace"), [this, path, extent] { write(path, extent, true); }}});
    } else {
        write(path, extent, false);
    }
}

void ExportActions::write(const std::filesystem::path& path, PictureExtent extent, bool overwriteInput) {
    if (!m_context.document.isOpen()) {
        return;
    }
    m_context.banners.dismiss("export");
    const std::string extension = extensionOf(path);
    if (isOneOf(extension, {".svg", ".png", ".pdf", ".dot"})) {
        if (m_context.view.canvas().scene() == nullptr) {
            fail(tr("The graph is still being laid out."));
            return;
        }
        m_job.start([this, path, draw = m_context.view.pictureExporter(pathToQt(path), extent)](
                        const Job&) -> BackgroundJob::Delivery {
            draw();
            return [this, path] { announce(exported(path)); };
        });
        return;
    }
    const ExportOptions options{.overwriteInput = overwriteInput, .recordClusters = m_recordClusters->isChecked()};
    m_job.start([this, path, extension, options,
                 analyse = m_context.document.currentAnalysis()](const Job& job) -> BackgroundJob::Delivery {
        const std::shared_ptr<const Analysis> analysis = analyse(job);
        const bool isReport = isOneOf(extension, {".html", ".json"});
        return [this, banner = isReport ? writeReport(*analysis, path, job)
                                        : writeModel(*analysis->prediction, path, options, job)] { announce(banner); };
    });
}

void ExportActions::announce(const Banner& banner) const {
    if (banner.severity == Severity::Remark && banner.choices.empty()) {
        m_context.status.note(banner.text);
    } else {
        m_context.banners.post(banner);
    }
}

void ExportActions::fail(const QString& message) const {
    m_context.banners.post({"export", Severity::Error, tr("Not exported. %1").arg(message)});
}

} // namespace jitscope
