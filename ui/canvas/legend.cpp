#include "ui/canvas/legend.h"

#include "engine/graph/basics/text.h"
#include "ui/canvas/box_painter.h"
#include "ui/canvas/drawing.h"
#include "ui/document/qt_text.h"

#include <QMenu>
#include <QMouseEvent>
#include <QPainter>

namespace jitscope {
namespace {

constexpr double swatchWidth = 20;
constexpr double entryGap = 16;
constexpr std::size_t maxOffered = 30;

QString labelOf(const Category& category) { return elided(category.label, Face::Detail, 200); }

QString sizeText(std::size_t size) { return size > 0 ? toQt(counted(size, "op")) : QString(); }

double entryWidth(const QString& label, const QString& size) {
    return swatchWidth + widthOf(label, Face::Detail) + (size.isEmpty() ? 0 : 5 + widthOf(size, Face::Small)) +
           entryGap;
}

void drawEntrySwatch(QPainter& painter, const QRectF& rect, const Category& category, const Theme& theme) {
    if (category.look == Category::Look::Coloured) {
        drawBordered(painter, rect, 3, category.colour, category.colour);
    } else {
        drawSwatch(painter, rect, 3, category, theme);
    }
}

/// What does not run is the first to go, and the plain entry, which says the most, the last.
std::vector<CategoryId> chooseEntries(const Colouring& colouring, std::span<const CategoryId> all, double room) {
    std::vector<CategoryId> chosen;
    for (const auto look : {Category::Look::Plain, Category::Look::Coloured, Category::Look::Ghost}) {
        for (const CategoryId id : all) {
            if (colouring[id].look == look) {
                room -= entryWidth(labelOf(colouring[id]), sizeText(colouring.sizeOf(id)));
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

std::vector<LegendEntry> paintLegend(QPainter& painter, const Picture& picture, const QRectF& row) {
    const Colouring& colouring = *picture.colouring;
    const Theme& theme = *picture.theme;
    BoxPainter boxes(painter, picture, 1);
    painter.setRenderHint(QPainter::Antialiasing);
    const double y = row.center().y();

    double right = row.right();
    const Tone& whole = colouring[Outline::root];
    for (const bool isError : {false, true}) {
        if (const std::uint32_t count = isError ? whole.errors : whole.warnings; count > 0 && row.width() > 520) {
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
    const auto drawWords = [&](const QString& label, const QString& size) {
        boxes.drawText({x + swatchWidth, y}, label, Face::Detail, theme.text);
        boxes.drawText({x + swatchWidth + widthOf(label, Face::Detail) + 5, y + 0.4}, size, Face::Small,
                       theme.faintText);
        x += entryWidth(label, size);
    };
    std::vector<CategoryId> all(colouring.legend().begin(), colouring.legend().end());
    // Clusters that outnumber the colours, or do not all fit, share one entry.
    const auto isCluster = [&](CategoryId id) { return colouring[id].isCluster; };
    const auto clusterCount = std::size_t(std::ranges::count_if(all, isCluster));
    if (clusterCount > categoryColourCount ||
        (clusterCount > 2 &&
         std::size_t(std::ranges::count_if(chooseEntries(colouring, all, right - x - 80), isCluster)) < clusterCount)) {
        std::size_t ops = 0;
        std::set<QRgb> colours;
        for (const CategoryId id : all) {
            if (isCluster(id) && colours.insert(colouring[id].colour.rgb()).second) {
                painter.fillRect(QRectF(x, y - 6, 5, 12), colouring[id].colour);
                x += 5;
            }
            ops += isCluster(id) ? colouring.sizeOf(id) : 0;
        }
        LegendEntry& shared = entries.emplace_back(LegendEntry{.isFolded = true});
        std::ranges::copy_if(all, std::back_inserter(shared.categories), isCluster);
        std::erase_if(all, isCluster);
        x -= 14;
        drawWords(toQt(counted(clusterCount, "cluster")), sizeText(ops));
        shared.rect = QRectF(row.topLeft(), QPointF(x - entryGap, row.bottom()));
    }
    std::vector<CategoryId> chosen = chooseEntries(colouring, all, right - x);
    if (chosen.size() < all.size()) {
        chosen = chooseEntries(colouring, all, right - x - 80);
    }
    for (const CategoryId id : chosen) {
        const QString label = labelOf(colouring[id]);
        const QString size = sizeText(colouring.sizeOf(id));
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

Legend::Legend(QWidget* parent) : QWidget(parent) {
    setFixedHeight(legendHeight);
    setAccessibleName(tr("Legend"));
    setToolTip(tr("Click an entry to highlight its nodes."));
}

void Legend::setPicture(const Picture& picture) {
    if (picture.colouring != m_picture.colouring) {
        m_entries.clear();
        // Its ids mean nothing in another colouring.
        for (QMenu* menu : findChildren<QMenu*>()) {
            menu->close();
        }
    }
    m_picture = picture;
    update();
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    m_picture.theme = &Theme::of(palette());
    const Theme& theme = *m_picture.theme;
    QPainter painter(this);
    painter.fillRect(rect(), theme.background);
    painter.fillRect(0, 0, width(), 1, blend(theme.background, theme.outline, 0.35));
    if (m_picture.colouring) {
        m_entries = paintLegend(painter, m_picture, rect());
    }
}

void Legend::mousePressEvent(QMouseEvent* event) {
    const auto entry = std::ranges::find_if(
        m_entries, [&](const LegendEntry& candidate) { return candidate.rect.contains(event->position()); });
    if (event->button() != Qt::LeftButton || entry == m_entries.end()) {
        return;
    }
    if (entry->isFolded) {
        offer(entry->categories, event->globalPosition().toPoint());
    } else {
        emit entryClicked(entry->categories.front());
    }
}

void Legend::offer(std::span<const CategoryId> categories, QPoint position) {
    const Colouring& colouring = *m_picture.colouring;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const CategoryId id : categories.first(std::min(categories.size(), maxOffered))) {
        QPixmap swatch(QSize(16, 16) * devicePixelRatioF());
        swatch.setDevicePixelRatio(devicePixelRatioF());
        swatch.fill(Qt::transparent);
        QPainter painter(&swatch);
        painter.setRenderHint(QPainter::Antialiasing);
        drawEntrySwatch(painter, {1, 2, 14, 12}, colouring[id], Theme::of(palette()));
        painter.end();
        const QString text = labelOf(colouring[id]).replace('&', "&&") + '\t' + sizeText(colouring.sizeOf(id));
        connect(menu->addAction(swatch, text), &QAction::triggered, this, [this, id] { emit entryClicked(id); });
    }
    if (categories.size() > maxOffered) {
        menu->addAction(tr("%1 more").arg(categories.size() - maxOffered))->setEnabled(false);
    }
    menu->popup(position);
}

} // namespace jitscope
