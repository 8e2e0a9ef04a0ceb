#pragma once

#include "engine/graph/basics/notice.h"
#include "engine/graph/graph.h"

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

namespace jitscope::cluster {

/// The number that TensorFlow gives a node when it loads a graph. Ties are broken by it.
using VertexId = Id<struct VertexTag>;
template <typename T> using PerVertex = IdVector<VertexId, T>;

inline constexpr VertexId source{0};
inline constexpr VertexId sink{1};

struct Edge {
    VertexId from;
    VertexId to;
    /// The producer's output and the consumer's input; both are -1 for a control edge.
    int port = -1;
    int input = -1;
    [[nodiscard]] bool isControl() const { return input < 0; }
};

/// A graph's nodes and edges in TensorFlow's order, with its invisible source and sink. It does not refer to the graph.
class Topology {
public:
    /// A graph with a cycle that no loop explains is numbered as it is written, and is not tied to source and sink.
    explicit Topology(const Graph& graph);

    [[nodiscard]] std::size_t size() const { return m_nodeOf.size(); }
    [[nodiscard]] IdRange<VertexId> ids() const { return m_nodeOf.ids(); }
    /// Invalid for the source and the sink.
    [[nodiscard]] NodeId nodeOf(VertexId id) const { return m_nodeOf[id]; }
    [[nodiscard]] VertexId vertexOf(NodeId id) const { return m_vertexOf[id]; }
    [[nodiscard]] std::vector<NodeId> nodesOf(std::span<const VertexId> vertices) const;
    [[nodiscard]] bool is(VertexId id, OpFamily family) const { return m_family[id] == family; }
    [[nodiscard]] bool has(OpFamily family) const;
    [[nodiscard]] bool isBackEdge(const Edge& edge) const {
        return is(edge.from, OpFamily::NextIteration) && is(edge.to, OpFamily::Merge);
    }
    /// The nodes that loading never reaches because of a cycle; TensorFlow refuses the graph unless this is 0.
    [[nodiscard]] std::size_t unloadableCount() const { return m_unloadable; }

    /// All three are in the order of TensorFlow's edge ids.
    [[nodiscard]] const std::vector<Edge>& edges() const { return m_edges; }
    [[nodiscard]] std::span<const Edge> incoming(VertexId id) const { return m_incoming.of(id); }
    [[nodiscard]] std::span<const Edge> outgoing(VertexId id) const { return m_outgoing.of(id); }

    /// Gives the graph's newest node the next number. Follow with replaceEdges().
    VertexId addVertex(NodeId id, OpFamily family);
    void replaceEdges(std::vector<Edge> edges);

    /// The vertices that the source reaches, each before its consumers, back edges aside.
    [[nodiscard]] std::vector<VertexId> producersFirst() const;

private:
    struct Adjacency {
        std::vector<std::uint32_t> starts;
        std::vector<Edge> edges;

        void build(std::span<const Edge> all, std::size_t vertexCount, VertexId Edge::* end);
        [[nodiscard]] std::span<const Edge> of(VertexId id) const {
            return {edges.data() + starts[id.index()], edges.data() + starts[id.index() + 1]};
        }
    };

    [[nodiscard]] std::vector<Edge> edgesAsLoaded(const Graph& graph) const;
    [[nodiscard]] std::vector<Edge> edgesAsWritten(const Graph& graph) const;

    PerVertex<NodeId> m_nodeOf;
    PerVertex<OpFamily> m_family;
    PerNode<VertexId> m_vertexOf;
    std::vector<Edge> m_edges;
    Adjacency m_incoming;
    Adjacency m_outgoing;
    std::size_t m_unloadable = 0;
};

/// A graph seen through its numbering.
struct NumberedGraph {
    const Graph& graph;
    const Topology& topology;

    /// The source and the sink are nodes of an unknown op.
    const Node& operator[](VertexId id) const { return id > sink ? graph[topology.nodeOf(id)] : terminal(id); }
    static const Node& terminal(VertexId id);
};

/// Thrown where TensorFlow's pass would fail.
struct PassFailure : std::exception {
    PassFailure(Code code, std::string message, RewrittenId node = {}, std::vector<RewrittenId> path = {})
        : notice{.code = code,
                 .severity = Severity::Error,
                 .message = std::move(message),
                 .node = node,
                 .path = std::move(path)} {}
    [[nodiscard]] const char* what() const noexcept override { return notice.message.c_str(); }

    NoticeAbout<RewrittenId> notice;
};

} // namespace jitscope::cluster
