#include "ui/canvas/outline/tucking.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/predict/prediction.h"

#include <algorithm>

namespace jitscope {
namespace {

bool onlyPassesOn(const Node& node) {
    return node.is(OpFamily::Identity) || node.is(OpFamily::Enter) || node.is(OpFamily::Arg) ||
           node.op == ops::ReadVariableOp;
}

bool readsShape(const Node& node) { return node.is(traits::shapeQuery) || node.op == ops::ShapeN; }

/// Constants, variables and reads of a shape, each before the nodes that only pass it on or work a shape out from it.
std::vector<ShownId> findAuxiliaries(const ShownGraph& shown) {
    const Graph& graph = shown.graph();
    IdVector<ShownId, std::uint32_t> dataInputs(graph.size());
    for (const ShownEdge& edge : shown.edges().all()) {
        dataInputs[edge.to] += edge.kind != EdgeKind::Control ? 1 : 0;
    }
    std::vector<ShownId> found;
    IdVector<ShownId, bool> isFound(graph.size());
    // Its value follows from constants and shapes alone.
    IdVector<ShownId, bool> isStatic(graph.size());
    IdVector<ShownId, std::uint32_t> foundInputs(graph.size());
    IdVector<ShownId, std::uint32_t> staticInputs(graph.size());
    const auto add = [&](ShownId id, bool hasStaticValue) {
        isFound[id] = true;
        isStatic[id] = hasStaticValue;
        found.push_back(id);
    };
    for (const ShownId id : graph.ids()) {
        const Node& node = graph[id];
        if (readsShape(node) || ((node.is(OpFamily::Constant) || isVariableHandle(node)) && dataInputs[id] == 0)) {
            add(id, !isVariableHandle(node));
        }
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        const ShownId source = found[i];
        for (const ShownEdge& edge : shown.edges().from(source)) {
            if (edge.kind != EdgeKind::Data || isFound[edge.to]) {
                continue;
            }
            staticInputs[edge.to] += isStatic[source] ? 1 : 0;
            if (++foundInputs[edge.to] < dataInputs[edge.to]) {
                continue;
            }
            const Node& consumer = graph[edge.to];
            const bool hasStaticValue = staticInputs[edge.to] == dataInputs[edge.to];
            // A value that enters a loop as a constant is a variable of that loop.
            const bool isPassed = consumer.is(OpFamily::Arg) ? isVariableHandle(consumer) : onlyPassesOn(consumer);
            // The cluster view is about what runs between the clusters, and shaping a weight is no part of that.
            const bool isShaped = shown.mode() == ViewMode::Clusters && consumer.is(traits::view);
            if (isShaped || (isPassed && dataInputs[edge.to] == 1) ||
                (hasStaticValue && consumer.is(traits::shapeArithmetic))) {
                add(edge.to, hasStaticValue);
            }
        }
    }
    return found;
}

/// Invalid outside the cluster view, where a box may hold nodes of several clusters.
ClusterId clusterOf(const ShownGraph& shown, ShownId id) {
    const bool matters =
        shown.mode() == ViewMode::Clusters && shown.prediction()->clustering.clusterOf.contains(shown.rewrittenOf(id));
    return matters ? shown.prediction()->clustering.clusterOf[shown.rewrittenOf(id)] : ClusterId();
}

/// The node with a box that this one ends up in. Until the end, a host may be tucked in its turn.
ShownId ownerOf(Tucking& tucking, ShownId id) {
    ShownId owner = id;
    while (tucking.hosts[owner]) {
        owner = tucking.hosts[owner];
    }
    while (id != owner) {
        id = std::exchange(tucking.hosts[id], owner);
    }
    return owner;
}

void tuckPlumbing(const ShownGraph& shown, Tucking& tucking) {
    const Graph& graph = shown.graph();
    const auto callOf = [&](ShownId id) {
        const ShownId call = shown.enclosingCall(id);
        return call && shown.hasBody(call) ? call : ShownId();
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
                const ShownId host = ownerOf(tucking, callOf(id) ? callOf(id) : uses.front().to);
                tucking.hosts[id] = host != id ? host : ShownId();
                tucking.isPlumbing[id] = host != id;
            }
        }
    }
}

std::size_t commonLength(std::string_view a, std::string_view b) {
    return std::size_t(std::ranges::mismatch(a, b).in1 - a.begin());
}

void tuckAuxiliaries(const ShownGraph& shown, Tucking& tucking) {
    const Graph& graph = shown.graph();
    const std::vector<ShownId> auxiliaries = findAuxiliaries(shown);
    for (std::size_t i = auxiliaries.size(); i-- > 0;) {
        const ShownId id = auxiliaries[i];
        const bool computes = isComputeOp(graph[id]);
        // A variable goes with a node that reads it, not one that saves or sets it, and then with the nearest name.
        std::optional<std::tuple<bool, bool, std::size_t>> best;
        ShownId bestHost;
        for (const ShownEdge& edge : shown.edges().from(id)) {
            const ShownId host = ownerOf(tucking, edge.to);
            const std::tuple score{!shown.hasBody(host), host != edge.to,
                                   commonLength(graph[id].name, graph[host].name)};
            const bool staysApart = clusterOf(shown, id) != clusterOf(shown, host) &&
                                    (clusterOf(shown, id) || (computes && !graph[id].is(traits::view)));
            // An op whose value is a result of the model is no side matter.
            const bool isResult = computes && graph[host].is(OpFamily::Retval);
            if (edge.kind == EdgeKind::Data && host != id && !staysApart && !isResult && (!best || score > *best)) {
                bestHost = host;
                best = score;
            }
        }
        tucking.hosts[id] = bestHost ? bestHost : tucking.hosts[id];
    }
}

