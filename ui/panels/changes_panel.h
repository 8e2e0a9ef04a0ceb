#pragma once

#include "ui/panels/widgets/panel.h"

namespace jitscope {

class ElidedLabel;
class RowView;

/// What differs from the pinned baseline or, without one, from before the last edit.
class ChangesPanel : public Panel {
    Q_OBJECT

public:
    /// `baselineActions` go on its tool bar.
    ChangesPanel(Document& document, const QList<QAction*>& baselineActions);

protected:
    void refresh() override;

private:
    ElidedLabel* m_summary;
    RowView* m_list;
};

} // namespace jitscope
