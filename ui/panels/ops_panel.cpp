#include "ui/panels/ops_panel.h"

#include "engine/analysis/analysis.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QLineEdit>
#include <QToolBar>

namespace jitscope {
namespace {

constexpr std::size_t maxOpTypes = 3000;

struct OpCount {
    std::string_view op;
    std::vector<WrittenId> nodes;
    std::size_t compiled = 0;
    /// Some node of this type computes something that is run.
    bool works = false;
};

std::vector<OpCount> countOps(const Prediction& prediction, const Project& project) {
    std::map<std::string_view, OpCount> byOp;
    // A type that the graph has lost stays listed, so that its box can be ticked again.
    for (const std::string& op : project.excludedOps) {
        byOp[op];
    }
    const GraphOf<WrittenId>& graph = prediction.written->graph;
    for (const WrittenId id : graph.ids()) {
        const Fate& fate = prediction.fates[id];
        if (fate.kind != Fate::Kind::Inlined || !(graph[id].is(OpFamily::Arg) || graph[id].is(OpFamily::Retval))) {
            OpCount& count = byOp[graph[id].op.name()];
            count.nodes.push_back(id);
            count.compiled += fate.cluster || fate.kind == Fate::Kind::MustCompile ? 1 : 0;
            count.works = count.works || isCountedOp(prediction, id);
        }
    }
    std::vector<OpCount> counts;
    for (auto& [op, count] : byOp) {
        count.op = op;
        counts.push_back(std::move(count));
    }
    std::ranges::stable_sort(counts, std::greater(),
                             [](const OpCount& count) { return std::pair(count.works, count.nodes.size()); });
    return counts;
}

std::shared_ptr<const Row> opRows(const Prediction& prediction, const Project& project) {
    std::vector<OpCount> counts = countOps(prediction, project);
    std::vector<Row> rows;
    for (OpCount& count : std::span(counts).first(std::min(counts.size(), maxOpTypes))) {
        const bool isExcluded = project.excludedOps.contains(std::string(count.op));
        rows.push_back(
            {.key = toQt(count.op),
             .cells = {{displayText(count.op)}, Cell::count(count.nodes.size()), Cell::count(count.compiled)},
             .toolTip = displayText(
                 concat(count.op, ": ", count.compiled, " of ", counted(count.nodes.size(), "node"), " compiled")),
             .check = isExcluded ? Qt::Unchecked : Qt::Checked,
             .isFaint = !count.works,
             .spotlight = {.related = std::move(count.nodes)}});
    }
    if (counts.size() > maxOpTypes) {
        rows.push_back(moreRow(counts.size() - maxOpTypes));
    }
    return rowTree(std::move(rows));
}

} // namespace

OpsPanel::OpsPanel(Document& document)
    : Panel(document), m_list(new RowView(tr("Ops"), {{tr("Op")}, {tr("Nodes"), 5, true}, {tr("In XLA"), 5, true}})) {
    m_list->setRootIsDecorated(false);
    m_list->setSortingEnabled(true);
    QLineEdit* filter = filterField(tr("Filter op types"));
    QToolBar* bar = panelToolBar(tr("Op filter"));
    bar->addWidget(filter);
    arrange({.above = bar, .body = m_list});
    setFocusProxy(m_list);

    connect(filter, &QLineEdit::textChanged, m_list, &RowView::setFilter);
    connect(m_list, &RowView::chosen, this,
            [&document](const Row& row) { document.setSelection(row.spotlight.related); });
    connect(&m_list->rowModel(), &RowModel::checkRequested, this, [&document](const QString& op) {
        // The box may not show a click of a moment ago yet.
        const bool compile = document.project().excludedOps.contains(op.toStdString());
        document.edit(compile ? tr("Compile %1").arg(op) : tr("Never compile %1").arg(op),
                      {{.kind = Edit::Kind::CompileOp, .subject = op.toStdString(), .value = compile}});
    });
    connect(&document, &Document::graphChanged, this, [this] { m_list->setRows(nullptr); });
    connect(&document, &Document::projectChanged, this, &OpsPanel::invalidate);
    connect(&document, &Document::analysisChanged, this, &OpsPanel::invalidate);
}

void OpsPanel::refresh() {
    if (document().isOpen()) {
        job().start([this, analysis = document().analysis(),
                     project = document().sharedProject()](const Job&) -> BackgroundJob::Delivery {
            return [this, rows = opRows(*analysis->prediction, *project)] { m_list->setRows(rows); };
        });
    }
}

} // namespace jitscope
