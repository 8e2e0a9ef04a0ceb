#include "ui/window/appearance.h"

#include "ui/canvas/colours/theme.h"

#include <QApplication>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

namespace jitscope {
namespace {

/// Fusion with more air in lists, and with check boxes that show in a dark theme too.
class Style : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                           const QWidget* widget) const override {
        return QProxyStyle::sizeFromContents(type, option, size, widget) + QSize(0, type == CT_ItemViewItem ? 5 : 0);
    }

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* result) const override {
        if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText) {
            return 0;
        }
        return hint == SH_Menu_Scrollable ? 1 : QProxyStyle::styleHint(hint, option, widget, result);
    }

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        if (element == PE_IndicatorCheckBox || element == PE_IndicatorItemViewItemCheck) {
            drawCheckBox(*option, *painter);
        } else if (element != PE_FrameTabBarBase) {
            QProxyStyle::drawPrimitive(element, option, painter, widget);
        }
    }

private:
    static void drawCheckBox(const QStyleOption& option, QPainter& painter) {
        const QPalette palette = QApplication::palette();
        const bool isOn = option.state.testFlag(State_On);
        const QColor accent = palette.color(option.state.testFlag(State_Enabled) ? QPalette::Link : QPalette::Mid);
        const bool hasFocus = option.state.testFlag(State_HasFocus);
        const QRectF box = QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5);
        const auto at = [&](double x, double y) { return box.topLeft() + QPointF(x * box.width(), y * box.height()); };
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(isOn || hasFocus ? accent : palette.color(QPalette::PlaceholderText));
        painter.setBrush(isOn ? accent : palette.color(QPalette::Base));
        painter.drawRoundedRect(box, 3, 3);
        if (isOn) {
            painter.setPen(QPen(palette.base(), 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
            painter.drawPolyline(QPolygonF({at(0.25, 0.52), at(0.43, 0.7), at(0.76, 0.32)}));
        }
        painter.restore();
    }
};

QPalette paletteFor(const Theme& theme) {
    const auto pick = [&](const char* light, const char* dark) { return QColor(theme.isDark ? dark : light); };
    const QColor window = pick("#f3f4f6", "#272a30");
    const QColor text = pick("#1d2129", "#e3e5e9");
    const QColor accent = pick("#1f62d0", "#74a9ff");
    const QColor base = pick("#ffffff", "#1f2126");
    QPalette palette(pick("#fafafb", "#353941"), window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText,
                            QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(text, window, 0.6));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::AlternateBase, window);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::PlaceholderText, pick("#626a77", "#9ba2ae"));
    palette.setColor(QPalette::Link, accent);
    palette.setColor(QPalette::LinkVisited, accent);
    palette.setColor(QPalette::Highlight, blend(base, accent, theme.isDark ? 0.32 : 0.2));
    palette.setColor(QPalette::Mid, pick("#d3d7de", "#434852"));
    palette.setColor(QPalette::Midlight, pick("#e4e7ec", "#363a42"));
    palette.setColor(QPalette::BrightText, theme.error);
    return palette;
}

QString styleSheetFor(const QPalette& palette) {
    QString sheet = R"(
        QMenuBar { background: @window; }
        QMenuBar::item { padding: 4px 9px; border-radius: 4px; }
        QMenuBar::item:selected { background: @hover; }
        QMenu { border: 1px solid @line; }
        QToolBar { background: @window; border: none; padding: 3px 4px; spacing: 1px; }
        QToolBar#Main { border-bottom: 1px solid @line; padding: 3px 6px 4px 6px; }
        jitscope--HeaderBar { background: @base; border-bottom: 1px solid @line; }
        jitscope--HeaderBar QPushButton { padding: 3px 12px; }
        QToolBar::separator { background: @line; width: 1px; margin: 5px 6px; }
        QToolButton { border: 1px solid transparent; border-radius: 5px; padding: 3px; }
        QToolButton:hover, QToolButton:open { background: @hover; }
        QToolButton:checked, QToolButton:pressed { background: @selected; }
        QToolButton:focus { border-color: @accent; }
        QToolButton[opensMenu="true"] { padding-right: 15px; }
        QToolButton::menu-indicator { subcontrol-position: center right; right: 3px; width: 8px; }
        QPushButton { background: @button; border: 1px solid @line; border-radius: 5px; padding: 5px 14px; }
        QPushButton:hover { background: @hover; }
        QPushButton:pressed { background: @selected; }
        QPushButton:default, QPushButton:focus { border-color: @accent; outline: none; }
        QLineEdit, QPlainTextEdit { background: @base; border: 1px solid @line; border-radius: 5px; }
        QLineEdit { padding: 2px 3px; }
        QLineEdit:focus, QPlainTextEdit:focus { border-color: @accent; }
        QAbstractItemView QLineEdit { padding: 0; border-radius: 0; }
        QMainWindow::separator { background: @line; width: 1px; height: 1px; }
        QSplitter::handle { background: @line; width: 1px; height: 1px; }
        QTabBar::tab { background: transparent; color: @faint; padding: 6px 8px 5px 8px; border-bottom: 2px solid transparent; }
        QTabBar::tab:hover { color: @text; }
        QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
        QHeaderView::section { background: @base; color: @faint; border: none; border-bottom: 1px solid @hover; padding: 3px 4px; }
        jitscope--RowView, QUndoView { background: @base; border: none; padding: 0 3px 0 6px; }
        QScrollArea QScrollBar { background: @window; }
        QStatusBar { border-top: 1px solid @line; }
        QStatusBar::item { border: none; }
        QProgressBar { background: @line; border: none; border-radius: 3px; max-height: 6px; }
        QProgressBar::chunk { background: @accent; border-radius: 3px; }
        QScrollBar { background: @base; border: none; }
        QScrollBar:vertical { width: 11px; }
        QScrollBar:horizontal { height: 11px; }
        QScrollBar::handle { background: @line; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 7px; }
        QScrollBar::handle:hover { background: @faint; }
        QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
        QScrollBar::add-page, QScrollBar::sub-page { background: none; }
        QToolTip { background: @base; color: @text; border: 1px solid @line; padding: 3px; }
        QLabel[isHeading="true"] { font-weight: 600; }
        QFrame[isCard="true"] { background: @base; border: 1px solid @faint; border-radius: 7px; }
    )";
    const std::initializer_list<std::pair<const char*, QPalette::ColorRole>> names{
        {"@window", QPalette::Window},
        {"@base", QPalette::Base},
        {"@button", QPalette::Button},
        {"@text", QPalette::Text},
        {"@faint", QPalette::PlaceholderText},
        {"@line", QPalette::Mid},
        {"@hover", QPalette::Midlight},
        {"@selected", QPalette::Highlight},
        {"@accent", QPalette::Link}};
    for (const auto& [name, role] : names) {
        sheet.replace(name, palette.color(role).name());
    }
    return sheet;
}

} // namespace

void applyAppearance(Appearance appearance) {
    // Once our own palette is set, the system's is out of reach.
    static const bool systemIsDark = [] {
        const bool isDark = Theme::of(QApplication::palette()).isDark;
        QApplication::setStyle(new Style);
        return isDark;
    }();
    const bool isDark = appearance == Appearance::System ? systemIsDark : appearance == Appearance::Dark;
    const QPalette palette = paletteFor(isDark ? Theme::dark() : Theme::light());
    if (const QString sheet = styleSheetFor(palette); sheet != qApp->styleSheet()) {
        QApplication::setPalette(palette);
        qApp->setStyleSheet(sheet);
    }
}

} // namespace jitscope
