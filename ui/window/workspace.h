#pragma once

#include <QMainWindow>

#include <array>
#include <cstdint>

namespace jitscope {

/// The graph with the docks around it.
class Workspace : public QMainWindow {
    Q_OBJECT

public:
    /// Panels with the same place share it through tabs, the first in front. The bottom starts out hidden.
    enum class Place : std::uint8_t { Side, Bottom };

    explicit Workspace(QWidget* centre);

    /// `id` names the dock in stored layouts, so it must never change. F1 in it opens `manualPage`.
    void addPanel(const QString& id, const QString& title, Place place, QWidget* panel, const QString& manualPage);
    /// Brings a panel to the front, without taking the focus.
    void showPanel(QWidget* panel);
    /// The same, unless the user has hidden it.
    static void raisePanel(QWidget* panel);
    /// Takes back showPanel(): the one before comes to the front again, or else the place is hidden.
    void leavePanel(QWidget* panel);
    /// Hides the bottom, if the panel is there.
    void hideAtBottom(QWidget* panel);
    /// These go by where the panels are now, which the user may have changed.
    [[nodiscard]] bool isShown(Place place) const;
    void setShown(Place place, bool shown);
    /// One for each panel, which shows it and gives it the focus.
    [[nodiscard]] const QList<QAction*>& panelActions() const { return m_panelActions; }
    /// In the order of Place. Each shows or hides all that is there.
    [[nodiscard]] const QList<QAction*>& placeActions() const { return m_placeActions; }

    void resetLayout();
    /// An empty or unusable one gives the default. It takes effect once the workspace has a size.
    void restoreLayout(const QByteArray& layout);
    [[nodiscard]] QByteArray savedLayout() const;
    /// Locked panels cannot be moved or closed, and need no title bars.
    void setLocked(bool locked);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Dock {
        QDockWidget* widget;
        Place place;
    };
    [[nodiscard]] QList<QDockWidget*> docksAt(Place place) const;
    [[nodiscard]] Place placeOf(QDockWidget* dock) const;
    void updateTitleBars();
    void updatePlaceActions();

    std::vector<Dock> m_docks;
    QList<QAction*> m_panelActions;
    QList<QAction*> m_placeActions;
    /// The dock that was last in front at each place.
    std::array<QDockWidget*, 2> m_front{};
    /// Before the last showPanel() that changed it; null where the place was hidden.
    std::array<QDockWidget*, 2> m_before{};
    QByteArray m_firstLayout;
    bool m_wasShown = false;
    bool m_isLocked = true;
};

} // namespace jitscope
