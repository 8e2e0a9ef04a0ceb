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

struct Wire {
    /// Owned by the outline.
    const Link* link = nullptr;
    Route route;
    QRectF bounds;
};

/// An item that is on show.
struct Box {
    ItemId item;
    QRectF rect;
    /// Only an open group has children, and wires between them.
    std::uint32_t firstChild = 0;
    std::uint32_t childCount = 0;
    std::vector<Wire> wires;
    /// The links of a hub are not drawn, only counted.
    std::uint32_t linksInAside = 0;
    std::uint32_t linksOutAside = 0;

    [[nodiscard]] bool isOpen() const { return childCount > 0; }
    /// The title row of a group, and its part that opens or closes it.
    [[nodiscard]] QRectF header() const;
    [[nodiscard]] QRectF toggle() const;
    /// The centre of the dot of a tucked node.
    [[nodiscard]] QPointF dot(std::size_t index) const;
};

inline constexpr std::size_t maxDots = 4;
inline constexpr double dotRadius = 3.5;

/// Whether any of the line is in the rectangle.
bool crosses(const QLineF& line, const QRectF& rect);

/// An outline with some groups open, laid out: plain geometry, which depends on nothing but the outline and the
/// options. Immutable, and shared between threads. The nesting of the boxes is its spatial index: no group has more
/// than some hundred children.
class Scene {
public:
    static constexpr BoxId root{0};

    struct Options {
        std::shared_ptr<const OpenGroups> open;
        bool showsControlEdges = true;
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
    [[nodiscard]] QRectF bounds() const { return m_boxes[root].rect; }

    /// Its own box, or that of the closed group that hides it.
    [[nodiscard]] const Box& boxShowing(ItemId item) const;
    /// The innermost; the root outside all others.
    [[nodiscard]] const Box& boxAt(QPointF point) const;
    /// The ops and closed groups that a rectangle touches, or that come within `radius` of a line.
    [[nodiscard]] std::vector<ItemId> itemsIn(const QRectF& rect) const;
    [[nodiscard]] std::vector<ItemId> itemsAlong(const QLineF& line, double radius) const;
    /// The wire from one box to another, or else a curve that takes no notice of what is in its way.
    [[nodiscard]] Route routeBetween(const Box& from, const Box& to) const;

private:
    void layOutGroup(BoxId id, LayoutCache& cache, const Job& job);
    std::vector<const Link*> linksToDraw(const Box& group);
    [[nodiscard]] std::vector<ItemId> itemsWhere(const std::function<bool(const QRectF&)>& touches) const;

    std::shared_ptr<const Outline> m_outline;
    Options m_options;
    IdVector<BoxId, Box> m_boxes;
    IdVector<ItemId, BoxId> m_boxOf;
};

} // namespace jitscope
