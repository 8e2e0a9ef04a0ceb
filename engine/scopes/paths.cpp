#include "engine/scopes/paths.h"

#include "engine/graph/basics/text.h"
#include "engine/scopes/groups.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <map>
#include <utility>

namespace jitscope {
namespace {

template <typename Visit> void forEachPath(const Project& project, const Visit& visit) {
    for (const Scope& scope : project.scopes) {
        std::ranges::for_each(scope.nodes, visit);
        std::ranges::for_each(scope.exceptNodes, visit);
    }
    for (const CompileRegion& region : project.regions) {
        std::ranges::for_each(region.nodes, visit);
    }
    std::ranges::for_each(project.erasedNodes, visit);
    for (const auto* byPath : {&project.overrides, &project.jitCompileCalls}) {
        for (const auto& [path, value] : *byPath) {
            visit(path);
        }
    }
}

std::string_view withoutNumber(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

/// Every trace numbers its functions afresh, so a retrained model has the function under another number.
const Body* findBody(const WrittenGraph& written, std::string_view function) {
    auto found = std::ranges::find_if(written.bodies, [&](const Body& body) { return body.function.name == function; });
    if (found == written.bodies.end()) {
        found = std::ranges::find_if(written.bodies, [&](const Body& body) {
            return withoutNumber(body.function.name) == withoutNumber(function);
        });
    }
    return found == written.bodies.end() ? nullptr : &*found;
}

/// The graph of a function does not show the top-level call that runs it, but the paths do.
std::string mostEditedTopLevelCall(const Project& project) {
    std::map<std::string_view, std::size_t> counts{{"StatefulPartitionedCall", 0}};
    forEachPathAndPrefix(project, [&](std::string_view path, bool) {
        if (path.starts_with("StatefulPartitionedCall") || path.starts_with("PartitionedCall")) {
            ++counts[path.substr(0, path.find('/'))];
        }
    });
    return concat(std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first, '/');
}

/// TensorFlow names the inlined body of a loop "loop/body/_7/", where the written graph has "loop/body/".
std::string withoutInliningNumbers(std::string_view prefix) {
    std::vector<std::string> kept;
    for (const std::string_view part : split(prefix, '/')) {
        const bool followsRole = !kept.empty() && (isOneOf(kept.back(), {"body", "cond", "then", "else"}) ||
                                                   withoutNumber(kept.back()) == "branch");
        if (!followsRole || part.size() < 2 || withoutNumber(part) != "_") {
            kept.emplace_back(part);
        } else if (part.end() == prefix.end()) {
            kept.emplace_back();
        }
    }
    return join(kept, "/");
}

} // namespace

PathShift pathShift(const WrittenGraph& written, const Project& project) {
    if (!project.pathRoot || written.bodies.empty() ||
        *project.pathRoot == written.bodies[WrittenGraph::entry].function.name) {
        return {};
    }
    if (project.pathRoot->empty()) {
        return {.inProject = mostEditedTopLevelCall(project)};
    }
    const Body* body = findBody(written, *project.pathRoot);
    return {.inGraph = body == nullptr ? "" : body->prefix};
}

void forEachPathAndPrefix(const Project& project, const std::function<void(std::string_view, bool)>& visit) {
    forEachPath(project, [&](std::string_view path) { visit(path, false); });
    for (const Scope& scope : project.scopes) {
        std::ranges::for_each(scope.prefixes, [&](std::string_view prefix) { visit(prefix, true); });
    }
}

void renamePaths(Project& project, const std::function<std::string(std::string_view, bool)>& rename) {
    const auto renameAll = [&](NodePaths& paths) {
        for (const std::string& path : std::exchange(paths, {})) {
            paths.insert(paths.end(), rename(path, false));
        }
    };
    for (Scope& scope : project.scopes) {
        renameAll(scope.nodes);
        renameAll(scope.exceptNodes);
        for (std::string& prefix : scope.prefixes) {
            prefix = rename(prefix, true);
        }
    }
    for (CompileRegion& region : project.regions) {
        renameAll(region.nodes);
    }
    renameAll(project.erasedNodes);
    for (auto* byPath : {&project.overrides, &project.jitCompileCalls}) {
        for (const auto& [path, value] : std::exchange(*byPath, {})) {
            byPath->emplace(rename(path, false), value);
        }
    }
}

std::string rootPaths(Project& project, const WrittenGraph& written) {
    bool hasPaths = false;
    forEachPathAndPrefix(project, [&](std::string_view, bool) { hasPaths = true; });
    const PathShift shift = pathShift(written, project);
    if (hasPaths && !shift.inProject.empty()) {
        return shift.inProject;
    }
    project.pathRoot = written.bodies[WrittenGraph::entry].function.name;
    if (shift.inGraph.empty()) {
        return {};
    }
    const auto lengthened = [&](std::string_view path, bool /*isPrefix*/ = false) {
        const auto [marks, rest] = splitMarks(path);
        return concat(marks, shift.inGraph, rest);
    };
    renamePaths(project, lengthened);
    for (const auto& [path, anchor] : std::exchange(project.anchors, {})) {
        project.anchors.emplace(lengthened(path), anchor);
    }
    return {};
}

struct NodeFinder::Tables {
    /// One spelling of a prefix, and the list in `prefixed` that its matches go to.
    struct Stem {
        std::string text;
        std::vector<WrittenId>* nodes = nullptr;
        /// The nearest earlier stem that this one starts with.
        const Stem* shorter = nullptr;
    };

