#include "engine/cluster/codes.h"
#include "engine/cluster/evidence.h"
#include "engine/cluster/passes.h"
#include "engine/cluster/sweeps.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope::cluster {
namespace {

Code reasonToSkip(const GraphOf<RewrittenId>& graph) {
    for (const Node& node : graph) {
        if (node.attrs["_XlaAlreadyClustered"]) {
            return codes::alreadyClustered;
        }
        if (isOneOf(node.op, {ops::TPUExecute, ops::TPUExecuteAndUpdateVariables})) {
            return codes::tpuGraph;
        }
    }
    return {};
}

PerVertex<ResourceAccess> findAccess(const NumberedGraph& graph, const Placement& placement, const XlaFlags& flags) {
    PerVertex<ResourceAccess> access(graph.topology.size(), ResourceAccess::None);
    for (const VertexId id : graph.topology.ids()) {
        if (id > sink && !flags.skipResourceChecks) {
            access[id] = accessOf(graph[id], placement[id]);
        }
    }
    return access;
}

Code reasonToDrop(const NumberedGraph& graph, const Groups& groups, VertexId id, const ClusterOptions& options) {
    const VertexId home = groups.homeOf(id);
    const Group& group = groups[home];
    if (options.rules == Rules::Legacy && !group.isRequested && !groups.deviceOf(group.devices).clustersUnasked) {
        return codes::jitNotEnabled;
    }
    if (graph[id].op == ops::Fill && std::ranges::none_of(graph.topology.outgoing(id), [&](const Edge& edge) {
            return groups.homeOf(edge.to) == home;
        })) {
        return codes::fillDeclustered;
    }
    const bool isWorthCompiling =
        group.weight >= options.flags.minClusterSize || group.hasControlFlow || group.isRequested;
    return isWorthCompiling ? Code() : codes::tooSmall;
}

void nameClusters(const NumberedGraph& graph, const Groups& groups, const ClusterOptions& options, Clustering& result) {
    PerVertex<GroupId> groupAt(graph.topology.size());
    PerVertex<ClusterId> clusterAt(graph.topology.size());
    int groupCount = 0;
    for (const VertexId id : graph.topology.ids()) {
        const VertexId home = groups.homeOf(id);
        if (!groups.holdsGroup(home)) {
            continue;
        }
        const RewrittenId node = graph.topology.nodeOf(id);
        groupAt[home] = groupAt[home] ? groupAt[home] : GroupId(groupCount++);
        result.groupOf[node] = groupAt[home];
        result.reasonOf[node] = reasonToDrop(graph, groups, id, options);
        if (result.reasonOf[node]) {
            continue;
        }
        if (!clusterAt[home]) {
            clusterAt[home] = result.clusters.add({.name = concat("cluster_", result.clusters.size()),
                                                   .device = groups.deviceOf(groups[home].devices).name});
        }
        result.clusterOf[node] = clusterAt[home];
        result.clusters[clusterAt[home]].nodes.push_back(node);
    }
}

/// Gives each refusal the first edge between its two groups.
std::vector<Refusal> placeOnEdges(std::vector<GroupRefusal> refusals, const Topology& topology, const Groups& groups) {
    const auto homes = [](const GroupRefusal& refusal) { return std::pair(refusal.producer, refusal.consumer); };
    std::ranges::sort(refusals, {}, homes);
    std::vector<Refusal> placed;
    for (const Edge& edge : topology.edges()) {
        const std::pair ends(groups.homeOf(edge.from), groups.homeOf(edge.to));
        if (ends.first == ends.second) {
            continue;
        }
        const auto refusal = std::ranges::lower_bound(refusals, ends, {}, homes);
        if (refusal != refusals.end() && homes(*refusal) == ends && refusal->code) {
            placed.push_back({.code = std::exchange(refusal->code, {}),
                              .producer = topology.nodeOf(edge.from),
                              .consumer = topology.nodeOf(edge.to)});
        }
    }
    return placed;
}

} // namespace

PassFailure loadFailureOf(const Topology& topology) {
    CycleGraph cycles(topology);
    std::vector<RewrittenId> path;
    for (const Edge& edge : topology.edges()) {
        if (!topology.isBackEdge(edge) && !cycles.addEdge(edge.from, edge.to)) {
            path = idsAs<RewrittenId>(topology.nodesOf(cycles.findPath(edge.to, edge.from)));
            break;
        }
    }
    return {codes::errorGraphCycle, concat(topology.unloadableCount(), " nodes in a cycle"),
            path.empty() ? RewrittenId() : path.front(), path};
}

Clustering markForCompilation(const PassState& state, const ClusterOptions& options, const Job& job) {
    const NumberedGraph graph = state.numbered();
    const Topology& topology = graph.topology;
    if (const Code reason = reasonToSkip(state.graph)) {
        return leftAlone(state.graph.size(), reason);
    }
    ConstantDemand demand = findConstantDemand(graph, *state.bodies);
    const PerVertex<Candidacy> candidacy = chooseCandidates(graph, state.placement, demand, state.bodies, options, job);
    Clustering result = leftAlone(state.graph.size(), codes::loopFrameCycle);
    for (const RewrittenId id : state.graph.ids()) {
        if (const Code rejection = candidacy[topology.vertexOf(id)].rejection) {
            result.reasonOf[id] = rejection;
        }
    }
    if (std::ranges::all_of(candidacy, [](const Candidacy& each) { return !!each.rejection; })) {
        return result;
    }

    const LoopFrames loops = findLoopFrames(graph);
    CycleGraph cycles(topology);
    LoopVertices loopVertices(graph, loops, cycles);
    result.loopFrameCycle = idsAs<RewrittenId>(loopVertices.cycle());
    if (!result.loopFrameCycle.empty()) {
        return result;
    }
    if (topology.unloadableCount() > 0) {
        throw loadFailureOf(topology);
    }
    job.throwIfStopped();

    Deadness deadness =
        options.flags.skipDeadnessChecks ? Deadness::trivial(topology.size()) : analyseDeadness(graph, loops);
    PerVertex<ResourceAccess> access = findAccess(graph, state.placement, options.flags);
    Groups groups(graph, {.placement = state.placement, .candidacy = candidacy, .deadness = deadness, .access = access},
                  std::move(cycles), options);
    result.refusals = placeOnEdges(mergeGroups(groups, options.rules, job), topology, groups);
    nameClusters(graph, groups, options, result);
    result.evidence = keepAsEvidence({.topology = state.topology,
                                      .demand = std::move(demand),
                                      .deadness = std::move(deadness),
                                      .access = std::move(access),
                                      .loopVertices = std::move(loopVertices),
                                      .groups = std::move(groups)});
    return result;
}

} // namespace jitscope::cluster
