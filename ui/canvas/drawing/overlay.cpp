#include "ui/canvas/drawing/overlay.h"

#include "ui/canvas/drawing/box_painter.h"
#include "ui/canvas/drawing/primitives.h"
#include "ui/canvas/scene/detour.h"

#include <QPainter>

namespace jitscope {
namespace {

constexpr std::size_t maxNeighbours = 60;
/// More routes than this take no care to go around boxes, because that is searched for in each frame.
constexpr std::size_t fewRoutes = 6;
/// More boxes than this get plain rectangles, and a longer path no numbers.
constexpr std::size_t manyBoxes = 80;

QColor translucent(QColor colour, float opacity) {
    colour.setAlphaF(opacity);
    return colour;
}

/// Works in the coordinates of the screen, so that marks are as bold from afar as from near.
class OverlayPainter {
public:
    OverlayPainter(QPainter& painter, const Frame& frame)
        : m_painter(painter), m_frame(frame), m_scene(*frame.picture.scene), m_theme(*frame.picture.theme),
          m_screen(QRectF(QPointF(), frame.camera.viewport).adjusted(-30, -30, 30, 30)) {}

    void ring(std::span<const ItemId> items, const QPen& pen, const QBrush& fill, double gap) {
        std::vector<const Box*> boxes;
        for (const ItemId item : items) {
            const Box& box = m_scene.boxShowing(item);
            if ((boxes.empty() || boxes.back() != &box) && m_frame.camera.toScreen(box.rect).intersects(m_screen)) {
                boxes.push_back(&box);
            }
        }
        std::ranges::sort(boxes);
        boxes.erase(std::unique(boxes.begin(), boxes.end()), boxes.end());
        const bool isPlain = boxes.size() > manyBoxes;
        m_ringed.insert(boxes.begin(), isPlain ? boxes.begin() : boxes.end());
        m_painter.setRenderHint(QPainter::Antialiasing, !isPlain);
        m_painter.setPen(isPlain ? QPen(pen.color(), 0) : pen);
        m_painter.setBrush(fill);
        const double radius = std::min(7 * m_frame.camera.zoom, 16.0) + gap;
        for (const Box* box : boxes) {
            const QRectF rect = m_frame.camera.toScreen(box->rect).adjusted(-gap, -gap, gap, gap) & m_screen;
            isPlain ? m_painter.drawRect(rect.toRect()) : m_painter.drawRoundedRect(rect, radius, radius);
        }
        m_painter.setRenderHint(QPainter::Antialiasing);
    }

    /// The rings have struck through them.
    void drawTagsAgain() {
        const double zoom = m_frame.camera.zoom;
        if (detailAt(zoom) == Detail::Blocks) {
            return;
        }
        m_painter.save();
        m_painter.setTransform(m_frame.camera.transform(), true);
        BoxPainter boxes(m_painter, m_frame.picture, zoom);
        for (const Box* box : m_ringed) {
            if (!box->isOpen()) {
                boxes.drawTag(*box);
                boxes.drawBadges(*box, badgesOf(m_frame.picture, box->item));
            }
        }
        m_painter.restore();
    }

    /// These lead to the very boxes, and show what a hub leaves out.
    void connectToNeighbours(ItemId id) {
        const Outline& outline = m_scene.outline();
        const Box& box = m_scene.boxShowing(id);
        const Item& item = outline[box.item];
        BoxPairs pairs;
        const auto add = [&](const std::pair<const Box*, const Box*>& ends) { addPair(pairs, ends); };
        if (item.kind == ItemKind::Op) {
            const auto first = [](std::span<const ShownEdge> edges) {
                return edges.first(std::min(edges.size(), 20 * maxNeighbours));
            };
            for (const ShownEdge& edge : first(outline.edges().to(item.node))) {
                add(m_scene.endsOf(edge));
            }
            for (const ShownEdge& edge : first(outline.edges().from(item.node))) {
                add(m_scene.endsOf(edge));
            }
        } else if (item.parent) {
            for (const Link& link : outline[item.parent].links) {
                if (link.from == box.item || link.to == box.item) {
                    add({&m_scene.boxShowing(link.from), &m_scene.boxShowing(link.to)});
                }
            }
        }
        const QPen pen(translucent(m_theme.selection, pairs.size() > 12 ? 0.45F : 0.9F), pairs.size() > 12 ? 1 : 1.8);
        for (const auto& [from, to] : pairs) {
            if (isNearScreen(*from, *to)) {
                draw(routeEndToEnd(m_scene, *from, *to, pairs.size() <= fewRoutes), pen, 8);
            }
        }
    }

