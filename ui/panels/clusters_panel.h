#pragma once

#include "ui/panels/widgets/panel.h"

namespace jitscope {

class GraphView;
class RowView;

/// The clusters with their size, their traffic, their work and what makes them compile again.
class ClustersPanel : public Panel {
    Q_OBJECT

public:
    /// The view gives the colours of clusters.
    ClustersPanel(Document& document, const GraphView& view);

protected:
    void refresh() override;

private:
    const GraphView& m_view;
    RowView* m_list;
};

} // namespace jitscope
