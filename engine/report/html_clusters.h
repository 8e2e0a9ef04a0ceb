#pragma once

#include "engine/report/report_view.h"
#include "engine/report/work_shares.h"

#include <string>

namespace jitscope {

/// The table of clusters, those with the most work first. Empty where there are none.
std::string clustersHtml(const Analysis& analysis, const WorkShares& shares, const ReportPicture& picture);

} // namespace jitscope
