#include "engine/predict/opened_graph.h"

#include "engine/graph/basics/lazy.h"
#include "engine/predict/anchors/name_tree.h"

namespace jitscope {

struct OpenedGraph::Facts {
    Lazy<Shapes> shapes;
    Lazy<NameTree> names;
    Lazy<std::string> fingerprint;
};

OpenedGraph::OpenedGraph(const GraphOf<StoredId>& stored, std::shared_ptr<const WrittenGraph> written)
    : m_stored(stored), m_written(std::move(written)), m_facts(std::make_unique<Facts>()) {}

OpenedGraph::~OpenedGraph() = default;

const Shapes& OpenedGraph::shapes() const {
    return m_facts->shapes.get([this] { return inferShapes(*m_written); });
}

const NameTree& OpenedGraph::names() const {
    return m_facts->names.get([this] { return NameTree(*m_written, shapes()); });
}

const std::string& OpenedGraph::fingerprint() const {
    return m_facts->fingerprint.get([this] { return fingerprintOf(m_stored); });
}

} // namespace jitscope
