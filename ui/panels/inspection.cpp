#include "ui/panels/inspection.h"

#include "engine/analysis/entry_verdict.h"
#include "engine/explain/facts/whole_entry.h"
#include "engine/explain/questions/why.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "ui/document/qt_text.h"
#include "ui/panels/finding_details.h"
#include "ui/panels/widgets/row_model.h"

#include <QCoreApplication>
#include <algorithm>

namespace jitscope {
namespace {

using Kind = Paragraph::Kind;

constexpr std::size_t maxAttributes = 60;
constexpr std::size_t maxBoundaryReasons = 4;

class Inspection {
    Q_DECLARE_TR_FUNCTIONS(Inspection)

public:
    explicit Inspection(const Analysis& analysis)
        : m_analysis(analysis), m_prediction(*analysis.prediction), m_graph(m_prediction.painting.painted->graph) {}

    Paragraphs ofModel() {
        const Model& model = *m_prediction.model;
        const Summary& summary = m_analysis.summary;
        add(Kind::Title, model.path.empty() ? tr("Model") : displayText(modelName(model.path)));
        add(Kind::Note,
            toQt(concat(formatName(model.format), " · ", counted(m_prediction.written->graph.size(), "node"), " · ",
                        counted(m_prediction.stored->graph.library().functions().size(), "function"))));
        add(Kind::Heading, tr("Result"));
        const bool isWhole = compilesWholeEntry(m_prediction);
        add(Kind::Field, isWhole ? "jit_compile" : tr("Clusters"),
            isWhole ? tr("the whole entry") : Cell::count(summary.clusters).text);
        if (summary.mustCompileUnits > 0 && !isWhole) {
            add(Kind::Field, tr("Must-compile units"), Cell::count(summary.mustCompileUnits).text);
        }
        add(Kind::Field, tr("Work compiled"), toQt(summary.compiledPercent()));
        add(Kind::Field, tr("Ops compiled"),
            tr("%1 of %2").arg(Cell::count(summary.compiledOps).text, Cell::count(summary.ops).text));
        if (summary.clusters > 0) {
            add(Kind::Field, tr("Largest cluster"), toQt(counted(summary.largestCluster, "op")));
        }
        if (const std::size_t blockers = m_analysis.blockerCount(); blockers > 0) {
            m_page.push_back({.kind = Kind::Verdict,
                              .text = tr("%1 of %2: see Problems")
                                          .arg(toQt(counted(blockers, "blocker")), toQt(m_analysis.blockedSubject())),
                              .severity = m_analysis.wouldFail() ? Severity::Error : Severity::Remark});
        } else if (verdictOf(m_analysis) == Verdict::CannotTell) {
            m_page.push_back(
                {.kind = Kind::Verdict,
                 .text = tr("Cannot tell whether %1 compiles: see Problems").arg(toQt(m_analysis.blockedSubject())),
                 .severity = Severity::Warning});
        }
        add(Kind::Heading, tr("What is run"));
        QString entry = displayText(m_prediction.entry.description);
        add(Kind::Note, entry.replace(0, 1, entry.left(1).toUpper()));
        addTensors(tr("In"), m_prediction.entry.feeds);
        addTensors(tr("Out"), m_prediction.entry.fetches);
        if (m_prediction.passes != Passes::all()) {
            add(Kind::Field, tr("Passes"), toQt(join(m_prediction.passes.names(), ", ")));
        }
        add(Kind::Heading, "TF_XLA_FLAGS");
        for (const std::string& word : m_prediction.flags.words) {
            add(Kind::Code, displayText(word));
        }
        if (m_prediction.flags.words.empty()) {
            add(Kind::Note, tr("None"));
        }
        add(Kind::Heading, tr("How far to trust it"));
        add(Kind::Note, trust());
        add(Kind::Note, tr("More compiled is not always faster. Only the Measure panel tells of speed."));
        add(Kind::Heading, tr("Ask why"));
        add(Kind::Note, tr("Select a node to learn what becomes of it, or two to learn why they are apart."));
        return std::move(m_page);
    }

