#pragma once

#include "engine/analysis/analysis.h"

#include <string>

/// Whole reports, as the contents of a file. They show gains when the analysis came from measureGains().
namespace jitscope {

/// One page that needs nothing else: no script, and no request to any address.
std::string htmlReport(const Analysis& analysis);
/// What `jitscope cluster --json` prints, indented.
std::string jsonReport(const Analysis& analysis);

} // namespace jitscope
