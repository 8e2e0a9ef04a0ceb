#include "ui/canvas/drawing/box_painter.h"

#include "ui/canvas/drawing/primitives.h"

#include <QObject>
#include <QPainter>

namespace jitscope {
namespace {

constexpr double opRadius = 6;
constexpr double groupRadius = 9;
constexpr double cardOffset = 3;
/// The height on screen, as a share of the ordinary one, below which text is enlarged.
constexpr double smallestText = 0.72;
/// A lighter op does not state its share.
constexpr double smallestShareOfAnOp = 0.1;

QRectF grown(const QRectF& rect, double by) { return rect.adjusted(-by, -by, by, by); }

QString countText(std::uint32_t count) {
    return count < 10000 ? QString::number(count) : QString::number(count / 1000) + u'k';
}

} // namespace

Detail detailAt(double zoom) { return zoom >= 0.54 ? Detail::Full : zoom >= 0.25 ? Detail::Titles : Detail::Blocks; }

BoxPainter::BoxPainter(QPainter& painter, const Picture& picture, double zoom)
    : m_painter(painter), m_picture(picture), m_outline(picture.scene->outline()), m_colouring(*picture.colouring),
      m_theme(*picture.theme), m_zoom(zoom), m_detail(detailAt(zoom)),
      m_fonts{fontOf(Face::Title), fontOf(Face::Detail), fontOf(Face::Small)} {}

void BoxPainter::drawText(QPointF start, const QString& text, Face face, const QColor& colour, double scale) {
    const QFont& font = m_fonts[std::size_t(face)];
    const QPointF baseline(0, 0.36 * font.pixelSize());
    m_painter.setFont(font);
    m_painter.setPen(colour);
    if (scale == 1) {
        m_painter.drawText(start + baseline, text);
        return;
    }
    const QTransform before = m_painter.transform();
    m_painter.setTransform(QTransform(scale, 0, 0, scale, start.x(), start.y()), true);
    m_painter.drawText(baseline, text);
    m_painter.setTransform(before);
}

QColor BoxPainter::floorOf(const Box& box) const {
    const Item& item = m_outline[box.item];
    if (item.depth == 0) {
        return m_theme.background;
    }
    const Category& main = m_colouring[m_colouring[box.item].main];
    if (item.kind == ItemKind::Cluster && main.isCluster) {
        return blend(m_theme.background, main.colour, 0.08);
    }
    return blend(m_theme.background, m_theme.outline, item.depth % 2 == 1 ? 0.13 : 0.03);
}

void BoxPainter::drawClosed(const Box& box) {
    const bool isMarked = m_picture.marks && badgesOf(m_picture, box.item).isHighlighted;
    if (m_detail == Detail::Blocks || box.isOpen()) {
        drawBlock(box, isMarked);
        return;
    }
    const Item& item = m_outline[box.item];
    const QRectF covered = item.isGroup() ? box.rect.adjusted(0, 0, cardOffset, cardOffset) : box.rect;
    const auto fillAround = [&](double by, const QColor& colour) {
        const double radius = (item.isGroup() ? groupRadius : opRadius) + by;
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(colour);
        m_painter.drawRoundedRect(grown(covered, by), radius, radius);
    };
    if (isMarked) {
        fillAround(2.5, m_theme.highlight);
    }
    item.isGroup() ? drawGroup(box) : drawOp(box);
    drawPaint(box);
    if (m_picture.marks && !isMarked) {
        QColor veil = floorOf(m_picture.scene->boxShowing(item.parent));
        veil.setAlphaF(0.66F);
        fillAround(1, veil);
    } else if (m_detail == Detail::Full) {
        drawAttachments(box);
    }
}

void BoxPainter::drawBlock(const Box& box, bool isMarked) {
    const Tone& tone = m_colouring[box.item];
    const QRectF rect(box.rect.topLeft(), box.rect.size().expandedTo(QSizeF(1, 1) / m_zoom));
    if (m_picture.marks) {
        m_painter.fillRect(isMarked ? grown(rect, 1 / m_zoom) : rect,
                           isMarked ? m_theme.highlight : blend(m_theme.background, m_theme.outline, 0.45));
    } else if (tone.mix.empty() || rect.width() * m_zoom < 8) {
        m_painter.fillRect(rect, solidOf(m_colouring[tone.main], m_theme));
    } else {
        drawMix(rect, tone);
    }
}

void BoxPainter::drawOp(const Box& box) {
    const Category& category = m_colouring[m_colouring[box.item].main];
    const Node& node = m_outline.shown().graph()[m_outline[box.item].node];

    if (category.look == Category::Look::Ghost && m_picture.marks) {
        drawBordered(m_painter, box.rect, opRadius, m_theme.background, m_theme.background);
    }
    drawSwatch(m_painter, box.rect, isBoundary(node) ? 14 : opRadius, category, m_theme);

    const BoxText text = textOf(m_outline, box.item);
    const QColor ink = category.look == Category::Look::Ghost ? m_theme.faintText : m_theme.text;
    if (m_detail == Detail::Titles) {
        drawLoneTitle(box.rect, text.title, ink);
        return;
    }
    const auto drawLine = [&](const QString& line, Face face, const QColor& colour, double offset) {
        const QString fitted = elided(line, face, box.rect.width() - 2 * textInset + 2);
        drawText(box.rect.center() + QPointF(-widthOf(fitted, face) / 2, offset), fitted, face, colour);
    };
    drawLine(text.title, Face::Title, ink, text.detail.isEmpty() ? 0 : -7);
    if (!text.detail.isEmpty()) {
        drawLine(text.detail, Face::Detail, m_theme.faintText, 8);
    }
    drawTag(box);
}

void BoxPainter::drawTag(const Box& box) {
    const Tone& tone = m_colouring[box.item];
    const bool isGroup = m_outline[box.item].isGroup();
    // The caption of a group names its cluster.
    if (m_detail != Detail::Full || box.isOpen() ||
        (isGroup && (!tone.mix.empty() || m_colouring.source().mode == ColourMode::Cluster))) {
        return;
    }
    const double share = shareOf(m_picture, box.item);
    const bool isHeavy = !isGroup && share >= smallestShareOfAnOp && !m_colouring.source().seconds;
    const Category& category = m_colouring[tone.main];
    QStringList parts{category.mark, isHeavy ? percentOf(share) : QString()};
    parts.removeAll(QString());
    if (parts.empty()) {
        return;
    }
    constexpr double scale = 0.9;
    const QString text = parts.join(QStringLiteral(" · "));
    const double width = widthOf(text, Face::Small) * scale + 8;
    const QRectF tag(box.rect.right() + 7 - width, box.rect.bottom() - 5, width, 12);
    drawBordered(m_painter, tag, 6, m_theme.background, solidOf(category, m_theme), 0.9);
    drawText({tag.left() + 4, tag.center().y()}, text, Face::Small, m_theme.text, scale);
}

void BoxPainter::drawLoneTitle(const QRectF& room, const QString& title, const QColor& colour) {
    const double width = room.width() - 6;
    // Text that nearly fits is made smaller and not cut.
    const double wanted = smallestText / m_zoom;
    const double scale = std::min(wanted, std::max(width / std::max(1.0, widthOf(title, Face::Detail)), 0.76 * wanted));
    const QString fitted = elided(title, Face::Detail, width / scale);
    if (fitted.size() >= std::min<qsizetype>(title.size(), 9)) {
        drawText(room.center() - QPointF(widthOf(fitted, Face::Detail) * scale / 2, 0), fitted, Face::Detail, colour,
                 scale);
    }
}

void BoxPainter::drawGroup(const Box& box) {
    const Tone& tone = m_colouring[box.item];
    static const Category mixed{.look = Category::Look::Plain};
    const Category& main = m_colouring[tone.main];
    const Category& look = tone.mix.empty() ? main : mixed;
    const QRectF& rect = box.rect;
    if (look.look != Category::Look::Ghost) {
        // The edge of a second card says that there is more inside.
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(blend(m_theme.background, solidOf(look, m_theme), 0.5));
        m_painter.drawRoundedRect(rect.translated(cardOffset, cardOffset), groupRadius, groupRadius);
    }
    if (look.look == Category::Look::Ghost && m_picture.marks) {
        drawBordered(m_painter, rect, groupRadius, m_theme.background, m_theme.background);
    }
    drawSwatch(m_painter, rect, groupRadius, look, m_theme);
    drawWeight(box);

    const BoxText text = textOf(m_colouring, box.item);
    const QColor ink = look.look == Category::Look::Ghost ? m_theme.faintText : m_theme.text;
    if (m_detail == Detail::Titles) {
        drawLoneTitle(rect.adjusted(0, 0, 0, -14), text.title, ink);
        return;
    }
    const double titleWidth = rect.width() - 1.5 * textInset - toggleWidth;
    drawText(rect.topLeft() + QPointF(textInset, 15), elided(text.title, Face::Title, titleWidth), Face::Title, ink);
    const QString note = m_colouring.noteOn(box.item);
    const QString detail = text.detail + QStringLiteral(" · ") + note;
    const bool fits = !note.isEmpty() && widthOf(detail, Face::Detail) <= rect.width() - 1.4 * textInset;
    drawText(rect.topLeft() + QPointF(textInset, 31), fits ? detail : text.detail, Face::Detail, m_theme.faintText);
    drawToggle(box);
    drawTag(box);
}

/// The bar of a closed group, and its share in words.
void BoxPainter::drawWeight(const Box& box) {
    const Tone& tone = m_colouring[box.item];
    const double weight = shareOf(m_picture, box.item);
    const double height = barHeightFor(weight);
    QRectF bar(box.rect.left() + textInset, box.rect.bottom() - 10 - height / 2, box.rect.width() - 2 * textInset,
               height);
    if (const QString share = shareText(m_picture, box.item); m_detail == Detail::Full && !share.isEmpty()) {
        constexpr double scale = 0.9;
        const double width = widthOf(share, Face::Small) * scale;
        drawText({bar.right() - width + 2, bar.center().y()}, share, Face::Small,
                 weight >= 0.1 ? m_theme.text : m_theme.faintText, scale);
        bar.setWidth(bar.width() - std::max(width, widthOf(u"100% of work", Face::Small) * scale) - 3);
    }
    drawMix(bar, tone);
}

void BoxPainter::drawMix(const QRectF& bar, const Tone& tone) {
    if (tone.mix.empty()) {
        m_painter.fillRect(bar, solidOf(m_colouring[tone.main], m_theme));
        return;
    }
    // Each share gets a sliver, so that the light ones are seen at all.
    const double sliver = std::min(1.0, 0.03 * bar.width() / double(tone.mix.size()));
    const double rest = bar.width() - sliver * double(tone.mix.size());
    double left = bar.left();
    for (const Share& share : tone.mix) {
        // Each reaches under the next, so that no seam shows.
        const double width = sliver + rest * share.fraction;
        m_painter.fillRect(QRectF(left, bar.top(), std::min(width + 1 / m_zoom, bar.right() - left), bar.height()),
                           solidOf(m_colouring[share.category], m_theme));
        left += width;
    }
}

void BoxPainter::drawToggle(const Box& box) {
    const QPointF centre = box.toggle().center();
    m_painter.fillRect(QRectF(centre - QPointF(4.5, 0.75), QSizeF(9, 1.5)), m_theme.faintText);
    if (!box.isOpen()) {
        m_painter.fillRect(QRectF(centre - QPointF(0.75, 4.5), QSizeF(1.5, 9)), m_theme.faintText);
    }
}

void BoxPainter::drawPaint(const Box& box) {
    const Tone& tone = m_colouring[box.item];
    if (tone.isNeverCompiled) {
        const QPointF centre(box.rect.left(), box.rect.center().y());
        m_painter.setPen(QPen(m_theme.text, 1.5));
        m_painter.setBrush(m_theme.plain);
        m_painter.drawEllipse(centre, 5.5, 5.5);
        m_painter.drawLine(centre + QPointF(-3.6, 3.6), centre + QPointF(3.6, -3.6));
    } else if (tone.scope != 0) {
        const double height = std::max((box.rect.height() - 10) * tone.scopeShare, 6.0);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(QColor(tone.scope));
        m_painter.drawRoundedRect(QRectF(box.rect.left() + 3.5, box.rect.top() + 5, 4, height), 2, 2);
    }
}

void BoxPainter::drawAttachments(const Box& box) {
    // Where a wire stops at the border of a group, stubs show which boxes within it is for.
    const double stubX = box.stubX();
    const auto drawStub = [&](double top) {
        m_painter.fillRect(QRectF(stubX - 0.6, top, 1.2, 5), m_theme.edge);
        const std::array corners{QPointF(stubX, top + 9), QPointF(stubX - 2.6, top + 4), QPointF(stubX + 2.6, top + 4)};
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(m_theme.edge);
        m_painter.drawConvexPolygon(corners.data(), int(corners.size()));
    };
    // The leads of an open group pass its border elsewhere.
    const bool isPassed = box.isOpen() && m_picture.scene->hasLeads();
    if (m_outline[box.item].hasOuterInput && !box.isLedInto && !isPassed) {
        drawStub(box.rect.top() - 9);
    }
    if (m_outline[box.item].hasOuterOutput && !box.isLedOutOf && !isPassed) {
        drawStub(box.rect.bottom());
    }
    const std::span<const ShownId> tucked = m_outline.tuckedInto(box.item);
    for (std::size_t i = 0; i < std::min(tucked.size(), maxDots); ++i) {
        const Category& category = m_colouring[m_colouring.categoryOf(tucked[i])];
        const bool isColoured = category.look == Category::Look::Coloured;
        drawBordered(m_painter, grown(QRectF(box.dot(i), QSizeF(0, 0)), dotRadius),
                     m_outline.isCounted(tucked[i]) ? 1 : dotRadius, isColoured ? category.colour : m_theme.plain,
                     isColoured ? m_theme.plain : m_theme.edge, 0.9);
    }
    QStringList parts;
    if (box.linksInAside > 0) {
        parts << QObject::tr("%1 edges in").arg(box.linksInAside);
    }
    if (box.linksOutAside > 0) {
        parts << QObject::tr("%1 edges out").arg(box.linksOutAside);
    }
    if (!parts.empty()) {
        const QString text = parts.join(QStringLiteral(", "));
        const double width = widthOf(text, Face::Small) + 10;
        const QRectF tag(box.rect.left() - 4, box.rect.bottom() - 2, width, 14);
        drawBordered(m_painter, tag, 7, m_theme.background, m_theme.edge, 0.9);
        drawText({tag.left() + 5, tag.center().y()}, text, Face::Small, m_theme.faintText);
    }
}

void BoxPainter::drawFrame(const Box& box, const QRectF& visible) {
    const Item& item = m_outline[box.item];
    const Tone& tone = m_colouring[box.item];
    const bool isCluster = item.kind == ItemKind::Cluster && m_colouring[tone.main].isCluster;
    const QColor border = isCluster ? m_colouring[tone.main].colour : blend(m_theme.background, m_theme.outline, 0.65);
    const QRectF rect = box.rect & grown(visible, 2 * groupRadius + 2 / m_zoom);
    if (m_detail == Detail::Blocks) {
        m_painter.fillRect(rect, border);
        m_painter.fillRect(grown(rect, -1 / m_zoom), floorOf(box));
        return;
    }
    m_painter.setPen(
        QPen(border, std::max(1.0, 1 / m_zoom), item.kind == ItemKind::Section ? Qt::DashLine : Qt::SolidLine));
    m_painter.setBrush(floorOf(box));
    if (box.showsOneBlock()) {
        // The edges of the blocks that lie under it.
        for (const double offset : {2 * cardOffset, cardOffset}) {
            m_painter.drawRoundedRect(rect.translated(offset, offset), groupRadius, groupRadius);
        }
    }
    m_painter.drawRoundedRect(rect, groupRadius, groupRadius);
}

void BoxPainter::drawHeader(const Box& box, const QRectF& visible) {
    if (m_detail != Detail::Full) {
        return;
    }
    const bool isRepeat = m_outline[box.item].kind == ItemKind::Repeat;
    // The title slides along, so that it stays in sight while any of the header is.
    const BoxText text = textOf(m_colouring, box.item);
    const double right = (isRepeat ? box.folder().left() : box.toggle().left()) - textInset / 3;
    const QString title = elided(text.title, Face::Title, right - box.rect.left() - textInset);
    const double width = widthOf(title, Face::Title);
    const QPointF start(std::min(std::max(box.rect.left(), visible.left()) + textInset, right - width),
                        box.header().center().y());
    QStringList parts{box.showsOneBlock() ? QObject::tr("the first shown") : QString(), text.detail,
                      m_colouring.noteOn(box.item), shareText(m_picture, box.item)};
    parts.removeAll(QString());
    const auto detail = [&] { return parts.join(QStringLiteral(" · ")); };
    while (!parts.empty() && start.x() + width + textInset + widthOf(detail(), Face::Detail) > right) {
        parts.removeLast();
    }
    const double all = width + (parts.empty() ? 0 : textInset + widthOf(detail(), Face::Detail));
    m_painter.fillRect(QRectF(start - QPointF(2, 7), QSizeF(all + 4, 14)), floorOf(box));
    drawText(start, title, Face::Title, m_theme.text);
    drawText(start + QPointF(width + textInset, 0), detail(), Face::Detail, m_theme.faintText);
    if (isRepeat) {
        const QString label = box.showsOneBlock() ? QObject::tr("Unfold") : QObject::tr("Fold");
        drawBordered(m_painter, box.folder(), 5, m_theme.plain, m_theme.outline, 0.9);
        drawText(box.folder().center() - QPointF(widthOf(label, Face::Small) / 2, 0), label, Face::Small, m_theme.text);
    }
    drawToggle(box);
    drawAttachments(box);
}

void BoxPainter::drawBadges(const Box& box, const Badges& badges) {
    const bool isGroup = m_outline[box.item].isGroup();
    const double scale = std::max(1.0, (badges.errors > 0 ? 0.8 : isGroup ? 0.66 : 0.4) / m_zoom);
    double right = box.rect.right() + 5 * scale;
    // Errors are solid and the others hollow, so that they differ by more than their hue.
    const auto draw = [&](const QString& text, const QColor& colour, bool isSolid) {
        const double textWidth = widthOf(text, Face::Title) * 0.85 * scale;
        const QSizeF size(std::max(17 * scale, textWidth + (text.size() > 1 ? 10 * scale : 0)), 17 * scale);
        const QRectF badge(QPointF(right - size.width(), box.rect.top() - size.height() * 0.58), size);
        drawBordered(m_painter, badge, size.height() / 2, isSolid ? colour : m_theme.tint(colour),
                     isSolid ? m_theme.background : colour, 1.2 * scale);
        drawText(badge.center() - QPointF(textWidth / 2, 0), text, Face::Title,
                 isSolid ? m_theme.background : m_theme.text, 0.85 * scale);
        right = badge.left() - scale;
    };
    const auto textFor = [&](std::uint32_t count) {
        return isGroup || count > 1 ? countText(count) : QStringLiteral("!");
    };
    if (badges.errors > 0) {
        draw(textFor(badges.errors), m_theme.error, true);
    }
    if (badges.warnings > 0) {
        draw(textFor(badges.warnings), m_theme.warning, false);
    }
    if (badges.differs) {
        draw(QStringLiteral("≠"), m_theme.remark, false);
    }
}

QRectF BoxPainter::signOf(const Box& box) const {
    const double scale = 0.88 / m_zoom;
    const QString title = textOf(m_outline, box.item).title;
    const QString fitted = elided(title, Face::Title, box.rect.width() / scale - 12);
    if (fitted.size() < std::min<qsizetype>(title.size(), 10) || box.rect.height() < 30 * scale) {
        return {};
    }
    const QSizeF size((widthOf(fitted, Face::Title) + 10) * scale, 17 * scale);
    return {QPointF(box.rect.left() + scale, box.rect.top() + std::min(scale, headerHeight + 6 - size.height())), size};
}

void BoxPainter::drawSign(const Box& box, const QRectF& rect) {
    const double scale = rect.height() / 17;
    QColor backing = floorOf(box);
    backing.setAlphaF(0.92F);
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(backing);
    m_painter.drawRoundedRect(rect, 4 * scale, 4 * scale);
    drawText({rect.left() + 5 * scale, rect.center().y()},
             elided(textOf(m_outline, box.item).title, Face::Title, box.rect.width() / scale - 12), Face::Title,
             m_theme.text, scale);
}

} // namespace jitscope
