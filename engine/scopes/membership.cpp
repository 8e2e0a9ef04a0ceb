#include "engine/scopes/membership.h"

#include "engine/scopes/groups.h"
#include "engine/scopes/pattern.h"

#include <algorithm>
#include <utility>

namespace jitscope {

using Kind = UnmatchedEdit::Kind;

Membership::Membership(const WrittenGraph& written, const Project& project, const PathShift& shift)
    : m_written(written), m_project(project), m_finder(written, project, shift), m_decidedIn(written.graph.size()) {}

std::span<const WrittenId> Membership::find(const std::string& path, Kind kind, const std::string& owner) {
    const std::span<const WrittenId> nodes = m_finder.atPath(path);
    if (nodes.empty()) {
        m_unmatched.push_back({.kind = kind, .owner = owner, .text = path});
    }
    return nodes;
}

std::span<const WrittenId> Membership::named(const std::string& path) const {
    return isGroupPath(path) ? m_finder.withPrefix(path) : m_finder.atPath(path);
}

std::vector<WrittenId> Membership::matching(const std::string& pattern) const {
    const Pattern compiled(pattern);
    std::vector<WrittenId> nodes;
    for (const WrittenId id : m_written.graph.ids()) {
        if (compiled.occursIn(m_written.graph[id].name)) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

std::vector<HeldNode> Membership::nodesOf(const Scope& scope) {
    ++m_round;
    std::vector<HeldNode> held;
    const auto decide = [&](WrittenId id, Hold hold) {
        if (std::exchange(m_decidedIn[id], m_round) == m_round) {
            return false;
        }
        held.push_back({.node = id, .hold = hold});
        return true;
    };
    const auto decideAll = [&](std::span<const WrittenId> nodes, Hold hold) {
        for (const WrittenId id : nodes) {
            decide(id, hold);
        }
    };
    const auto spreadFrom = [&](std::size_t first) {
        for (const std::size_t end = held.size(); first < end; ++first) {
            const HeldNode call = held[first];
            forEachNodeBelow(m_written, call.node, [&](WrittenId id) { return decide(id, call.hold); });
        }
    };

    std::vector<const std::string*> exceptedGroups;
    for (const std::string& path : scope.exceptNodes) {
        // An exception whose node is gone does no harm, unless the node only has another name.
        if (path.starts_with(strandedMark)) {
            decideAll(find(path, Kind::Exception, scope.name), Hold::None);
        } else if (isGroupPath(path)) {
            exceptedGroups.push_back(&path);
        } else {
            decideAll(m_finder.atPath(path), Hold::None);
        }
    }
    for (const std::string& path : scope.nodes) {
        decideAll(find(path, Kind::Node, scope.name), Hold::Painted);
    }
    std::vector<HeldNode> listedCalls;
    std::ranges::copy_if(held, std::back_inserter(listedCalls),
                         [&](const HeldNode& each) { return bool(m_written.firstBodyOf[each.node]); });
    // They are sorted, so inner groups come first this way.
    std::ranges::reverse(exceptedGroups);
    for (const std::string* group : exceptedGroups) {
        const std::span<const WrittenId> nodes = m_finder.withPrefix(*group);
        for (const HeldNode call : listedCalls) {
            if (std::ranges::binary_search(nodes, call.node)) {
                forEachNodeBelow(m_written, call.node, [&](WrittenId id) { return decide(id, call.hold); });
            }
        }
        for (const std::string& prefix : scope.prefixes) {
            if (prefix.size() > group->size() && prefix.starts_with(*group)) {
                decideAll(m_finder.withPrefix(prefix), Hold::Rule);
            }
        }
        decideAll(nodes, Hold::None);
    }
    spreadFrom(0);

    const std::size_t listed = held.size();
    const auto addRule = [&](std::span<const WrittenId> nodes, Kind kind, const std::string& text) {
        if (nodes.empty()) {
            m_unmatched.push_back({.kind = kind, .owner = scope.name, .text = text});
        }
        decideAll(nodes, Hold::Rule);
    };
    for (const std::string& prefix : scope.prefixes) {
        addRule(m_finder.withPrefix(prefix), Kind::Prefix, prefix);
    }
    for (const std::string& pattern : scope.patterns) {
        addRule(matching(pattern), Kind::Pattern, pattern);
    }
    spreadFrom(listed);
    return held;
}

IdVector<WrittenId, std::optional<bool>> Membership::overrides() {
    IdVector<WrittenId, std::optional<bool>> result(m_written.graph.size());
    // The length of the path that decided. Of the groups and calls around a node, the longest is the nearest.
    IdVector<WrittenId, std::size_t> nearness(m_written.graph.size());
    for (const auto& [path, compile] : m_project.overrides) {
        const std::span<const WrittenId> nodes = named(path);
        if (nodes.empty()) {
            m_unmatched.push_back({.kind = Kind::Override, .text = path});
        }
        for (const WrittenId id : nodes) {
            if (path.size() >= nearness[id]) {
                result[id] = compile;
                nearness[id] = path.size();
            }
        }
    }
    // A call comes before the nodes of its bodies.
    for (const WrittenId id : m_written.graph.ids()) {
        if (const WrittenId call = m_written.enclosingCall(id); call && nearness[call] > nearness[id]) {
            result[id] = result[call];
            nearness[id] = nearness[call];
        }
    }
    return result;
}

IdVector<WrittenId, bool> Membership::erasures() {
    IdVector<WrittenId, bool> result(m_written.graph.size());
    const auto erase = [&](WrittenId id) {
        const bool isNew = !result[id];
        result[id] = true;
        return isNew;
    };
    for (const std::string& path : m_project.erasedNodes) {
        for (const WrittenId id : find(path, Kind::Erasure)) {
            if (erase(id)) {
                forEachNodeBelow(m_written, id, erase);
            }
        }
    }
    return result;
}

} // namespace jitscope
