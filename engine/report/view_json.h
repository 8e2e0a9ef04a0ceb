#pragma once

#include "engine/report/listed_findings.h"
#include "engine/report/report_view.h"

#include <span>
#include <string>

namespace jitscope {

/// A view as resources/report/view.js reads it.
std::string viewJson(const Analysis& analysis, const ReportView& view, std::span<const ListedFinding> findings);

} // namespace jitscope
