#include "ui/panels/widgets/panel.h"

#include <QVBoxLayout>

namespace jitscope {

Panel::Panel(Document& document) : m_document(document) {
    m_soon.setSingleShot(true);
    connect(&m_soon, &QTimer::timeout, this, [this] {
        if (m_isOnScreen && std::exchange(m_isStale, false)) {
            refresh();
        }
    });
    connect(&m_job, &BackgroundJob::failed, &document, &Document::editRefused);
    m_soon.start();
}

void Panel::setOnScreen(bool onScreen) {
    m_isOnScreen = onScreen;
    m_soon.start();
}

bool Panel::isUpToDate() const { return !m_isOnScreen || (!m_isStale && !m_job.isRunning()); }

void Panel::arrange(const Parts& parts) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    for (QWidget* part : {parts.above, parts.body, parts.below}) {
        if (part != nullptr) {
            layout->addWidget(part, part == parts.body ? 1 : 0);
        }
    }
}

void Panel::selectAndReveal(const Spotlight& spotlight) const {
    if (!spotlight.related.empty()) {
        m_document.setSelection(spotlight.related);
    }
    m_document.reveal(spotlight);
}

void Panel::invalidate() {
    m_job.cancel();
    m_isStale = true;
    m_soon.start();
}

} // namespace jitscope
