// The edits that name nodes of a graph.

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "engine/scopes/groups.h"
#include "engine/scopes/membership.h"
#include "engine/scopes/pattern.h"
#include "engine/scopes/regions.h"
#include "engine/scopes/scope_attrs.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

namespace jitscope {
namespace {

/// For functions that want shared ownership only to keep the graph in a result, which here is dropped first.
std::shared_ptr<const WrittenGraph> borrowed(const WrittenGraph& written) {
    return {std::shared_ptr<void>(), &written};
}

/// A copy of a project, whose paths fit the graph, to change and then commit.
class Draft {
public:
    Draft(Project& original, const WrittenGraph& written)
        : project(original), m_original(original), m_written(written), m_pathStart(rootPaths(project, written)) {
        if (project.pathRoot != original.pathRoot) {
            m_rooted = project;
        }
    }

    [[nodiscard]] std::string pathOf(WrittenId id) const { return m_pathStart + m_written.graph[id].name; }
    [[nodiscard]] const std::string& pathStart() const { return m_pathStart; }

    /// Another root alone is no change.
    void commit() {
        if (!m_rooted || project != *m_rooted) {
            m_original = std::move(project);
        }
    }

    Project project;

private:
    Project& m_original;
    const WrittenGraph& m_written;
    std::string m_pathStart;
    std::optional<Project> m_rooted;
};

/// The nodes that were picked, and everything in the calls among them.
struct Selection {
    std::vector<WrittenId> nodes;
    /// Those that are in no picked call.
    std::vector<WrittenId> roots;
    /// Outer ones first.
    std::set<WrittenId> callsAround;
    /// Invalid for other nodes.
    IdVector<WrittenId, WrittenId> rootOf;
    /// Those that it fills, in no picked call; see groupsFilledBy().
    std::vector<std::string_view> groups;

    Selection(const WrittenGraph& written, std::span<const WrittenId> picked) : rootOf(written.graph.size()) {
        std::vector<WrittenId> callsFirst(picked.begin(), picked.end());
        std::ranges::sort(callsFirst);
        for (const WrittenId root : callsFirst) {
            if (!canPaint(written, root) || rootOf[root]) {
                continue;
            }
            const auto add = [&](WrittenId id) {
                nodes.push_back(id);
                rootOf[id] = root;
                return true;
            };
            roots.push_back(root);
            add(root);
            forEachNodeBelow(written, root, add);
            WrittenId call = written.enclosingCall(root);
            while (call && callsAround.insert(call).second) {
                call = written.enclosingCall(call);
            }
        }
        groups = groupsFilledBy(
            written, roots, [&](WrittenId id) { return canPaint(written, id) && (!rootOf[id] || rootOf[id] == id); });
        // A lone node is as short by its name.
        std::map<std::string_view, std::size_t> sizes;
        for (const WrittenId id : nodes) {
            ++sizes[groupAround(groups, written.graph[id].name)];
        }
        std::erase_if(groups, [&](std::string_view group) { return sizes[group] < 2; });
    }

