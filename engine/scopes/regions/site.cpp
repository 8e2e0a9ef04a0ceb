#include "engine/scopes/regions/site.h"

#include "engine/graph/structure/name_index.h"
#include "engine/graph/xla_marks.h"

namespace jitscope::regions {

Site::Site(const WrittenGraph& graph, std::span<const std::string> fetched)
    : written(graph), inside(graph.graph.size()), m_uses(graph.graph.size()) {
    for (const WrittenId id : written.graph.ids()) {
        noteNode(id);
        regionNames.insert(written.graph[id].attrs[paintAttrs::region].asString());
        const std::string_view name = written.localName(id);
        if (const std::size_t slash = name.find('/'); slash != std::string_view::npos) {
            nodesUnder[{written.bodyOf[id], std::string(name.substr(0, slash))}].push_back(id);
        }
    }
    for (const std::string& tensor : fetched) {
        const TensorName name = TensorName::parse(tensor);
        fetchedPorts[name.node] = std::max(fetchedPorts[name.node], name.port + 1);
    }
}

std::span<const Use> Site::usesOf(WrittenId id) {
    std::erase_if(m_uses[id], [&](const Use& use) {
        return !use.isControl() && written.graph[use.consumer].inputs[static_cast<std::size_t>(use.input)].node != id;
    });
    return m_uses[id];
}

void Site::noteNode(WrittenId id) {
    m_uses.resize(written.graph.size());
    inside.resize(written.graph.size());
    const Node& node = written.graph[id];
    for (int position = 0; const Endpoint input : node.inputs) {
        if (input.node) {
            m_uses[input.node].push_back({.consumer = id, .input = position, .port = input.port});
        }
        ++position;
    }
    for (const WrittenId control : node.controlInputs) {
        m_uses[control].push_back({.consumer = id});
    }
}

void Site::noteInput(WrittenId id, int position) {
    const Endpoint input = written.graph[id].inputs[static_cast<std::size_t>(position)];
    m_uses[input.node].push_back({.consumer = id, .input = position, .port = input.port});
}

} // namespace jitscope::regions