    void light(const LitEdges& lit, bool hasWords) {
        BoxPairs pairs;
        for (const ShownEdge& edge : lit.edges) {
            addPair(pairs, m_scene.endsOf(edge));
        }
        std::vector<ItemId> ends;
        std::vector<Route> routes;
        for (const auto& [from, to] : pairs) {
            ends.insert(ends.end(), {from->item, to->item});
            routes.push_back(routeEndToEnd(m_scene, *from, *to, pairs.size() <= fewRoutes));
            draw(routes.back(), QPen(translucent(m_theme.background, 0.75F), 6, Qt::SolidLine, Qt::FlatCap), 0);
        }
        for (const Route& route : routes) {
            draw(route, QPen(m_theme.selection, routes.size() > 12 ? 1.6 : 3, Qt::SolidLine, Qt::FlatCap), 12);
        }
        ring(ends, QPen(m_theme.selection, 1.5, Qt::DashLine), Qt::NoBrush, 2);
        if (hasWords && !routes.empty()) {
            drawCard(m_frame.camera.toScreen(lit.point ? *lit.point : pointInSight(routes.front())),
                     describeEdges(m_scene.outline(), lit.edges, m_frame.picture.tensors.get()));
        }
    }

    void drawPath(std::span<const ItemId> path, bool isCycle) {
        std::vector<const Box*> steps;
        for (const ItemId item : path) {
            if (const Box* box = &m_scene.boxShowing(item); steps.empty() || steps.back() != box) {
                steps.push_back(box);
            }
        }
        const QColor colour = isCycle ? m_theme.error : m_theme.highlight;
        const auto step = [&](const Box& from, const Box& to, Qt::PenStyle style) {
            if (isNearScreen(from, to)) {
                const Route route =
                    steps.size() > manyBoxes ? m_scene.routeBetween(from, to) : routeAround(m_scene, from, to);
                draw(route, QPen(translucent(m_theme.background, 0.75F), 6, Qt::SolidLine, Qt::FlatCap), 0);
                draw(route, QPen(colour, 2.6, style, Qt::FlatCap), 11);
            }
        };
        for (std::size_t i = 1; i < steps.size(); ++i) {
            step(*steps[i - 1], *steps[i], Qt::SolidLine);
        }
        if (isCycle && steps.front() != steps.back()) {
            step(*steps.back(), *steps.front(), Qt::DashLine);
        }
        ring(path, QPen(colour, 2.2), Qt::NoBrush, 1);
        if (steps.size() > manyBoxes || detailAt(m_frame.camera.zoom) == Detail::Blocks) {
            return;
        }
        BoxPainter boxes(m_painter, m_frame.picture, 1);
        for (std::size_t i = steps.size(); i-- > 0;) {
            const QPointF centre = m_frame.camera.toScreen(steps[i]->rect.bottomLeft());
            const QString number = QString::number(i + 1);
            drawBordered(m_painter, {centre - QPointF(9, 9), QSizeF(18, 18)}, 9, colour, m_theme.background);
            boxes.drawText(centre - QPointF(widthOf(number, Face::Small) / 2, 0), number, Face::Small,
                           m_theme.background);
        }
    }

private:
    using BoxPairs = std::set<std::pair<const Box*, const Box*>>;

    void addPair(BoxPairs& pairs, const std::pair<const Box*, const Box*>& ends) const {
        const Outline& outline = m_scene.outline();
        if (pairs.size() < maxNeighbours && !outline.contains(ends.first->item, ends.second->item) &&
            !outline.contains(ends.second->item, ends.first->item)) {
            pairs.insert(ends);
        }
    }