    PathShift shift;
    /// By path, without `shift.inProject`. A flawed graph can have several nodes of one name.
    absl::flat_hash_map<std::string_view, absl::InlinedVector<WrittenId, 2>, std::hash<std::string_view>,
                        std::equal_to<>>
        named;
    std::map<std::string_view, std::vector<WrittenId>> prefixed;
    std::span<const WrittenId> entryNodes;

    /// Sorted, so that one search and a walk along `shorter` find every stem that a name starts with.
    std::vector<Stem> stemsOf(const Project& project) {
        std::vector<Stem> stems;
        forEachPathAndPrefix(project, [&](std::string_view prefix, bool isPrefix) {
            if (!isPrefix && !isGroupPath(prefix)) {
                return;
            }
            const auto [entry, isNew] = prefixed.try_emplace(prefix);
            if (isNew && (prefix.starts_with(shift.inProject) || shift.inProject.starts_with(prefix))) {
                const std::string_view text = prefix.substr(std::min(prefix.size(), shift.inProject.size()));
                stems.push_back({.text = std::string(text), .nodes = &entry->second});
                if (std::string plain = withoutInliningNumbers(text); plain != text) {
                    stems.push_back({.text = std::move(plain), .nodes = &entry->second});
                }
            }
        });
        std::ranges::sort(stems, {}, &Stem::text);
        for (std::size_t i = 1; i < stems.size(); ++i) {
            stems[i].shorter = longestStemOf(stems[i].text, &stems[i - 1]);
        }
        return stems;
    }

    static const Stem* longestStemOf(std::string_view name, const Stem* stem) {
        while (stem != nullptr && !name.starts_with(stem->text)) {
            stem = stem->shorter;
        }
        return stem;
    }
};

NodeFinder::NodeFinder(const WrittenGraph& written, const Project& project, const PathShift& shift) {
    const auto tables = std::make_shared<Tables>(Tables{.shift = shift});
    m_tables = tables;
    forEachPath(project, [&](std::string_view path) {
        if (path.starts_with(shift.inProject)) {
            tables->named.try_emplace(path.substr(shift.inProject.size()));
        }
    });
    if (!shift.inProject.empty()) {
        tables->entryNodes = written.bodies[WrittenGraph::entry].nodes;
    }
    const std::vector<Tables::Stem> stems = tables->stemsOf(project);
    if (stems.empty() && tables->named.empty()) {
        return;
    }
    for (const WrittenId id : written.graph.ids()) {
        std::string_view name = written.graph[id].name;
        if (!name.starts_with(shift.inGraph)) {
            continue;
        }
        name.remove_prefix(shift.inGraph.size());
        if (const auto found = tables->named.find(name); found != tables->named.end()) {
            found->second.push_back(id);
        }
        const auto after = std::ranges::upper_bound(stems, name, std::less<>(), &Tables::Stem::text);
        const Tables::Stem* stem = Tables::longestStemOf(name, after == stems.begin() ? nullptr : &after[-1]);
        for (; stem != nullptr; stem = stem->shorter) {
            stem->nodes->push_back(id);
        }
    }
}

std::span<const WrittenId> NodeFinder::atPath(std::string_view path) const {
    const std::string& call = m_tables->shift.inProject;
    if (!path.starts_with(call)) {
        const bool isThatCall = path.size() + 1 == call.size() && call.starts_with(path);
        return isThatCall ? m_tables->entryNodes : std::span<const WrittenId>();
    }
    const auto found = m_tables->named.find(path.substr(call.size()));
    return found == m_tables->named.end() ? std::span<const WrittenId>() : found->second;
}

std::span<const WrittenId> NodeFinder::withPrefix(std::string_view prefix) const {
    return m_tables->prefixed.at(prefix);
}

} // namespace jitscope
