#include "ui/layout/layouter.h"

#include "ui/layout/layered_layout.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr std::size_t maxCacheKeyBytes = std::size_t{16} << 20U;
/// After this many, the fault is with Graphviz and not with one graph.
constexpr int maxFailures = 3;

std::string keyOf(const LayoutGraph& graph) {
    std::vector<std::uint32_t> words{std::uint32_t(graph.nodes.size())};
    for (const LayoutNode& node : graph.nodes) {
        words.push_back(std::uint32_t(node.size.width()));
        words.push_back(std::uint32_t(node.size.height()) * 4 + std::uint32_t(node.pin));
    }
    for (const LayoutEdge& edge : graph.edges) {
        words.push_back(std::uint32_t(edge.from));
        words.push_back(std::uint32_t(edge.to));
    }
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::uint32_t)};
}

bool isPath(const LayoutGraph& graph) {
    std::vector<bool> hasInput(graph.nodes.size());
    std::vector<bool> hasOutput(graph.nodes.size());
    for (const LayoutEdge& edge : graph.edges) {
        if (hasOutput[edge.from] || hasInput[edge.to]) {
            return false;
        }
        hasOutput[edge.from] = true;
        hasInput[edge.to] = true;
    }
    return true;
}

/// Dot cannot improve on a path, takes seconds over big or dense graphs, and refuses very long rows.
bool suitsGraphviz(const LayoutGraph& graph) {
    const auto isHuge = [](const LayoutNode& node) { return std::max(node.size.width(), node.size.height()) > 8000; };
    return graph.nodes.size() <= 300 && graph.edges.size() <= std::min<std::size_t>(500, 3 * graph.nodes.size()) &&
           !isPath(graph) && std::ranges::none_of(graph.nodes, isHuge);
}

} // namespace

std::shared_ptr<const Layout> LayoutCache::find(const std::string& key) const {
    const std::scoped_lock lock(m_mutex);
    const auto found = m_layouts.find(key);
    return found == m_layouts.end() ? nullptr : found->second;
}

void LayoutCache::store(std::string key, std::shared_ptr<const Layout> layout) {
    const std::scoped_lock lock(m_mutex);
    if (m_keyBytes > maxCacheKeyBytes) {
        m_layouts.clear();
        m_keyBytes = 0;
    }
    m_keyBytes += key.size();
    m_layouts.emplace(std::move(key), std::move(layout));
}

Layouter::Layouter(LayoutCache& cache, LayoutEffort effort, Job job, std::string program)
    : m_cache(cache), m_isLastTry(effort.isLastTry), m_deadline(effort.time), m_job(std::move(job)),
      m_child(std::move(program)) {}

std::shared_ptr<const Layout> Layouter::layOut(const LayoutGraph& piece) {
    m_job.throwIfStopped();
    std::string key = keyOf(piece);
    for (const LayoutCache* cache : {&m_cache, &m_drafts}) {
        if (std::shared_ptr<const Layout> known = cache->find(key)) {
            return known;
        }
    }
    std::optional<Layout> layout;
    bool isDraft = false;
    if (m_failures < maxFailures && suitsGraphviz(piece)) {
        if (!m_deadline.hasExpired()) {
            layout = m_child.layOut(piece, m_deadline, m_job);
        }
        const bool isLate = !layout && m_deadline.hasExpired();
        m_failures += !layout && !isLate ? 1 : 0;
        isDraft = isLate && !m_isLastTry;
    }
    m_isSettled = m_isSettled && !isDraft;
    auto result = std::make_shared<const Layout>(layout ? std::move(*layout) : layeredLayout(piece));
    (isDraft ? m_drafts : m_cache).store(std::move(key), result);
    return result;
}

} // namespace jitscope
