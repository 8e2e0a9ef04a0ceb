#pragma once

#include "engine/graph/basics/code.h"
#include "engine/graph/basics/ids.h"
#include "engine/graph/library.h"
#include "engine/graph/ops/op_def.h"
#include "engine/graph/ops/op_trait.h"
#include "engine/graph/values/attr.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// One output of a node. The node is invalid where a file names an input that it does not hold.
struct Endpoint {
    NodeId node;
    int port = 0;
    auto operator<=>(const Endpoint&) const = default;
};

/// Where a node of a rewritten graph came from.
struct Origin {
    /// The node of the written graph that it is, or that it was made for. That gives its call path and function.
    WrittenId written;
    /// The rewrite that made or last changed it; empty when it is the user's node as written.
    Code rewrite;
};

struct Node {
    std::string name;
    OpType op;
    /// Never null. Owned by the program or by the graph's library.
    const OpDef* def = &OpDef::unknown();
    std::string device;
    std::vector<Endpoint> inputs;
    std::vector<NodeId> controlInputs;
    /// Only what was stored or set; attr() adds the op's defaults.
    AttrMap attrs;
    Origin origin;

    [[nodiscard]] bool is(OpFamily family) const { return def->family == family; }
    [[nodiscard]] bool is(const OpTrait& trait) const { return trait.holdsFor(op); }
    /// The stored value, else the op's default, else a value of kind None.
    [[nodiscard]] const AttrValue& attr(std::string_view attrName) const;
};

/// Nodes in file order, with resolved edges. Copies share attributes and the library.
class Graph {
public:
    Graph();
    explicit Graph(std::shared_ptr<const Library> library);

    /// Looks up the node's definition if it has none yet. References to nodes do not survive this.
    NodeId add(Node node);
    void setOp(NodeId id, OpType op);
    void reserve(std::size_t size) { m_nodes.reserve(size); }

    Node& operator[](NodeId id) { return m_nodes[id]; }
    const Node& operator[](NodeId id) const { return m_nodes[id]; }
    [[nodiscard]] std::size_t size() const { return m_nodes.size(); }
    [[nodiscard]] IdRange<NodeId> ids() const { return m_nodes.ids(); }
    [[nodiscard]] auto begin() const { return m_nodes.begin(); }
    [[nodiscard]] auto end() const { return m_nodes.end(); }
    /// The first node of that name, by a linear search. For many look-ups, use a NameIndex.
    [[nodiscard]] NodeId find(std::string_view name) const;

    [[nodiscard]] const Library& library() const { return *m_library; }
    [[nodiscard]] const std::shared_ptr<const Library>& sharedLibrary() const { return m_library; }

private:
    PerNode<Node> m_nodes;
    std::shared_ptr<const Library> m_library;
};

/// A graph of a known kind: it gives ids of that kind, and refuses those of another.
template <typename IdType> class GraphOf : public Graph {
public:
    GraphOf() = default;
    explicit GraphOf(std::shared_ptr<const Library> library) : Graph(std::move(library)) {}
    explicit GraphOf(Graph graph) : Graph(std::move(graph)) {}
    template <typename Other> explicit GraphOf(const GraphOf<Other>&) = delete;

    IdType add(Node node) { return Graph::add(std::move(node)); }
    void setOp(IdType id, OpType op) { Graph::setOp(id, op); }

    Node& operator[](IdType id) { return Graph::operator[](id); }
    const Node& operator[](IdType id) const { return Graph::operator[](id); }
    [[nodiscard]] IdRange<IdType> ids() const { return IdRange<IdType>(size()); }
    [[nodiscard]] IdType find(std::string_view name) const { return Graph::find(name); }
};

} // namespace jitscope
