#include "ui/panels/run_rows.h"

#include "engine/graph/text.h"
#include "engine/runtime/statistics.h"
#include "ui/canvas/theme.h"
#include "ui/document/qt_text.h"

namespace jitscope {
namespace {

using runtime::Examination;

constexpr std::size_t shownNodes = 30;

Row group(const QString& key, const QString& title) { return {.key = key, .cells = {{title}}}; }

Row inputRows(const std::vector<runtime::Input>& inputs, const runtime::FeedSources& sources) {
    Row rows = group(runGroups::inputs, QObject::tr("Inputs"));
    for (const runtime::Input& input : inputs) {
        const auto file = sources.files.find(input.name);
        const auto shape = sources.shapes.find(input.name);
        const QString source = file != sources.files.end() ? displayText(file->second.filename().string())
                               : shape != sources.shapes.end()
                                   ? QObject::tr("generated as %1").arg(toQt(shape->second.toString()))
                                   : QObject::tr("generated");
        rows.children.push_back({.key = toQt(input.name),
                                 .cells = {{displayText(input.name)},
                                           {toQt(concat(typeName(input.type), ' ', input.shape.toString()))},
                                           {source}},
                                 .item = int(rows.children.size())});
    }
    return rows;
}

Row outputRows(const Examination& result) {
    Row rows = group(runGroups::outputs, QObject::tr("Outputs"));
    for (const runtime::Output& output : result.outputs) {
        const auto statistics = output.value.size() > 1 ? runtime::statisticsOf(output.value) : std::nullopt;
        const QString summary = toQt(statistics ? statistics->toString() : runtime::firstElements(output.value, 2));
        const int item = int(rows.children.size());
        rows.children.push_back({.key = QString::number(item),
                                 .cells = {{displayText(output.name)}, {toQt(output.value.describe())}, {summary}},
                                 .toolTip = summary,
                                 .item = item});
    }
    return rows;
}

class NodeRows {
public:
    NodeRows(const Examination& result, std::size_t nodeCount) : m_result(result), m_nodeCount(nodeCount) {}

    [[nodiscard]] Row of(NodeId id, const QString& note) const {
        const Node& node = m_result.written->graph[id];
        return {.key = QString::number(id.value()),
                .cells = {{displayText(node.name)}, {displayText(node.op)}, {note}},
                .toolTip = note,
                .spotlight = {.node = id.index() < m_nodeCount ? id : NodeId()}};
    }

    [[nodiscard]] Row slowest() const {
        Row rows = group("slowest", QObject::tr("Slowest nodes"));
        const PerNode<double>& seconds = m_result.profile->seconds();
        const std::vector<NodeId> ids = m_result.profile->slowest(shownNodes);
        for (const NodeId id : ids) {
            const int percent = qRound(100 * seconds[id] / m_result.stepSeconds);
            Row& row =
                rows.children.emplace_back(of(id, QString("%1, %2%").arg(millisecondsText(seconds[id])).arg(percent)));
            row.cells.back().number = seconds[id];
            row.swatch = heatColour(seconds[id] / seconds[ids[0]]);
        }
        return rows;
    }

private:
    const Examination& m_result;
    std::size_t m_nodeCount;
};

} // namespace

std::shared_ptr<const Row> runRows(const std::vector<runtime::Input>& inputs, const runtime::FeedSources& sources,
                                   const Examination* result, std::size_t nodeCount) {
    std::vector<Row> rows;
    if (result != nullptr) {
        const NodeRows nodes(*result, nodeCount);
        if (const auto& failure = result->failure; failure && failure->node) {
            Row& row = rows.emplace_back(nodes.of(failure->node, QObject::tr("failed")));
            row.key = runGroups::failure;
            row.severity = Severity::Error;
        }
        if (const auto& found = result->values->firstNonFinite()) {
            rows.push_back(nodes.of(found->node, QObject::tr("first NaN or infinity")));
            rows.back().severity = Severity::Warning;
        }
        rows.push_back(outputRows(*result));
    }
    rows.push_back(inputRows(inputs, sources));
    if (result != nullptr && result->profile) {
        rows.push_back(NodeRows(*result, nodeCount).slowest());
    }
    std::erase_if(rows, [](const Row& row) { return row.children.empty() && !row.severity; });
    return rowTree(std::move(rows));
}

QString millisecondsText(double seconds) {
    return QObject::tr("%1 ms").arg(toQt(runtime::shortNumber(1000 * seconds)));
}

} // namespace jitscope
