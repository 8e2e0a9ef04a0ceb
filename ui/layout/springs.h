#pragma once

#include "engine/graph/basics/job.h"

#include <cstdint>
#include <span>
#include <vector>

/// Positions on a line that suit a set of springs best. This chooses both the rows of a layout and the places in them.
namespace jitscope {

/// Wants `to` at `length` after `from`. Each unit that it is shorter costs `push`, and each that it is longer `pull`.
struct Spring {
    static constexpr std::int64_t rigid = std::int64_t{1} << 40U;

    std::size_t from = 0;
    std::size_t to = 0;
    std::int64_t length = 0;
    std::int64_t push = rigid;
    std::int64_t pull = 0;
};

/// Of all the cheapest ways to place the points, the one with each as early as can be and the one with each as late.
/// Their mean is as cheap.
struct Rest {
    std::vector<std::int64_t> earliest;
    std::vector<std::int64_t> latest;
};

/// Exact, in whole numbers. The anchor is at 0, and no point may be free to move away from it without end.
Rest relax(std::size_t count, std::span<const Spring> springs, std::size_t anchor, const Job& job = {});

} // namespace jitscope
