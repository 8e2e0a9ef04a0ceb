#pragma once

#include "engine/analysis/analysis.h"

#include <vector>

namespace jitscope {

struct ListedFinding {
    /// Owned by the analysis.
    const Finding* finding = nullptr;
    /// It stops only a jit_compile=True that the entry does not have.
    bool isHypothetical = false;
};

/// The findings in the report's order. What would stop jit_compile=True is listed in full, in place of the one remark
/// that sums it up, since the reader cannot run `check`.
std::vector<ListedFinding> listedFindings(const Analysis& analysis);

/// The nodes that a finding stands for, up to the report's limit of rows, then those on its path and those it names.
std::vector<WrittenId> nodesNamedBy(const Finding& finding);

} // namespace jitscope
