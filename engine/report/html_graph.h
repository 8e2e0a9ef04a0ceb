#pragma once

#include "engine/report/listed_findings.h"
#include "engine/report/report_view.h"

#include <span>
#include <string>

namespace jitscope {

/// The first sheet, and packed for the script all of each view. Empty where there is no view.
std::string graphHtml(const Analysis& analysis, std::span<const ReportView> views,
                      std::span<const ListedFinding> findings);

} // namespace jitscope
