#include "ui/canvas/exports/sheet_svg.h"

#include "engine/graph/basics/text.h"
#include "engine/report/html_text.h"
#include "ui/canvas/scene/labels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace jitscope {
namespace {

/// Badges, dots and tags reach beyond a box.
constexpr double margin = 20;

long whole(double value) { return std::lround(value); }

std::string colourStyle(const QColor& colour) {
    return colour.isValid() ? concat(" style='--c:", colour.name().toStdString(), '\'') : "";
}

/// In the order of Category::Look.
const char* lookOf(const Category& category) {
    constexpr std::array looks{"coloured", "plain", "ghost"};
    return looks[std::size_t(category.look)];
}

std::string rect(std::string_view style, const QRectF& place, int radius, std::string_view more = {}) {
    return concat("<rect class='", style, "' x='", whole(place.x()), "' y='", whole(place.y()), "' width='",
                  whole(place.width()), "' height='", whole(place.height()), "' rx='", radius, '\'', more, "/>");
}

/// The point is at the vertical middle of the words.
std::string text(std::string_view style, QPointF place, const QString& words) {
    return concat("<text class='", style, "' x='", whole(place.x()), "' y='", whole(place.y() + 4), "'>",
                  markup::escapedHtml(words.toStdString()), "</text>");
}

/// Words in a rounded box that ends at `right`.
std::string pill(std::string_view style, double right, double middle, double height, const QString& words) {
    const double width = std::max(height, std::ceil(widthOf(words, Face::Small) * 1.1 + 8));
    return concat("<g class='", style, "'>",
                  rect("pill", {right - width, middle - height / 2, width, height}, int(height / 2)),
                  text("pill", {right - width / 2, middle}, words), "</g>");
}

/// Each box is drawn from its own corner, so like boxes give like text, which packs well.
class SheetWriter {
public:
    SheetWriter(const Picture& picture, const IdVector<ItemId, ReportView::BoxId>& boxOf, QPointF origin)
        : m_picture(picture), m_outline(picture.scene->outline()), m_colouring(*picture.colouring), m_boxOf(boxOf),
          m_origin(origin) {}

    std::string write(std::span<const Box* const> groups) {
        for (const Box* group : groups) {
            std::ranges::for_each(group->wires, [&](const Wire& wire) { noteLeads(wire); });
        }
        for (const Box* group : groups.subspan(1)) {
            addBox(*group);
        }
        for (const Box* group : groups) {
            std::ranges::for_each(group->wires, [&](const Wire& wire) { addWire(wire); });
        }
        for (const Box* group : groups) {
            for (const Box& box : m_picture.scene->childrenOf(*group)) {
                if (!box.isOpen()) {
                    addBox(box);
                }
            }
        }
        return std::move(m_svg);
    }

private:
    [[nodiscard]] std::string point(QPointF place) const {
        return concat(whole(place.x() - m_origin.x()), ' ', whole(place.y() - m_origin.y()));
    }

    void noteLeads(const Wire& wire) {
        for (const Lead& lead : wire.leads) {
            const ItemId frame = lead.leadsIn ? wire.link->to : wire.link->from;
            for (ItemId id = lead.item; id != frame; id = m_outline[id].parent) {
                m_led.emplace(id, lead.leadsIn);
            }
        }
    }

    [[nodiscard]] std::string path(const Route& route, bool goesOn) const {
        std::string svg = concat("<path", goesOn ? " class='on'" : "", " d='M", point(route.front()));
        for (std::size_t i = 1; i < route.size(); ++i) {
            svg += concat(i == 1 ? 'C' : ' ', point(route[i]));
        }
        return svg + "'/>";
    }

    void addWire(const Wire& wire) {
        const Link& link = *wire.link;
        const char* kind = link.kind == EdgeKind::Control    ? " control"
                           : link.kind == EdgeKind::LoopBack ? " back"
                           : link.count > 1                  ? " bundle"
                                                             : "";
        std::string ends = concat(m_boxOf[link.from].value(), ' ', m_boxOf[link.to].value());
        std::string paths = path(wire.route, std::ranges::any_of(wire.leads, &Lead::leadsIn));
        for (const Lead& lead : wire.leads) {
            ends += concat(' ', m_boxOf[lead.item].value());
            paths += path(lead.route, !lead.leadsIn);
        }
        const QString label = labelOf(link, m_picture.shapes.get());
        m_svg +=
            concat("<g class='wire", kind, "' data-ends='", ends, "'>", paths,
                   label.isEmpty() ? "" : text("label", pointAlong(wire.route, 0.44) - m_origin + QPointF(6, 0), label),
                   "</g>");
    }

