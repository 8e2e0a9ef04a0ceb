#include "engine/graph/structure/resolve.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"

#include <algorithm>

namespace jitscope {

GraphOf<StoredId> resolveGraph(std::vector<NodeDef> nodes, std::shared_ptr<const Library> library,
                               std::vector<NoticeAbout<StoredId>>& notices) {
    GraphOf<StoredId> graph(std::move(library));
    graph.reserve(nodes.size());
    for (NodeDef& stored : nodes) {
        graph.add({.name = std::move(stored.name),
                   .op = stored.op,
                   .device = std::move(stored.device),
                   .attrs = std::move(stored.attrs)});
    }
    const NameIndex names(graph);
    for (const NodeId id : graph.ids()) {
        if (const std::size_t later = id.index() + NameIndex::lookAhead; later < nodes.size()) {
            std::ranges::for_each(nodes[later].inputs, [&](const std::string& text) { names.prefetch(text); });
        }
        Node& node = graph[id];
        if (std::ranges::binary_search(names.repeats(), id)) {
            notices.push_back({.code = codes::duplicateName,
                               .message = concat("Two nodes are named '", node.name, "'; consumers read the first."),
                               .node = id});
        }
        for (const std::string& text : nodes[id.index()].inputs) {
            const Endpoint input = names.findTensor(text);
            if (!input.node) {
                notices.push_back(
                    {.code = codes::missingInput,
                     .message = concat("'", node.name, "' reads '", text, "', which is not in the graph."),
                     .node = id});
            }
            if (input.port != TensorName::controlPort) {
                node.inputs.push_back(input);
            } else if (input.node) {
                node.controlInputs.push_back(input.node);
            }
        }
    }
    return graph;
}

NodeDef toNodeDef(const Graph& graph, NodeId id) {
    const Node& node = graph[id];
    NodeDef stored{.name = node.name, .op = node.op, .device = node.device, .attrs = node.attrs};
    for (const Endpoint input : node.inputs) {
        if (input.node) {
            const std::string& producer = graph[input.node].name;
            stored.inputs.push_back(input.port == 0 ? producer : concat(producer, ':', input.port));
        }
    }
    for (const NodeId control : node.controlInputs) {
        stored.inputs.push_back(concat('^', graph[control].name));
    }
    return stored;
}

} // namespace jitscope
