#include "ui/canvas/view/breadcrumbs.h"

#include "engine/graph/basics/text.h"
#include "ui/canvas/colours/theme.h"
#include "ui/canvas/outline/focus.h"
#include "ui/canvas/scene/labels.h"
#include "ui/document/qt_text.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QResizeEvent>
#include <QToolButton>

namespace jitscope {
namespace {

constexpr int maxCrumbText = 200;
/// What a crumb needs besides its text.
constexpr int crumbPadding = 38;

QString titleOfRoot(ViewMode mode) {
    return mode == ViewMode::Written   ? Breadcrumbs::tr("As written")
           : mode == ViewMode::Running ? Breadcrumbs::tr("As TensorFlow runs it")
                                       : Breadcrumbs::tr("Clusters");
}

QString titleOfFocus(const Outline& outline) {
    const std::size_t count = outline[Outline::root].children.size();
    const ShownId subject = outline.shown().shownOf(outline.focus()->subject);
    if (!subject) {
        return Breadcrumbs::tr("Focus on %1").arg(toQt(counted(count, "node")));
    }
    return Breadcrumbs::tr("Focus on %1").arg(displayText(outline[outline.itemOf(subject)].label));
}

} // namespace

Breadcrumbs::Breadcrumbs(QAction* back, QAction* forward, const QList<QAction*>& waysOutOfFocus, QWidget* parent)
    : QWidget(parent), m_trail(new QHBoxLayout), m_focusBar(new QWidget(this)), m_focusTitle(new QLabel(m_focusBar)) {
    setAccessibleName(tr("Breadcrumbs"));
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setFixedHeight(fontMetrics().height() + 14);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(4, 1, 4, 2);
    row->setSpacing(0);
    for (QAction* action : {back, forward}) {
        auto* button = new QToolButton(this);
        action->setIconText(action == back ? QStringLiteral("←") : QStringLiteral("→"));
        action->setToolTip(action == back ? tr("Back") : tr("Forward"));
        button->setDefaultAction(action);
        button->setToolButtonStyle(Qt::ToolButtonTextOnly);
        button->setAutoRaise(true);
        button->setAccessibleName(action->toolTip());
        row->addWidget(button);
    }
    row->addSpacing(6);
    row->addLayout(m_trail);
    row->addWidget(m_focusBar, 1);
    row->addStretch();

    auto* focusRow = new QHBoxLayout(m_focusBar);
    focusRow->setContentsMargins({});
    for (QAction* action : waysOutOfFocus) {
        const QString key = action->shortcut().toString(QKeySequence::NativeText);
        auto* button = new QPushButton(key.isEmpty() ? action->iconText() : tr("%1 (%2)").arg(action->iconText(), key),
                                       m_focusBar);
        button->setAccessibleName(action->iconText());
        button->setToolTip(action->statusTip());
        button->setFocusPolicy(Qt::TabFocus);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        focusRow->addWidget(button);
    }
    m_focusTitle->setTextFormat(Qt::PlainText);
    m_focusTitle->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    focusRow->addWidget(m_focusTitle, 1);
    m_focusBar->hide();
}

void Breadcrumbs::setTrail(const std::shared_ptr<const Outline>& outline, ItemId innermost) {
    if (outline != m_outline.lock() || !outline || innermost != m_innermost) {
        m_outline = outline;
        m_innermost = innermost;
        rebuild();
    }
}

void Breadcrumbs::rebuild() {
    while (const std::unique_ptr<QLayoutItem> item{m_trail->takeAt(0)}) {
        // One of them may be in the middle of its click.
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    const std::shared_ptr<const Outline> outline = m_outline.lock();
    m_focusBar->setVisible(outline && outline->focus());
    if (!outline) {
        return;
    }
    if (outline->focus()) {
        m_focusTitle->setText(titleOfFocus(*outline));
        return;
    }
    const auto addCrumb = [&](int position, ItemId id, const QString& text) {
        auto* button = new QToolButton(this);
        button->setText(withoutMnemonics(text));
        button->setAutoRaise(true);
        button->setToolTip(id == Outline::root ? tr("Show the whole graph") : plainToolTip(fullNameOf(*outline, id)));
        connect(button, &QToolButton::clicked, this, [this, id] { emit chosen(id); });
        m_trail->insertWidget(position, button);
        button->show();
    };
    const auto addSeparator = [&](const QString& text) {
        auto* label = new QLabel(text, this);
        label->setForegroundRole(QPalette::PlaceholderText);
        m_trail->insertWidget(1, label);
        label->show();
    };
    const QString rootTitle = titleOfRoot(outline->shown().mode());
    addCrumb(0, Outline::root, rootTitle);
    int room = width() - 80 - fontMetrics().horizontalAdvance(rootTitle) - crumbPadding;
    for (ItemId id = m_innermost; id && id != Outline::root; id = (*outline)[id].parent) {
        const QString text = fontMetrics().elidedText(textOf(*outline, id).title, Qt::ElideMiddle, maxCrumbText);
        room -= fontMetrics().horizontalAdvance(text) + crumbPadding;
        if (room < 0) {
            addSeparator(QStringLiteral(" › … "));
            break;
        }
        addCrumb(1, id, text);
        addSeparator(QStringLiteral("›"));
    }
}

void Breadcrumbs::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.background);
    painter.fillRect(0, height() - 1, width(), 1, blend(theme.background, theme.outline, 0.35));
}

/// Showing a crumb can resize the bar, in the middle of a rebuild.
void Breadcrumbs::resizeEvent(QResizeEvent* event) {
    if (event->size().width() != event->oldSize().width()) {
        QMetaObject::invokeMethod(this, &Breadcrumbs::rebuild, Qt::QueuedConnection);
    }
}

} // namespace jitscope
