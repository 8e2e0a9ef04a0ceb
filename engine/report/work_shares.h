#pragma once

#include "engine/analysis/analysis.h"

#include <string>
#include <vector>

namespace jitscope {

/// A part of the ops and the work that a Summary counts.
struct WorkShare {
    std::size_t ops = 0;
    double work = 0;

    [[nodiscard]] double fractionOf(const Summary& summary) const { return summary.shareOf(ops, work); }
    [[nodiscard]] std::string percentOf(const Summary& summary) const { return percentText(fractionOf(summary)); }
};

struct WorkShares {
    struct Outside {
        /// A few words: "No XLA kernel".
        std::string cause;
        WorkShare share;
    };

    WorkShare compiled;
    IdVector<ClusterId, WorkShare> clusters;
    /// All that is not compiled, largest first.
    std::vector<Outside> outside;
};

WorkShares workSharesOf(const Analysis& analysis);

} // namespace jitscope
