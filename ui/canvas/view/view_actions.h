#pragma once

#include "ui/canvas/view/graph_view.h"

namespace jitscope {

/// Positions in the lists of GraphView::Actions.
namespace viewAction {
enum Zoom : std::uint8_t { ZoomIn, ZoomOut, ActualSize, FitAll, FitSelection };
enum Groups : std::uint8_t { Open, Close, OpenLevel, OpenAll, CloseAll, FirstView, Unfold };
enum History : std::uint8_t { Back, Forward, LeaveFocus, ShowInPlace };
enum Tracing : std::uint8_t { Upstream, Downstream, NextInput, NextOutput, FarEnd, EnterFocus, ClearMarks };
enum Toggles : std::uint8_t { ShowLegend, ShowMinimap, ShowShapes, ShowControlEdges, ShowConstants };
} // namespace viewAction

/// The actions with their texts, keys and first states, owned by `view` and connected to nothing. Keys that a text
/// field or a list needs for itself work only while the view has the focus.
GraphView::Actions makeViewActions(QWidget& view);

} // namespace jitscope
