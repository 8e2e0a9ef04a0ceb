#include "ui/canvas/outline/tucking.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/predict/prediction.h"

#include <algorithm>

namespace jitscope {
namespace {

bool onlyPassesOn(const Node& node) {
    return node.is(OpFamily::Identity) || node.is(OpFamily::Enter) || node.is(OpFamily::Arg) ||
           node.op == ops::ReadVariableOp;
}

/// Constants and variables, each before the nodes that only pass it on.
std::vector<ShownId> findAuxiliaries(const ShownGraph& shown) {
    const Graph& graph = shown.graph();
    const auto dataInputCount = [&](ShownId id) {
        return std::ranges::count_if(shown.edges().to(id),
                                     [](const ShownEdge& e) { return e.kind != EdgeKind::Control; });
    };
    std::vector<ShownId> found;
    IdVector<ShownId, bool> isFound(graph.size());
    const auto add = [&](ShownId id) {
        isFound[id] = true;
        found.push_back(id);
    };
    for (const ShownId id : graph.ids()) {
        if ((graph[id].is(OpFamily::Constant) || isVariableHandle(graph[id])) && dataInputCount(id) == 0) {
            add(id);
        }
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const ShownEdge& edge : shown.edges().from(found[i])) {
            const Node& consumer = graph[edge.to];
            // A value that enters a loop as a constant is a variable of that loop.
            const bool isPassed = consumer.is(OpFamily::Arg) ? isVariableHandle(consumer) : onlyPassesOn(consumer);
            const auto isAuxiliary = [&](const ShownEdge& input) {
                return input.kind == EdgeKind::Control || isFound[input.from.node];
            };
            // The cluster view is about what runs between the clusters, and shaping a weight is no part of that.
            const bool isShaped = shown.mode() == ViewMode::Clusters && consumer.is(traits::view) &&
                                  std::ranges::all_of(shown.edges().to(edge.to), isAuxiliary);
            if (edge.kind == EdgeKind::Data && !isFound[edge.to] &&
                (isShaped || (isPassed && dataInputCount(edge.to) == 1))) {
                add(edge.to);
            }
        }
    }
    return found;
}

void tuckPlumbing(const ShownGraph& shown, Tucking& tucking) {
    const Graph& graph = shown.graph();
    const auto callOf = [&](ShownId id) {
        return shown.prediction() ? ShownId() : shown.shownOf(shown.written()->enclosingCall(shown.paintedOf(id)));
    };
    const auto leadsOut = [&](const ShownEdge& edge) {
        return graph[edge.to].is(OpFamily::Retval) ||
               (tucking.isPlumbing[edge.to] && !graph[edge.to].is(OpFamily::Arg));
    };
    // Each round reaches one step further back from the results, whatever the order of the nodes.
    for (int round = 0; round < 3; ++round) {
        for (std::size_t index = graph.size(); index-- > 0;) {
            const ShownId id(index);
            const Node& node = graph[id];
            const std::span<const ShownEdge> uses = shown.edges().from(id);
            const bool isEnd = (node.is(OpFamily::Arg) || node.is(OpFamily::Retval)) && callOf(id);
            const bool isBeforeEnd = (node.is(OpFamily::Identity) || node.op == ops::NoOp) && !uses.empty() &&
                                     std::ranges::all_of(uses, leadsOut);
            if (!tucking.isPlumbing[id] && (isEnd || isBeforeEnd)) {
                const ShownId next = callOf(id) ? callOf(id) : uses.front().to;
                tucking.hosts[id] = tucking.hosts[next] ? tucking.hosts[next] : next;
                tucking.isPlumbing[id] = true;
            }
        }
    }
}

std::size_t commonLength(std::string_view a, std::string_view b) {
    return std::size_t(std::ranges::mismatch(a, b).in1 - a.begin());
}

} // namespace

bool isVariableHandle(const Node& node) {
    if (node.is(OpFamily::Arg)) {
        return node.attr("T").asType() == DataType::Resource;
    }
    if (node.op == ops::Placeholder) {
        return node.attr("dtype").asType() == DataType::Resource;
    }
    return node.is(traits::variable);
}

Tucking Tucking::none(const ShownGraph& shown) {
    return {IdVector<ShownId, ShownId>(shown.graph().size()), IdVector<ShownId, bool>(shown.graph().size())};
}

Tucking Tucking::of(const ShownGraph& shown) {
    const Graph& graph = shown.graph();
    const auto clusterOf = [&](ShownId id) {
        const bool matters = shown.mode() == ViewMode::Clusters &&
                             shown.prediction()->clustering.clusterOf.contains(shown.rewrittenOf(id));
        return matters ? shown.prediction()->clustering.clusterOf[shown.rewrittenOf(id)] : ClusterId();
    };
    Tucking tucking = none(shown);
    tuckPlumbing(shown, tucking);
    IdVector<ShownId, ShownId>& hosts = tucking.hosts;
    const std::vector<ShownId> auxiliaries = findAuxiliaries(shown);
    for (std::size_t i = auxiliaries.size(); i-- > 0;) {
        const ShownId id = auxiliaries[i];
        // A variable goes with a node that reads it, not one that saves or sets it, and then with the nearest name.
        std::optional<std::tuple<bool, bool, std::size_t>> best;
        for (const ShownEdge& edge : shown.edges().from(id)) {
            const ShownId host = hosts[edge.to] ? hosts[edge.to] : edge.to;
            const std::tuple score{!shown.hasBody(host), host != edge.to,
                                   commonLength(graph[id].name, graph[host].name)};
            const bool leavesCluster = clusterOf(id) && clusterOf(id) != clusterOf(host);
            if (edge.kind == EdgeKind::Data && !leavesCluster && (!best || score > *best)) {
                hosts[id] = host;
                best = score;
            }
        }
    }
    return tucking;
}

EdgeIndex Tucking::visibleEdges(const ShownGraph& shown) const {
    std::vector<ShownEdge> edges;
    std::vector<std::pair<Endpoint, ShownId>> pending;
    IdVector<ShownId, std::uint8_t> visits(hosts.size());
    for (const ShownEdge& edge : shown.edges().all()) {
        if (!hosts[edge.from.node] && !hosts[edge.to]) {
            edges.push_back(edge);
        } else if (!hosts[edge.from.node] && isPlumbing[edge.to] && edge.kind == EdgeKind::Data) {
            pending.emplace_back(edge.from, edge.to);
        }
    }
    while (!pending.empty()) {
        const auto [source, through] = pending.back();
        pending.pop_back();
        // A value comes from each branch of an If or a Case. The limit keeps nested branches from multiplying.
        constexpr int maxSources = 8;
        if (visits[through] == maxSources) {
            continue;
        }
        ++visits[through];
        for (const ShownEdge& edge : shown.edges().from(through)) {
            if (!hosts[edge.to] && edge.to != source.node) {
                edges.push_back({source, edge.to, edge.kind});
            } else if (isPlumbing[edge.to] && edge.kind == EdgeKind::Data) {
                pending.emplace_back(source, edge.to);
            }
        }
    }
    return {edges, hosts.size()};
}

} // namespace jitscope
