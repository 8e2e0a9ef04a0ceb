// The edits of scopes and settings, which name no node.

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "engine/scopes/groups.h"
#include "engine/scopes/predicate.h"
#include "engine/scopes/scope_attrs.h"
#include "engine/scopes/settings/xla_flags.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace jitscope {
namespace {

Scope* findNamed(Project& project, std::string_view name) {
    const auto found = std::ranges::find(project.scopes, name, &Scope::name);
    return found == project.scopes.end() ? nullptr : &*found;
}

std::string unusedName(const Project& project, std::string_view wanted) {
    std::unordered_set<std::string_view> taken;
    for (const Scope& scope : project.scopes) {
        taken.insert(scope.name);
    }
    std::string name(wanted);
    for (int suffix = wanted.empty() ? 1 : 2; name.empty() || taken.contains(name); ++suffix) {
        name = concat(wanted.empty() ? "scope" : wanted, '_', suffix);
    }
    return name;
}

/// Removes a scope and those nested in it from the list, and returns them in their order.
std::vector<Scope> takeTree(Project& project, ScopeId root) {
    std::unordered_set<ScopeId> inTree{root};
    std::vector<Scope> tree;
    for (Scope& scope : std::exchange(project.scopes, {})) {
        if (inTree.contains(scope.parent)) {
            inTree.insert(scope.id);
        }
        (inTree.contains(scope.id) ? tree : project.scopes).push_back(std::move(scope));
    }
    return tree;
}

/// Puts a tree before the child of its parent at that position, or after all that the parent holds.
void insertTree(Project& project, std::vector<Scope> tree, std::size_t position = SIZE_MAX) {
    const ScopeId parent = tree.front().parent;
    std::unordered_set<ScopeId> inParent{parent};
    auto place = project.scopes.end();
    for (auto each = project.scopes.begin(); each != project.scopes.end(); ++each) {
        if (each->parent == parent && position-- == 0) {
            place = each;
            break;
        }
        if (each->id == parent || inParent.contains(each->parent)) {
            inParent.insert(each->id);
            place = each + 1;
        }
    }
    project.scopes.insert(place, std::make_move_iterator(tree.begin()), std::make_move_iterator(tree.end()));
}

/// In the order of the file, with the paints of gradient ops left to their forward ops.
std::vector<FilePaint> filePaintsOf(const WrittenGraph& written) {
    IdVector<WrittenId, bool> follows(written.graph.size());
    for (const GradientOp& op : findGradientOps(written)) {
        follows[op.node] = op.followsInFile(written.graph);
    }
    std::set<FilePaint> seen;
    std::vector<FilePaint> paints;
    for (const WrittenId id : written.graph.ids()) {
        const std::optional<FilePaint> paint = ScopeAttrs::of(written.graph[id]).asFilePaint();
        if (paint && !follows[id] && canPaint(written, id) && seen.insert(*paint).second) {
            paints.push_back(*paint);
        }
    }
    return paints;
}

/// The groups that were painted into a scope, less what was erased from them.
void handGroupsOver(const Scope& from, Scope& to) {
    for (const std::string& group : from.prefixes) {
        if (!isGroupPath(group)) {
            continue;
        }
        const auto holdsIt = [&](const std::string& path) { return group.starts_with(path); };
        const auto leavesItOut = [&](const std::string& path) { return isGroupPath(path) && holdsIt(path); };
        to.exceptNodes.erase(group);
        if (std::ranges::any_of(to.prefixes, holdsIt) && std::ranges::none_of(to.exceptNodes, leavesItOut)) {
            continue;
        }
        to.prefixes.push_back(group);
        for (const std::string& path : from.exceptNodes) {
            if (path.starts_with(group) && !to.nodes.contains(path) && std::ranges::count(to.prefixes, path) == 0) {
                to.exceptNodes.insert(path);
            }
        }
    }
}

XlaFlags flagsOf(const Settings& settings) {
    try {
        return XlaFlags::parse(settings.xlaFlags.value_or(""));
    } catch (const Error&) {
        return {};
    }
}

bool turnsAutoClusteringOn(const Settings& settings) { return flagsOf(settings).jitIsOn(settings.setJit, true); }

} // namespace

