#include "engine/graph/name_index.h"

#include <absl/container/flat_hash_map.h>

#include <charconv>

namespace jitscope {

TensorName TensorName::parse(std::string_view text) {
    if (text.starts_with('^')) {
        return {.node = text.substr(1), .port = controlPort};
    }
    if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
        int port = 0;
        const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), port);
        if (error == std::errc() && end == text.end() && port >= 0) {
            return {.node = text.substr(0, colon), .port = port};
        }
    }
    return {.node = text};
}

struct NameIndex::Table {
    absl::flat_hash_map<std::string_view, NodeId, std::hash<std::string_view>, std::equal_to<>> ids;
};

NameIndex::NameIndex(const Graph& graph) {
    auto table = std::make_shared<Table>();
    table->ids.reserve(graph.size());
    for (const NodeId id : graph.ids()) {
        table->ids.emplace(graph[id].name, id);
    }
    m_table = std::move(table);
}

NodeId NameIndex::find(std::string_view name) const {
    const auto found = m_table->ids.find(name);
    return found == m_table->ids.end() ? NodeId() : found->second;
}

Endpoint NameIndex::findTensor(std::string_view tensorName) const {
    const TensorName name = TensorName::parse(tensorName);
    return {.node = find(name.node), .port = name.port};
}

} // namespace jitscope
