#pragma once

#include "ui/canvas/picture.h"
#include "ui/document/background_job.h"
#include "ui/layout/layouter.h"

namespace jitscope {

struct PictureRequest {
    ColourSource colours;
    ViewMode mode = ViewMode::Written;
    /// Null for the first view, which depends on `viewport`.
    std::shared_ptr<const OpenGroups> open;
    QSizeF viewport;
    /// Painted nodes whose groups are to be opened as well.
    std::vector<NodeId> revealed;
    bool tucksConstants = true;
    bool showsControlEdges = true;
    bool showsShapes = true;

    /// For a picture of an analysis that has no earlier one.
    static PictureRequest of(std::shared_ptr<const Analysis> analysis);
};

/// Makes only the parts that `previous` does not have. Shapes are worked out on the last try alone.
Picture buildPicture(const PictureRequest& request, const Picture& previous, Layouter& layouter, const Job& job = {});

/// Keeps a picture up to date with a request, in the background: first a quick one, then the finished one.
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
    void start(LayoutEffort effort);

    BackgroundJob m_job;
    std::shared_ptr<LayoutCache> m_cache = std::make_shared<LayoutCache>();
    Picture m_picture;
    bool m_hasReportedGraphviz = false;
};

} // namespace jitscope
