#pragma once

#include "ui/canvas/outline/outline.h"
#include "ui/layout/layout.h"

#include <QLineF>
#include <QRectF>

#include <set>

namespace jitscope {

class LayoutCache;

using BoxId = Id<struct BoxTag>;
using OpenGroups = std::set<ItemKey>;

/// A Repeat whose own key is open shows all its blocks. With only this key, it shows what is in the first.
constexpr ItemKey onceKeyOf(ItemKey repeat) { return ~repeat; }

/// Carries a wire on from the border of an open group to a box within, or from such a box to the border.
struct Lead {
    ItemId item;
    bool leadsIn = false;
    Route route;
    QRectF bounds;
};

struct Wire {
    /// Owned by the outline.
    const Link* link = nullptr;
    Route route;
    QRectF bounds;
    std::vector<Lead> leads;
};

/// An item that is on show.
struct Box {
    ItemId item;
    /// Whose children it shows when open: the item's own, or those of the first block of a Repeat.
    ItemId contents;
    QRectF rect;
    /// Only an open group has children, and wires between them.
    std::uint32_t firstChild = 0;
    std::uint32_t childCount = 0;
    std::vector<Wire> wires;
    /// The links of a hub are not drawn, only counted.
    std::uint32_t linksInAside = 0;
    std::uint32_t linksOutAside = 0;
    /// Whether a Lead ends or starts at it.
    bool isLedInto = false;
    bool isLedOutOf = false;

    [[nodiscard]] bool isOpen() const { return childCount > 0; }
    [[nodiscard]] bool showsOneBlock() const { return isOpen() && contents != item; }
    /// The title row of a group, and its part that opens or closes it.
    [[nodiscard]] QRectF header() const;
    [[nodiscard]] QRectF toggle() const;
    /// The button of an open Repeat.
    [[nodiscard]] QRectF folder() const;
    /// Where the edges that cross the border of its group meet its top or bottom.
    [[nodiscard]] double stubX() const;
    /// The centre of the dot of a tucked node.
    [[nodiscard]] QPointF dot(std::size_t index) const;
};

inline constexpr std::size_t maxDots = 4;
inline constexpr double dotRadius = 3.5;

/// Whether any of the line is in the rectangle.
bool crosses(const QLineF& line, const QRectF& rect);

/// From the bottom or a side of one rectangle to the top or a side of the other, through whatever is between.
Route curveBetween(const QRectF& from, const QRectF& to);

/// An outline with some groups open, laid out: plain geometry, which depends on nothing but the outline and the
/// options. Immutable, and shared between threads. The nesting of the boxes is its spatial index: no group has more
/// than some hundred children.
class Scene {
public:
    static constexpr BoxId root{0};

    struct Options {
        std::shared_ptr<const OpenGroups> open;
        bool showsControlEdges = true;
        /// A crowded scene has none in any case.
        bool hasLeads = false;
        bool operator==(const Options&) const = default;
    };

    Scene(std::shared_ptr<const Outline> outline, Options options, LayoutCache& cache, const Job& job);

    [[nodiscard]] const Outline& outline() const { return *m_outline; }
    [[nodiscard]] const std::shared_ptr<const Outline>& sharedOutline() const { return m_outline; }
    [[nodiscard]] const Options& options() const { return m_options; }

    const Box& operator[](BoxId id) const { return m_boxes[id]; }
    /// Each before those in it.
    [[nodiscard]] const IdVector<BoxId, Box>& boxes() const { return m_boxes; }
    [[nodiscard]] std::span<const Box> childrenOf(const Box& box) const;
    [[nodiscard]] bool hasLeads() const;
    [[nodiscard]] QRectF bounds() const { return m_boxes[root].rect; }

    /// Its own box, or that of the closed group that hides it.
    [[nodiscard]] const Box& boxShowing(ItemId item) const;
    /// The boxes at which an edge starts and ends. One that enters or leaves a Repeat which shows one block does so at
    /// that block.
    [[nodiscard]] std::pair<const Box*, const Box*> endsOf(const ShownEdge& edge) const;
    /// The item, then those in the other blocks that it stands for where a Repeat shows only one.
    [[nodiscard]] std::vector<ItemId> twinsOf(ItemId item) const;
    /// The one that joins the two boxes or the groups around them; null if it is not drawn.
    [[nodiscard]] const Wire* wireBetween(const Box& from, const Box& to) const;
    /// The innermost; the root outside all others.
    [[nodiscard]] const Box& boxAt(QPointF point) const;
    /// The ops and closed groups that a rectangle touches, or that come within `radius` of a line.
    [[nodiscard]] std::vector<ItemId> itemsIn(const QRectF& rect) const;
    [[nodiscard]] std::vector<ItemId> itemsAlong(const QLineF& line, double radius) const;
    /// The wire from one box to another, or else a curve that takes no notice of what is in its way.
    [[nodiscard]] Route routeBetween(const Box& from, const Box& to) const;

private:
    void layOutGroup(BoxId id, LayoutCache& cache, const Job& job);
    void addLeads(const Job& job);
    std::vector<const Link*> linksToDraw(const Box& group);
    [[nodiscard]] std::vector<ItemId> itemsWhere(const std::function<bool(const QRectF&)>& touches) const;

    std::shared_ptr<const Outline> m_outline;
    Options m_options;
    IdVector<BoxId, Box> m_boxes;
    IdVector<ItemId, BoxId> m_boxOf;
};

} // namespace jitscope
