#include "ui/window/workspace.h"

#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/icons.h"
#include "ui/panels/widgets/panel.h"

#include <QAction>
#include <QDockWidget>
#include <QLayout>
#include <algorithm>

namespace jitscope {
namespace {

Qt::DockWidgetArea areaOf(Workspace::Place place) {
    return place == Workspace::Place::Side ? Qt::RightDockWidgetArea : Qt::BottomDockWidgetArea;
}

} // namespace

Workspace::Workspace(QWidget* centre) {
    setWindowFlags(Qt::Widget);
    setCentralWidget(centre);
    setDockOptions(AllowTabbedDocks | AllowNestedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    setContextMenuPolicy(Qt::NoContextMenu);
    const auto addPlace = [this](Place place, const QString& text, const QString& keys, const QString& iconName) {
        QAction* action = makeToggle(this, text, [this, place](bool shown) { setShown(place, shown); });
        action->setShortcut(keys);
        action->setIcon(icon(iconName));
        describeAction(action);
        m_placeActions.append(action);
    };
    addPlace(Place::Side, tr("Panels at the &Side"), tr("F9"), "side_panel");
    addPlace(Place::Bottom, tr("Panels at the &Bottom"), tr("Shift+F9"), "bottom_panel");
}

void Workspace::addPanel(const QString& id, const QString& title, Place place, QWidget* panel,
                         const QString& manualPage) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(id);
    dock->setWidget(panel);
    if (panel->accessibleName().isEmpty()) {
        panel->setAccessibleName(title);
    }
    setManualPage(*dock, manualPage);
    addDockWidget(areaOf(place), dock);
    connect(dock, &QDockWidget::visibilityChanged, this, [this, dock](bool isInFront) {
        if (isInFront) {
            m_front.at(std::size_t(placeOf(dock))) = dock;
        }
        updatePlaceActions();
    });
    m_docks.push_back({dock, place});
    const auto activate = [this, panel] {
        showPanel(panel);
        panel->setFocus(Qt::ShortcutFocusReason);
    };
    m_panelActions.append(makeAction(this, title, activate,
                                     m_docks.size() <= 10 ? QString("Alt+%1").arg(m_docks.size() % 10) : QString()));
    if (auto* lazy = qobject_cast<Panel*>(panel)) {
        lazy->setOnScreen(false);
        connect(dock, &QDockWidget::visibilityChanged, lazy, &Panel::setOnScreen);
        connect(lazy, &Panel::attentionWanted, this, [this, panel] { showPanel(panel); });
    }
}

void Workspace::showPanel(QWidget* panel) {
    auto* dock = qobject_cast<QDockWidget*>(panel->parentWidget());
    const Place place = placeOf(dock);
    if (QDockWidget* front = isShown(place) ? m_front.at(std::size_t(place)) : nullptr; front != dock) {
        m_before.at(std::size_t(place)) = front;
    }
    if (dock->isHidden() && !dock->isFloating() && !isShown(place)) {
        setShown(place, true);
    }
    dock->show();
    dock->raise();
}

void Workspace::leavePanel(QWidget* panel) {
    const Place place = placeOf(qobject_cast<QDockWidget*>(panel->parentWidget()));
    if (QDockWidget* before = m_before.at(std::size_t(place))) {
        before->raise();
    } else if (place == Place::Bottom) {
        setShown(place, false);
    }
}

void Workspace::hideAtBottom(QWidget* panel) {
    if (placeOf(qobject_cast<QDockWidget*>(panel->parentWidget())) == Place::Bottom) {
        setShown(Place::Bottom, false);
    }
}

Workspace::Place Workspace::placeOf(QDockWidget* dock) const {
    return dockWidgetArea(dock) == Qt::BottomDockWidgetArea ? Place::Bottom : Place::Side;
}

void Workspace::raisePanel(QWidget* panel) {
    if (!panel->parentWidget()->isHidden()) {
        panel->parentWidget()->raise();
    }
}

QList<QDockWidget*> Workspace::docksAt(Place place) const {
    QList<QDockWidget*> docks;
    for (const Dock& dock : m_docks) {
        if (!dock.widget->isFloating() && placeOf(dock.widget) == place) {
            docks.append(dock.widget);
        }
    }
    return docks;
}

bool Workspace::isShown(Place place) const { return !std::ranges::all_of(docksAt(place), &QWidget::isHidden); }

void Workspace::setShown(Place place, bool shown) {
    QDockWidget* const front = m_front.at(std::size_t(place));
    const QList<QDockWidget*> docks = docksAt(place);
    for (QDockWidget* dock : docks) {
        dock->setVisible(shown);
    }
    m_front.at(std::size_t(place)) = front;
    if (shown && !docks.isEmpty()) {
        (docks.contains(front) ? front : docks.front())->raise();
        updateTitleBars();
        if (place == Place::Bottom) {
            resizeDocks({docks.front()}, {height() / 3}, Qt::Vertical);
        }
    }
    updatePlaceActions();
}

void Workspace::updatePlaceActions() {
    for (const Place place : {Place::Side, Place::Bottom}) {
        m_placeActions[int(place)]->setChecked(isShown(place));
    }
}

void Workspace::resetLayout() {
    m_firstLayout.clear();
    for (const Dock& dock : m_docks) {
        dock.widget->setFloating(false);
        removeDockWidget(dock.widget);
    }
    std::array<QDockWidget*, 2> first{};
    std::array<QDockWidget*, 2> last{};
    for (const auto& [dock, place] : m_docks) {
        if (QDockWidget* before = std::exchange(last.at(std::size_t(place)), dock)) {
            tabifyDockWidget(before, dock);
        } else {
            addDockWidget(areaOf(place), first.at(std::size_t(place)) = dock);
        }
        dock->setVisible(place == Place::Side);
    }
    first.front()->raise();
    m_front = first;
    updateTitleBars();
    updatePlaceActions();
    const int digit = fontMetrics().horizontalAdvance('0');
    resizeDocks({first.front()}, {std::clamp(width() / 4, 40 * digit, 60 * digit)}, Qt::Horizontal);
}

void Workspace::restoreLayout(const QByteArray& layout) { m_firstLayout = layout; }

QByteArray Workspace::savedLayout() const { return m_wasShown ? saveState() : m_firstLayout; }

void Workspace::setLocked(bool locked) {
    m_isLocked = locked;
    updateTitleBars();
}

void Workspace::showEvent(QShowEvent* event) {
    if (!std::exchange(m_wasShown, true)) {
        // A panel that the stored layout does not know keeps its default place.
        const QByteArray stored = m_firstLayout;
        resetLayout();
        // After a damaged one, Qt lays nothing out until it is given a sound one.
        if (const QByteArray sound = saveState(); !stored.isEmpty() && !restoreState(stored)) {
            restoreState(sound);
        }
        updatePlaceActions();
        updateTitleBars();
    }
    QMainWindow::showEvent(event);
}

void Workspace::updateTitleBars() {
    for (const Dock& dock : m_docks) {
        QWidget* bar = nullptr;
        const bool isFixed = m_isLocked && !dock.widget->isFloating();
        if (isFixed && std::ranges::all_of(tabifiedDockWidgets(dock.widget), &QWidget::isHidden)) {
            bar = plainLabel(dock.widget->windowTitle());
            bar->setContentsMargins(11, 7, 0, 3);
        } else if (isFixed) {
            // Its tab names it.
            bar = new QWidget;
            (new QHBoxLayout(bar))->setContentsMargins({});
        }
        const std::unique_ptr<QWidget> old(dock.widget->titleBarWidget());
        dock.widget->setTitleBarWidget(bar);
        dock.widget->setFeatures(isFixed ? QDockWidget::NoDockWidgetFeatures
                                         : QDockWidget::DockWidgetClosable | QDockWidget::DockWidgetMovable |
                                               QDockWidget::DockWidgetFloatable);
    }
}

} // namespace jitscope
