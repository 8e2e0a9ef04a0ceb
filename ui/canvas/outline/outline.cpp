#include "ui/canvas/outline/outline.h"

#include "engine/graph/basics/stable_hash.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/graph/structure/signature.h"
#include "ui/canvas/outline/focus.h"
#include "ui/canvas/outline/folding.h"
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
    foldCrowdedGroups(m_items, m_shown, job);
    for (Item& item : m_items) {
        bundle(item.links);
    }
    number(tucking);
    checkRepeats();
    addKeys();
    markOuterEdges();
}

Outline::Outline(ShownGraph written, std::shared_ptr<const Focus> focus)
    : m_shown(std::move(written)), m_tucksConstants(false), m_focus(std::move(focus)), m_itemOf(m_shown.graph().size()),
      m_isCounted(m_shown.graph().size()) {
    const FocusedGraph focused = focusOn(m_shown, *m_focus);
    m_edges = EdgeIndex(focused.edges, m_shown.graph().size());
    m_items.add({});
    for (const ShownId node : focused.nodes) {
        const std::string_view output = m_shown.outputNameOf(node);
        const std::string_view name = output.empty() ? m_shown.written()->localName(m_shown.paintedOf(node)) : output;
        m_itemOf[node] =
            m_items.add({.kind = ItemKind::Op, .parent = root, .node = node, .label = std::string(name), .depth = 1});
        m_items[root].children.push_back(m_itemOf[node]);
    }
    addLinks();
    for (const auto& [from, to] : focused.leaps) {
        m_items[root].links.push_back({m_itemOf[from], m_itemOf[to], EdgeKind::Control, {from, -1}});
    }
    bundle(m_items[root].links);
    number(Tucking::none(m_shown));
    addKeys();
}

/// The groups that were made inside the blocks go by names, so they may have come out differently.
void Outline::checkRepeats() {
    for (Item& item : m_items) {
        if (item.kind != ItemKind::Repeat) {
            continue;
        }
        const std::uint32_t first = m_items[item.children[0]].position;
        const std::uint32_t size = m_items[item.children[1]].position - first;
        const auto isLikeTheFirst = [&](ItemId block) {
            for (std::uint32_t i = 0; i < size; ++i) {
                const Item& original = m_items[m_order[first + i]];
                const Item& twin = m_items[m_order[m_items[block].position + i]];
                if (twin.children.size() != original.children.size() ||
                    (!twin.isGroup() && m_shown.graph()[twin.node].op != m_shown.graph()[original.node].op)) {
                    return false;
                }
            }
            return true;
        };
        item.kind = std::ranges::all_of(item.children, isLikeTheFirst) ? ItemKind::Repeat : ItemKind::Series;
    }
}

void Outline::addKeys() {
    // Series and sections come and go as the model changes, so what is in them does not depend on them.
    IdVector<ItemId, ItemKey> nameScopeOf(m_items.size());
    for (const ItemId id : std::span(m_order).subspan(1)) {
        Item& item = m_items[id];
        if (item.kind == ItemKind::Series || item.kind == ItemKind::Section || item.kind == ItemKind::Repeat) {
            const std::string_view name = std::string_view(item.label).substr(0, item.label.rfind(countMark));
            const ItemKey start = stableHash(m_items[item.parent].key, m_items[item.children.front()].label);
            item.key = stableHash(start, name);
            // A name scope that holds nothing but blocks has become their Repeat.
            const bool isScope = item.kind != ItemKind::Section && name.find('/') != std::string_view::npos;
            nameScopeOf[id] = isScope ? stableHash(nameScopeOf[item.parent], name.substr(0, name.rfind('/')))
                                      : nameScopeOf[item.parent];
        } else {
            item.key = nameScopeOf[id] = stableHash(nameScopeOf[item.parent], item.label);
        }
    }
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
    enum class Role : std::uint8_t { Arithmetic, Value, Plumbing };
    std::vector<std::tuple<ItemId, Role, ShownId>> tucked;
    for (const ShownId id : tucking.hosts.ids()) {
        if (const ShownId host = tucking.hosts[id]) {
            m_itemOf[id] = m_itemOf[host];
            m_isCounted[id] = !tucking.isPlumbing[id] && isComputeOp(m_shown.graph()[id]);
            tucked.emplace_back(m_itemOf[id],
                                tucking.isPlumbing[id] ? Role::Plumbing
                                : m_isCounted[id]      ? Role::Arithmetic
                                                       : Role::Value,
                                id);
        }
    }
    std::ranges::sort(tucked);

    for (std::vector<ItemId> pending{root}; !pending.empty();) {
        const ItemId id = pending.back();
        pending.pop_back();
        Item& item = m_items[id];
        item.position = std::uint32_t(m_order.size());
        m_order.push_back(id);
        if (item.parent) {
            item.depth = m_items[item.parent].depth + 1;
        }
        item.firstNode = std::uint32_t(m_nodes.size());
        if (item.node) {
            m_nodes.push_back(item.node);
            item.ops = item.kind == ItemKind::Op && isComputeOp(m_shown.graph()[item.node]) ? 1 : 0;
            m_isCounted[item.node] = item.ops > 0;
        }
        item.endOfConstants = std::uint32_t(m_nodes.size());
        for (auto next = std::ranges::lower_bound(tucked, std::tuple(id, Role::Arithmetic, ShownId()));
             next != tucked.end() && std::get<ItemId>(*next) == id; ++next) {
            m_nodes.push_back(std::get<ShownId>(*next));
            item.endOfConstants += std::get<Role>(*next) == Role::Plumbing ? 0 : 1;
            item.ops += std::get<Role>(*next) == Role::Arithmetic ? 1 : 0;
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
