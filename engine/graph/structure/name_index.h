#pragma once

#include "engine/graph/graph.h"

#include <memory>
#include <span>
#include <string_view>

namespace jitscope {

/// "node", "node:2" or "^node".
struct TensorName {
    static constexpr int controlPort = -1;

    std::string_view node;
    int port = 0;

    static TensorName parse(std::string_view text);
};

/// Finds nodes by name in constant time. The graph must outlive it, unchanged.
class NameIndex {
public:
    /// How many look-ups ahead a call of prefetch() pays.
    static constexpr std::size_t lookAhead = 8;

    explicit NameIndex(const Graph& graph);

    /// The first node of that name, or an invalid id.
    [[nodiscard]] NodeId find(std::string_view name) const;
    [[nodiscard]] Endpoint findTensor(std::string_view tensorName) const;
    /// Starts to load what a later look-up needs. In a large graph, waiting for memory is most of its time.
    void prefetch(std::string_view tensorName) const;
    /// The nodes whose name an earlier node has, in order.
    [[nodiscard]] std::span<const NodeId> repeats() const;

private:
    struct Table;
    std::shared_ptr<const Table> m_table;
};

} // namespace jitscope
