#include "ui/window/selection_actions.h"

#include "engine/explain/questions/why.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/edits.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/finding_details.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/banners.h"
#include "ui/window/status_line.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>

namespace jitscope {

namespace {

/// The one call that the selection stands for. A click on its box also selects its bodies, and the constants and
/// variables that are drawn with it.
WrittenId selectedCall(const WrittenGraph& written, std::span<const WrittenId> selection) {
    const GraphOf<WrittenId>& graph = written.graph;
    // A call comes before its bodies, so the first is the outermost.
    WrittenId call;
    for (const WrittenId id : selection) {
        if ((!call || id < call) && id.index() < graph.size() && written.firstBodyOf[id]) {
            call = id;
        }
    }
    if (!call || !canJitCompile(written, call)) {
        return {};
    }
    const std::string prefix = graph[call].name + "/";
    const auto belongsToIt = [&](WrittenId id) {
        return id == call || id.index() >= graph.size() || graph[id].name.starts_with(prefix) ||
               !isComputeOp(graph[id]);
    };
    return std::ranges::all_of(selection, belongsToIt) ? call : WrittenId();
}

} // namespace

SelectionActions::SelectionActions(const WindowContext& context)
    : QObject(&context.window), m_context(context),
      m_jitCompile(makeToggle(this, tr("&jit_compile This Call"), [this](bool on) { setJitCompiled(on); })),
      m_whyApart(makeAction(this, tr("&Why Are These Two Apart?"), [this] { explainPair(); }, tr("Ctrl+D"))) {
    m_jitCompile->setShortcut(tr("Ctrl+J"));
    m_edits = {
        makeAction(this, tr("&Always Compile Selection"), [this] { setOverride(tr("Always compile %1"), true); }),
        makeAction(this, tr("&Leave Selection to Its Scopes"),
                   [this] { setOverride(tr("Leave %1 to the scopes"), {}); }),
        makeAction(this, tr("Make Compile Re&gion"), [this] { makeCompileRegion(); }, tr("Ctrl+G")), m_jitCompile};
    m_queries = {m_whyApart,
                 makeAction(
                     this, tr("Select W&hole Cluster"), [this] { selectClusters(); }, tr("Ctrl+K")),
                 makeAction(this, tr("&Copy Names"), [this] { copyNames(); }, QKeySequence::Copy)};
    for (const auto changed : {&Document::selectionChanged, &Document::analysisChanged}) {
        connect(&context.document, changed, this, &SelectionActions::update);
    }
    connect(&context.document, &Document::graphChanged, &m_job, &BackgroundJob::cancel);
    connect(&m_job, &BackgroundJob::failed, &context.document, &Document::editRefused);
    update();
}

void SelectionActions::update() {
    const Document& document = m_context.document;
    const std::vector<WrittenId>& selection = document.selection();
    for (QAction* action : m_edits + m_queries) {
        action->setEnabled(!selection.empty());
    }
    m_whyApart->setEnabled(selection.size() == 2);
    const Prediction* prediction = document.isOpen() ? document.analysis()->prediction.get() : nullptr;
    const WrittenId call = prediction != nullptr ? selectedCall(*prediction->written, selection) : WrittenId();
    m_jitCompile->setEnabled(bool(call));
    m_jitCompile->setChecked(call && prediction->fates[call].kind == Fate::Kind::MustCompile);
}

void SelectionActions::setOverride(const QString& label, std::optional<bool> compile) {
    const std::vector<WrittenId> nodes = m_context.view.selectionInAllBlocks();
    m_context.document.editInBackground(
        label.arg(toQt(counted(nodes.size(), "node"))),
        {{.kind = Edit::Kind::Override, .value = compile ? SettingValue(*compile) : SettingValue(), .nodes = nodes}});
}

void SelectionActions::makeCompileRegion() {
    const Document& document = m_context.document;
    m_job.start([this, shown = document.analysis()->prediction,
                 blocks = m_context.view.selectionByBlock()](const Job&) -> BackgroundJob::Delivery {
        // A trial on a copy, because a refusal comes with a path to draw.
        Project trial = shown->project;
        Edits edits;
        for (const std::vector<WrittenId>& nodes : blocks) {
            if (const std::optional<Notice> refusal = makeRegion(trial, *shown->written, nodes).refusal) {
                return [this, refusal] {
                    m_context.banners.post({"refusal", Severity::Warning,
                                            tr("No compile region was made: %1").arg(displayText(refusal->message))});
                    m_context.document.reveal(
                        {.path = refusal->path,
                         .related = refusal->node ? std::vector{refusal->node} : refusal->related});
                };
            }
            edits.push_back({.kind = Edit::Kind::MakeRegion, .nodes = nodes});
        }
        return [this, edits] {
            m_context.document.editInBackground(
                edits.size() > 1
                    ? tr("Make %1 compile regions").arg(edits.size())
                    : tr("Make a compile region of %1").arg(toQt(counted(edits.front().nodes.size(), "node"))),
                edits);
        };
    });
}

void SelectionActions::setJitCompiled(bool compile) {
    Document& document = m_context.document;
    const Prediction& prediction = *document.analysis()->prediction;
    const WrittenId call = selectedCall(*prediction.written, document.selection());
    const QString label =
        (compile ? tr("jit_compile %1") : tr("Take jit_compile off %1")).arg(nodeName(prediction, call));
    if (!document.edit(label, {{.kind = Edit::Kind::JitCompile, .value = compile, .nodes = {call}}})) {
        update();
    }
}

void SelectionActions::explainPair() {
    emit inspectorWanted();
    m_job.start([this, prediction = m_context.document.analysis()->prediction,
                 pair = m_context.document.selection()](const Job&) -> BackgroundJob::Delivery {
        Spotlight spotlight = spotlightOf(explainApart(*prediction, pair[0], pair[1]));
        // The pair stays selected, so that the inspector goes on explaining it.
        spotlight.node = {};
        spotlight.related = pair;
        return [this, spotlight] { m_context.document.reveal(spotlight); };
    });
}

void SelectionActions::selectClusters() {
    Document& document = m_context.document;
    const Prediction& prediction = *document.analysis()->prediction;
    IdVector<ClusterId, bool> isTouched(prediction.clustering.clusters.size());
    for (const WrittenId id : document.selection()) {
        if (const ClusterId cluster = prediction.fates[id].cluster) {
            isTouched[cluster] = true;
        }
    }
    std::vector<WrittenId> nodes = prediction.fates.ids().toVector();
    std::erase_if(
        nodes, [&](WrittenId id) { return !prediction.fates[id].cluster || !isTouched[prediction.fates[id].cluster]; });
    if (nodes.empty()) {
        m_context.status.note(tr("Nothing in the selection is clustered."));
    } else {
        document.setSelection(nodes);
    }
}

void SelectionActions::copyNames() {
    const GraphOf<WrittenId>& graph = m_context.document.analysis()->prediction->painting.painted->graph;
    std::string names;
    for (const WrittenId id : m_context.document.selection()) {
        names += graph[id].name + '\n';
    }
    names.pop_back();
    QApplication::clipboard()->setText(toQt(names));
    m_context.status.note(tr("Copied %1").arg(toQt(counted(m_context.document.selection().size(), "name"))));
}

} // namespace jitscope
