#pragma once

#include "engine/graph/basics/ids.h"
#include "ui/document/background_job.h"
#include "ui/window/window_context.h"

#include <QList>

#include <optional>

class QAction;

namespace jitscope {

/// What can be done with the selected nodes besides painting them.
class SelectionActions : public QObject {
    Q_OBJECT

public:
    explicit SelectionActions(const WindowContext& context);

    /// Always compile, drop overrides, make a compile region, jit_compile.
    [[nodiscard]] const QList<QAction*>& editActions() const { return m_edits; }
    /// Why apart, select the cluster, copy the names.
    [[nodiscard]] const QList<QAction*>& queryActions() const { return m_queries; }

signals:
    /// The answer is in the inspector.
    void inspectorWanted();

private:
    void update();
    void setOverride(const QString& label, std::optional<bool> compile);
    void makeCompileRegion();
    void setJitCompiled(bool compile);
    void explainPair();
    void selectClusters();
    void copyNames();

    WindowContext m_context;
    QAction* m_jitCompile;
    QAction* m_whyApart;
    QList<QAction*> m_edits;
    QList<QAction*> m_queries;
    BackgroundJob m_job{this};
};

} // namespace jitscope
