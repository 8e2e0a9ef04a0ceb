#pragma once

#include "engine/scopes/project.h"
#include "ui/panels/widgets/panel.h"

namespace jitscope {

class RowView;
class ScopeForm;
struct Row;

/// The project's scopes and its other edits of nodes. The current scope is the one that the brush paints.
class ScopesPanel : public Panel {
    Q_OBJECT

public:
    explicit ScopesPanel(Document& document);

    /// Add, remove, rename, recolour, nest, unnest, move up, move down, edit the predicate, select the nodes.
    [[nodiscard]] const QList<QAction*>& menuActions() const { return m_actions; }

protected:
    void refresh() override;

private:
    void createActions();
    void updateControls();
    void showCurrentScope();
    void choose(const Row& row);
    void add();
    void remove();
    void rename(const QString& key, const QString& name);
    void chooseColour();
    void move(int by);
    void editScope(const QString& label, Edit::Kind kind, SettingValue value);
    /// Null when the current row is another kind of edit.
    [[nodiscard]] const Scope* currentScope() const;

    RowView* m_list;
    ScopeForm* m_form;
    QList<QAction*> m_actions;
    /// Each action, with whether it applies to the current row.
    std::vector<std::pair<QAction*, std::function<bool()>>> m_conditions;
};

} // namespace jitscope