/// Such as a dropout layer outside training. It goes with the neighbour of the nearest name.
void tuckIdentities(const ShownGraph& shown, Tucking& tucking) {
    const Graph& graph = shown.graph();
    const auto isData = [](const ShownEdge& edge) { return edge.kind == EdgeKind::Data; };
    for (const ShownId id : graph.ids()) {
        const std::span<const ShownEdge> inputs = shown.edges().to(id);
        const std::span<const ShownEdge> uses = shown.edges().from(id);
        if (tucking.hosts[id] || !graph[id].is(OpFamily::Identity) || inputs.size() != 1 || !isData(inputs.front()) ||
            uses.empty() || !std::ranges::all_of(uses, isData)) {
            continue;
        }
        std::optional<std::size_t> best;
        ShownId bestHost;
        const auto consider = [&](ShownId neighbour) {
            const ShownId host = ownerOf(tucking, neighbour);
            const std::size_t score = commonLength(graph[id].name, graph[host].name);
            if (host != id && !shown.hasBody(host) && clusterOf(shown, host) == clusterOf(shown, id) &&
                (!best || score > *best)) {
                bestHost = host;
                best = score;
            }
        };
        std::ranges::for_each(uses, consider, &ShownEdge::to);
        consider(inputs.front().from.node);
        tucking.hosts[id] = bestHost;
        tucking.isPlumbing[id] = bool(bestHost);
    }
}

/// The five nodes through which each variable of a lowered loop passes go with its LoopCond.
void tuckLoopGates(const ShownGraph& shown, Tucking& tucking) {
    const Graph& graph = shown.graph();
    for (const ShownId loop : graph.ids()) {
        if (graph[loop].op != ops::LoopCond || tucking.hosts[loop]) {
            continue;
        }
        const auto tuck = [&](ShownId id, OpFamily family) {
            const bool isGate = graph[id].is(family) && !tucking.hosts[id] && !clusterOf(shown, id);
            if (isGate) {
                tucking.hosts[id] = loop;
                tucking.isPlumbing[id] = true;
            }
            return isGate;
        };
        for (const ShownEdge& steered : shown.edges().from(loop)) {
            if (!tuck(steered.to, OpFamily::Switch)) {
                continue;
            }
            for (const ShownEdge& use : shown.edges().from(steered.to)) {
                tuck(use.to, OpFamily::Exit);
            }
            for (const ShownEdge& value : shown.edges().to(steered.to)) {
                if (tuck(value.from.node, OpFamily::Merge)) {
                    for (const ShownEdge& input : shown.edges().to(value.from.node)) {
                        tuck(input.from.node, OpFamily::Enter);
                        tuck(input.from.node, OpFamily::NextIteration);
                    }
                }
            }
        }
    }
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
    Tucking tucking = none(shown);
    tuckPlumbing(shown, tucking);
    if (shown.mode() == ViewMode::Clusters) {
        tuckLoopGates(shown, tucking);
    }
    tuckAuxiliaries(shown, tucking);
    tuckIdentities(shown, tucking);
    for (const ShownId id : shown.ids()) {
        ownerOf(tucking, id);
    }
    return tucking;
}

EdgeIndex Tucking::visibleEdges(const ShownGraph& shown) const {
    // A value comes from each branch of an If or a Case. The limit keeps nested branches from multiplying.
    constexpr int maxSources = 8;
    std::vector<ShownEdge> edges;
    IdVector<ShownId, std::uint8_t> visits(hosts.size());
    IdVector<ShownId, Endpoint> lastSource(hosts.size());
    std::vector<ShownEdge> pending;
    for (const ShownEdge& first : shown.edges().all()) {
        if (hosts[first.from.node]) {
            continue;
        }
        if (!hosts[first.to]) {
            edges.push_back(first);
        } else if (isPlumbing[first.to] && first.kind != EdgeKind::Control &&
                   shown.graph()[first.from.node].op != ops::LoopCond) {
            pending.push_back(first);
        }
        while (!pending.empty()) {
            const auto [source, through, kind] = pending.back();
            pending.pop_back();
            if (visits[through] == maxSources || std::exchange(lastSource[through], source) == source) {
                continue;
            }
            ++visits[through];
            for (const ShownEdge& edge : shown.edges().from(through)) {
                const ShownEdge onward{source, edge.to, std::max(kind, edge.kind)};
                if (!hosts[edge.to] && edge.to != source.node) {
                    edges.push_back(onward);
                } else if (isPlumbing[edge.to] && edge.kind != EdgeKind::Control) {
                    pending.push_back(onward);
                }
            }
        }
    }
    return {edges, hosts.size()};
}

} // namespace jitscope
