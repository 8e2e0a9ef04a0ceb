#include "engine/graph/structure/name_index.h"

#include <absl/container/flat_hash_set.h>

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

/// The set holds only ids, so that even for a million nodes it fits in a processor's cache.
struct NameIndex::Table {
    /// Hashes and compares an id as its name.
    struct ByName {
        using is_transparent = void;

        [[nodiscard]] std::string_view nameOf(NodeId id) const { return (*names)[id]; }
        [[nodiscard]] static std::string_view nameOf(std::string_view name) { return name; }
        std::size_t operator()(auto key) const { return std::hash<std::string_view>()(nameOf(key)); }
        bool operator()(auto first, auto second) const { return nameOf(first) == nameOf(second); }

        const PerNode<std::string_view>* names = nullptr;
    };

    PerNode<std::string_view> names;
    absl::flat_hash_set<NodeId, ByName, ByName> ids{0, {&names}, {&names}};
    std::vector<NodeId> repeats;
};

NameIndex::NameIndex(const Graph& graph) {
    auto table = std::make_shared<Table>();
    table->names.reserve(graph.size());
    table->ids.reserve(graph.size());
    for (const Node& node : graph) {
        table->names.add(node.name);
    }
    for (const NodeId id : graph.ids()) {
        if (const NodeId later(id.index() + lookAhead); table->names.contains(later)) {
            table->ids.prefetch(later);
        }
        if (!table->ids.insert(id).second) {
            table->repeats.push_back(id);
        }
    }
    m_table = std::move(table);
}

NodeId NameIndex::find(std::string_view name) const {
    const auto found = m_table->ids.find(name);
    return found == m_table->ids.end() ? NodeId() : *found;
}

Endpoint NameIndex::findTensor(std::string_view tensorName) const {
    const TensorName name = TensorName::parse(tensorName);
    return {.node = find(name.node), .port = name.port};
}

void NameIndex::prefetch(std::string_view tensorName) const {
    m_table->ids.prefetch(TensorName::parse(tensorName).node);
}

std::span<const NodeId> NameIndex::repeats() const { return m_table->repeats; }

} // namespace jitscope
