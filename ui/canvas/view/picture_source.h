#pragma once

#include "ui/canvas/scene/picture_request.h"
#include "ui/document/background_job.h"
#include "ui/layout/layout_cache.h"

namespace jitscope {

/// Keeps a picture up to date with a request, in the background: first without its shapes, then with them.
class PictureSource : public QObject {
    Q_OBJECT

public:
    explicit PictureSource(QObject* parent = nullptr);

    /// Change it, then call update(). Once a picture is built, `open` is as in the picture and `revealed` is empty.
    PictureRequest request;

    void update();
    /// Drops the picture and the work under way.
    void clear();
    [[nodiscard]] const Picture& picture() const { return m_picture; }
    [[nodiscard]] bool isBusy() const { return m_job.isRunning(); }

signals:
    void built();
    void busyChanged(bool busy);
    void trouble(const QString& message);

private:
    void adopt(const Picture& picture);

    BackgroundJob m_job;
    std::shared_ptr<LayoutCache> m_cache = std::make_shared<LayoutCache>();
    Picture m_picture;
};

} // namespace jitscope