    /// The group that stands for a node of the selection or, failing that, its root.
    [[nodiscard]] std::string_view unitOf(const WrittenGraph& written, WrittenId id) const {
        const std::string_view root = written.graph[rootOf[id]].name;
        const std::string_view group = groupAround(groups, root);
        return group.empty() ? root : group;
    }
};

/// The paths under which everything is selected: of the groups, and of the bodies of the calls outside them. Sorted.
std::vector<std::string> coveredPaths(const Draft& draft, const WrittenGraph& written, const Selection& selection) {
    std::vector<std::string> paths;
    for (const std::string_view group : selection.groups) {
        paths.push_back(concat(draft.pathStart(), group));
    }
    for (const WrittenId id : selection.roots) {
        if (written.firstBodyOf[id] && groupAround(selection.groups, written.graph[id].name).empty()) {
            paths.push_back(draft.pathOf(id) + '/');
        }
    }
    std::ranges::sort(paths);
    return paths;
}

bool isCovered(const std::vector<std::string>& covered, const std::string& path) {
    const auto after = std::ranges::upper_bound(covered, path);
    return after != covered.begin() && path.starts_with(after[-1]);
}

/// Hands the override of a group or a call to the nodes and groups directly in it, unless they have their own.
void passOverrideDown(Draft& draft, const WrittenGraph& written, const std::string& group, bool compile) {
    std::map<std::string, bool>& overrides = draft.project.overrides;
    const std::string_view name = std::string_view(group).substr(std::min(group.size(), draft.pathStart().size()));
    std::unordered_set<std::string_view> calls;
    for (const WrittenId id : written.graph.ids()) {
        const std::string_view node = written.graph[id].name;
        if (!node.starts_with(name) || !canPaint(written, id)) {
            continue;
        }
        const std::size_t slash = node.find('/', name.size());
        if (slash == std::string_view::npos) {
            overrides.try_emplace(draft.pathOf(id), compile);
            if (written.firstBodyOf[id]) {
                calls.insert(node);
            }
        } else if (!calls.contains(node.substr(0, slash))) {
            overrides.try_emplace(concat(draft.pathStart(), node.substr(0, slash + 1)), compile);
        }
    }
}

void dropOverrides(Draft& draft, const WrittenGraph& written, const Selection& selection) {
    std::map<std::string, bool>& overrides = draft.project.overrides;
    if (overrides.empty()) {
        return;
    }
    const std::vector<std::string> covered = coveredPaths(draft, written, selection);
    // The override of a call or a group around the selection passes to what is in it, from the outside in.
    std::map<std::string, bool> around;
    for (const WrittenId id : selection.roots) {
        const std::string path = draft.pathOf(id);
        for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
            around.try_emplace(path.substr(0, slash + 1), false);
        }
    }
    for (const WrittenId call : selection.callsAround) {
        around[draft.pathOf(call) + '/'] = true;
    }
    for (const auto& [group, isCall] : around) {
        if (const auto entry = isCall ? overrides.extract(group.substr(0, group.size() - 1))
                                      : std::map<std::string, bool>::node_type()) {
            overrides.try_emplace(group, entry.mapped());
        }
        if (const auto entry = overrides.extract(group); entry && !isCovered(covered, group)) {
            passOverrideDown(draft, written, group, entry.mapped());
        }
    }
    std::erase_if(overrides, [&](const auto& entry) { return isCovered(covered, entry.first); });
    for (const WrittenId id : selection.nodes) {
        overrides.erase(draft.pathOf(id));
    }
}

/// The scopes without the paths that cannot bear on a selection, so that a stroke takes no longer after many others.
Project scopesAround(const Draft& draft, const Selection& selection) {
    Project part;
    const std::string_view start = draft.pathStart();
    std::vector<std::string> paths{std::string(start.substr(0, start.size() - 1))};
    for (const WrittenId id : selection.nodes) {
        paths.push_back(draft.pathOf(id));
    }
    for (const WrittenId id : selection.callsAround) {
        paths.push_back(draft.pathOf(id));
    }
    for (const Scope& scope : draft.project.scopes) {
        Scope& kept = part.scopes.emplace_back(Scope{.prefixes = scope.prefixes, .patterns = scope.patterns});
        std::ranges::copy_if(scope.exceptNodes, std::inserter(kept.exceptNodes, kept.exceptNodes.end()), isGroupPath);
        for (const std::string& path : paths) {
            if (scope.nodes.contains(path)) {
                kept.nodes.insert(path);
            }
            if (scope.exceptNodes.contains(path)) {
                kept.exceptNodes.insert(path);
            }
        }
    }
    return part;
}

/// The part of moveTo() that whole groups can do: each becomes a prefix of `target`, and an exception to other scopes.
void moveGroups(Draft& draft, const WrittenGraph& written, const Selection& selection, ScopeId target) {
    Project& project = draft.project;
    const std::vector<std::string> covered = coveredPaths(draft, written, selection);
    const auto isMoved = [&](const std::string& path) { return isCovered(covered, path); };
    const auto keepsItsRules = [&](const Scope& scope) {
        return scope.id != target && project.isWithin(target, scope.id);
    };
    for (Scope& scope : project.scopes) {
        if (keepsItsRules(scope)) {
            continue;
        }
        std::erase_if(scope.nodes, isMoved);
        // An exception may also be what keeps the file's own paint out.
        if (scope.id == target || scope.fromFile.empty()) {
            std::erase_if(scope.exceptNodes, isMoved);
        }
        if (scope.id != target) {
            std::erase_if(scope.prefixes, isMoved);
        }
    }
    if (selection.groups.empty()) {
        return;
    }
    const Project part = scopesAround(draft, selection);
    Membership membership(written, part, {.inProject = draft.pathStart()});
    for (std::size_t i = 0; i < project.scopes.size(); ++i) {
        Scope& scope = project.scopes[i];
        if (keepsItsRules(scope)) {
            continue;
        }
        std::unordered_set<WrittenId> held;
        for (const auto [id, hold] : membership.nodesOf(part.scopes[i])) {
            if (hold != Hold::None && selection.rootOf[id]) {
                held.insert(id);
            }
        }
        std::set<std::string> groups;
        for (const WrittenId id : selection.nodes) {
            if (const std::string_view unit = selection.unitOf(written, id);
                isGroupPath(unit) && held.contains(id) != (scope.id == target)) {
                groups.insert(concat(draft.pathStart(), unit));
            }
        }
        if (scope.id != target) {
            scope.exceptNodes.merge(groups);
            continue;
        }
        const std::vector<std::string> added(groups.begin(), groups.end());
        std::erase_if(scope.prefixes, [&](const std::string& prefix) { return isCovered(added, prefix); });
        scope.prefixes.insert(scope.prefixes.end(), added.begin(), added.end());
    }
}

/// Takes the selection out of every scope but `target`, which may be invalid, and the rules of the scopes around that.
void moveTo(Draft& draft, const WrittenGraph& written, const Selection& selection, ScopeId target) {
    Project& project = draft.project;
    dropOverrides(draft, written, selection);
    for (const WrittenId id : selection.nodes) {
        const std::string path = draft.pathOf(id);
        for (Scope& scope : project.scopes) {
            (scope.id == target ? scope.exceptNodes : scope.nodes).erase(path);
        }
    }
    moveGroups(draft, written, selection, target);

    const Project part = scopesAround(draft, selection);
    Membership membership(written, part, {.inProject = draft.pathStart()});
    for (std::size_t i = 0; i < project.scopes.size(); ++i) {
        Scope& scope = project.scopes[i];
        if (scope.id != target && project.isWithin(target, scope.id)) {
            continue;
        }
        std::unordered_set<WrittenId> listed;
        if (scope.id == target) {
            listed.insert(selection.roots.begin(), selection.roots.end());
        }
        for (const auto [id, hold] : membership.nodesOf(part.scopes[i])) {
            if (hold == Hold::None || !selection.rootOf[id]) {
                continue;
            }
            if (scope.id != target) {
                listed.insert(selection.rootOf[id]);
            } else if (hold == Hold::Painted || !mayBeGradientOp(written.graph[id])) {
                listed.erase(id);
            }
        }
        for (const WrittenId id : listed) {
            (scope.id == target ? scope.nodes : scope.exceptNodes).insert(draft.pathOf(id));
        }
    }
}

void paint(Project& project, const WrittenGraph& written, const Selection& selection, ScopeId scope) {
    requireScope(project, scope);
    Draft draft(project, written);
    moveTo(draft, written, selection, scope);
    for (const WrittenId id : selection.nodes) {
        draft.project.erasedNodes.erase(draft.pathOf(id));
    }
    draft.commit();
}

} // namespace

