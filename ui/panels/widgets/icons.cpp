#include "ui/panels/widgets/icons.h"

#include "ui/canvas/colours/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QSvgRenderer>

namespace jitscope {
namespace {

/// Draws on demand, so that it stays sharp at any scale.
class DrawnIcon : public QIconEngine {
public:
    using Colour = std::function<QColor(QIcon::Mode, QIcon::State)>;

    /// An empty name draws a swatch.
    DrawnIcon(QString name, Colour colour) : m_name(std::move(name)), m_colour(std::move(colour)) {}

    [[nodiscard]] QIconEngine* clone() const override { return new DrawnIcon(m_name, m_colour); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        const int side = std::min(rect.width(), rect.height());
        QRect square(0, 0, side, side);
        square.moveCenter(rect.center());
        painter->drawPixmap(square, pixmap(square.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        const QColor colour = m_colour(mode, state);
        const QString key = QString("icon %1 %2 %3 %4").arg(m_name, colour.name()).arg(size.width()).arg(size.height());
        QPixmap result;
        if (size.isEmpty() || QPixmapCache::find(key, &result)) {
            return result;
        }
        result = QPixmap(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        draw(painter, result.rect(), colour);
        painter.end();
        QPixmapCache::insert(key, result);
        return result;
    }

private:
    void draw(QPainter& painter, const QRectF& rect, const QColor& colour) const {
        if (m_name.isEmpty()) {
            const qreal margin = rect.width() / 8;
            painter.setRenderHint(QPainter::Antialiasing);
            painter.setPen(Qt::NoPen);
            painter.setBrush(colour);
            painter.drawRoundedRect(rect.adjusted(margin, margin, -margin, -margin), margin * 1.5, margin * 1.5);
        } else if (QFile file(":/icons/" + m_name + ".svg"); file.open(QFile::ReadOnly)) {
            QSvgRenderer(file.readAll().replace("currentColor", colour.name().toLatin1())).render(&painter, rect);
        }
    }

    QString m_name;
    Colour m_colour;
};

QColor inkColour(QIcon::Mode mode, QIcon::State state) {
    const QPalette palette = QApplication::palette();
    if (mode == QIcon::Disabled) {
        return palette.color(QPalette::Disabled, QPalette::Text);
    }
    return palette.color(state == QIcon::On ? QPalette::Link : QPalette::Text);
}

} // namespace

QIcon icon(const QString& name) { return QIcon(new DrawnIcon(name, inkColour)); }

QIcon severityIcon(Severity severity) {
    static constexpr std::array names{"error", "warning", "remark"};
    return QIcon(new DrawnIcon(names.at(static_cast<std::size_t>(severity)), [severity](QIcon::Mode, QIcon::State) {
        return Theme::of(QApplication::palette()).severity(severity);
    }));
}

QIcon swatchIcon(const QColor& colour) {
    return QIcon(new DrawnIcon({}, [colour](QIcon::Mode, QIcon::State) { return colour; }));
}

} // namespace jitscope
