#pragma once

#include "ui/canvas/drawing/scene_painter.h"
#include "ui/document/background_job.h"

#include <QImage>

namespace jitscope {

/// The pixels of a frame. A crowded one is painted on a worker; until it arrives, the last one stands in, moved and
/// scaled to the new camera. So panning and zooming cost the GUI thread one copy of an image, whatever the graph.
class Backdrop : public QObject {
    Q_OBJECT

public:
    explicit Backdrop(QObject* parent = nullptr) : QObject(parent) {}

    void setFrame(Frame frame, double pixelRatio);
    /// With `mustBeSharp`, paints the frame on the spot if it is not there yet.
    void draw(QPainter& painter, bool mustBeSharp);

    /// Whether draw() would give the frame last set.
    [[nodiscard]] bool isSharp() const { return m_isQuick || m_painted.look == m_wanted; }
    /// The picture that draw() would give.
    [[nodiscard]] const Picture& picture() const { return (m_isQuick ? m_wanted : m_painted.look).frame.picture; }

signals:
    /// A worker has painted a frame, perhaps not the newest.
    void repainted();

private:
    struct Look {
        Frame frame;
        double pixelRatio = 1;
        bool operator==(const Look&) const = default;
    };
    struct Painted {
        Look look;
        QImage image;
    };
    static Painted paint(const Look& look);
    void startPainting();
    void adopt(Painted painted);

    Look m_wanted;
    bool m_isQuick = true;
    Painted m_painted;
    BackgroundJob m_job;
};

} // namespace jitscope
