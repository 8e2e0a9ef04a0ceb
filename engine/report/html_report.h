#pragma once

#include "engine/analysis/analysis.h"
#include "engine/report/report_view.h"

#include <string>

namespace jitscope {

/// One page that loads nothing, and can be read without its script. It shows gains when the analysis came from
/// measureGains().
std::string htmlReport(const Analysis& analysis, const ReportPicture& picture = {});

} // namespace jitscope
