#include "ui/panels/scopes_panel.h"

#include "engine/analysis/analysis.h"
#include "ui/document/qt_text.h"
#include "ui/panels/scope_form.h"
#include "ui/panels/scope_rows.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QColorDialog>
#include <QToolBar>

namespace jitscope {
namespace {

/// A scope's place among the scopes with the same parent.
struct Place {
    std::size_t position = 0;
    std::size_t count = 0;
    ScopeId previous;
};

Place placeOf(const Project& project, const Scope& scope) {
    Place place;
    ScopeId last;
    for (const Scope& other : project.scopes) {
        if (other.id == scope.id) {
            place.position = place.count;
            place.previous = last;
        }
        if (other.parent == scope.parent) {
            last = other.id;
            ++place.count;
        }
    }
    return place;
}

bool isScopeRow(const Row& row) { return row.item == int(EditKind::Scope); }

const Row* findScopeRow(const std::vector<Row>& roots, ScopeId scope) {
    const QString key = QString::number(scope.value());
    for (std::vector pending{&roots}; !pending.empty();) {
        const std::vector<Row>& rows = *pending.back();
        pending.pop_back();
        for (const Row& row : rows) {
            if (isScopeRow(row) && row.key == key) {
                return &row;
            }
            pending.push_back(&row.children);
        }
    }
    return nullptr;
}

/// Empty for an id that the project lacks.
std::string nameOf(const Project& project, ScopeId id) {
    const Scope* scope = project.findScope(id);
    return scope == nullptr ? "" : scope->name;
}

Edit removalOf(const Project& project, EditKind kind, const std::string& key) {
    switch (kind) {
    case EditKind::Scope:
        return {.kind = Edit::Kind::RemoveScope, .subject = nameOf(project, ScopeId(std::stoi(key)))};
    case EditKind::Region:
        return {.kind = Edit::Kind::RemoveRegion, .subject = key};
    case EditKind::JitCompile:
        return {.kind = Edit::Kind::DropJitCompile, .subject = key};
    case EditKind::Unmatched:
        return {.kind = Edit::Kind::DropUnmatched};
    default:
        return {.kind = Edit::Kind::DropOverrides, .value = kind == EditKind::AlwaysCompile};
    }
}

} // namespace

ScopesPanel::ScopesPanel(Document& document)
    : Panel(document), m_list(new RowView(tr("Scopes"), {{tr("Scope")}, {tr("Nodes"), 6, true}})),
      m_form(new ScopeForm(document)) {
    createActions();
    m_list->setHeaderHidden(true);
    m_list->setEmptyText(tr("No jit scopes yet.\nPaint with the brush (B) to make one."));
    m_list->setEditTriggers(QAbstractItemView::DoubleClicked);
    m_list->setExpandsOnDoubleClick(false);
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_list->addActions(m_actions);
    QToolBar* bar = panelToolBar(tr("Scope actions"));
    for (QAction* action : m_actions) {
        if (!action->icon().isNull()) {
            bar->addAction(action);
        }
    }
    arrange({.above = bar, .body = m_list, .below = m_form});
    setFocusProxy(m_list);

    connect(m_list, &RowView::chosen, this, &ScopesPanel::choose);
    connect(m_list, &RowView::currentRowChanged, this, &ScopesPanel::updateControls);
    connect(&m_list->rowModel(), &RowModel::renameRequested, this, &ScopesPanel::rename, Qt::QueuedConnection);
    // New rows would close the editor under the user's hands, so they wait for it.
    connect(m_list->itemDelegate(), &QAbstractItemDelegate::closeEditor, this, &ScopesPanel::invalidate);
    connect(&document, &Document::graphChanged, this, [this] { m_list->setRows(nullptr); });
    connect(&document, &Document::currentScopeChanged, this, &ScopesPanel::showCurrentScope);
    for (const auto changed : {&Document::projectChanged, &Document::analysisChanged}) {
        connect(&document, changed, this, [this] {
            invalidate();
            updateControls();
        });
    }
    updateControls();
}

void ScopesPanel::createActions() {
    const auto define = [this](const QString& text, const QString& shortcut, const QString& iconName,
                               const std::function<bool()>& applies, const std::function<void()>& run) {
        m_actions.append(makeAction(this, text, run, shortcut, iconName));
        m_conditions.emplace_back(m_actions.back(), applies);
    };
    const auto hasScope = [this] { return currentScope() != nullptr; };
    const auto hasRow = [this] { return m_list->currentRow() != nullptr && m_list->currentRow()->item >= 0; };
    const auto place = [this] {
        return currentScope() != nullptr ? placeOf(document().project(), *currentScope()) : Place();
    };

    define(tr("&New Scope"), tr("Ctrl+N"), "add", [this] { return document().isOpen(); }, [this] { add(); });
    define(tr("Re&move"), {}, "remove", hasRow, [this] { remove(); });
    define(tr("&Rename Scope"), tr("F2"), {}, hasScope, [this] {
        emit attentionWanted();
        if (const Row* row = m_list->currentRow()) {
            m_list->edit(m_list->indexOf(*row));
        }
    });
    define(tr("Scope &Colour…"), {}, "colour", hasScope, [this] { chooseColour(); });
    define(
        tr("Nest in the Scope &Above"), {}, "nest", [place] { return bool(place().previous); },
        [this, place] { editScope(tr("Nest %1"), Edit::Kind::Nest, nameOf(document().project(), place().previous)); });
    define(
        tr("Move &Out of Its Parent"), {}, "unnest",
        [this] { return currentScope() != nullptr && currentScope()->parent; },
        [this] {
            const Project& project = document().project();
            editScope(tr("Move %1 out"), Edit::Kind::Nest,
                      nameOf(project, project.findScope(currentScope()->parent)->parent));
        });
    define(tr("Move &Up"), {}, "up", [place] { return place().position > 0; }, [this] { move(-1); });
    define(tr("Move &Down"), {}, "down", [place] { return place().position + 1 < place().count; }, [this] { move(1); });
    define(tr("Edit &Predicate"), tr("Ctrl+P"), {}, hasScope, [this] {
        emit attentionWanted();
        m_form->setFocus(Qt::ShortcutFocusReason);
    });
    define(tr("&Select Its Nodes"), {}, "select", hasRow, [this] {
        const Spotlight spotlight = m_list->currentRow()->spotlight;
        document().setSelection(spotlight.related);
        document().reveal(spotlight);
    });
}

void ScopesPanel::refresh() {
    if (!document().isOpen()) {
        return;
    }
    job().start([this, project = document().sharedProject(),
                 analysis = document().analysis()](const Job&) -> BackgroundJob::Delivery {
        return [this, rows = scopeRows(*project, *analysis->prediction)] {
            if (m_list->isPersistentEditorOpen(m_list->currentIndex().siblingAtColumn(0))) {
                return;
            }
            m_list->setRows(rows);
            m_list->setRootIsDecorated(
                std::ranges::any_of(rows->children, [](const Row& row) { return !row.children.empty(); }));
            if (m_list->currentRow() == nullptr || isScopeRow(*m_list->currentRow())) {
                showCurrentScope();
            }
        };
    });
}

const Scope* ScopesPanel::currentScope() const {
    if (const Row* row = m_list->currentRow(); row != nullptr && !isScopeRow(*row)) {
        return nullptr;
    }
    const std::vector<Scope>& scopes = document().project().scopes;
    const auto found = std::ranges::find(scopes, document().currentScope(), &Scope::name);
    return found == scopes.end() ? nullptr : &*found;
}

void ScopesPanel::showCurrentScope() {
    m_list->setCurrentRow(nullptr);
    if (const Scope* scope = currentScope()) {
        m_list->setCurrentRow(findScopeRow(m_list->rows(), scope->id));
        m_list->scrollTo(m_list->currentIndex());
    }
}

void ScopesPanel::updateControls() {
    for (const auto& [action, applies] : m_conditions) {
        action->setEnabled(applies());
    }
    const Scope* scope = currentScope();
    if (scope != nullptr) {
        m_form->showScope(*scope);
    }
    m_form->setVisible(scope != nullptr);
}

void ScopesPanel::choose(const Row& row) {
    if (!isScopeRow(row)) {
        document().setSelection(row.spotlight.related);
    } else if (const Scope* scope = document().project().findScope(ScopeId(row.key.toInt()))) {
        document().setCurrentScope(scope->name);
    }
}

void ScopesPanel::add() {
    emit attentionWanted();
    if (document().edit(tr("New scope"), {{.kind = Edit::Kind::AddScope}})) {
        document().setCurrentScope(document().project().scopes.back().name);
    }
}

void ScopesPanel::remove() {
    const Row& row = *m_list->currentRow();
    document().edit(tr("Remove %1").arg(row.cells.front().text),
                    {removalOf(document().project(), EditKind(row.item), row.key.toStdString())});
}

void ScopesPanel::rename(const QString& key, const QString& name) {
    const ScopeId scope(key.toInt());
    if (document().edit(tr("Rename scope to %1").arg(name.trimmed()), {{.kind = Edit::Kind::Rename,
                                                                        .subject = nameOf(document().project(), scope),
                                                                        .value = name.trimmed().toStdString()}})) {
        document().setCurrentScope(document().project().findScope(scope)->name);
    }
}

void ScopesPanel::chooseColour() {
    auto* dialog = new QColorDialog(QColor(toQt(currentScope()->colour)), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QColorDialog::colorSelected, this, [this](const QColor& colour) {
        editScope(tr("Recolour %1"), Edit::Kind::Recolour, colour.name().toStdString());
    });
    dialog->open();
}

void ScopesPanel::move(int by) { editScope(by < 0 ? tr("Move %1 up") : tr("Move %1 down"), Edit::Kind::Move, by > 0); }

void ScopesPanel::editScope(const QString& label, Edit::Kind kind, SettingValue value) {
    if (const Scope* scope = currentScope()) {
        document().edit(label.arg(displayText(scope->name)),
                        {{.kind = kind, .subject = scope->name, .value = std::move(value)}});
    }
}

} // namespace jitscope
