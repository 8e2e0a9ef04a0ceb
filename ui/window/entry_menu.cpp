#include "ui/window/entry_menu.h"

#include "engine/analysis/analysis.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"

#include <QInputDialog>

namespace jitscope {
namespace {

constexpr std::size_t maxListedFunctions = 25;
constexpr std::size_t maxListed = 200;

void runFunction(EntryRequest& entry, const std::string& name) { entry = {.graph = entry.graph, .function = name}; }

} // namespace

EntryMenu::EntryMenu(Document& document, QWidget* parent) : QMenu(tr("What Is &Run"), parent), m_document(document) {
    connect(this, &QMenu::aboutToShow, this, &EntryMenu::fill);
}

QString EntryMenu::summary() const {
    if (!m_document.isOpen()) {
        return {};
    }
    const Prediction& prediction = *m_document.analysis()->prediction;
    const Entry& entry = prediction.entry;
    QStringList parts;
    if (const std::size_t count = prediction.model->graphs.size(); count > 1) {
        parts.append(tr("Graph %1 of %2").arg(prediction.stored - prediction.model->graphs.data() + 1).arg(count));
    }
    parts.append(!entry.signature.empty()  ? tr("Signature %1").arg(displayText(entry.signature))
                 : !entry.function.empty() ? tr("Function %1").arg(displayText(entry.function))
                                           : tr("Top-level graph"));
    parts.append(!prediction.passes.lower           ? tr("as stored")
                 : entry.loader == Loader::Function ? tr("run as a function")
                                                    : tr("run in a session"));
    return parts.join(", ");
}

void EntryMenu::fill() {
    clear();
    qDeleteAll(findChildren<QObject*>("entry choices", Qt::FindDirectChildrenOnly));
    if (!m_document.isOpen()) {
        return;
    }
    const Prediction& prediction = *m_document.analysis()->prediction;
    const EntryRequest& request = prediction.project.settings.entry;
    addChoice(*this, tr("What the Model Suggests"), request == EntryRequest{.graph = request.graph},
              tr("Run what the model suggests"), [](EntryRequest& entry) { entry = {.graph = entry.graph}; });
    addSeparator();
    const std::vector<Signature>& signatures = prediction.stored->signatures;
    for (const Signature& signature : std::span(signatures).first(std::min(signatures.size(), maxListed))) {
        const QString name = displayText(signature.name);
        addChoice(*this, tr("Signature %1").arg(name), signature.name == prediction.entry.signature,
                  tr("Run signature %1").arg(name), [chosen = signature.name](EntryRequest& entry) {
                      entry = {.graph = entry.graph, .signature = chosen, .loader = entry.loader};
                  });
    }
    addFunctions();
    addGraphs();
    addSeparator();
    addLoaders();
}

void EntryMenu::addGraphs() {
    const Prediction& prediction = *m_document.analysis()->prediction;
    const std::vector<StoredGraph>& graphs = prediction.model->graphs;
    if (graphs.size() < 2) {
        return;
    }
    QMenu* menu = addMenu(tr("&Graph"));
    menu->setObjectName("entry choices");
    for (const StoredGraph& graph : std::span(graphs).first(std::min(graphs.size(), maxListed))) {
        const QString label = displayText(graph.label);
        addChoice(*menu, label, &graph == prediction.stored, tr("Show graph %1").arg(label),
                  [chosen = graph.label](EntryRequest& entry) { entry = {.graph = chosen}; });
    }
}

void EntryMenu::addFunctions() {
    const Prediction& prediction = *m_document.analysis()->prediction;
    const Library::Functions& functions = prediction.stored->graph.library().functions();
    if (functions.size() > maxListedFunctions) {
        addAction(makeAction(this, tr("&Function…"), [this] { chooseFunctionByName(); }));
    } else if (!functions.empty()) {
        QMenu* menu = addMenu(tr("&Function"));
        menu->setObjectName("entry choices");
        for (const auto& entry : functions) {
            const std::string& name = entry.first;
            addChoice(*menu, displayText(name), name == prediction.entry.function,
                      tr("Run function %1").arg(displayText(name)),
                      [name](EntryRequest& request) { runFunction(request, name); });
        }
    }
}

void EntryMenu::addLoaders() {
    const Loader current = m_document.analysis()->prediction->entry.loader;
    addChoice(*this, tr("As a Function (tf.saved_model.load)"), current == Loader::Function, tr("Run as a function"),
              [](EntryRequest& entry) { entry.loader = Loader::Function; });
    addChoice(*this, tr("In a Session (TF Serving, TF1)"), current == Loader::Session, tr("Run in a session"),
              [](EntryRequest& entry) { entry.loader = Loader::Session; });
}

void EntryMenu::addChoice(QMenu& menu, const QString& text, bool isChosen, const QString& undoLabel,
                          const std::function<void(EntryRequest&)>& change) {
    QAction* action = makeToggle(&menu, withoutMnemonics(text), [this, undoLabel, change](bool) {
        EntryRequest entry = m_document.project().settings.entry;
        change(entry);
        m_document.edit(undoLabel, entryEdits(entry));
    });
    action->setChecked(isChosen);
    menu.addAction(action);
}

void EntryMenu::chooseFunctionByName() {
    const Prediction& prediction = *m_document.analysis()->prediction;
    QStringList names;
    for (const auto& entry : prediction.stored->graph.library().functions()) {
        names.append(toQt(entry.first));
    }
    auto* dialog = new QInputDialog(parentWidget());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setOption(QInputDialog::UseListViewForComboBoxItems);
    dialog->setWindowTitle(tr("Choose a Function"));
    dialog->setLabelText(tr("The function to run:"));
    dialog->setComboBoxItems(names);
    dialog->setTextValue(toQt(prediction.entry.function));
    dialog->resize(560, 480);
    connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& name) {
        EntryRequest entry = m_document.project().settings.entry;
        runFunction(entry, name.toStdString());
        m_document.edit(tr("Run function %1").arg(name), entryEdits(entry));
    });
    dialog->open();
}

} // namespace jitscope
