#pragma once

#include "ui/document/background_job.h"
#include "ui/document/document.h"

#include <QTimer>
#include <QWidget>

namespace jitscope {

/// The contents of a dock. It does its work only while it can be seen, and once for a burst of changes.
class Panel : public QWidget {
    Q_OBJECT

public:
    /// A dock behind another's tab still counts as visible to Qt, so its owner has to say.
    void setOnScreen(bool onScreen);
    [[nodiscard]] bool isOnScreen() const { return m_isOnScreen; }
    /// Whether it shows the document as it is, or is off screen.
    [[nodiscard]] bool isUpToDate() const;

signals:
    /// It has something to show that the user asked for elsewhere.
    void attentionWanted();

protected:
    explicit Panel(Document& document);

    struct Parts {
        QWidget* above = nullptr;
        QWidget* body = nullptr;
        QWidget* below = nullptr;
    };
    /// Stacks the parts from edge to edge. The body takes the spare height.
    void arrange(const Parts& parts);

    /// Asks for a call of refresh(), and drops what the job was preparing.
    void invalidate();
    virtual void refresh() = 0;

    /// For a row that stands for all of its related nodes.
    void selectAndReveal(const Spotlight& spotlight) const;

    [[nodiscard]] Document& document() const { return m_document; }
    /// For preparing what refresh() shows.
    [[nodiscard]] BackgroundJob& job() { return m_job; }

private:
    Document& m_document;
    BackgroundJob m_job{this};
    QTimer m_soon;
    bool m_isOnScreen = true;
    bool m_isStale = true;
};

} // namespace jitscope
