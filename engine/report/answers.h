#pragma once

#include "engine/analysis/analysis.h"
#include "engine/report/listed_findings.h"

#include <array>
#include <span>
#include <string>
#include <vector>

namespace jitscope {

/// What can be said to one of the user's three questions without running anything. All text is plain.
struct Answer {
    enum class Tone : std::uint8_t {
        Predicted, ///< Nothing was found, which only real XLA can confirm.
        Doubtful,
        Bad,
        Open,     ///< It takes a measurement.
        Recorded, ///< From a project's record of `tune`, which keeps too little to vouch for a gain.
    };

    std::string question;
    Tone tone = Tone::Open;
    std::string verdict;
    std::string detail;
    /// What would tell; may be empty.
    std::string command;
    /// The positions of the findings that bear on it.
    std::vector<std::size_t> findings;
};

/// Will it compile, is it faster, are the numbers the same?
std::array<Answer, 3> answersFor(const Analysis& analysis, std::span<const ListedFinding> findings);

} // namespace jitscope
