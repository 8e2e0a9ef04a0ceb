#pragma once

#include "engine/graph/basics/notice.h"

#include <QColor>

#include <cstddef>
#include <string_view>

class QPalette;

namespace jitscope {

/// The colours of the graph picture. Panels take theirs from here so that they match.
struct Theme {
    bool isDark = false;
    QColor background;
    QColor text;
    QColor faintText;
    QColor edge;
    QColor outline;
    /// The fill of a node that has no colour of its own.
    QColor plain;
    QColor selection;
    QColor highlight;
    QColor error;
    QColor warning;
    QColor remark;

    static const Theme& light();
    static const Theme& dark();
    /// The one that suits the palette's window colour.
    static const Theme& of(const QPalette& palette);

    [[nodiscard]] QColor severity(Severity level) const;
    /// The soft fill, fit to carry text, that goes with a strong colour.
    [[nodiscard]] QColor tint(const QColor& strong) const;
    bool operator==(const Theme&) const = default;
};

/// Strong colours for categories, which suit both themes. They stay apart under the common kinds of colour blindness,
/// the earlier ones most. The index wraps around.
inline constexpr std::size_t categoryColourCount = 10;
QColor categoryColour(std::size_t index);
/// From cool at 0 to hot at 1.
QColor heatColour(double fraction);
/// `from` moved towards `to` by a fraction from 0 to 1.
QColor blend(const QColor& from, const QColor& to, double fraction);

} // namespace jitscope
