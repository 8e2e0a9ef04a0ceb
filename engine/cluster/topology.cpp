#include "engine/cluster/topology.h"

#include "engine/graph/structure/load_order.h"

#include <algorithm>
#include <numeric>

namespace jitscope::cluster {

Topology::Topology(const Graph& graph) : m_nodeOf(2), m_family(2, OpFamily::Other), m_vertexOf(graph.size()) {
    std::vector<NodeId> order = loadOrder(graph);
    m_unloadable = graph.size() - order.size();
    if (m_unloadable > 0) {
        order = graph.ids().toVector();
    }
    m_nodeOf.reserve(order.size() + 2);
    for (const NodeId id : order) {
        m_vertexOf[id] = m_nodeOf.add(id);
        m_family.add(graph[id].def->family);
    }
    replaceEdges(m_unloadable > 0 ? edgesAsWritten(graph) : edgesAsLoaded(graph));
}

std::vector<Edge> Topology::edgesAsLoaded(const Graph& graph) const {
    std::vector<Edge> edges{{.from = source, .to = sink}};
    edges.reserve(size() * 2);
    std::vector<Edge> putAside;
    std::vector<NodeId> controls;
    std::vector<bool> hasInput(size());
    std::vector<bool> hasOutput(size());
    const auto add = [&](const Edge& edge) {
        (edge.from < edge.to ? edges : putAside).push_back(edge);
        hasOutput[edge.from.index()] = true;
        hasInput[edge.to.index()] = true;
    };
    for (std::size_t number = 2; number < size(); ++number) {
        const VertexId id(number);
        const Node& node = graph[m_nodeOf[id]];
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            if (const Endpoint input = node.inputs[i]; input.node) {
                add({.from = m_vertexOf[input.node], .to = id, .port = input.port, .input = static_cast<int>(i)});
            }
        }
        controls = node.controlInputs;
        // Long lists of numbered names are nearly in order. That suits a merge sort, and drives std::sort to its heap.
        std::ranges::stable_sort(controls, [&](NodeId a, NodeId b) { return graph[a].name < graph[b].name; });
        controls.erase(std::unique(controls.begin(), controls.end()), controls.end());
        for (const NodeId control : controls) {
            add({.from = m_vertexOf[control], .to = id});
        }
    }
    edges.insert(edges.end(), putAside.begin(), putAside.end());
    for (std::size_t number = 2; number < size(); ++number) {
        if (!hasInput[number]) {
            edges.push_back({.from = source, .to = VertexId(number)});
        }
        if (!hasOutput[number]) {
            edges.push_back({.from = VertexId(number), .to = sink});
        }
    }
    return edges;
}

std::vector<Edge> Topology::edgesAsWritten(const Graph& graph) const {
    std::vector<Edge> edges{{.from = source, .to = sink}};
    for (const NodeId id : graph.ids()) {
        const Node& node = graph[id];
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            if (const Endpoint input = node.inputs[i]; input.node) {
                edges.push_back({.from = m_vertexOf[input.node],
                                 .to = m_vertexOf[id],
                                 .port = input.port,
                                 .input = static_cast<int>(i)});
            }
        }
        for (const NodeId control : node.controlInputs) {
            edges.push_back({.from = m_vertexOf[control], .to = m_vertexOf[id]});
        }
    }
    return edges;
}

std::vector<NodeId> Topology::nodesOf(std::span<const VertexId> vertices) const {
    std::vector<NodeId> nodes;
    for (const VertexId id : vertices) {
        if (m_nodeOf.contains(id) && m_nodeOf[id]) {
            nodes.push_back(m_nodeOf[id]);
        }
    }
    return nodes;
}

bool Topology::has(OpFamily family) const { return std::ranges::find(m_family, family) != m_family.end(); }

VertexId Topology::addVertex(NodeId id, OpFamily family) {
    m_family.add(family);
    const VertexId vertex = m_nodeOf.add(id);
    m_vertexOf.add(vertex);
    return vertex;
}

void Topology::replaceEdges(std::vector<Edge> edges) {
    m_edges = std::move(edges);
    m_incoming.build(m_edges, size(), &Edge::to);
    m_outgoing.build(m_edges, size(), &Edge::from);
}

void Topology::Adjacency::build(std::span<const Edge> all, std::size_t vertexCount, VertexId Edge::* end) {
    // Counted two places on, so that filling leaves each entry at the start of its own run.
    starts.assign(vertexCount + 2, 0);
    for (const Edge& edge : all) {
        ++starts[(edge.*end).index() + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    edges.resize(all.size());
    for (const Edge& edge : all) {
        edges[starts[(edge.*end).index() + 1]++] = edge;
    }
}

std::vector<VertexId> Topology::producersFirst() const {
    PerVertex<int> waiting(size());
    for (const Edge& edge : m_edges) {
        waiting[edge.to] += isBackEdge(edge) ? 0 : 1;
    }
    std::vector<VertexId> order{source};
    order.reserve(size());
    for (std::size_t next = 0; next < order.size(); ++next) {
        for (const Edge& edge : outgoing(order[next])) {
            if (!isBackEdge(edge) && --waiting[edge.to] == 0) {
                order.push_back(edge.to);
            }
        }
    }
    return order;
}

const Node& NumberedGraph::terminal(VertexId id) {
    static const std::array nodes{Node{.name = "_SOURCE"}, Node{.name = "_SINK"}};
    return nodes[id.index()];
}

} // namespace jitscope::cluster
