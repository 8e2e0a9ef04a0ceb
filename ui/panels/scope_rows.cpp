#include "ui/panels/scope_rows.h"

#include "engine/graph/structure/name_index.h"
#include "engine/predict/prediction.h"
#include "engine/scopes/groups.h"
#include "ui/document/qt_text.h"

namespace jitscope {
namespace {

constexpr std::size_t maxUnmatched = 500;

Row editRow(EditKind kind, const QString& key, const QString& text, std::vector<WrittenId> nodes) {
    const Cell count = Cell::count(nodes.size());
    return {.key = key, .cells = {{text}, count}, .spotlight = {.related = std::move(nodes)}, .item = int(kind)};
}

std::vector<Row> scopeTree(const Project& project, const Painting& painting) {
    std::map<ScopeId, std::vector<WrittenId>> nodesOf;
    for (const WrittenId id : painting.paints.ids()) {
        if (const ScopeId scope = painting.paints[id].scope) {
            nodesOf[scope].push_back(id);
        }
    }
    // A scope follows its parent, so going backwards finishes the children first.
    std::map<ScopeId, std::vector<Row>> childrenOf;
    const auto takeChildren = [&](ScopeId parent) {
        std::ranges::reverse(childrenOf[parent]);
        return std::move(childrenOf[parent]);
    };
    for (auto scope = project.scopes.rbegin(); scope != project.scopes.rend(); ++scope) {
        Row row = editRow(EditKind::Scope, QString::number(scope->id.value()), displayText(scope->name),
                          std::move(nodesOf[scope->id]));
        row.toolTip = displayText(scope->name) + "\ncompile_ops=" + displayText(scope->compileOps);
        row.swatch = QColor(toQt(scope->colour));
        row.isEditable = true;
        row.children = takeChildren(scope->id);
        childrenOf[scope->parent].push_back(std::move(row));
    }
    return takeChildren({});
}

void addNodeEdits(std::vector<Row>& rows, const Project& project, const WrittenGraph& written) {
    if (project.regions.empty() && project.jitCompileCalls.empty() && project.overrides.empty()) {
        return;
    }
    const NameIndex names(written.graph);
    const auto add = [&](EditKind kind, const QString& key, const QString& text, const char* iconName,
                         const NodePaths& paths) {
        std::vector<WrittenId> nodes;
        for (const std::string& path : paths) {
            if (const WrittenId id = names.find(path)) {
                nodes.push_back(id);
            }
        }
        std::vector<std::string_view> groups;
        for (const std::string& path : paths) {
            if (isGroupPath(path) && groupAround(groups, path).empty()) {
                groups.push_back(path);
            }
        }
        for (const WrittenId id : written.graph.ids()) {
            if (!groupAround(groups, written.graph[id].name).empty()) {
                nodes.push_back(id);
            }
        }
        if (!paths.empty()) {
            rows.push_back(editRow(kind, key, text, std::move(nodes)));
            rows.back().iconName = iconName;
        }
    };
    for (const CompileRegion& region : project.regions) {
        add(EditKind::Region, toQt(region.name), RowModel::tr("%1 (must compile)").arg(displayText(region.name)),
            "rectangle", region.nodes);
    }
    for (const auto& [path, compile] : project.jitCompileCalls) {
        add(EditKind::JitCompile, toQt(path), (compile ? "jit_compile " : "No jit_compile ") + displayText(path),
            "frame", {path});
    }
    NodePaths always;
    NodePaths never;
    for (const auto& [path, compile] : project.overrides) {
        (compile ? always : never).insert(path);
    }
    add(EditKind::AlwaysCompile, " always", RowModel::tr("Always compile"), "remedy", always);
    add(EditKind::NeverCompile, " never", RowModel::tr("Never compile"), "never", never);
}

Row unmatchedRow(std::span<const UnmatchedEdit> edits) {
    Row row{.key = " unmatched",
            .cells = {{RowModel::tr("Match nothing")}, Cell::count(edits.size())},
            .toolTip = RowModel::tr("These edits name nothing in this graph. They are kept until you remove them."),
            .severity = Severity::Warning,
            .item = int(EditKind::Unmatched)};
    for (const UnmatchedEdit& edit : edits.first(std::min(edits.size(), maxUnmatched))) {
        const QString text = displayText(describe(edit));
        row.children.push_back({.key = text, .cells = {{text}}});
    }
    if (edits.size() > maxUnmatched) {
        row.children.push_back(moreRow(edits.size() - maxUnmatched));
    }
    return row;
}

} // namespace

std::shared_ptr<const Row> scopeRows(const Project& project, const Prediction& prediction) {
    std::vector<Row> rows = scopeTree(project, prediction.painting);
    addNodeEdits(rows, project, *prediction.written);
    if (!prediction.painting.unmatched.empty()) {
        rows.push_back(unmatchedRow(prediction.painting.unmatched));
    }
    return rowTree(std::move(rows));
}

} // namespace jitscope
