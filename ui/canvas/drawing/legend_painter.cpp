#include "ui/canvas/drawing/legend_painter.h"

#include "engine/graph/basics/text.h"
#include "ui/canvas/drawing/box_painter.h"
#include "ui/canvas/drawing/primitives.h"
#include "ui/document/qt_text.h"

#include <QObject>
#include <QPainter>

namespace jitscope {
namespace {

constexpr double swatchWidth = 20;
constexpr double entryGap = 16;

double entryWidth(const QString& label, const QString& size) {
    return swatchWidth + widthOf(label, Face::Detail) + (size.isEmpty() ? 0 : 5 + widthOf(size, Face::Small)) +
           entryGap;
}

/// A scale of times needs all the room for its steps.
QString shownSize(const Colouring& colouring, CategoryId id) {
    return colouring.source().seconds || colouring.sizeOf(id) == 0 ? QString() : percentOf(colouring.shareOf(id));
}

/// What does not run is the first to go, and the plain entry, which says the most, the last.
std::vector<CategoryId> chooseEntries(const Colouring& colouring, std::span<const CategoryId> all, double room) {
    std::vector<CategoryId> chosen;
    for (const auto look : {Category::Look::Plain, Category::Look::Coloured, Category::Look::Ghost}) {
        for (const CategoryId id : all) {
            if (colouring[id].look == look) {
                room -= entryWidth(labelOf(colouring[id]), shownSize(colouring, id));
                if (room >= 0) {
                    chosen.push_back(id);
                }
            }
        }
    }
    std::ranges::stable_sort(chosen, {}, [&](CategoryId id) { return colouring[id].order; });
    return chosen;
}

} // namespace

QString labelOf(const Category& category) { return elided(category.label, Face::Detail, 200); }

QString figuresOf(const Colouring& colouring, CategoryId id) {
    return colouring.sizeOf(id) == 0 ? QString()
                                     : QObject::tr("%1 of %2, %3")
                                           .arg(percentOf(colouring.shareOf(id)), colouring.measure(),
                                                toQt(counted(colouring.sizeOf(id), "op")));
}

void drawEntrySwatch(QPainter& painter, const QRectF& rect, const Category& category, const Theme& theme) {
    if (category.look == Category::Look::Coloured) {
        drawBordered(painter, rect, 3, category.colour, category.colour);
        if (!category.isCluster) {
            painter.setFont(fontOf(Face::Small));
            painter.setPen(qGray(category.colour.rgb()) > 135 ? Qt::black : Qt::white);
            painter.drawText(rect, Qt::AlignCenter, category.mark);
        }
    } else {
        drawSwatch(painter, rect, 3, category, theme);
    }
}

std::vector<LegendEntry> paintLegend(QPainter& painter, const Picture& picture, const QRectF& row) {
    const Colouring& colouring = *picture.colouring;
    const Theme& theme = *picture.theme;
    BoxPainter boxes(painter, picture, 1);
    painter.setRenderHint(QPainter::Antialiasing);
    const double y = row.center().y();

    double right = row.right();
    const Tone& whole = colouring[Outline::root];
    for (const bool isError : {false, true}) {
        if (const std::uint32_t count = isError ? whole.errors : whole.warnings;
            count > 0 && row.width() > (colouring.source().seconds ? 1100 : 520)) {
            const QString label = isError ? QObject::tr("Blocker") : QObject::tr("Split or warning");
            const QColor colour = isError ? theme.error : theme.warning;
            right -= entryWidth(label, {});
            drawBordered(painter, {right, y - 7, 14, 14}, 7, isError ? colour : theme.tint(colour), colour);
            boxes.drawText({right + 7 - widthOf(u"!", Face::Title) * 0.4, y}, QStringLiteral("!"), Face::Title,
                           isError ? theme.background : theme.text, 0.8);
            boxes.drawText({right + swatchWidth, y}, label, Face::Detail, theme.text);
        }
    }

    std::vector<LegendEntry> entries;
    double x = row.left() + 10;
    QString heading = sourceOfTimes(colouring.source().mode);
    heading = heading.isEmpty() ? QObject::tr("Share of %1").arg(colouring.measure()) : heading;
    if (row.width() > 360 || colouring.source().seconds) {
        boxes.drawText({x, y}, heading + u':', Face::Detail, theme.text);
        x += widthOf(heading, Face::Detail) + entryGap;
    }
    const auto drawWords = [&](const QString& label, const QString& size) {
        boxes.drawText({x + swatchWidth, y}, label, Face::Detail, theme.text);
        boxes.drawText({x + swatchWidth + widthOf(label, Face::Detail) + 5, y + 0.4}, size, Face::Small, theme.text);
        x += entryWidth(label, size);
    };
    std::vector<CategoryId> all(colouring.legend().begin(), colouring.legend().end());
    // Clusters that outnumber the colours, or do not all fit, share one entry.
    const auto isCluster = [&](CategoryId id) { return colouring[id].isCluster; };
    const auto clusterCount = std::size_t(std::ranges::count_if(all, isCluster));
    if (clusterCount > categoryColourCount ||
        (clusterCount > 2 &&
         std::size_t(std::ranges::count_if(chooseEntries(colouring, all, right - x - 80), isCluster)) < clusterCount)) {
        double share = 0;
        std::set<QRgb> colours;
        for (const CategoryId id : all) {
            if (isCluster(id) && colours.insert(colouring[id].colour.rgb()).second) {
                painter.fillRect(QRectF(x, y - 6, 5, 12), colouring[id].colour);
                x += 5;
            }
            share += isCluster(id) ? colouring.shareOf(id) : 0;
        }
        LegendEntry& shared = entries.emplace_back(LegendEntry{.isFolded = true});
        std::ranges::copy_if(all, std::back_inserter(shared.categories), isCluster);
        std::erase_if(all, isCluster);
        x -= 14;
        drawWords(toQt(counted(clusterCount, "cluster")), percentOf(share));
        shared.rect = QRectF(row.topLeft(), QPointF(x - entryGap, row.bottom()));
    }
    std::vector<CategoryId> chosen = chooseEntries(colouring, all, right - x);
    if (chosen.size() < all.size()) {
        chosen = chooseEntries(colouring, all, right - x - 80);
    }
    for (const CategoryId id : chosen) {
        const QString label = labelOf(colouring[id]);
        const QString size = shownSize(colouring, id);
        drawEntrySwatch(painter, {x, y - 6, 14, 12}, colouring[id], theme);
        entries.push_back({{id}, QRectF(x, row.top(), entryWidth(label, size) - entryGap, row.height())});
        drawWords(label, size);
    }
    if (chosen.size() < all.size()) {
        std::erase_if(all, [&](CategoryId id) { return std::ranges::find(chosen, id) != chosen.end(); });
        const QString label = QObject::tr("%1 more").arg(all.size());
        boxes.drawText({x, y}, label, Face::Detail, theme.faintText);
        entries.push_back({std::move(all), QRectF(x, row.top(), widthOf(label, Face::Detail), row.height()), true});
    }
    return entries;
}

} // namespace jitscope
