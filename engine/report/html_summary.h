#pragma once

#include "engine/report/listed_findings.h"
#include "engine/report/work_shares.h"

#include <span>
#include <string>

/// The top of the HTML report.
namespace jitscope {

/// The share of the work that is compiled, and what keeps the rest out.
std::string workHtml(const Analysis& analysis, const WorkShares& shares);
std::string answersHtml(const Analysis& analysis, std::span<const ListedFinding> findings);

} // namespace jitscope
