#pragma once

#include "ui/panels/widgets/panel.h"

class QActionGroup;
class QLineEdit;

namespace jitscope {

class ElidedLabel;
class RowView;

enum class SearchMode : std::uint8_t { Name, Op, Pattern, Predicate };

/// Finds nodes while the user types, highlights them and lists them. Enter in the field steps through them.
class SearchPanel : public Panel {
    Q_OBJECT

public:
    /// The field may lie anywhere, such as on the window's tool bar, and must live as long as this.
    SearchPanel(Document& document, QLineEdit& field);

    /// Find, next, previous, select the matches.
    [[nodiscard]] const QList<QAction*>& menuActions() const { return m_actions; }
    /// In the order of SearchMode.
    [[nodiscard]] QList<QAction*> modeActions() const;

signals:
    /// The user pressed Escape in the field, so the focus should go elsewhere.
    void left();

protected:
    void refresh() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void addModes();
    void queryChanged();
    void step(int by);

    QLineEdit& m_field;
    QActionGroup* m_modes;
    SearchMode m_mode = SearchMode::Name;
    ElidedLabel* m_summary;
    RowView* m_list;
    QList<QAction*> m_actions;
    std::vector<WrittenId> m_matches;
    /// Enter was pressed before the matches were known.
    bool m_stepsOnArrival = false;
};

} // namespace jitscope