Scope& requireScope(Project& project, ScopeId scope) {
    Scope* found = project.findScope(scope);
    if (found == nullptr) {
        throw Error(Error::Kind::Usage, "the project has no such scope");
    }
    return *found;
}

void setOpCompiled(Project& project, std::string_view op, bool compiled) {
    if (compiled) {
        project.excludedOps.erase(std::string(op));
    } else {
        project.excludedOps.emplace(op);
    }
}

ScopeId addScope(Project& project, std::string_view name, ScopeId parent) {
    if (parent) {
        requireScope(project, parent);
    }
    ScopeId id(0);
    for (const Scope& scope : project.scopes) {
        id = std::max(id, ScopeId(scope.id.value() + 1));
    }
    insertTree(project,
               {{.id = id, .name = unusedName(project, name), .colour = unusedColour(project), .parent = parent}});
    return id;
}

void removeScope(Project& project, ScopeId scope) {
    const ScopeId parentId = requireScope(project, scope).parent;
    std::vector<Scope> removed = takeTree(project, scope);
    Scope* parent = project.findScope(parentId);
    for (Scope& each : removed) {
        if (parent != nullptr) {
            for (const std::string& path : each.nodes) {
                parent->exceptNodes.erase(path);
            }
            parent->nodes.merge(each.nodes);
            handGroupsOver(each, *parent);
        }
        (parent != nullptr ? parent->fromFile : project.erasedPaints).merge(each.fromFile);
    }
}

void renameScope(Project& project, ScopeId scope, std::string_view name) {
    Scope& renamed = requireScope(project, scope);
    name = trimmed(name);
    if (name.empty()) {
        throw Error(Error::Kind::Usage, "a scope needs a name");
    }
    if (const Scope* other = findNamed(project, name); other != nullptr && other != &renamed) {
        throw Error(Error::Kind::Usage, concat("there is already a scope named '", name, '\''));
    }
    renamed.name = name;
}

void recolourScope(Project& project, ScopeId scope, std::string_view colour) {
    if (!isColour(colour)) {
        throw Error(Error::Kind::Usage, concat('\'', colour, "' is not a colour of the form #rrggbb"));
    }
    requireScope(project, scope).colour = lowered(colour);
}

void nestScope(Project& project, ScopeId scope, ScopeId parent) {
    const Scope& nested = requireScope(project, scope);
    if (parent && project.isWithin(requireScope(project, parent).id, scope)) {
        throw Error(Error::Kind::Usage, concat("scope '", nested.name, "' cannot be nested in itself"));
    }
    std::vector<Scope> tree = takeTree(project, scope);
    tree.front().parent = parent;
    insertTree(project, std::move(tree));
}

void reorderScope(Project& project, ScopeId scope, std::size_t position) {
    const Scope& moved = requireScope(project, scope);
    const auto siblingsIn = [&](std::span<const Scope> scopes) {
        return static_cast<std::size_t>(std::ranges::count(scopes, moved.parent, &Scope::parent));
    };
    if (siblingsIn({std::as_const(project.scopes).data(), &moved}) !=
        std::min(position, siblingsIn(project.scopes) - 1)) {
        insertTree(project, takeTree(project, scope), position);
    }
}

void setCompileOps(Project& project, ScopeId scope, std::string_view predicate) {
    Predicate::parse(predicate);
    requireScope(project, scope).compileOps = trimmed(predicate);
}

void setSeparateGradients(Project& project, ScopeId scope, bool separate) {
    requireScope(project, scope).separateGradients = separate;
}

