// The edits that name nodes of a graph.

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "engine/scopes/membership.h"
#include "engine/scopes/pattern.h"
#include "engine/scopes/regions.h"
#include "engine/scopes/scope_attrs.h"

#include <algorithm>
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
    }
};

void dropOverrides(Draft& draft, const WrittenGraph& written, const Selection& selection) {
    std::map<std::string, bool>& overrides = draft.project.overrides;
    if (overrides.empty()) {
        return;
    }
    // The override of a call around the selection passes to the nodes in it, from the outside in.
    for (const WrittenId call : selection.callsAround) {
        if (const auto entry = overrides.extract(draft.pathOf(call))) {
            forEachNodeBelow(written, call, [&](WrittenId id) {
                if (canPaint(written, id)) {
                    overrides.try_emplace(draft.pathOf(id), entry.mapped());
                }
                return false;
            });
        }
    }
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

} // namespace

void paintNodes(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes, ScopeId scope) {
    requireScope(project, scope);
    Draft draft(project, written);
    const Selection selection(written, nodes);
    moveTo(draft, written, selection, scope);
    for (const WrittenId id : selection.nodes) {
        draft.project.erasedNodes.erase(draft.pathOf(id));
    }
    draft.commit();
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
    for (const WrittenId id : selection.nodes) {
        if (before[id] != compile) {
            draft.project.overrides.erase(draft.pathOf(id));
            draft.project.overrides[draft.pathOf(selection.rootOf[id])] = *compile;
        }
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
