#include "engine/predict/apply_edits.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/anchors/following.h"
#include "engine/scopes/edits.h"
#include "engine/scopes/groups.h"
#include "engine/scopes/scope_attrs.h"
#include "engine/scopes/settings/setting_table.h"

#include <algorithm>

namespace jitscope {
namespace {

using enum Edit::Kind;

/// Invalid when there is none.
ScopeId scopeNamed(const Project& project, std::string_view name) {
    const auto found = std::ranges::find(project.scopes, name, &Scope::name);
    return found == project.scopes.end() ? ScopeId() : found->id;
}

void moveScope(Project& project, const Scope& scope, bool down) {
    const std::span<const Scope> before(std::as_const(project.scopes).data(), &scope);
    const auto position = static_cast<std::size_t>(std::ranges::count(before, scope.parent, &Scope::parent));
    reorderScope(project, scope.id, down ? position + 1 : std::max<std::size_t>(position, 1) - 1);
}

void repaintFileScopes(Project& project, const WrittenGraph& written, std::span<const WrittenId> nodes) {
    adoptFileScopes(project, written);
    std::map<FilePaint, std::vector<WrittenId>> byPaint;
    for (const WrittenId id : nodes) {
        if (const auto paint = ScopeAttrs::of(written.graph[id]).asFilePaint()) {
            byPaint[*paint].push_back(id);
        }
    }
    for (const Scope& scope : std::vector(project.scopes)) {
        for (const FilePaint& paint : scope.fromFile) {
            paintNodes(project, written, byPaint[paint], scope.id);
        }
    }
}

void applyToScope(Project& project, const Edit& edit, const WrittenGraph& written) {
    const Scope& scope = requireScope(project, scopeNamed(project, edit.subject));
    const auto text = [&]() -> const std::string& { return std::get<std::string>(edit.value); };
    const auto words = [&] { return std::get<std::vector<std::string>>(edit.value); };
    switch (edit.kind) {
    case RemoveScope:
        return removeScope(project, scope.id);
    case Rename:
        return renameScope(project, scope.id, text());
    case Recolour:
        return recolourScope(project, scope.id, text());
    case Nest:
        return nestScope(project, scope.id, scopeNamed(project, text()));
    case Move:
        return moveScope(project, scope, std::get<bool>(edit.value));
    case Predicate:
        return setCompileOps(project, scope.id, text());
    case SeparateGradients:
        return setSeparateGradients(project, scope.id, std::get<bool>(edit.value));
    case Prefixes:
        return setScopeRules(project, written, scope.id, words(), scope.patterns);
    default:
        return setScopeRules(project, written, scope.id, scope.prefixes, words());
    }
}

void applyOne(Project& project, const Edit& edit, const Prediction& shown) {
    const WrittenGraph& written = *shown.written;
    const bool* const given = std::get_if<bool>(&edit.value);
    const bool isOn = given != nullptr && *given;
    switch (edit.kind) {
    case Set:
        return settingNamed(edit.subject).set(project.settings, edit.value);
    case AutoClustering:
        return setClusteringMode(project, isOn ? ClusteringMode::Auto : ClusteringMode::ScopesOnly);
    case CompileOp:
        return setOpCompiled(project, edit.subject, isOn);
    case Paint: {
        const ScopeId scope = scopeNamed(project, edit.subject);
        return (isOn ? paintGroups : paintNodes)(project, written, edit.nodes,
                                                 scope ? scope : addScope(project, edit.subject));
    }
    case Erase:
        return eraseNodes(project, written, edit.nodes);
    case Override:
        return overrideNodes(project, written, edit.nodes, given != nullptr ? std::optional(isOn) : std::nullopt);
    case DropOverrides:
        std::erase_if(project.overrides, [&](const auto& entry) { return entry.second == isOn; });
        return;
    case JitCompile:
        return setJitCompile(project, written, edit.nodes.at(0), isOn);
    case DropJitCompile:
        project.jitCompileCalls.erase(edit.subject);
        return;
    case MakeRegion:
        if (const std::optional<Notice> refusal = makeRegion(project, written, edit.nodes).refusal) {
            throw Error(Error::Kind::Usage, refusal->message, refusal->code);
        }
        return;
    case RemoveRegion:
        return removeRegion(project, edit.subject);
    case AddScope:
        addScope(project);
        return;
    case AdoptModel:
        return adoptFileScopes(project, written);
    case RepaintFileScopes:
        return repaintFileScopes(project, written, edit.nodes);
    case DropUnmatched:
        return dropEdits(project, applyProject(shown.written, project).unmatched);
    case TrustNames:
        return trustNames(project);
    default:
        return applyToScope(project, edit, written);
    }
}

} // namespace

Project applyEdits(const Project& project, std::span<const Edit> edits, const Prediction& shown) {
    Project after = project;
    followModel(after, *shown.opened);
    // Following the model is no change of its own, unless it was asked for.
    const bool adopts = std::ranges::count(edits, AdoptModel, &Edit::kind) > 0;
    const std::optional<Project> followed = after == project ? std::nullopt : std::optional(after);
    const Project& before = followed ? *followed : project;
    for (const Edit& edit : edits) {
        applyOne(after, edit, shown);
    }
    if (!adopts && after == before) {
        return project;
    }
    if (!adopts && !after.settings.xlaFlags && !before.settings.xlaFlags && !shown.project.settings.xlaFlags &&
        (after.scopes != before.scopes || after.overrides != before.overrides)) {
        after.settings.xlaFlags = shown.flags.text;
    }
    anchorEdits(after, *shown.opened);
    return after;
}

} // namespace jitscope
