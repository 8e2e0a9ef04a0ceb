#include "engine/scopes/membership.h"

#include "engine/scopes/pattern.h"

#include <utility>

namespace jitscope {

using Kind = UnmatchedEdit::Kind;

Membership::Membership(const WrittenGraph& written, const Project& project, const PathShift& shift)
    : m_written(written), m_project(project), m_finder(written, project, shift), m_decidedIn(written.graph.size()) {}

std::span<const NodeId> Membership::find(const std::string& path, Kind kind, const std::string& owner) {
    const std::span<const NodeId> nodes = m_finder.atPath(path);
    if (nodes.empty()) {
        m_unmatched.push_back({.kind = kind, .owner = owner, .text = path});
    }
    return nodes;
}

std::vector<NodeId> Membership::matching(const std::string& pattern) const {
    const Pattern compiled(pattern);
    std::vector<NodeId> nodes;
    for (const NodeId id : m_written.graph.ids()) {
        if (compiled.occursIn(m_written.graph[id].name)) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

std::vector<HeldNode> Membership::nodesOf(const Scope& scope) {
    ++m_round;
    std::vector<HeldNode> held;
    const auto decide = [&](NodeId id, Hold hold) {
        if (std::exchange(m_decidedIn[id], m_round) == m_round) {
            return false;
        }
        held.push_back({.node = id, .hold = hold});
        return true;
    };
    const auto decideAll = [&](std::span<const NodeId> nodes, Hold hold) {
        for (const NodeId id : nodes) {
            decide(id, hold);
        }
    };
    const auto spreadFrom = [&](std::size_t first) {
        for (const std::size_t end = held.size(); first < end; ++first) {
            const HeldNode call = held[first];
            forEachNodeBelow(m_written, call.node, [&](NodeId id) { return decide(id, call.hold); });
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
    const auto addRule = [&](std::span<const NodeId> nodes, Kind kind, const std::string& text) {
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

PerNode<std::optional<bool>> Membership::overrides() {
    PerNode<std::optional<bool>> result(m_written.graph.size());
    for (const auto& [path, compile] : m_project.overrides) {
        for (const NodeId id : find(path, Kind::Override)) {
            result[id] = compile;
        }
    }
    // A call comes before the nodes of its bodies.
    for (const NodeId id : m_written.graph.ids()) {
        if (const NodeId call = m_written.enclosingCall(id); call && !result[id]) {
            result[id] = result[call];
        }
    }
    return result;
}

PerNode<bool> Membership::erasures() {
    PerNode<bool> result(m_written.graph.size());
    const auto erase = [&](NodeId id) {
        const bool isNew = !result[id];
        result[id] = true;
        return isNew;
    };
    for (const std::string& path : m_project.erasedNodes) {
        for (const NodeId id : find(path, Kind::Erasure)) {
            if (erase(id)) {
                forEachNodeBelow(m_written, id, erase);
            }
        }
    }
    return result;
}

} // namespace jitscope
