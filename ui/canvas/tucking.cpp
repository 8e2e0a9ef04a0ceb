#include "ui/canvas/tucking.h"

#include "engine/graph/text.h"
#include "engine/predict/prediction.h"

#include <algorithm>

namespace jitscope {
namespace {

bool onlyPassesOn(const Node& node) {
    return node.is(OpFamily::Identity) || node.is(OpFamily::Enter) || node.is(OpFamily::Arg) ||
           node.op == "ReadVariableOp";
}

/// Constants and variables, each before the nodes that only pass it on.
std::vector<NodeId> findAuxiliaries(const ShownGraph& shown) {
    const Graph& graph = shown.graph();
    const auto dataInputCount = [&](NodeId id) {
        return std::ranges::count_if(shown.edgesTo(id), [](const ShownEdge& e) { return e.kind != EdgeKind::Control; });
    };
    std::vector<NodeId> found;
    PerNode<bool> isFound(graph.size());
    const auto add = [&](NodeId id) {
        isFound[id] = true;
        found.push_back(id);
    };
    for (const NodeId id : graph.ids()) {
        if ((graph[id].is(OpFamily::Constant) || isVariableHandle(graph[id])) && dataInputCount(id) == 0) {
            add(id);
        }
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const ShownEdge& edge : shown.edgesFrom(found[i])) {
            const Node& consumer = graph[edge.to];
            // A value that enters a loop as a constant is a variable of that loop.
            const bool isPassed = consumer.is(OpFamily::Arg) ? isVariableHandle(consumer) : onlyPassesOn(consumer);
            const auto isAuxiliary = [&](const ShownEdge& input) {
                return input.kind == EdgeKind::Control || isFound[input.from.node];
            };
            // The cluster view is about what runs between the clusters, and shaping a weight is no part of that.
            const bool isShaped = shown.mode() == ViewMode::Clusters &&
                                  isOneOf(consumer.op, {"Reshape", "Squeeze", "ExpandDims"}) &&
                                  std::ranges::all_of(shown.edgesTo(edge.to), isAuxiliary);
            if (edge.kind == EdgeKind::Data && !isFound[edge.to] &&
                (isShaped || (isPassed && dataInputCount(edge.to) == 1))) {
                add(edge.to);
            }
        }
    }
    return found;
}

std::size_t commonLength(std::string_view a, std::string_view b) {
    return std::size_t(std::ranges::mismatch(a, b).in1 - a.begin());
}

} // namespace

bool isVariableHandle(const Node& node) {
    if (node.is(OpFamily::Arg)) {
        return node.attr("T").asType() == DataType::Resource;
    }
    if (node.op == "Placeholder") {
        return node.attr("dtype").asType() == DataType::Resource;
    }
    return isOneOf(node.op, {"VarHandleOp", "VariableV2", "Variable"});
}

PerNode<NodeId> chooseHosts(const ShownGraph& shown) {
    const Graph& graph = shown.graph();
    const auto clusterOf = [&](NodeId id) {
        const bool matters =
            shown.mode() == ViewMode::Clusters && shown.prediction()->clustering.clusterOf.contains(id);
        return matters ? shown.prediction()->clustering.clusterOf[id] : ClusterId();
    };
    PerNode<NodeId> hosts(graph.size());
    const std::vector<NodeId> auxiliaries = findAuxiliaries(shown);
    for (std::size_t i = auxiliaries.size(); i-- > 0;) {
        const NodeId id = auxiliaries[i];
        // A variable goes with a node that reads it, not one that saves or sets it, and then with the nearest name.
        std::pair<bool, std::size_t> best;
        for (const ShownEdge& edge : shown.edgesFrom(id)) {
            const NodeId host = hosts[edge.to] ? hosts[edge.to] : edge.to;
            const std::pair score{host != edge.to, commonLength(graph[id].name, graph[host].name)};
            const bool leavesCluster = clusterOf(id) && clusterOf(id) != clusterOf(host);
            if (edge.kind == EdgeKind::Data && !leavesCluster && (!hosts[id] || score > best)) {
                hosts[id] = host;
                best = score;
            }
        }
    }
    return hosts;
}

} // namespace jitscope
