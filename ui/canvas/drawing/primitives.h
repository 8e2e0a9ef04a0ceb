#pragma once

#include "ui/canvas/colours/categories.h"
#include "ui/canvas/colours/theme.h"
#include "ui/layout/layout.h"

#include <QRectF>

class QPainter;
class QPen;

/// Strokes that the picture, the marks on top of it and the legend share.
namespace jitscope {

/// A line with an arrowhead at its end, or without one for a length of 0.
void drawRoute(QPainter& painter, const Route& route, const QPen& pen, double arrowLength);

/// The colour of a category in bars, dots and boxes that are too small for text.
QColor solidOf(const Category& category, const Theme& theme);
/// A box in the look of a category.
void drawSwatch(QPainter& painter, const QRectF& rect, double radius, const Category& category, const Theme& theme);
/// Two fills, which is several times faster than a fill and a stroke.
void drawBordered(QPainter& painter, const QRectF& rect, double radius, const QColor& fill, const QColor& border,
                  double borderWidth = 1.2);

/// Just inside a widget that has the keyboard focus.
void drawFocusFrame(QPainter& painter, const QRectF& rect, const Theme& theme);

} // namespace jitscope
