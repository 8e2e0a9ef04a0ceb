#pragma once

#include "ui/canvas/outline/view_options.h"
#include "ui/document/background_job.h"
#include "ui/window/window_context.h"

#include <QList>

#include <filesystem>
#include <functional>

class QAction;
class QMenu;

namespace jitscope {

struct Banner;

/// Writes the annotated model, Python code, reports and pictures. The extension decides the format.
class ExportActions : public QObject {
    Q_OBJECT

public:
    explicit ExportActions(const WindowContext& context);

    void addTo(QMenu& menu) const;
    [[nodiscard]] QAction* modelAction() const { return m_actions.front(); }

private:
    struct Request {
        std::filesystem::path path;
        PictureExtent extent = PictureExtent::WholeGraph;
        bool overwrite = false;
        std::function<void()> chooseAgain;
    };

    void chooseModelFile();
    void chooseFile(const QString& title, const QString& suffix, const QStringList& filters,
                    PictureExtent extent = PictureExtent::WholeGraph);
    void write(const Request& request);
    /// The worker's part of a request. Throws an Error.
    [[nodiscard]] std::function<Banner(const Job&)> writerFor(const Request& request) const;
    void askToOverwrite(Request request, const QString& loss);
    void announce(const Banner& banner) const;
    void fail(const QString& message) const;

    WindowContext m_context;
    QList<QAction*> m_actions;
    QAction* m_recordClusters;
    BackgroundJob m_job{this};
};

} // namespace jitscope
