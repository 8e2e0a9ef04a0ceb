#include "ui/canvas/drawing/scene_painter.h"

#include "ui/canvas/drawing/box_painter.h"
#include "ui/canvas/drawing/primitives.h"

#include <QPainter>

namespace jitscope {
namespace {

/// An open group that is smaller than this on screen is drawn as one block.
constexpr double smallestOpenGroup = 14;
constexpr double smallestZoomForWires = 0.05;
constexpr double smallestZoomForLabels = 0.66;
/// From afar, more than this many would hide the graph.
constexpr std::size_t maxFarBadges = 150;
/// Badges, dots and tags reach this far beyond a box.
constexpr double overhang = 14;

bool isLookedInto(const Box& box, double zoom) {
    return box.isOpen() && std::max(box.rect.width(), box.rect.height()) * zoom >= smallestOpenGroup;
}

bool touchesAny(const std::vector<QRectF>& rects, const QRectF& rect) {
    return std::ranges::any_of(rects, [&](const QRectF& other) { return other.intersects(rect); });
}

bool passesThrough(const Wire& wire, const QRectF& rect) {
    constexpr int pieces = 6;
    for (std::size_t i = 0; i + 3 < wire.route.size() && wire.bounds.intersects(rect); i += 3) {
        QPointF from = wire.route[i];
        for (int piece = 1; piece <= pieces; ++piece) {
            const QPointF to = pointOnCurve(wire.route, i, double(piece) / pieces);
            if (crosses({std::exchange(from, to), to}, rect)) {
                return true;
            }
        }
    }
    return false;
}

/// Null where there is no room for a label.
QRectF findSpot(const Box& group, const Wire& wire, QSizeF size, const std::vector<QRectF>& taken) {
    for (const double fraction : {0.44, 0.25, 0.7, 0.1}) {
        const QPointF point = pointAlong(wire.route, fraction);
        for (const double offset : {5.0, -5 - size.width(), 13.0, -13 - size.width()}) {
            const QRectF rect(point + QPointF(offset, -size.height() / 2), size);
            const auto isInTheWay = [&](const Wire& other) { return passesThrough(other, rect.adjusted(-2, 0, 2, 0)); };
            if (group.rect.contains(rect) && !touchesAny(taken, rect) &&
                std::ranges::none_of(group.wires, isInTheWay)) {
                return rect;
            }
        }
    }
    return {};
}

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const Frame& frame)
        : m_painter(painter), m_frame(frame), m_scene(*frame.picture.scene), m_theme(*frame.picture.theme),
          m_zoom(frame.camera.zoom), m_detail(detailAt(m_zoom)), m_visible(frame.camera.visible()),
          m_reach(m_visible.adjusted(-overhang, -overhang, overhang, overhang)),
          m_boxes(painter, frame.picture, m_zoom) {}

