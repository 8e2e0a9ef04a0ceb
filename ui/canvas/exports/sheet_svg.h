#pragma once

#include "engine/report/report_view.h"
#include "ui/canvas/scene/picture.h"

#include <span>

/// A part of a scene as SVG for the HTML report. The geometry and the words are the scene's; the looks are left to
/// resources/report/graph.css, so that one drawing serves both themes.
namespace jitscope {

ReportView::Category reportCategory(const Category& category);

/// What lies in the first of `groups`. The others are the open groups in it, each before those that it holds.
ReportView::Sheet sheetOf(const Picture& picture, std::span<const Box* const> groups,
                          const IdVector<ItemId, ReportView::BoxId>& boxOf);

} // namespace jitscope