    Paragraphs ofNode(WrittenId id, const QColor& clusterColour) {
        m_inspected = id;
        const Node& node = m_graph[id];
        const Fate& fate = m_prediction.fates[id];
        const Finding finding = explainNode(m_prediction, id);
        add(Kind::Title, nodeName(m_prediction, id));
        const std::string output = outputCount(node) == 1 ? tensorText({id, 0}) : "";
        add(Kind::Note, displayText(output.empty() ? node.op.name() : concat(node.op.name(), " · ", output)));
        m_page.push_back(
            {.kind = Kind::Verdict, .text = displayText(fateLabel(m_prediction, id)), .swatch = clusterColour});
        explain(finding);
        addBlockers(id, finding);
        if (const std::string paint = describePaint(m_prediction.painting, m_prediction.project, id); !paint.empty()) {
            add(Kind::Heading, tr("Paint"));
            add(Kind::Text, displayText(paint));
        }
        if (finding.source) {
            add(Kind::Heading, tr("Source"));
            addSourceLine(m_page, *finding.source);
        }
        addEvidence(m_page, finding, m_prediction);
        addInputs(node);
        addOutputs(id);
        addAttributes(node);
        if (fate.cluster) {
            addBoundary(id);
        }
        return std::move(m_page);
    }

    Paragraphs ofPair(WrittenId first, WrittenId second) {
        const Finding finding = explainApart(m_prediction, first, second);
        const ClusterId cluster = m_prediction.fates[first].cluster;
        const bool areTogether = cluster && cluster == m_prediction.fates[second].cluster;
        add(Kind::Title, areTogether ? tr("These two are together") : tr("Why these two are apart"));
        for (const WrittenId id : {first, second}) {
            m_page.push_back(nodeLink(m_prediction, id, displayText(fateLabel(m_prediction, id))));
        }
        explain(finding);
        addEvidence(m_page, finding, m_prediction);
        return std::move(m_page);
    }

    Paragraphs ofMany(std::span<const WrittenId> nodes) {
        Tally fates;
        Tally ops;
        for (const WrittenId id : nodes) {
            const Fate& fate = m_prediction.fates[id];
            fates[fate.cluster ? concat("In ", m_prediction.clustering.clusters[fate.cluster].name)
                               : kindName(fate.kind)]
                .push_back(id);
            ops[m_graph[id].op.name()].push_back(id);
        }
        const auto opCount = std::ranges::count_if(nodes, [&](WrittenId id) { return isCountedOp(m_prediction, id); });
        add(Kind::Title, toQt(concat(counted(std::size_t(opCount), "op"), " in ", counted(nodes.size(), "node"))));
        if (const std::string_view prefix = commonScope(nodes); !prefix.empty()) {
            add(Kind::Note, tr("in %1").arg(displayText(prefix)));
        }
        addTally(tr("What becomes of them"), fates);
        addTally(tr("Ops"), ops);
        return std::move(m_page);
    }

private:
    using Tally = std::map<std::string, std::vector<WrittenId>>;

    void add(Kind kind, const QString& text, const QString& value = {}) { m_page.push_back({kind, text, value}); }

    void explain(const Finding& finding) {
        addExplanation(m_page, finding);
        addFixes(m_page, finding.fixes, m_analysis.summary);
    }

    void addRest(std::size_t total, std::size_t shown) {
        if (total > shown) {
            add(Kind::Note, moreRow(total - shown).cells.front().text);
        }
    }

    [[nodiscard]] QString trust() const {
        const Settings& settings = m_prediction.project.settings;
        if (settings.showRecordedClusters) {
            return tr("These clusters are those that the file records, not a prediction.");
        }
        if (settings.rules == Rules::Legacy) {
            return tr("The legacy rules are those of early TensorFlow, not of 2.19.");
        }
        if (settings.target == Target::Gpu) {
            return tr(
                "Compared with TensorFlow 2.14 on a mock GPU, not a physical one. Verify checks it on your machine.");
        }
        return tr("Follows TensorFlow 2.19.1 on CPU with oneDNN %1: see Flags. Verify checks it in your TensorFlow.")
            .arg(m_prediction.machine().onednn ? tr("on") : tr("off"));
    }

