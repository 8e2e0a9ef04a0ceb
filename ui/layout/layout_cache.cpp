#include "ui/layout/layout_cache.h"

#include "ui/layout/layered_layout.h"

namespace jitscope {
namespace {

constexpr std::size_t maxKeyBytes = std::size_t{16} << 20U;

std::string keyOf(const LayoutGraph& graph) {
    std::vector<double> numbers{double(graph.nodes.size())};
    for (const LayoutNode& node : graph.nodes) {
        numbers.insert(numbers.end(), {node.size.width(), node.size.height(), double(node.pin)});
    }
    for (const LayoutEdge& edge : graph.edges) {
        numbers.push_back(double(edge.from * graph.nodes.size() + edge.to));
    }
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)};
}

} // namespace

std::shared_ptr<const Layout> LayoutCache::layOut(const LayoutGraph& graph, const Job& job) {
    job.throwIfStopped();
    std::string key = keyOf(graph);
    {
        const std::scoped_lock lock(m_mutex);
        if (const auto found = m_layouts.find(key); found != m_layouts.end()) {
            return found->second;
        }
    }
    auto layout = std::make_shared<const Layout>(layeredLayout(graph, job));
    const std::scoped_lock lock(m_mutex);
    if (m_keyBytes > maxKeyBytes) {
        m_layouts.clear();
        m_keyBytes = 0;
    }
    m_keyBytes += key.size();
    m_layouts.emplace(std::move(key), layout);
    return layout;
}

} // namespace jitscope
