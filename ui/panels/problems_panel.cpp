#include "ui/panels/problems_panel.h"

#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/source_line.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/rehearsal/fault.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/finding_details.h"
#include "ui/panels/verdict_bar.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/row_view.h"

#include <QAction>
#include <QSplitter>
#include <algorithm>

namespace jitscope {
namespace {

using Kind = Paragraph::Kind;

constexpr int pauseBeforeMeasuringMs = 600;
constexpr std::size_t maxFindings = 2000;
constexpr std::size_t maxInstances = 500;

QString titleOf(const Finding& finding) {
    const QString title = toQt(titleOf(finding.code));
    return finding.code == codes::splitsCluster ? title + ": " + toQt(titleOf(finding.cause)) : title;
}

Cell gainOf(const Finding& finding, const Summary& now) {
    std::optional<Summary> gain = finding.gain;
    if (!gain && !finding.fixes.empty()) {
        gain = finding.fixes.front().promised;
    }
    if (!gain || *gain == now) {
        return {};
    }
    QStringList parts;
    if (gain->clusters != now.clusters) {
        parts.append(toQt(counted(gain->clusters, "cluster")));
    }
    if (gain->compiledPercent() != now.compiledPercent()) {
        parts.append(ProblemsPanel::tr("%1 compiled").arg(toQt(gain->compiledPercent())));
    }
    if (parts.isEmpty()) {
        parts.append(ProblemsPanel::tr("%1 compiled").arg(toQt(counted(gain->compiledOps, "op"))));
    }
    return {ProblemsPanel::tr("if fixed: %1").arg(parts.join(", "))};
}

/// The user's line or, where the model has none, the end of the node's name.
Cell placeOf(const Prediction& prediction, WrittenId node) {
    if (const std::optional<SourceLine> source = sourceOf(prediction, node)) {
        return {displayText(concat(std::filesystem::path(source->file).filename().string(), ':', source->line))};
    }
    const std::string_view name = localNameOf(prediction, node);
    return {displayText(name.substr(lastTwoParts(name)))};
}

QString opOf(const Prediction& prediction, WrittenId node) {
    const Node& op = prediction.painting.painted->graph[node];
    return op.is(OpFamily::Arg) ? ProblemsPanel::tr("Input") : displayText(op.op.name());
}

Row nodeRow(const Prediction& prediction, WrittenId node, const QString& title, int finding) {
    return {.key = QString::number(node.value()),
            .cells = {{title}, placeOf(prediction, node)},
            .toolTip = nodeName(prediction, node),
            .iconName = "node",
            .spotlight = {.node = node},
            .item = finding};
}

/// The instances of a cause, or else the frames of the stack.
std::vector<Row> childRows(const Finding& finding, const Prediction& prediction, int index) {
    std::vector<Row> rows;
    if (finding.instances.size() > 1) {
        for (const WrittenId node :
             std::span(finding.instances).first(std::min(finding.instances.size(), maxInstances))) {
            rows.push_back(nodeRow(prediction, node, opOf(prediction, node), index));
        }
        if (finding.instances.size() > maxInstances) {
            rows.push_back(moreRow(finding.instances.size() - maxInstances));
        }
    } else if (const std::vector<WrittenId> calls = callStack(prediction, finding); calls.size() > 1) {
        for (const WrittenId node : std::span(calls).last(std::min(calls.size(), maxInstances))) {
            rows.push_back(nodeRow(prediction, node, frameText(prediction.painting.painted->functionOf(node)), index));
            rows.back().iconName = "frame";
        }
    }
    return rows;
}

/// "AsString ×2 splits: No XLA kernel"
QString rowTitleOf(const Finding& finding, const Prediction& prediction) {
    if (!finding.node) {
        return titleOf(finding);
    }
    QString ops = opOf(prediction, finding.node);
    if (const std::size_t count = finding.instances.size(); count > 1) {
        const auto isLikeFirst = [&](WrittenId id) { return opOf(prediction, id) == ops; };
        ops += std::ranges::all_of(finding.instances, isLikeFirst) ? " ×" + Cell::count(count).text
                                                                   : " +" + Cell::count(count - 1).text;
    }
    return finding.code == codes::splitsCluster
               ? ProblemsPanel::tr("%1 splits: %2").arg(ops, toQt(titleOf(finding.cause)))
               : ops + ": " + titleOf(finding);
}

std::shared_ptr<const Row> findingRows(const Analysis& analysis, const Job& job) {
    const Prediction& prediction = *analysis.prediction;
    std::vector<Row> rows;
    for (const Finding& finding : std::span(analysis.findings).first(std::min(analysis.findings.size(), maxFindings))) {
        job.throwIfStopped();
        const int index = int(rows.size());
        const QString where = finding.node ? nodeName(prediction, finding.node) : QString();
        rows.push_back({.key = toQt(concat(finding.code.name, " ", finding.cause.name, " ")) +
                               (finding.node ? where : displayText(finding.message)),
                        .cells = {{rowTitleOf(finding, prediction)},
                                  finding.node ? placeOf(prediction, finding.node) : Cell(),
                                  gainOf(finding, analysis.summary)},
                        .toolTip = displayText(finding.message),
                        .severity = finding.severity,
                        .spotlight = spotlightOf(finding),
                        .item = index,
                        .children = childRows(finding, prediction, index)});
    }
    if (analysis.findings.size() > maxFindings) {
        rows.push_back(moreRow(analysis.findings.size() - maxFindings));
    }
    return rowTree(std::move(rows));
}

Paragraphs pageOf(const Finding& finding, const Analysis& analysis) {
    Paragraphs page{{.kind = Kind::Verdict, .text = titleOf(finding), .severity = finding.severity}};
    // The best fix and the user's line must not need scrolling.
    const std::span<const Fix> fixes = finding.fixes;
    const std::size_t best = std::min<std::size_t>(fixes.size(), 1);
    if (finding.source) {
        addSourceLine(page, *finding.source);
    }
    addFixes(page, fixes.first(best), analysis.summary);
    if (finding.gain && (fixes.empty() || fixes.front().promised != finding.gain)) {
        page.push_back(
            {Kind::Note, ProblemsPanel::tr("Without it: %1").arg(toQt(finding.gain->toString(&analysis.summary)))});
    }
    addExplanation(page, finding);
    addFixes(page, fixes.subspan(best), analysis.summary);
    addEvidence(page, finding, *analysis.prediction);
    page.push_back(
        {Kind::Note, toQt(concat(severityName(finding.severity), " · ", finding.code.name, " · F1 tells more"))});
    return page;
}

/// With TensorFlow's own word first, in the place of the findings that it answers.
std::shared_ptr<const Analysis> withAnswer(const Analysis& analysis, std::vector<Finding> answer, bool isConfirmed) {
    auto merged = std::make_shared<Analysis>(analysis);
    std::erase_if(merged->findings, [&](const Finding& finding) {
        const bool isSettled =
            isConfirmed && (finding.code == codes::cannotTell || finding.code == codes::blocksJitCompile);
        return isSettled || std::ranges::any_of(answer, [&](const Finding& other) {
                   return other.code == finding.code && other.node == finding.node;
               });
    });
    merged->findings.insert(merged->findings.begin(), answer.begin(), answer.end());
    return merged;
}

} // namespace

ProblemsPanel::ProblemsPanel(Document& document)
    : Panel(document), m_verdictBar(new VerdictBar(document)),
      m_list(new RowView(tr("Problems"), {{tr("Problem")}, {tr("Where")}, {tr("If fixed")}})),
      m_details(new DetailsView(tr("Problem details"), document)),
      m_applyRemedy(makeAction(this, tr("Apply &Remedy"), [this] { applyRemedy(); }, tr("Ctrl+."), "remedy")) {
    m_actions = {makeAction(
                     this, tr("&Next Problem"), [this] { step(1); }, tr("F8")),
                 makeAction(
                     this, tr("&Previous Problem"), [this] { step(-1); }, tr("Shift+F8")),
                 m_applyRemedy, makeAction(this, tr("Predict &Gains Now"), [this] { measure(); })};
    m_actions += m_verdictBar->menuActions();
    m_list->stackCells();
    m_list->setEmptyText(tr("Nothing is in the way."));
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_list);
    splitter->addWidget(m_details);
    splitter->setSizes({3600, 6400});
    splitter->setChildrenCollapsible(false);
    arrange({.above = m_verdictBar, .body = splitter});
    setFocusProxy(m_list);

