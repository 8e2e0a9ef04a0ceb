#pragma once

#include "engine/cluster/clustering.h"
#include "engine/graph/basics/job.h"
#include "ui/canvas/outline/shown_graph.h"

#include <string>

namespace jitscope {

struct Focus;
struct Tucking;

using ItemId = Id<struct ItemTag>;
/// A hash of the names that lead to an item. It holds across outlines, sessions and changes elsewhere in the model.
using ItemKey = std::uint64_t;

/// The children of a Repeat are a chain of blocks that are alike, item for item.
enum class ItemKind : std::uint8_t { Op, Scope, Call, Series, Section, Cluster, Repeat };

/// All the edges from within one item to within a sibling.
struct Link {
    ItemId from;
    ItemId to;
    /// Data if any of them is.
    EdgeKind kind = EdgeKind::Data;
    /// The first tensor, and the number of different ones; or the number of nodes that control edges start at.
    Endpoint tensor;
    std::uint32_t count = 1;
};

/// An op or a group: what a box stands for.
struct Item {
    ItemKind kind = ItemKind::Scope;
    ItemId parent;
    /// The op or the call itself.
    ShownId node;
    ClusterId cluster;
    /// Its name within the enclosing name scope.
    std::string label;
    ItemKey key = 0;
    std::uint32_t depth = 0;
    /// Its place in Outline::items().
    std::uint32_t position = 0;
    /// The compute ops in it, whether or not they run. What users are told is Tone::ops.
    std::uint32_t ops = 0;
    /// Whether data comes to it from outside its group, or leaves the group from it.
    bool hasOuterInput = false;
    bool hasOuterOutput = false;
    /// Its nodes among all; see Outline::nodesOf().
    std::uint32_t firstNode = 0;
    std::uint32_t endOfConstants = 0;
    std::uint32_t endNode = 0;
    std::vector<ItemId> children;
    /// Between its children.
    std::vector<Link> links;

    [[nodiscard]] bool isGroup() const { return !children.empty(); }
};

/// The nested groups of a shown graph. Immutable, and shared between threads. Node ids are shown ids.
class Outline {
public:
    static constexpr ItemId root{0};

    Outline(ShownGraph shown, bool tucksConstants, const Job& job = {});
    /// Only the nodes of a focus, each with a box and in no group. The others have no item.
    Outline(ShownGraph written, std::shared_ptr<const Focus> focus);

    [[nodiscard]] const ShownGraph& shown() const { return m_shown; }
    [[nodiscard]] bool tucksConstants() const { return m_tucksConstants; }
    /// Null for an outline of the whole graph.
    [[nodiscard]] const std::shared_ptr<const Focus>& focus() const { return m_focus; }
    const Item& operator[](ItemId id) const { return m_items[id]; }
    [[nodiscard]] std::size_t size() const { return m_items.size(); }
    /// Every item, each before those in it.
    [[nodiscard]] std::span<const ItemId> items() const { return m_order; }

    /// Between the nodes that have an item of their own.
    [[nodiscard]] const EdgeIndex& edges() const { return m_edges; }
    /// For a tucked node, the item of its host.
    [[nodiscard]] ItemId itemOf(ShownId node) const { return m_itemOf[node]; }
    [[nodiscard]] ItemId itemOfPainted(WrittenId painted) const;
    [[nodiscard]] bool isTucked(ShownId node) const { return m_itemOf[node] && m_items[m_itemOf[node]].node != node; }
    /// Whether it is counted in Item::ops.
    [[nodiscard]] bool isCounted(ShownId node) const { return m_isCounted[node]; }
    /// Its own node, those tucked into that, then the nodes of its children.
    [[nodiscard]] std::span<const ShownId> nodesOf(ItemId id) const;
    /// The shape arithmetic among those, then the constants and variables; without plumbing.
    [[nodiscard]] std::span<const ShownId> tuckedInto(ItemId id) const;
    /// True also for the item itself.
    [[nodiscard]] bool contains(ItemId outer, ItemId inner) const;
    /// The groups around an item from the outside in, then the item; without the root.
    [[nodiscard]] std::vector<ItemId> pathTo(ItemId id) const;
    /// What is to the block `to` as `id` is to the block `from`, which holds it. Both are children of one Repeat.
    [[nodiscard]] ItemId twinOf(ItemId id, ItemId from, ItemId to) const {
        return m_order[m_items[to].position + m_items[id].position - m_items[from].position];
    }

private:
    void addLinks();
    void markOuterEdges();
    void number(const Tucking& tucking);
    void checkRepeats();
    void addKeys();

    ShownGraph m_shown;
    bool m_tucksConstants;
    std::shared_ptr<const Focus> m_focus;
    EdgeIndex m_edges;
    IdVector<ItemId, Item> m_items;
    std::vector<ItemId> m_order;
    IdVector<ShownId, ItemId> m_itemOf;
    IdVector<ShownId, bool> m_isCounted;
    std::vector<ShownId> m_nodes;
};

} // namespace jitscope
