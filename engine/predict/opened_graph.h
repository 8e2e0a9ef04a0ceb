#pragma once

#include "engine/graph/functions/written_graph.h"

#include <memory>
#include <string>

namespace jitscope {

class NameTree;
class Shapes;

/// A written graph, and the facts about it that no edit changes. Each is worked out on first use, which takes as long
/// as a pass. Safe to use from any thread.
class OpenedGraph {
public:
    /// The stored graph must outlive it.
    OpenedGraph(const GraphOf<StoredId>& stored, std::shared_ptr<const WrittenGraph> written);
    OpenedGraph(const OpenedGraph&) = delete;
    OpenedGraph& operator=(const OpenedGraph&) = delete;
    ~OpenedGraph();

    [[nodiscard]] const std::shared_ptr<const WrittenGraph>& written() const { return m_written; }
    [[nodiscard]] const Shapes& shapes() const;
    [[nodiscard]] const NameTree& names() const;
    /// Of the whole stored graph.
    [[nodiscard]] const std::string& fingerprint() const;

private:
    struct Facts;
    const GraphOf<StoredId>& m_stored;
    std::shared_ptr<const WrittenGraph> m_written;
    std::unique_ptr<Facts> m_facts;
};

} // namespace jitscope