    /// What the file records or, failing that, what can be inferred.
    [[nodiscard]] Shape shapeOf(const Entry::Tensor& tensor) const {
        if (tensor.shape.hasRank) {
            return tensor.shape;
        }
        const TensorName name = TensorName::parse(tensor.tensor);
        const GraphOf<WrittenId>& graph = m_prediction.written->graph;
        const WrittenId id = graph.find(name.node);
        const bool isResult = id && graph[id].is(OpFamily::Retval) && !graph[id].inputs.empty();
        return m_analysis.shapes.written()[isResult ? graph[id].inputs.front() : Endpoint{id, name.port}].shape;
    }

    void addTensors(const QString& label, std::span<const Entry::Tensor> tensors) {
        constexpr std::size_t most = 6;
        for (const Entry::Tensor& tensor : tensors.first(std::min(tensors.size(), most))) {
            const std::string& name = tensor.name.empty() ? tensor.tensor : tensor.name;
            const std::string type =
                tensor.type == DataType::Invalid ? "" : TensorInfo{tensor.type, shapeOf(tensor)}.toString();
            add(Kind::Field, label, displayText(concat(name, "  ", type)));
        }
        addRest(tensors.size(), most);
    }

    /// Empty for the nodes that a compile region adds, which have no shapes.
    [[nodiscard]] std::string tensorText(Endpoint tensor) const {
        return tensor.node.index() < m_prediction.written->graph.size() ? m_analysis.shapes.written()[tensor].toString()
                                                                        : "";
    }

    void addBlockers(WrittenId id, const Finding& explained) {
        for (const Finding& finding : m_analysis.findings) {
            const bool isAboutIt =
                finding.node == id || std::ranges::find(finding.instances, id) != finding.instances.end();
            if (isAboutIt && finding.severity == Severity::Error && finding.message != explained.message) {
                m_page.push_back({.kind = Kind::Verdict, .text = tr("Blocker"), .severity = Severity::Error});
                explain(finding);
                return;
            }
        }
    }

    void addInputs(const Node& node) {
        if (node.inputs.empty() && node.controlInputs.empty()) {
            return;
        }
        add(Kind::Heading, tr("Inputs"));
        for (const Endpoint input : std::span(node.inputs).first(std::min(node.inputs.size(), maxListedNodes))) {
            if (input.node) {
                m_page.push_back(nodeLink(m_prediction, input.node, toQt(tensorText(input)).replace(' ', QChar::Nbsp)));
                m_page.back().text =
                    neighbourName(input.node) + (input.port > 0 ? ":" + QString::number(input.port) : "");
            } else {
                add(Kind::Note, tr("missing from the file"));
            }
        }
        addRest(node.inputs.size(), maxListedNodes);
        addNeighbours(idsAs<WrittenId>(node.controlInputs), tr("control"));
    }

    void addOutputs(WrittenId id) {
        if (const int count = outputCount(m_graph[id]); count > 1) {
            add(Kind::Heading, tr("Outputs"));
            for (int port = 0; port < std::min(count, int(maxListedNodes)); ++port) {
                add(Kind::Field, QString::number(port), toQt(tensorText({id, port})));
            }
            addRest(std::size_t(count), maxListedNodes);
        }
        const WrittenGraph& painted = *m_prediction.painting.painted;
        std::vector<WrittenId> consumers;
        for (const WrittenId other : painted.bodies[painted.bodyOf[id]].nodes) {
            bool reads = false;
            forEachProducer(m_graph[other], [&](WrittenId producer) { reads |= producer == id; });
            if (reads) {
                consumers.push_back(other);
            }
        }
        if (!consumers.empty()) {
            add(Kind::Heading, tr("Used by"));
            addNeighbours(consumers, {});
        }
    }

    void addNeighbours(std::span<const WrittenId> nodes, const QString& note) {
        for (const WrittenId node : nodes.first(std::min(nodes.size(), maxListedNodes))) {
            m_page.push_back(nodeLink(m_prediction, node, note));
            m_page.back().text = neighbourName(node);
        }
        addRest(nodes.size(), maxListedNodes);
    }

    /// A long name loses the scopes that it shares with the inspected node.
    [[nodiscard]] QString neighbourName(WrittenId id) const {
        constexpr std::size_t shortEnough = 30;
        const std::string_view name = m_prediction.painting.painted->localName(id);
        const std::string_view own = m_prediction.painting.painted->localName(m_inspected);
        const std::size_t slash = std::string_view(name.begin(), std::ranges::mismatch(name, own).in1).rfind('/');
        return name.size() <= shortEnough || slash == std::string_view::npos ? displayText(name)
                                                                             : "…" + displayText(name.substr(slash));
    }

