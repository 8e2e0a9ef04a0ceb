#include "engine/scopes/membership.h"

#include "engine/scopes/pattern.h"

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

    for (const std::string& path : scope.exceptNodes) {
        // An exception whose node is gone does no harm, unless the node only has another name.
        decideAll(path.starts_with(strandedMark) ? find(path, Kind::Exception, scope.name) : m_finder.atPath(path),
                  Hold::None);
    }
    for (const std::string& path : scope.nodes) {
        decideAll(find(path, Kind::Node, scope.name), Hold::Painted);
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
    for (const auto& [path, compile] : m_project.overrides) {
        for (const WrittenId id : find(path, Kind::Override)) {
            result[id] = compile;
        }
    }
    // A call comes before the nodes of its bodies.
    for (const WrittenId id : m_written.graph.ids()) {
        if (const WrittenId call = m_written.enclosingCall(id); call && !result[id]) {
            result[id] = result[call];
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