    m_pause.setSingleShot(true);
    m_pause.setInterval(pauseBeforeMeasuringMs);
    connect(&m_pause, &QTimer::timeout, this, &ProblemsPanel::measure);
    connect(m_verdictBar, &VerdictBar::answered, this, &ProblemsPanel::showAnswer);
    connect(m_list, &RowView::chosen, this, [&document](const Row& row) { document.reveal(row.spotlight); });
    connect(m_list, &RowView::currentRowChanged, this, &ProblemsPanel::showDetails);
    connect(&document, &Document::analysisChanged, this, &ProblemsPanel::analysisChanged);
    connect(&document, &Document::graphChanged, this, [this] { m_list->setRows(nullptr); });
    connect(&document, &Document::projectChanged, this, [this] {
        m_pause.stop();
        m_gainsJob.cancel();
    });
    connect(&m_gainsJob, &BackgroundJob::failed, &document, &Document::editRefused);
    showDetails();
}

void ProblemsPanel::setMeasuresGains(bool automatically) {
    m_measuresGains = automatically;
    if (automatically) {
        measure();
    } else {
        m_pause.stop();
        m_gainsJob.cancel();
    }
}

void ProblemsPanel::analysisChanged() {
    m_gainsJob.cancel();
    releaseInBackground(std::exchange(m_measured, nullptr));
    if (m_measuresGains) {
        m_pause.start();
    }
    invalidate();
}