    void addBox(const Box& box) {
        const Item& item = m_outline[box.item];
        const Tone& tone = m_colouring[box.item];
        static const Category mixed{.look = Category::Look::Plain};
        const bool isCluster = item.kind == ItemKind::Cluster;
        const Category& look = isCluster || (tone.mix.empty() && !box.isOpen()) ? m_colouring[tone.main] : mixed;
        const char* shape = box.isOpen()     ? (item.kind == ItemKind::Section ? "frame section" : "frame")
                            : item.isGroup() ? "group"
                                             : "op";
        m_svg += concat("<g class='box ", shape, ' ', lookOf(look), '\'', colourStyle(look.colour), " data-box='",
                        m_boxOf[box.item].value(), "' transform='translate(", point(box.rect.topLeft()), ")'>");
        const QRectF body(QPointF(), box.rect.size());
        if (box.isOpen()) {
            addFrame(box, body);
        } else {
            item.isGroup() ? addGroup(box, body) : addOp(box, body, look);
            addBadges(box, body);
        }
        addAttachments(box, body);
        m_svg += "</g>";
    }

    void addOp(const Box& box, const QRectF& body, const Category& category) {
        const BoxText words = textOf(m_colouring, box.item);
        const double room = body.width() - 2 * textInset + 2;
        m_svg += rect("body", body, isBoundary(m_outline.shown().graph()[m_outline[box.item].node]) ? 14 : 6);
        m_svg += text("title", body.center() - QPointF(0, words.detail.isEmpty() ? 0 : 7),
                      elided(words.title, Face::Title, room));
        if (!words.detail.isEmpty()) {
            m_svg += text("detail", body.center() + QPointF(0, 8), elided(words.detail, Face::Detail, room));
        }
        if (const std::string tag = reportCategory(category).tag; !tag.empty()) {
            m_svg += pill("tag", body.right() + 7, body.bottom(), 12, QString::fromStdString(tag));
        }
    }

    /// The size with the note on it, or alone where both do not fit; empty where neither does.
    [[nodiscard]] QString detailOf(const Box& box, const QString& size, double room) const {
        const QString note = m_colouring.noteOn(box.item);
        const QString both = size + QStringLiteral(" · ") + note;
        return !note.isEmpty() && widthOf(both, Face::Detail) <= room ? both
               : widthOf(size, Face::Detail) <= room                  ? size
                                                                      : QString();
    }

    void addGroup(const Box& box, const QRectF& body) {
        const BoxText words = textOf(m_colouring, box.item);
        m_svg += rect("card", body.translated(3, 3), 9) + rect("body", body, 9);
        m_svg += text("title", {textInset, 15},
                      elided(words.title, Face::Title, body.width() - 1.5 * textInset - toggleWidth));
        m_svg += text("detail", {textInset, 31}, detailOf(box, words.detail, body.width() - 1.4 * textInset));
        const Tone& tone = m_colouring[box.item];
        const QString weight = shareText(m_picture, box.item);
        m_svg += weight.isEmpty() ? "" : text("weight", {body.right() - textInset + 2, body.bottom() - 11}, weight);
        const double width =
            body.width() - 2 * textInset - (weight.isEmpty() ? 0 : 0.9 * widthOf(u"100% of work", Face::Small) + 3);
        const double height = barHeightFor(tone.share);
        double left = textInset;
        for (const Share& share : tone.mix.empty() ? std::vector{Share{tone.main, 1}} : tone.mix) {
            const Category& category = m_colouring[share.category];
            const double right = left + width * share.fraction;
            if (whole(right) > whole(left)) {
                m_svg += rect(concat("mix ", lookOf(category)),
                              {left, body.bottom() - 10 - height / 2, double(whole(right) - whole(left)), height}, 0,
                              colourStyle(category.colour));
            }
            left = right;
        }
        const QRectF toggle = box.toggle().translated(-box.rect.topLeft());
        m_svg += concat("<g class='toggle'>", rect("pad", toggle, 6), "<path d='M", whole(toggle.center().x() - 5), ' ',
                        whole(toggle.center().y()), "h10m-5-5v10'/></g>");
    }

