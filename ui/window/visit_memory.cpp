#include "ui/window/visit_memory.h"

#include "engine/analysis/analysis.h"
#include "engine/formats/disk/files.h"
#include "engine/graph/structure/name_index.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/window/disk_watcher.h"
#include "ui/window/measure/measurements.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace jitscope {
namespace {

constexpr int mostModels = 200;
constexpr std::size_t mostSelected = 5000;

std::filesystem::path fileFor(const std::filesystem::path& folder, const Model& model) {
    const QByteArray hash = QCryptographicHash::hash(fullPath(model.path).toUtf8(), QCryptographicHash::Sha256);
    return folder / (hash.toHex().left(32).toStdString() + ".json");
}

/// Empty for a file that is missing or broken.
QJsonObject readVisit(const std::filesystem::path& path) {
    QFile file(pathToQt(path));
    return file.open(QFile::ReadOnly) ? QJsonDocument::fromJson(file.readAll()).object() : QJsonObject();
}

bool isNewer(const QJsonObject& visit) { return visit["version"].toInt() > VisitMemory::version; }

QJsonObject toJson(const MeasureInputs& inputs) {
    QJsonObject given;
    for (const auto& [name, text] : inputs.given) {
        given[toQt(name)] = toQt(text);
    }
    return {{"given", given}, {"requests", toQt(inputs.folder)}, {"seed", QString::number(inputs.seed)}};
}

MeasureInputs inputsOf(const QJsonObject& stored) {
    MeasureInputs inputs{.folder = stored["requests"].toString().toStdString(),
                         .seed = stored["seed"].toString().toULongLong()};
    const QJsonObject given = stored["given"].toObject();
    for (const QString& name : given.keys()) {
        inputs.given[name.toStdString()] = given[name].toString().toStdString();
    }
    return inputs;
}

void writeVisit(const std::filesystem::path& file, const QJsonObject& visit) {
    const QDir folder(pathToQt(file.parent_path()));
    if (isNewer(readVisit(file)) || !folder.mkpath(".")) {
        return;
    }
    // The names of a model's nodes are as private as the model.
    std::filesystem::permissions(file.parent_path(), std::filesystem::perms::owner_all);
    writeFileAtomically(file, QJsonDocument(visit).toJson(QJsonDocument::Compact).toStdString());
    for (const QFileInfo& old : folder.entryInfoList({"*.json"}, QDir::Files, QDir::Time).mid(mostModels)) {
        QFile::remove(old.filePath());
    }
}

} // namespace

VisitMemory::VisitMemory(const WindowContext& context, Measurements& measurements, std::filesystem::path folder)
    : QObject(&context.window), m_context(context), m_measurements(measurements), m_folder(std::move(folder)) {
    connect(&context.document, &Document::modelChanged, this, &VisitMemory::modelChanged);
    connect(&context.document, &Document::analysisChanged, this, &VisitMemory::follow);
    connect(&context.document, &Document::selectionChanged, this, &VisitMemory::follow);
    connect(&measurements, &Measurements::changed, this, [this] {
        if (m_analysis && m_analysis->prediction->model == m_context.document.model()) {
            m_inputs = m_measurements.setUp().inputs;
        }
    });
    connect(&context.document, &Document::graphChanged, &m_selectJob, &BackgroundJob::cancel);
}

void VisitMemory::modelChanged() {
    // A reload has an analysis before it, and keeps the view by itself.
    if (!m_context.document.previousAnalysis()) {
        store();
        releaseInBackground(std::exchange(m_analysis, nullptr));
        m_isArriving = m_context.document.isOpen();
    }
}

void VisitMemory::follow() {
    const Document& document = m_context.document;
    if (m_analysis != document.analysis()) {
        releaseInBackground(std::exchange(m_analysis, document.analysis()));
    }
    m_selection = document.selection().size() <= mostSelected ? document.selection() : std::vector<WrittenId>();
    if (std::exchange(m_isArriving, false)) {
        m_inputs = {};
        restore();
    }
}

void VisitMemory::store() {
    if (!m_analysis || m_analysis->prediction->model->path.empty()) {
        return;
    }
    const GraphOf<WrittenId>& graph = m_analysis->prediction->written->graph;
    QJsonArray selection;
    for (const WrittenId id : m_selection) {
        if (id.index() < graph.size()) {
            selection.append(toQt(graph[id].name));
        }
    }
    const QJsonObject visit{{"version", version},
                            {"view", m_context.view.savedView()},
                            {"selection", selection},
                            {"inputs", toJson(m_inputs)}};
    const std::filesystem::path file = fileFor(m_folder, *m_analysis->prediction->model);
    m_storeJob.start([file, visit](const Job&) -> BackgroundJob::Delivery {
        writeVisit(file, visit);
        return {};
    });
    m_storeJob.detach();
    m_last = {file, visit};
}

void VisitMemory::restore() {
    const std::filesystem::path file = fileFor(m_folder, *m_context.document.model());
    // The first picture waits for this one small file.
    const QJsonObject visit = file == m_last.first ? m_last.second : readVisit(file);
    if (visit.isEmpty() || isNewer(visit)) {
        return;
    }
    m_context.view.restoreView(visit["view"].toObject());
    Measurements::SetUp setUp = m_measurements.setUp();
    setUp.inputs = inputsOf(visit["inputs"].toObject());
    m_measurements.change(std::move(setUp));
    if (const QJsonArray names = visit["selection"].toArray(); !names.isEmpty()) {
        m_selectJob.start(
            [this, names, written = m_analysis->prediction->written](const Job&) -> BackgroundJob::Delivery {
                const NameIndex index(written->graph);
                std::vector<WrittenId> nodes;
                for (const auto& name : names) {
                    if (const WrittenId id = index.find(name.toString().toStdString())) {
                        nodes.push_back(id);
                    }
                }
                return [this, nodes] {
                    if (m_context.document.selection().empty()) {
                        m_context.document.setSelection(nodes);
                    }
                };
            });
    }
}

} // namespace jitscope
