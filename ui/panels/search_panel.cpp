#include "ui/panels/search_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/questions/why.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/pattern.h"
#include "engine/scopes/predicate.h"
#include "ui/document/qt_text.h"
#include "ui/panels/finding_details.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/icons.h"
#include "ui/panels/widgets/row_view.h"

#include <QActionGroup>
#include <QKeyEvent>
#include <QLineEdit>
#include <QToolBar>

namespace jitscope {
namespace {

constexpr std::size_t maxListedMatches = 2000;

struct SearchResult {
    std::vector<WrittenId> nodes;
    /// What is wrong with the query.
    std::string mistake;
};

SearchResult matching(const GraphOf<WrittenId>& graph, const std::function<bool(const Node&)>& matches) {
    SearchResult result;
    for (const WrittenId id : graph.ids()) {
        if (matches(graph[id])) {
            result.nodes.push_back(id);
        }
    }
    return result;
}

SearchResult searchWords(const GraphOf<WrittenId>& graph, const std::string& query) {
    const std::string lower = lowered(query);
    const std::vector<std::string_view> words = split(lower, ' ');
    return matching(graph, [&](const Node& node) {
        const std::string text = lowered(concat(node.name, " ", node.op.name()));
        return std::ranges::all_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
    });
}

SearchResult search(const WrittenGraph& written, const std::string& query, SearchMode mode) {
    const GraphOf<WrittenId>& graph = written.graph;
    switch (mode) {
    case SearchMode::Name:
        return searchWords(graph, query);
    case SearchMode::Op: {
        // "Mul" means Mul if there is one, and not MatMul too.
        const std::string op = lowered(query);
        SearchResult exact = matching(graph, [&](const Node& node) { return lowered(node.op.name()) == op; });
        return !exact.nodes.empty() ? exact : matching(graph, [&](const Node& node) {
            return lowered(node.op.name()).find(op) != std::string::npos;
        });
    }
    case SearchMode::Pattern:
        try {
            return matching(graph,
                            [pattern = Pattern(query)](const Node& node) { return pattern.occursIn(node.name); });
        } catch (const Error& error) {
            return {.mistake = error.what()};
        }
    case SearchMode::Predicate:
        break;
    }
    PredicateMatches matches = matchPredicate(query, written, graph.ids().toVector());
    return {std::move(matches.matched), matches.error ? matches.error->what() : ""};
}

std::shared_ptr<const Row> matchRows(const Prediction& prediction, std::span<const WrittenId> nodes) {
    std::vector<Row> rows;
    for (const WrittenId id : nodes.first(std::min(nodes.size(), maxListedMatches))) {
        rows.push_back({.key = QString::number(id.value()),
                        .cells = {{nodeName(prediction, id)},
                                  {displayText(prediction.written->graph[id].op.name())},
                                  {displayText(fateLabel(prediction, id))}},
                        .spotlight = {.node = id},
                        .item = int(rows.size())});
    }
    if (nodes.size() > maxListedMatches) {
        rows.push_back(moreRow(nodes.size() - maxListedMatches));
    }
    return rowTree(std::move(rows));
}

} // namespace

SearchPanel::SearchPanel(Document& document, QLineEdit& field)
    : Panel(document), m_field(field), m_modes(new QActionGroup(this)),
      m_summary(named(new ElidedLabel, tr("Number of matches"))),
      m_list(new RowView(tr("Matches"),
                         {{.title = tr("Node"), .holdsNames = true}, {tr("Op"), 22}, {tr("What becomes of it"), 36}})) {
    const auto find = [this] {
        m_field.setFocus(Qt::ShortcutFocusReason);
        m_field.selectAll();
    };
    m_actions = {
        makeAction(this, tr("&Find…"), find, QKeySequence::Find, "search"),
        makeAction(
            this, tr("Find &Next"), [this] { step(1); }, tr("F3")),
        makeAction(
            this, tr("Find &Previous"), [this] { step(-1); }, tr("Shift+F3")),
        makeAction(
            this, tr("Select &Matches"), [this] { this->document().setSelection(m_matches); }, tr("Alt+Return"))};
    addModes();
    m_list->setRootIsDecorated(false);
    QToolBar* bar = panelToolBar(tr("Search by"));
    bar->addActions(m_modes->actions());
    bar->addSeparator();
    bar->addAction(m_actions.back());
    m_summary->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_summary->setContentsMargins(12, 0, 0, 0);
    bar->addWidget(m_summary);
    arrange({.above = bar, .body = m_list});
    setFocusProxy(m_list);

    field.addAction(icon("search"), QLineEdit::LeadingPosition);
    field.installEventFilter(this);
    connect(&field, &QLineEdit::textChanged, this, &SearchPanel::queryChanged);
    connect(m_list, &RowView::chosen, this, [&document](const Row& row) { document.reveal(row.spotlight); });
    connect(&document, &Document::modelChanged, &field, &QLineEdit::clear);
    connect(&document, &Document::graphChanged, this, [this] {
        m_matches.clear();
        m_list->setRows(nullptr);
    });
    connect(&document, &Document::analysisChanged, this, &SearchPanel::invalidate);
}

QList<QAction*> SearchPanel::modeActions() const { return m_modes->actions(); }

void SearchPanel::addModes() {
    const auto add = [this](SearchMode mode, const QString& text, const QString& hint) {
        QAction* action = m_modes->addAction(makeToggle(this, text, [this, mode, hint](bool) {
            m_mode = mode;
            m_field.setPlaceholderText(hint);
            queryChanged();
        }));
        if (mode == m_mode) {
            action->setChecked(true);
            m_field.setPlaceholderText(hint);
        }
    };
    add(SearchMode::Name, tr("&Name"), tr("Search names and ops"));
    add(SearchMode::Op, tr("&Op Type"), tr("Search op types"));
    add(SearchMode::Pattern, tr("&Pattern"), tr("Regular expression"));
    add(SearchMode::Predicate, tr("P&redicate"), "'conv' in node_def.name");
}

void SearchPanel::queryChanged() {
    m_stepsOnArrival = false;
    invalidate();
    if (m_field.text().trimmed().isEmpty()) {
        m_matches.clear();
        document().setHighlight({});
    } else {
        emit attentionWanted();
    }
}

void SearchPanel::refresh() {
    const std::string query = m_field.text().trimmed().toStdString();
    m_list->setEmptyText(query.empty() ? tr("Type in the search field of the tool bar (Ctrl+F).")
                                       : tr("No node matches."));
    if (query.empty() || !document().isOpen()) {
        m_summary->clear();
        m_list->setRows(nullptr);
        return;
    }
    job().start([this, query, mode = m_mode, analysis = document().analysis()](const Job&) -> BackgroundJob::Delivery {
        const WrittenGraph& written = *analysis->prediction->written;
        SearchResult result = search(written, query, mode);
        // The node of that very name comes first, and constants and plumbing last.
        std::ranges::stable_partition(result.nodes, [&](WrittenId id) { return isComputeOp(written.graph[id]); });
        std::ranges::stable_partition(result.nodes, [&](WrittenId id) { return written.graph[id].name == query; });
        return [this, result, rows = matchRows(*analysis->prediction, result.nodes)] {
            m_summary->setText(displayText(result.mistake.empty() ? counted(result.nodes.size(), "match", "matches")
                                                                  : result.mistake));
            m_list->setRows(rows);
            // A new analysis must not bring back marks that the user has cleared.
            if (std::exchange(m_matches, result.nodes) != result.nodes || m_field.hasFocus()) {
                document().setHighlight(result.nodes);
            }
            if (std::exchange(m_stepsOnArrival, false)) {
                step(1);
            }
        };
    });
}

void SearchPanel::step(int by) {
    emit attentionWanted();
    m_stepsOnArrival = !isUpToDate();
    const int count = int(std::min(m_list->rows().size(), maxListedMatches));
    if (!m_stepsOnArrival && count > 0) {
        m_list->chooseRow(m_list->rows()[std::size_t(m_list->itemAfter(by, count))]);
    }
}

bool SearchPanel::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::KeyPress && event->type() != QEvent::ShortcutOverride) {
        return Panel::eventFilter(watched, event);
    }
    const auto* key = static_cast<QKeyEvent*>(event);
    const bool isEnter =
        (key->key() == Qt::Key_Return || key->key() == Qt::Key_Enter) && !key->modifiers().testFlag(Qt::AltModifier);
    if (!isEnter && key->key() != Qt::Key_Escape) {
        return false;
    }
    event->accept();
    if (event->type() == QEvent::KeyPress) {
        if (isEnter) {
            step(key->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
        } else {
            m_field.clear();
            emit left();
        }
    }
    return true;
}

} // namespace jitscope
