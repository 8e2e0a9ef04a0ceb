#pragma once

#include "ui/canvas/drawing/badges.h"
#include "ui/canvas/scene/labels.h"
#include "ui/canvas/scene/picture.h"

#include <array>

class QPainter;

namespace jitscope {

/// How much of a box can be made out at some zoom.
enum class Detail : std::uint8_t { Blocks, Titles, Full };
Detail detailAt(double zoom);

/// Draws single boxes, in the coordinates of the scene.
class BoxPainter {
public:
    BoxPainter(QPainter& painter, const Picture& picture, double zoom);

    /// An op, a closed group, or an open one that is too small to look into.
    void drawClosed(const Box& box);
    /// The frame of an open group. Only the part in `visible` has to be right.
    void drawFrame(const Box& box, const QRectF& visible);
    /// Its title row, which goes on top of the edges that cross it.
    void drawHeader(const Box& box, const QRectF& visible);
    /// At the bottom right: what the colour says and, for a heavy op, its share.
    void drawTag(const Box& box);
    /// Badges stay readable from afar, so they go on top of everything.
    void drawBadges(const Box& box, const Badges& badges);
    /// The name of an open group whose header is too small to read, at the size of ordinary text.
    [[nodiscard]] QRectF signOf(const Box& box) const;
    void drawSign(const Box& box, const QRectF& rect);

    /// The background within an open group.
    [[nodiscard]] QColor floorOf(const Box& box) const;
    /// Left-aligned, with its vertical middle at the point.
    void drawText(QPointF start, const QString& text, Face face, const QColor& colour, double scale = 1);

private:
    void drawBlock(const Box& box, bool isMarked);
    void drawOp(const Box& box);
    void drawGroup(const Box& box);
    void drawLoneTitle(const QRectF& room, const QString& title, const QColor& colour);
    void drawMix(const QRectF& bar, const Tone& tone);
    void drawWeight(const Box& box);
    void drawToggle(const Box& box);
    void drawPaint(const Box& box);
    void drawAttachments(const Box& box);

    QPainter& m_painter;
    const Picture& m_picture;
    const Outline& m_outline;
    const Colouring& m_colouring;
    const Theme& m_theme;
    double m_zoom;
    Detail m_detail;
    std::array<QFont, 3> m_fonts;
};

} // namespace jitscope
