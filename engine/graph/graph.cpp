#include "engine/graph/graph.h"

namespace jitscope {

const AttrValue& Node::attr(std::string_view attrName) const {
    const AttrValue& stored = attrs[attrName];
    if (!stored) {
        for (const AttrDef& declared : def->attrs) {
            if (declared.name == attrName) {
                return declared.defaultValue;
            }
        }
    }
    return stored;
}

Graph::Graph() : Graph(std::make_shared<const Library>()) {}

Graph::Graph(std::shared_ptr<const Library> library) : m_library(std::move(library)) {}

NodeId Graph::add(Node node) {
    if (!node.def->isRegistered) {
        node.def = &m_library->findOp(node.op);
    }
    return m_nodes.add(std::move(node));
}

void Graph::setOp(NodeId id, OpType op) {
    m_nodes[id].def = &m_library->findOp(op);
    m_nodes[id].op = op;
}

NodeId Graph::find(std::string_view name) const {
    for (const NodeId id : ids()) {
        if (m_nodes[id].name == name) {
            return id;
        }
    }
    return {};
}

} // namespace jitscope
