#pragma once

#include "ui/panels/widgets/panel.h"

namespace jitscope {

class RowView;

/// The op types of the graph with their counts. Clearing a box keeps that type out of every cluster.
class OpsPanel : public Panel {
    Q_OBJECT

public:
    explicit OpsPanel(Document& document);

protected:
    void refresh() override;

private:
    RowView* m_list;
};

} // namespace jitscope
