#include "ui/canvas/outline/outline.h"

#include "engine/graph/structure/signature.h"
#include "ui/canvas/outline/item_tree.h"
#include "ui/canvas/outline/tucking.h"

#include <algorithm>

namespace jitscope {
namespace {

void bundle(std::vector<Link>& links) {
    std::ranges::sort(links, {}, [](const Link& link) { return std::tie(link.from, link.to, link.kind, link.tensor); });
    std::vector<Link> bundles;
    Endpoint lastTensor;
    for (const Link& link : links) {
        if (bundles.empty() || bundles.back().from != link.from || bundles.back().to != link.to) {
            bundles.push_back(link);
        } else if (link.kind == bundles.back().kind && link.tensor != lastTensor) {
            ++bundles.back().count;
        }
        lastTensor = link.tensor;
    }
    links = std::move(bundles);
}

} // namespace

Outline::Outline(ShownGraph shown, bool tucksConstants, const Job& job)
    : m_shown(std::move(shown)), m_tucksConstants(tucksConstants), m_itemOf(m_shown.graph().size()),
      m_isCounted(m_shown.graph().size()) {
    const Tucking tucking = tucksConstants ? Tucking::of(m_shown) : Tucking::none(m_shown);
    m_edges = tucking.visibleEdges(m_shown);
    job.throwIfStopped();
    m_items = buildNameTree(m_shown, tucking.hosts);
    for (const ItemId id : m_items.ids()) {
        if (const ShownId node = m_items[id].node) {
            m_itemOf[node] = id;
        }
    }
    addLinks();
    foldCrowdedGroups(m_items, m_shown.mode(), job);
    for (Item& item : m_items) {
        bundle(item.links);
    }
    number(tucking);
    markOuterEdges();
}

void Outline::addLinks() {
    for (const ShownEdge& edge : m_edges.all()) {
        ItemId from = m_itemOf[edge.from.node];
        ItemId to = m_itemOf[edge.to];

        while (m_items[from].parent != m_items[to].parent) {
            ItemId& deeper = m_items[from].depth > m_items[to].depth ? from : to;
            deeper = m_items[deeper].parent;
        }
        if (from != to) {
            m_items[m_items[from].parent].links.push_back({from, to, edge.kind, edge.from});
        }
    }
}

void Outline::markOuterEdges() {
    for (const ShownEdge& edge : m_edges.all()) {
        if (edge.kind == EdgeKind::Control) {
            continue;
        }
        const ItemId from = m_itemOf[edge.from.node];
        const ItemId to = m_itemOf[edge.to];
        for (ItemId id = from; !contains(m_items[id].parent, to); id = m_items[id].parent) {
            m_items[id].hasOuterOutput = true;
        }
        for (ItemId id = to; !contains(m_items[id].parent, from); id = m_items[id].parent) {
            m_items[id].hasOuterInput = true;
        }
    }
}

void Outline::number(const Tucking& tucking) {
    std::vector<std::tuple<ItemId, bool, ShownId>> tucked;
    for (const ShownId id : tucking.hosts.ids()) {
        if (const ShownId host = tucking.hosts[id]) {
            m_itemOf[id] = m_itemOf[host];
            tucked.emplace_back(m_itemOf[id], tucking.isPlumbing[id], id);
        }
    }
    std::ranges::sort(tucked);

    for (std::vector<ItemId> pending{root}; !pending.empty();) {
        const ItemId id = pending.back();
        pending.pop_back();
        m_order.push_back(id);
        Item& item = m_items[id];
        if (item.parent) {
            item.depth = m_items[item.parent].depth + 1;
            item.key = (m_items[item.parent].key + 1) * 0x9e3779b97f4a7c15U ^ std::hash<std::string>()(item.label);
        }
        item.firstNode = std::uint32_t(m_nodes.size());
        if (item.node) {
            m_nodes.push_back(item.node);
            item.ops = item.kind == ItemKind::Op && isComputeOp(m_shown.graph()[item.node]) ? 1 : 0;
            m_isCounted[item.node] = item.ops > 0;
        }
        item.endOfConstants = std::uint32_t(m_nodes.size());
        for (auto next = std::ranges::lower_bound(tucked, std::tuple(id, false, ShownId()));
             next != tucked.end() && std::get<ItemId>(*next) == id; ++next) {
            m_nodes.push_back(std::get<ShownId>(*next));
            item.endOfConstants += std::get<bool>(*next) ? 0 : 1;
        }
        item.endNode = std::uint32_t(m_nodes.size());
        pending.insert(pending.end(), item.children.rbegin(), item.children.rend());
    }
    for (std::size_t i = m_order.size(); i-- > 1;) {
        const Item& item = m_items[m_order[i]];
        Item& parent = m_items[item.parent];
        parent.ops += item.ops;
        parent.endNode = std::max(parent.endNode, item.endNode);
    }
}

ItemId Outline::itemOfPainted(WrittenId painted) const {
    const ShownId node = m_shown.shownOf(painted);
    return m_itemOf.contains(node) ? m_itemOf[node] : ItemId();
}

std::span<const ShownId> Outline::nodesOf(ItemId id) const {
    return {m_nodes.data() + m_items[id].firstNode, m_nodes.data() + m_items[id].endNode};
}

std::span<const ShownId> Outline::tuckedInto(ItemId id) const {
    const Item& item = m_items[id];
    return {m_nodes.data() + item.firstNode + (item.node ? 1 : 0), m_nodes.data() + item.endOfConstants};
}

bool Outline::contains(ItemId outer, ItemId inner) const {
    const Item& a = m_items[outer];
    const Item& b = m_items[inner];
    return a.depth <= b.depth && a.firstNode <= b.firstNode && b.endNode <= a.endNode;
}

std::vector<ItemId> Outline::pathTo(ItemId id) const {
    std::vector<ItemId> path;
    for (; id && id != root; id = m_items[id].parent) {
        path.push_back(id);
    }
    std::ranges::reverse(path);
    return path;
}

} // namespace jitscope