void paintNodes(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes, ScopeId scope) {
    Selection selection(written, nodes);
    selection.groups.clear();
    paint(project, written, selection, scope);
}

void paintGroups(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes, ScopeId scope) {
    paint(project, written, Selection(written, nodes), scope);
}

void eraseNodes(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes) {
    Draft draft(project, written);
    const Selection selection(written, nodes);
    moveTo(draft, written, selection, {});

    // Gradient ops go second: those that only followed an erased op should follow it again when it is repainted.
    std::vector<WrittenId> gradientOps;
    for (const WrittenId id : selection.nodes) {
        const ScopeAttrs stored = ScopeAttrs::of(written.graph[id]);
        const std::optional<FilePaint> paint = stored.asFilePaint();
        if (mayBeGradientOp(written.graph[id])) {
            gradientOps.push_back(id);
        } else if (!stored.empty() && !(paint && project.erasedPaints.contains(*paint))) {
            draft.project.erasedNodes.insert(draft.pathOf(selection.rootOf[id]));
        }
    }
    if (!gradientOps.empty()) {
        const Painting painting = applyProject(borrowed(written), draft.project);
        for (const WrittenId id : gradientOps) {
            if (painting.painted->graph[id].attrs[paintAttrs::scope] || painting.paints[id].compile == true) {
                draft.project.erasedNodes.insert(draft.pathOf(id));
            }
        }
    }
    draft.commit();
}

