#include "ui/canvas/view/backdrop.h"

#include <QPainter>

namespace jitscope {

Backdrop::Painted Backdrop::paint(const Look& look) {
    const QSizeF size = look.frame.camera.viewport * look.pixelRatio;
    QImage image(QSize(int(std::ceil(size.width())), int(std::ceil(size.height()))).expandedTo({1, 1}),
                 QImage::Format_RGB32);
    image.setDevicePixelRatio(look.pixelRatio);
    QPainter painter(&image);
    paintFrame(painter, look.frame);
    painter.end();
    return {look, std::move(image)};
}

void Backdrop::setFrame(Frame frame, double pixelRatio) {
    Look look{std::move(frame), pixelRatio};
    if (look == m_wanted) {
        return;
    }
    if (look.frame.picture != m_wanted.frame.picture) {
        releaseInBackground(std::make_shared<Look>(std::move(m_wanted)));
    }
    m_wanted = std::move(look);
    m_isQuick = isQuickToPaint(m_wanted.frame);
    if (m_isQuick) {
        m_job.cancel();
    } else if (!m_job.isRunning()) {
        startPainting();
    }
}

// A running job is left to finish, or a long drag would never get a new frame.
void Backdrop::startPainting() {
    m_job.start([this, look = m_wanted](const Job&) {
        return [this, painted = paint(look)] {
            adopt(painted);
            if (!isSharp()) {
                startPainting();
            }
            emit repainted();
        };
    });
}

void Backdrop::adopt(Painted painted) {
    std::swap(m_painted, painted);
    if (painted.look.frame.picture != m_painted.look.frame.picture) {
        releaseInBackground(std::make_shared<Painted>(std::move(painted)));
    }
}

void Backdrop::draw(QPainter& painter, bool mustBeSharp) {
    if (m_painted.image.isNull() ? m_isQuick || mustBeSharp
                                 : m_painted.look != m_wanted && (m_isQuick || mustBeSharp)) {
        m_job.cancel();
        adopt(paint(m_wanted));
    }
    const Frame& painted = m_painted.look.frame;
    const Camera& camera = m_wanted.frame.camera;
    if (m_painted.look == m_wanted) {
        painter.drawImage(QPoint(), m_painted.image);
        return;
    }
    painter.fillRect(QRectF(QPointF(), camera.viewport), m_wanted.frame.picture.theme->background);
    if (painted.picture.scene != m_wanted.frame.picture.scene) {
        painter.drawImage(QPoint(), m_painted.image);
    } else if (painted.camera.zoom == camera.zoom) {
        painter.drawImage(camera.toScreen(painted.camera.visible().topLeft()).toPoint(), m_painted.image);
    } else if (camera.zoom < 20 * painted.camera.zoom) {
        painter.drawImage(camera.toScreen(painted.camera.visible()), m_painted.image);
    }
}

} // namespace jitscope
