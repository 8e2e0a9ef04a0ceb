#include "engine/cluster/loop_vertices.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"

namespace jitscope::cluster {
namespace {

[[noreturn]] void reportCycle(const NumberedGraph& graph, const CycleGraph& cycles, const Edge& edge) {
    const std::vector<VertexId> path = cycles.findPath(edge.to, edge.from);
    std::string text = concat("Found cycle in graph without control flow operator during XLA compilation: Edge from ",
                              graph[edge.from].name, " to ", graph[edge.to].name, " would create a cycle.\n");
    for (const VertexId id : path) {
        const char* lead = id == path.front() ? "+-> " : id == path.back() ? "+-- " : "|   ";
        text += concat(lead, id.index() < graph.topology.size() ? graph[id].name : "(null)", '\n');
    }
    throw PassFailure(codes::errorIllegalCycle, text, graph.topology.nodeOf(edge.to),
                      idsAs<RewrittenId>(graph.topology.nodesOf(path)));
}

} // namespace

LoopVertices::LoopVertices(const NumberedGraph& graph, const LoopFrames& loops, CycleGraph& cycles)
    : m_loopVertexOf(graph.topology.size()) {
    const Topology& topology = graph.topology;
    IdVector<FrameId, VertexId> vertexOfFrame(loops.frames.size());
    const auto giveLoopVertex = [&](VertexId id, OpFamily family) {
        if (topology.is(id, family)) {
            VertexId& vertex = vertexOfFrame[loops.frameOf[id]];
            vertex = vertex ? vertex : cycles.addVertex();
            m_loopVertexOf[id] = vertex;
        }
    };
    for (std::span<const Edge> upcoming = topology.edges(); !upcoming.empty();) {
        const Edge& written = upcoming.front();
        upcoming = upcoming.subspan(1);
        giveLoopVertex(written.to, OpFamily::Enter);
        giveLoopVertex(written.from, OpFamily::Exit);
        const std::optional<Edge> edge = redirect(topology, written);
        if (!edge || cycles.addEdge(edge->from, edge->to, upcoming)) {
            continue;
        }
        if (edge->from == written.from && edge->to == written.to) {
            reportCycle(graph, cycles, written);
        }
        std::vector<VertexId> path = cycles.findPath(edge->to, edge->from);
        path.front() = written.to;
        path.resize(std::max<std::size_t>(path.size(), 2));
        path.back() = written.from;
        m_cycle = topology.nodesOf(path);
        return;
    }
}

std::optional<Edge> LoopVertices::redirect(const Topology& topology, Edge edge) const {
    const bool enters = topology.is(edge.to, OpFamily::Enter);
    if (!enters && topology.is(edge.from, OpFamily::NextIteration)) {
        return std::nullopt;
    }
    edge.to = enters ? m_loopVertexOf[edge.to] : edge.to;
    edge.from = topology.is(edge.from, OpFamily::Exit) ? m_loopVertexOf[edge.from] : edge.from;
    return edge;
}

} // namespace jitscope::cluster
