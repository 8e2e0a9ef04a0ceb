#include "ui/panels/changes_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/explain/figures/comparison.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/finding_details.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QToolBar>

namespace jitscope {
namespace {

constexpr std::size_t maxChildren = 1000;

class ChangeRows {
public:
    ChangeRows(const Prediction& before, const Prediction& after, const Comparison& comparison) {
        for (const Comparison::Move& move : comparison.moved) {
            Group& group = move.from.empty() ? m_entered : move.to.empty() ? m_left : m_moved;
            group.add(nodeName(after, move.after), unitName(move.from), unitName(move.to), move.after);
        }
        for (const Comparison::Regrouping& split : comparison.split) {
            m_split.add(displayText(split.whole), displayText(split.whole), displayText(join(split.parts, ", ")), {});
        }
        for (const Comparison::Regrouping& joined : comparison.joined) {
            m_joined.add(displayText(joined.whole), displayText(join(joined.parts, ", ")), displayText(joined.whole),
                         {});
        }
        for (const WrittenId node : comparison.onlyAfter) {
            m_added.add(nodeName(after, node), {}, {}, node);
        }
        for (const WrittenId node : comparison.onlyBefore) {
            m_removed.add(nodeName(before, node), {}, {}, {});
        }
    }

    std::shared_ptr<const Row> tree() {
        std::vector<Row> rows;
        m_left.finish(rows, "op", "no longer compiled");
        m_split.finish(rows, "cluster", "split");
        m_entered.finish(rows, "op", "newly compiled");
        m_joined.finish(rows, "cluster", "made by joining others");
        m_moved.finish(rows, "op", "moved to another cluster");
        m_added.finish(rows, "op", "run only now");
        m_removed.finish(rows, "op", "run only before");
        return rowTree(std::move(rows));
    }

private:
    struct Group {
        Row row;
        std::size_t count = 0;

        void add(const QString& name, const QString& before, const QString& after, WrittenId node) {
            if (++count <= maxChildren) {
                row.children.push_back(
                    {.key = name, .cells = {{name}, {before}, {after}}, .spotlight = {.node = node}});
            }
            if (node) {
                row.spotlight.related.push_back(node);
            }
        }

        void finish(std::vector<Row>& rows, std::string_view noun, std::string_view what) {
            if (count > maxChildren) {
                row.children.push_back(moreRow(count - maxChildren));
            }
            if (count > 0) {
                row.key = toQt(what);
                row.cells = {{toQt(concat(counted(count, noun), " ", what))}};
                rows.push_back(std::move(row));
            }
        }
    };

    static QString unitName(const std::string& name) {
        return name.empty() ? ChangesPanel::tr("not compiled") : displayText(name);
    }

    Group m_entered;
    Group m_left;
    Group m_moved;
    Group m_split;
    Group m_joined;
    Group m_added;
    Group m_removed;
};

} // namespace

ChangesPanel::ChangesPanel(Document& document, const QList<QAction*>& baselineActions)
    : Panel(document), m_summary(named(new ElidedLabel, tr("Summary of changes"))),
      m_list(new RowView(tr("Changes"),
                         {{.title = tr("Change"), .holdsNames = true}, {tr("Before"), 26}, {tr("Now"), 26}})) {
    QToolBar* bar = panelToolBar(tr("Baseline"));
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions(baselineActions);
    m_summary->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_summary->setContentsMargins(12, 0, 0, 0);
    bar->addWidget(m_summary);
    arrange({.above = bar, .body = m_list});
    setFocusProxy(m_list);
    connect(m_list, &RowView::chosen, this, [this](const Row& row) { selectAndReveal(row.spotlight); });
    connect(&document, &Document::graphChanged, this, [this] { m_list->setRows(nullptr); });
    connect(&document, &Document::analysisChanged, this, &ChangesPanel::invalidate);
    connect(&document, &Document::baselineChanged, this, [this] {
        invalidate();
        if (this->document().baseline()) {
            emit attentionWanted();
        }
    });
}

void ChangesPanel::refresh() {
    const bool hasBaseline = document().baseline() != nullptr;
    const std::shared_ptr<const Analysis>& before = hasBaseline ? document().baseline() : document().previousAnalysis();
    m_list->setEmptyText(before ? tr("The same ops are compiled, in the same clusters.")
                                : tr("The effect of an edit is listed here. Pin a baseline to follow several edits, or "
                                     "compare with another model, project or dump."));
    if (!before || !document().isOpen()) {
        m_summary->clear();
        m_list->setRows(nullptr);
        return;
    }
    job().start([this, hasBaseline, before, after = document().analysis()](const Job&) -> BackgroundJob::Delivery {
        const Comparison comparison = compare(*before, *after);
        const std::filesystem::path& file = before->prediction->model->path;
        const QString since = !hasBaseline ? tr("Last edit")
                              : file == after->prediction->model->path
                                  ? tr("Since the baseline")
                                  : tr("Against %1").arg(displayText(modelName(file)));
        return [this, text = since + ": " + toQt(comparison.after.toString(&comparison.before)),
                rows = ChangeRows(*before->prediction, *after->prediction, comparison).tree()] {
            m_summary->setText(text);
            m_list->setRows(rows);
        };
    });
}

} // namespace jitscope