void ProblemsPanel::measure() {
    m_pause.stop();
    const std::shared_ptr<const Analysis>& analysis = document().analysis();
    if (!analysis || m_measured) {
        return;
    }
    m_gainsJob.start([this, analysis](const Job& job) -> BackgroundJob::Delivery {
        return [this, measured = measureGains(*analysis, job)] {
            m_measured = measured;
            invalidate();
        };
    });
}

void ProblemsPanel::showAnswer() {
    m_choosesFirstRow = !m_verdictBar->findings().empty();
    emit attentionWanted();
    invalidate();
}

void ProblemsPanel::refresh() {
    job().start([this, own = m_measured ? m_measured : document().analysis(), answer = m_verdictBar->findings(),
                 isConfirmed = m_verdictBar->isConfirmed()](const Job& job) -> BackgroundJob::Delivery {
        const auto analysis = own && (isConfirmed || !answer.empty()) ? withAnswer(*own, answer, isConfirmed) : own;
        return [this, analysis, rows = analysis ? findingRows(*analysis, job) : nullptr] {
            releaseInBackground(std::exchange(m_shown, analysis));
            m_list->setRows(rows);
            if (std::exchange(m_choosesFirstRow, false) && !m_list->rows().empty()) {
                m_list->chooseRow(m_list->rows().front());
            }
        };
    });
}

void ProblemsPanel::showFirst() {
    m_choosesFirstRow = true;
    emit attentionWanted();
    invalidate();
}

void ProblemsPanel::step(int by) {
    emit attentionWanted();
    if (m_list->rows().empty() || m_shown->prediction != document().analysis()->prediction) {
        showFirst();
    } else if (const int count = int(std::min(m_list->rows().size(), maxFindings)); count > 0) {
        m_list->chooseRow(m_list->rows()[std::size_t(m_list->itemAfter(by, count))]);
    }
}

const Finding* ProblemsPanel::currentFinding() const {
    if (m_list->rows().empty()) {
        return nullptr;
    }
    // The most important finding is explained without a click.
    const Row* row = m_list->currentRow();
    return &m_shown->findings[row != nullptr ? std::size_t(std::max(row->item, 0)) : 0];
}

void ProblemsPanel::showDetails() {
    const Finding* finding = currentFinding();
    m_applyRemedy->setEnabled(finding != nullptr && !finding->fixes.empty());
    m_details->setVisible(finding != nullptr);
    setManualPage(*this, finding != nullptr
                             ? "findings.md#" + toQt((finding->cause ? finding->cause : finding->code).name)
                             : QString());
    if (finding == nullptr) {
        m_detailsJob.cancel();
        m_details->setParagraphs({});
        return;
    }
    // The page quotes the user's source files.
    m_detailsJob.start([this, finding, shown = m_shown](const Job&) -> BackgroundJob::Delivery {
        return [this, page = pageOf(*finding, *shown)] { m_details->setParagraphs(page); };
    });
}

void ProblemsPanel::applyRemedy() {
    // Rows that are out of sight may be of an older analysis.
    emit attentionWanted();
    const Finding* finding = currentFinding();
    if (finding != nullptr && !finding->fixes.empty() && m_shown->prediction == document().analysis()->prediction) {
        applyFix(document(), finding->fixes.front());
    }
}

} // namespace jitscope