    /// As near to its middle as can be.
    [[nodiscard]] QPointF pointInSight(const Route& route) const {
        constexpr int steps = 20;
        for (int step = 0; step <= 2 * steps; ++step) {
            const int away = step % 2 == 0 ? step / 2 : -(step + 1) / 2;
            if (const QPointF point = pointAlong(route, 0.5 + 0.49 * away / steps);
                m_frame.camera.visible().contains(point)) {
                return point;
            }
        }
        return route.front();
    }

    /// Beside a point, and within the screen.
    void drawCard(QPointF point, const QStringList& lines) {
        constexpr double lineHeight = 16;
        constexpr double padding = 7;
        const QSizeF room = m_frame.camera.viewport;
        double width = 0;
        for (const QString& line : lines) {
            width = std::max(width, widthOf(line, Face::Detail));
        }
        width = std::min(width, room.width() - 4 * padding);
        QRectF card(point + QPointF(16, 10), QSizeF(width + 2 * padding, lineHeight * double(lines.size()) + padding));
        card.moveLeft(std::max(padding, std::min(card.left(), room.width() - card.width() - padding)));
        card.moveTop(std::max(padding, card.bottom() + padding > room.height()
                                           ? std::min(point.y(), room.height()) - card.height() - 10
                                           : card.top()));
        drawBordered(m_painter, card, 5, m_theme.plain, m_theme.selection, 1);
        BoxPainter boxes(m_painter, m_frame.picture, 1);
        QPointF start = card.topLeft() + QPointF(padding, (padding + lineHeight) / 2);
        for (const QString& line : lines) {
            boxes.drawText(start, elided(line, Face::Detail, width), Face::Detail, m_theme.text);
            start.ry() += lineHeight;
        }
    }

    [[nodiscard]] bool isNearScreen(const Box& from, const Box& to) const {
        const QRectF span = m_frame.camera.toScreen(from.rect | to.rect).adjusted(-200, -200, 200, 200);
        return &from != &to && span.intersects(m_screen);
    }

    void draw(Route route, const QPen& pen, double arrowLength) {
        for (QPointF& point : route) {
            point = m_frame.camera.toScreen(point);
        }
        drawRoute(m_painter, route, pen, arrowLength * std::clamp(m_frame.camera.zoom * 1.5, 0.5, 1.0));
    }

    QPainter& m_painter;
    const Frame& m_frame;
    const Scene& m_scene;
    const Theme& m_theme;
    QRectF m_screen;
    std::set<const Box*> m_ringed;
};

} // namespace

void paintOverlay(QPainter& painter, const Frame& frame, const Overlay& overlay) {
    const Theme& theme = *frame.picture.theme;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    OverlayPainter marks(painter, frame);
    marks.ring(overlay.stroke, QPen(overlay.strokeColour, 2), translucent(overlay.strokeColour, 0.4F), 0);
    if (overlay.hovered) {
        marks.ring({&overlay.hovered, 1}, QPen(translucent(theme.selection, 0.5F), 1.5), Qt::NoBrush, 2);
    }
    if (overlay.selected.size() == 1 && overlay.path.empty() && overlay.followedEdges.edges.empty()) {
        marks.connectToNeighbours(overlay.selected.front());
    }
    marks.ring(overlay.selected, QPen(theme.selection, 2), Qt::NoBrush, overlay.path.empty() ? 2.5 : 4.5);
    if (!overlay.path.empty()) {
        marks.drawPath(overlay.path, overlay.pathIsCycle);
    }
    marks.drawTagsAgain();
    marks.light(overlay.followedEdges, overlay.hoveredEdges.edges.empty());
    marks.light(overlay.hoveredEdges, true);
    if (!overlay.band.isNull()) {
        painter.setPen(QPen(theme.selection, 1));
        painter.setBrush(translucent(theme.selection, 0.12F));
        painter.drawRect(frame.camera.toScreen(overlay.band));
    }
    painter.restore();
}

} // namespace jitscope