    void addAttributes(const Node& node) {
        if (node.attrs.empty() && node.device.empty()) {
            return;
        }
        add(Kind::Heading, tr("Attributes"));
        if (!node.device.empty()) {
            add(Kind::Field, tr("device"), displayText(node.device));
        }
        const std::span<const Attr> attrs = node.attrs.items();
        for (const Attr& attr : attrs.first(std::min(attrs.size(), maxAttributes))) {
            add(Kind::Field, displayText(attr.name), displayText(attr.value.toString()));
        }
        addRest(attrs.size(), maxAttributes);
    }

    void addBoundary(WrittenId id) {
        const std::vector<Finding> reasons = explainBoundary(m_prediction, id);
        if (!reasons.empty()) {
            add(Kind::Heading, tr("Why its cluster ends"));
        }
        for (const Finding& reason : std::span(reasons).first(std::min(reasons.size(), maxBoundaryReasons))) {
            add(Kind::Text, displayText(reason.message));
            if (reason.node || !reason.path.empty()) {
                m_page.push_back(
                    {.kind = Kind::Link,
                     .text = tr("Show"),
                     .action = [spotlight = spotlightOf(reason)](Document& document) { document.reveal(spotlight); }});
            }
        }
        addRest(reasons.size(), maxBoundaryReasons);
    }

    void addTally(const QString& heading, Tally& tally) {
        std::vector<Tally::value_type*> largestFirst;
        for (Tally::value_type& entry : tally) {
            largestFirst.push_back(&entry);
        }
        std::ranges::stable_sort(largestFirst, std::greater(), [](const auto* entry) { return entry->second.size(); });
        add(Kind::Heading, heading);
        for (Tally::value_type* entry : std::span(largestFirst).first(std::min(tally.size(), maxListedNodes))) {
            const auto nodes = std::make_shared<const std::vector<WrittenId>>(std::move(entry->second));
            m_page.push_back({.kind = Kind::Link,
                              .text = displayText(entry->first),
                              .value = Cell::count(nodes->size()).text,
                              .action = [nodes](Document& document) { document.setSelection(*nodes); }});
        }
        addRest(tally.size(), maxListedNodes);
    }

    [[nodiscard]] std::string_view commonScope(std::span<const WrittenId> nodes) const {
        // The variables that are drawn with a group have names from elsewhere.
        std::optional<std::string_view> common;
        for (const WrittenId id : nodes) {
            if (const std::string_view name = m_graph[id].name; isComputeOp(m_graph[id])) {
                common = std::string_view(name.begin(), std::ranges::mismatch(name, common.value_or(name)).in1);
            }
        }
        const std::string_view prefix = common.value_or("");
        const std::size_t slash = prefix.rfind('/');
        return prefix.substr(0, slash == std::string_view::npos ? 0 : slash);
    }

    static std::string_view formatName(std::string_view format) {
        if (format.starts_with("saved_model")) {
            return "SavedModel";
        }
        return format.starts_with("metagraph") ? "MetaGraph" : format == "events" ? "Event file" : "GraphDef";
    }

    static std::string kindName(Fate::Kind kind) {
        static constexpr std::array names{
            "Clustered", "Not clustered", "Must compile", "Fused", "Folded into a constant", "Merged with a duplicate",
            "Bypassed",  "Inlined",       "Not run"};
        return names.at(static_cast<std::size_t>(kind));
    }

    const Analysis& m_analysis;
    const Prediction& m_prediction;
    const GraphOf<WrittenId>& m_graph;
    WrittenId m_inspected;
    Paragraphs m_page;
};

} // namespace

Paragraphs inspect(const Analysis& analysis, std::span<const WrittenId> selection, const QColor& clusterColour) {
    Inspection inspection(analysis);
    switch (selection.size()) {
    case 0:
        return inspection.ofModel();
    case 1:
        return inspection.ofNode(selection[0], clusterColour);
    case 2:
        return inspection.ofPair(selection[0], selection[1]);
    default:
        return inspection.ofMany(selection);
    }
}

} // namespace jitscope
