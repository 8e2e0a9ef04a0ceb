#include "ui/canvas/outline.h"

#include "engine/graph/signature.h"
#include "ui/canvas/item_tree.h"
#include "ui/canvas/tucking.h"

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
    const PerNode<NodeId> hosts = tucksConstants ? chooseHosts(m_shown) : PerNode<NodeId>(m_itemOf.size());
    job.throwIfStopped();
    m_items = buildNameTree(m_shown, hosts);
    for (const ItemId id : m_items.ids()) {
        if (const NodeId node = m_items[id].node) {
            m_itemOf[node] = id;
        }
    }
    addLinks();
    foldCrowdedGroups(m_items, m_shown.mode(), job);
    for (Item& item : m_items) {
        bundle(item.links);
    }
    number(hosts);
    markOuterEdges();
}

/// Tucked nodes have no item yet, which leaves their edges out.
void Outline::addLinks() {
    for (const ShownEdge& edge : m_shown.edges()) {
        ItemId from = m_itemOf[edge.from.node];
        ItemId to = m_itemOf[edge.to];
        if (!from || !to) {
            continue;
        }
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
    for (const ShownEdge& edge : m_shown.edges()) {
        if (edge.kind == EdgeKind::Control || isTucked(edge.from.node) || isTucked(edge.to)) {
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

void Outline::number(const PerNode<NodeId>& hosts) {
    std::vector<std::pair<ItemId, NodeId>> tucked;
    for (const NodeId id : hosts.ids()) {
        if (hosts[id]) {
            m_itemOf[id] = m_itemOf[hosts[id]];
            tucked.emplace_back(m_itemOf[id], id);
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
        for (auto next = std::ranges::lower_bound(tucked, std::pair(id, NodeId()));
             next != tucked.end() && next->first == id; ++next) {
            m_nodes.push_back(next->second);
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

ItemId Outline::itemOfPainted(NodeId painted) const {
    const NodeId node = m_shown.shownOf(painted);
    return m_itemOf.contains(node) ? m_itemOf[node] : ItemId();
}

std::span<const NodeId> Outline::nodesOf(ItemId id) const {
    return {m_nodes.data() + m_items[id].firstNode, m_nodes.data() + m_items[id].endNode};
}

std::span<const NodeId> Outline::tuckedInto(ItemId id) const {
    const Item& item = m_items[id];
    if (!item.node) {
        return {};
    }
    const std::uint32_t end = item.isGroup() ? m_items[item.children.front()].firstNode : item.endNode;
    return {m_nodes.data() + item.firstNode + 1, m_nodes.data() + end};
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
