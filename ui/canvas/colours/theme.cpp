#include "ui/canvas/colours/theme.h"

#include <QPalette>

#include <algorithm>
#include <array>

namespace jitscope {

const Theme& Theme::light() {
    static const Theme theme{.isDark = false,
                             .background = QColor(0xfbfbfd),
                             .text = QColor(0x1c2230),
                             .faintText = QColor(0x5a6373),
                             .edge = QColor(0x8690a2),
                             .outline = QColor(0xa9b1bf),
                             .plain = QColor(0xffffff),
                             .selection = QColor(0x1a56f0),
                             .highlight = QColor(0xb517c9),
                             .error = QColor(0xd12435),
                             .warning = QColor(0xb26205),
                             .remark = QColor(0x3572b8)};
    return theme;
}

const Theme& Theme::dark() {
    static const Theme theme{.isDark = true,
                             .background = QColor(0x15181e),
                             .text = QColor(0xe9ecf2),
                             .faintText = QColor(0xa8b1c0),
                             .edge = QColor(0x78839a),
                             .outline = QColor(0x596377),
                             .plain = QColor(0x272c37),
                             .selection = QColor(0x8ab8ff),
                             .highlight = QColor(0xf08cff),
                             .error = QColor(0xff6b76),
                             .warning = QColor(0xf2b040),
                             .remark = QColor(0x7db2ee)};
    return theme;
}

const Theme& Theme::of(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128 ? dark() : light();
}

QColor Theme::severity(Severity level) const {
    return level == Severity::Error ? error : level == Severity::Warning ? warning : remark;
}

QColor Theme::tint(const QColor& strong) const {
    return blend(isDark ? background : plain, strong, isDark ? 0.3 : 0.2);
}

QColor categoryColour(std::size_t index) {
    // The first six are from Okabe and Ito's set for colour-blind readers; the others differ from them in lightness.
    static constexpr std::array<QRgb, categoryColourCount> colours{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9,
                                                                   0xd55e00, 0x7048c8, 0xc9c92e, 0x9c3060, 0x6fd6bd};
    return colours[index % colours.size()];
}

QColor heatColour(double fraction) {
    static constexpr std::array<QRgb, 4> stops{0x6f9fd0, 0xe8c547, 0xee7b22, 0xc4162f};
    const double position = std::clamp(fraction, 0.0, 1.0) * double(stops.size() - 1);
    const std::size_t below = std::min(std::size_t(position), stops.size() - 2);
    return blend(stops[below], stops[below + 1], position - double(below));
}

QColor blend(const QColor& from, const QColor& to, double fraction) {
    const auto mix = [&](int a, int b) { return qRound(a + (b - a) * fraction); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

} // namespace jitscope
