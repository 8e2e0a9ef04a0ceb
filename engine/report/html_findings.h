#pragma once

#include "engine/report/listed_findings.h"

#include <span>
#include <string>

namespace jitscope {

/// Each has the id "finding-N", counted from 1.
std::string findingsHtml(const Prediction& prediction, std::span<const ListedFinding> findings);

} // namespace jitscope