void overrideNodes(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes,
                   std::optional<bool> compile) {
    Draft draft(project, written);
    const Selection selection(written, nodes);
    if (!compile) {
        dropOverrides(draft, written, selection);
        draft.commit();
        return;
    }
    const IdVector<WrittenId, std::optional<bool>> before =
        Membership(written, project, pathShift(written, project)).overrides();
    std::set<std::string> units;
    for (const WrittenId id : selection.nodes) {
        if (before[id] != compile) {
            units.insert(concat(draft.pathStart(), selection.unitOf(written, id)));
        }
    }
    std::vector<std::string> covered = coveredPaths(draft, written, selection);
    std::erase_if(covered, [&](const std::string& path) {
        return !units.contains(path) && !units.contains(path.substr(0, path.size() - 1));
    });
    std::erase_if(draft.project.overrides, [&](const auto& entry) { return isCovered(covered, entry.first); });
    for (const std::string& unit : units) {
        draft.project.overrides[unit] = *compile;
    }
    draft.commit();
}

void setScopeRules(Project& project, const WrittenGraph& written, ScopeId scope, std::vector<std::string> prefixes,
                   std::vector<std::string> patterns) {
    for (const std::string& pattern : patterns) {
        const Pattern checked(pattern);
    }
    if (Scope& current = requireScope(project, scope); current.prefixes == prefixes) {
        current.patterns = std::move(patterns);
        return;
    }
    Draft draft(project, written);
    const std::vector<std::string>& shown = requireScope(project, scope).prefixes;
    Scope& edited = requireScope(draft.project, scope);
    // A prefix that stays keeps its meaning; a new one was typed from the names in this graph.
    for (std::string& prefix : prefixes) {
        const auto kept = std::ranges::find(shown, prefix);
        prefix = kept == shown.end() ? draft.pathStart() + prefix : edited.prefixes.begin()[kept - shown.begin()];
    }
    edited.prefixes = std::move(prefixes);
    edited.patterns = std::move(patterns);
    draft.commit();
}

RegionResult makeRegion(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes) {
    const Painting painting =
        applyProject(borrowed(written), {.regions = project.regions, .pathRoot = project.pathRoot});
    const WrittenGraph& painted = *painting.painted;
    std::unordered_set<std::string_view> taken;
    for (const WrittenId id : painted.graph.ids()) {
        taken.insert(painted.graph[id].attrs[paintAttrs::region].asString());
        if (const std::string_view name = painted.localName(id); name.starts_with("region")) {
            taken.insert(name.substr(0, name.find('/')));
        }
    }
    for (const CompileRegion& region : project.regions) {
        taken.insert(region.name);
    }
    std::string name = "region";
    for (int suffix = 1; taken.contains(name); ++suffix) {
        name = concat("region_", suffix);
    }

    const auto isWritten = [&](WrittenId id) { return written.bodyOf.contains(id); };
    std::vector<WrittenId> selection;
    std::ranges::copy_if(nodes, std::back_inserter(selection), isWritten);
    RegionPlan plan = planRegion(painted, name, selection);
    if (plan.refusal) {
        std::erase_if(plan.refusal->path, std::not_fn(isWritten));
        if (!isWritten(plan.refusal->node)) {
            plan.refusal->node = plan.refusal->path.empty() ? WrittenId() : plan.refusal->path.front();
        }
        return {.refusal = std::move(plan.refusal)};
    }
    Draft draft(project, written);
    CompileRegion& region = draft.project.regions.emplace_back(CompileRegion{.name = name});
    for (const WrittenId id : plan.members) {
        region.nodes.insert(draft.pathOf(id));
    }
    draft.commit();
    return {.name = name};
}

bool canJitCompile(const WrittenGraph& written, WrittenId node) {
    return written.bodyOf.contains(node) &&
           (written.graph[node].is(OpFamily::PartitionedCall) || written.graph[node].is(OpFamily::FunctionCall));
}

void setJitCompile(Project& project, const WrittenGraph& written, WrittenId call, bool compile) {
    if (!canJitCompile(written, call)) {
        throw Error(Error::Kind::Usage, "only a call of a function can have jit_compile");
    }
    Draft draft(project, written);
    if (written.graph[call].attrs[paintAttrs::mustCompile].isTrue() == compile) {
        draft.project.jitCompileCalls.erase(draft.pathOf(call));
    } else {
        draft.project.jitCompileCalls[draft.pathOf(call)] = compile;
    }
    draft.commit();
}

} // namespace jitscope