    void addFrame(const Box& box, const QRectF& body) {
        const BoxText words = textOf(m_colouring, box.item);
        const QString title = elided(words.title, Face::Title, body.width() - 2 * textInset);
        const double end = 2 * textInset + widthOf(title, Face::Title);
        m_svg += rect("body", body, 9) + text("title", {textInset, headerHeight / 2}, title);
        m_svg += text("detail", {end, headerHeight / 2}, detailOf(box, words.detail, body.width() - end - textInset));
    }

    void addBadges(const Box& box, const QRectF& body) {
        const Tone& tone = m_colouring[box.item];
        const auto words = [&](std::uint32_t count) {
            return m_outline[box.item].isGroup() ? QString::number(count) : QStringLiteral("!");
        };
        double right = body.right() + 5;
        if (tone.errors > 0) {
            m_svg += pill("badge error", right, -2, 16, words(tone.errors));
            right -= 1.1 * widthOf(words(tone.errors), Face::Small) + 14;
        }
        if (tone.warnings > 0) {
            m_svg += pill("badge warning", right, -2, 16, words(tone.warnings));
        }
    }

    /// Stubs for the edges that cross the border of its group, its constants, and the edges that are not drawn.
    void addAttachments(const Box& box, const QRectF& body) {
        const Item& item = m_outline[box.item];
        const long x = whole(box.stubX() - box.rect.left());
        for (const auto& [isThere, top] :
             {std::pair(item.hasOuterInput && !m_led.contains({box.item, true}), -9.0),
              std::pair(item.hasOuterOutput && !m_led.contains({box.item, false}), body.bottom())}) {
            if (isThere) {
                m_svg += concat("<path class='stub' d='M", x, ' ', whole(top), "v5h-2l2 3 2-3h-2'/>");
            }
        }
        for (std::size_t i = 0; i < std::min(m_outline.tuckedInto(box.item).size(), maxDots); ++i) {
            m_svg += concat("<circle class='dot' cx='", whole(box.dot(i).x() - box.rect.left()), "' r='3'/>");
        }
        if (const std::uint32_t aside = box.linksInAside + box.linksOutAside; aside > 0) {
            const QString words = QString::fromStdString(counted(aside, "more edge"));
            m_svg += pill("aside", 1.1 * widthOf(words, Face::Small) + 4, body.bottom() + 5, 14, words);
        }
    }

    const Picture& m_picture;
    const Outline& m_outline;
    const Colouring& m_colouring;
    const IdVector<ItemId, ReportView::BoxId>& m_boxOf;
    QPointF m_origin;
    /// The boxes that a lead of this sheet enters, or leaves.
    std::set<std::pair<ItemId, bool>> m_led;
    std::string m_svg;
};

} // namespace

ReportView::Category reportCategory(const Category& category) {
    const std::string label = category.label.toStdString();
    return {.label = label,
            .look = lookOf(category),
            .colour = category.colour.isValid() ? category.colour.name().toStdString() : "",
            .tag = category.isCluster                          ? category.mark.toStdString()
                   : category.look == Category::Look::Coloured ? "jit"
                                                               : "",
            .isCluster = category.isCluster};
}

ReportView::Sheet sheetOf(const Picture& picture, std::span<const Box* const> groups,
                          const IdVector<ItemId, ReportView::BoxId>& boxOf) {
    QRectF bounds;
    for (const Box& box : picture.scene->childrenOf(*groups.front())) {
        bounds |= box.rect;
    }
    for (const Wire& wire : groups.front()->wires) {
        bounds |= wire.bounds;
    }
    bounds.adjust(-margin, -margin, margin, margin);
    return {int(std::ceil(bounds.width())), int(std::ceil(bounds.height())),
            SheetWriter(picture, boxOf, bounds.topLeft()).write(groups)};
}

} // namespace jitscope