void adoptFileScopes(Project& project, const WrittenGraph& written) {
    std::set<FilePaint> known = project.erasedPaints;
    for (const Scope& scope : project.scopes) {
        known.insert(scope.fromFile.begin(), scope.fromFile.end());
    }
    std::vector<FilePaint> paints = filePaintsOf(written);
    std::erase_if(paints, [&](const FilePaint& paint) { return known.contains(paint); });
    // What a scope compiles stands for the scope, and its holes are nested in that.
    std::ranges::stable_partition(paints, &FilePaint::compile);

    for (const FilePaint& paint : paints) {
        if (project.scopes.size() >= maxScopes) {
            return;
        }
        ScopeId parent;
        std::string name = paint.scope;
        if (name.empty()) {
            name = paint.compile ? "always_compiled" : "never_compiled";
        } else if (Scope* namesake = findNamed(project, name); namesake != nullptr && namesake->parent) {
            namesake->name = unusedName(project, name);
        } else if (namesake != nullptr) {
            parent = namesake->id;
            name += paint.compile ? "_part" : "_hole";
        }
        Scope& scope = requireScope(project, addScope(project, name, parent));
        scope.fromFile = {paint};
        scope.compileOps = paint.compile ? "True" : "False";
        scope.separateGradients = paint.separateGradients;
    }
}

void removeRegion(Project& project, std::string_view name) {
    std::erase_if(project.regions, [&](const CompileRegion& region) { return region.name == name; });
}

void dropEdits(Project& project, std::span<const UnmatchedEdit> edits) {
    using enum UnmatchedEdit::Kind;
    for (const UnmatchedEdit& edit : edits) {
        Scope* scope = findNamed(project, edit.owner);
        const auto region = std::ranges::find(project.regions, edit.owner, &CompileRegion::name);
        if (edit.kind == Override) {
            project.overrides.erase(edit.text);
        } else if (edit.kind == ExcludedOp) {
            project.excludedOps.erase(edit.text);
        } else if (edit.kind == Erasure) {
            project.erasedNodes.erase(edit.text);
        } else if (edit.kind == JitCompile) {
            project.jitCompileCalls.erase(edit.text);
        } else if (edit.kind == RegionNode) {
            if (region != project.regions.end() && region->nodes.erase(edit.text) > 0 && region->nodes.empty()) {
                project.regions.erase(region);
            }
        } else if (scope != nullptr && edit.kind == Node) {
            scope->nodes.erase(edit.text);
        } else if (scope != nullptr && edit.kind == Exception) {
            scope->exceptNodes.erase(edit.text);
        } else if (scope != nullptr && edit.kind == FileScope) {
            scope->fromFile.clear();
        } else if (scope != nullptr && edit.kind != PredicateOp) {
            std::erase(edit.kind == Prefix ? scope->prefixes : scope->patterns, edit.text);
        }
    }
}

ClusteringMode clusteringMode(const Settings& settings, const GraphOf<WrittenId>& painted) {
    if (settings.jitCompile == true) {
        return ClusteringMode::JitCompile;
    }
    const auto asksToCompile = [](const Node& node) { return node.attrs[paintAttrs::compile].isTrue(); };
    const bool byDefault = !settings.xlaFlags && std::none_of(painted.begin(), painted.end(), asksToCompile);
    return byDefault || turnsAutoClusteringOn(settings) ? ClusteringMode::Auto : ClusteringMode::ScopesOnly;
}

void setClusteringMode(Project& project, ClusteringMode mode) {
    Settings& settings = project.settings;
    if (mode == ClusteringMode::JitCompile || settings.jitCompile == true) {
        settings.jitCompile = mode == ClusteringMode::JitCompile ? std::optional(true) : std::nullopt;
    }
    if (settings.xlaFlags && turnsAutoClusteringOn(settings) == (mode == ClusteringMode::Auto)) {
        return;
    }
    const std::string others =
        XlaFlags::parse(flagsOf(settings).replacing(XlaFlags::autoJit, {})).replacing(XlaFlags::cpuJit, {});
    if (mode == ClusteringMode::Auto) {
        settings.xlaFlags = concat(Settings::autoClusteringFlags, others.empty() ? "" : " ", others);
    } else {
        settings.xlaFlags = others;
        settings.setJit = false;
    }
}

} // namespace jitscope
