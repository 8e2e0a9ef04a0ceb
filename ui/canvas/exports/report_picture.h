#pragma once

#include "engine/report/html_report.h"

namespace jitscope {

/// Each view of a report draws at most about this many boxes. The outer groups come first.
inline constexpr std::size_t mostReportBoxes = 50'000;

/// The graph as written and, where there are clusters, their view, for the HTML report. Needs a QGuiApplication, but no
/// display; any thread will do.
ReportPicture reportPicture(std::shared_ptr<const Analysis> analysis, const Job& job = {},
                            std::size_t mostBoxes = mostReportBoxes);

} // namespace jitscope
