#include "ui/canvas/view/legend.h"

#include "ui/canvas/drawing/primitives.h"

#include <QKeyEvent>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>

namespace jitscope {
namespace {

constexpr std::size_t maxOffered = 30;

QString describe(const Colouring& colouring) {
    QStringList entries;
    for (const CategoryId id : colouring.legend().first(std::min(colouring.legend().size(), maxOffered))) {
        const QString figures = figuresOf(colouring, id);
        entries << (figures.isEmpty() ? colouring[id].label : colouring[id].label + QStringLiteral(": ") + figures);
    }
    return entries.join(QStringLiteral("; "));
}

} // namespace

Legend::Legend(QWidget* parent) : QWidget(parent) {
    setFixedHeight(legendHeight);
    setAccessibleName(tr("Legend"));
    setFocusPolicy(Qt::TabFocus);
    setToolTip(tr("Click an entry to highlight its nodes, or press Space for a list."));
}

void Legend::setPicture(const Picture& picture) {
    if (picture.colouring != m_picture.colouring) {
        m_entries.clear();
        // Its ids mean nothing in another colouring.
        for (QMenu* menu : findChildren<QMenu*>()) {
            menu->close();
        }
        setAccessibleDescription(picture.colouring ? describe(*picture.colouring) : QString());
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
    if (hasFocus()) {
        drawFocusFrame(painter, rect(), theme);
    }
}

void Legend::keyPressEvent(QKeyEvent* event) {
    if (m_picture.colouring && (event->key() == Qt::Key_Space || event->key() == Qt::Key_Down)) {
        offer(m_picture.colouring->legend(), mapToGlobal(rect().topLeft()));
    } else {
        QWidget::keyPressEvent(event);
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
        const QString text = labelOf(colouring[id]).replace('&', "&&") + '\t' + figuresOf(colouring, id);
        connect(menu->addAction(swatch, text), &QAction::triggered, this, [this, id] { emit entryClicked(id); });
    }
    if (categories.size() > maxOffered) {
        menu->addAction(tr("%1 more").arg(categories.size() - maxOffered))->setEnabled(false);
    }
    menu->popup(position);
}

} // namespace jitscope