    void paint() {
        m_painter.setRenderHint(QPainter::Antialiasing, m_detail != Detail::Blocks);
        std::vector<const Box*> groups{&m_scene[Scene::root]};
        std::vector<const Box*> closed;
        for (std::size_t i = 0; i < groups.size(); ++i) {
            const Box& group = *groups[i];
            if (i > 0) {
                m_boxes.drawFrame(group, m_visible);
            }
            drawWires(group);
            for (const Box& box : m_scene.childrenOf(group)) {
                if (box.rect.intersects(m_reach)) {
                    (isLookedInto(box, m_zoom) ? groups : closed).push_back(&box);
                }
            }
        }
        for (const Box* group : groups) {
            drawLeads(*group);
        }
        for (const Box* group : std::span(groups).subspan(1)) {
            m_boxes.drawHeader(*group, m_visible);
        }
        for (const Box* box : closed) {
            m_boxes.drawClosed(*box);
        }
        if (!m_frame.isBare) {
            m_painter.setRenderHint(QPainter::Antialiasing);
            drawSigns(groups);
            drawBadges(closed);
        }
    }

private:
    [[nodiscard]] QPen penOf(const Link& link) const {
        const Marks* marks = m_frame.picture.marks.get();
        QColor colour = link.kind == EdgeKind::LoopBack ? m_theme.remark : m_theme.edge;
        if (marks != nullptr) {
            const bool isMarked = (*marks)[link.from] && (*marks)[link.to];
            colour = isMarked ? m_theme.highlight : blend(m_theme.background, colour, 0.35);
        }
        const double weight = link.kind == EdgeKind::Data ? std::min(1.2 + 0.4 * std::log2(link.count), 3.2) : 1.3;
        QPen pen(colour, weight, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
        if (weight * m_zoom < 1) {
            pen.setWidthF(1);
            pen.setCosmetic(true);
        }
        if (link.kind == EdgeKind::Control) {
            pen.setDashPattern({1.5, 2.5});
        } else if (link.kind == EdgeKind::LoopBack) {
            pen.setDashPattern({6, 3});
        }
        return pen;
    }

    void drawWires(const Box& group) {
        if (m_detail == Detail::Blocks) {
            drawFarWires(group);
            return;
        }
        for (const Wire& wire : group.wires) {
            if (wire.bounds.intersects(m_visible)) {
                const QPen pen = penOf(*wire.link);
                drawRoute(m_painter, wire.route, pen,
                          std::ranges::any_of(wire.leads, &Lead::leadsIn) ? 0 : arrowFor(pen));
            }
        }
        if (m_zoom >= smallestZoomForLabels) {
            drawLabels(group);
        }
    }

    [[nodiscard]] double arrowFor(const QPen& pen) const {
        return m_detail == Detail::Full ? 5 + 1.6 * pen.widthF() : 9;
    }

    void drawLeads(const Box& group) {
        for (const Wire& wire : group.wires) {
            for (const Lead& lead : wire.leads) {
                if (m_detail != Detail::Blocks && lead.bounds.intersects(m_visible)) {
                    Link thin = *wire.link;
                    thin.count = 1;
                    const QPen pen = penOf(thin);
                    drawRoute(m_painter, lead.route, pen, lead.leadsIn ? arrowFor(pen) : 0);
                }
            }
        }
    }

    void drawFarWires(const Box& group) {
        m_lines.clear();
        for (const Wire& wire : group.wires) {
            const bool isLong = std::max(wire.bounds.width(), wire.bounds.height()) * m_zoom > 12;
            if ((isLong || m_zoom >= smallestZoomForWires) && wire.bounds.intersects(m_visible)) {
                for (std::size_t i = 0; i + 3 < wire.route.size(); i += 3) {
                    const int pieces =
                        1 + std::min(int((wire.route[i + 3] - wire.route[i]).manhattanLength() * m_zoom / 16), 7);
                    QPointF from = wire.route[i];
                    for (int piece = 1; piece <= pieces; ++piece) {
                        const QPointF to = pointOnCurve(wire.route, i, double(piece) / pieces);
                        m_lines.emplace_back(std::exchange(from, to), to);
                    }
                }
            }
        }
        m_painter.setPen(QPen(blend(m_theme.background, m_theme.edge, 0.6), 0));
        m_painter.drawLines(m_lines.data(), int(m_lines.size()));
    }

    /// Each label takes the first spot beside its wire that is free of boxes, wires and labels, or is left out. Wires
    /// off screen take part, so that no label jumps while panning.
    void drawLabels(const Box& group) {
        std::vector<QRectF> taken;
        for (const Box& box : m_scene.childrenOf(group)) {
            taken.push_back(box.rect.adjusted(-2, -7, 4, 4));
        }
        const QColor ink = blend(m_boxes.floorOf(group), m_theme.faintText, m_frame.picture.marks ? 0.45 : 0.92);
        const Link* labelled = nullptr;
        for (const Wire& wire : group.wires) {
            const Link& link = *wire.link;
            const QString label = labelOf(link, m_frame.picture.shapes.get());
            // One label is enough for a tensor that goes to several boxes.
            if (label.isEmpty() ||
                (labelled != nullptr && labelled->tensor == link.tensor && labelled->count == link.count)) {
                continue;
            }
            const QRectF rect = findSpot(group, wire, {widthOf(label, Face::Small), 11}, taken);
            if (!rect.isNull()) {
                taken.push_back(rect.adjusted(-4, 0, 4, 0));
                labelled = &link;
            }
            if (rect.intersects(m_visible)) {
                m_boxes.drawText({rect.left(), rect.center().y()}, label, Face::Small, ink);
            }
        }
    }

    /// As on a map, the names of outer groups win.
    void drawSigns(const std::vector<const Box*>& groups) {
        if (m_detail == Detail::Full) {
            return;
        }
        std::vector<QRectF> taken;
        for (std::size_t i = 1; i < groups.size(); ++i) {
            QRectF sign = groups[i]->rect.width() * m_zoom > 48 ? m_boxes.signOf(*groups[i]) : QRectF();
            if (groups[i]->rect.top() >= m_visible.top()) {
                sign.moveTop(std::max(sign.top(), m_visible.top()));
            }
            if (!sign.isEmpty() && sign.intersects(m_visible) && !touchesAny(taken, sign)) {
                taken.push_back(sign);
                m_boxes.drawSign(*groups[i], sign);
            }
        }
    }

    void drawBadges(const std::vector<const Box*>& boxes) {
        std::size_t drawn = 0;
        for (const Box* box : boxes) {
            const Badges badges = badgesOf(m_frame.picture, box->item);
            if (m_detail == Detail::Blocks ? badges.errors > 0 && drawn++ < maxFarBadges : badges.any()) {
                m_boxes.drawBadges(*box, badges);
            }
        }
    }

    QPainter& m_painter;
    const Frame& m_frame;
    const Scene& m_scene;
    const Theme& m_theme;
    double m_zoom;
    Detail m_detail;
    QRectF m_visible;
    QRectF m_reach;
    BoxPainter m_boxes;
    std::vector<QLineF> m_lines;
};

} // namespace

void paintFrame(QPainter& painter, const Frame& frame) {
    painter.fillRect(QRectF(QPointF(), frame.camera.viewport), frame.picture.theme->background);
    if (frame.picture.scene) {
        painter.save();
        painter.setTransform(frame.camera.transform(), true);
        ScenePainter(painter, frame).paint();
        painter.restore();
    }
}

bool isQuickToPaint(const Frame& frame) {
    if (!frame.picture.scene) {
        return true;
    }
    const Scene& scene = *frame.picture.scene;
    const QRectF visible = frame.camera.visible();
    int budget = detailAt(frame.camera.zoom) == Detail::Blocks ? 400 : 24;
    for (std::vector<const Box*> pending{&scene[Scene::root]}; !pending.empty() && budget >= 0;) {
        const Box& group = *pending.back();
        pending.pop_back();
        for (const Box& box : scene.childrenOf(group)) {
            if (box.rect.intersects(visible)) {
                budget -= box.isOpen() ? 4 : 1;
                if (isLookedInto(box, frame.camera.zoom)) {
                    pending.push_back(&box);
                }
            }
        }
    }
    return budget >= 0;
}

} // namespace jitscope
