#pragma once

#include "ui/canvas/scene/picture.h"

class QPainter;

namespace jitscope {

inline constexpr int legendHeight = 28;

struct LegendEntry {
    std::vector<CategoryId> categories;
    QRectF rect;
    /// "12 more" or "40 clusters", which open a menu. Any other entry has one category.
    bool isFolded = false;
};

/// Draws one row. Where it is too short, the least telling entries give way to "12 more".
std::vector<LegendEntry> paintLegend(QPainter& painter, const Picture& picture, const QRectF& row);

/// The parts of an entry: its name, its figures in full ("34% of work, 12 ops"), and its swatch.
QString labelOf(const Category& category);
QString figuresOf(const Colouring& colouring, CategoryId id);
void drawEntrySwatch(QPainter& painter, const QRectF& rect, const Category& category, const Theme& theme);

} // namespace jitscope
