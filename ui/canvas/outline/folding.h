#pragma once

#include "ui/layout/layout.h"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Groups that the names of a model do not spell out, for scopes with more children than can be read at once.
namespace jitscope {

struct Siblings {
    std::vector<std::string_view> labels;
    /// The number of boxes in each when fully open.
    std::vector<std::size_t> sizes;
    /// Sorted, without repeats.
    std::vector<LayoutEdge> edges;
};

/// At least two siblings that become one. Only a repeat can take them all.
struct Fold {
    std::string label;
    std::vector<std::size_t> members;
};

/// Siblings that start with the same word and are joined by edges: conv2_block1_relu and conv2_block2_add as conv2.
std::vector<Fold> foldByPrefix(const Siblings& siblings, std::string_view groupLabel);
/// Siblings that differ only in their numbers, and stand in a chain or side by side. Others would hide the flow.
std::vector<Fold> foldSeries(const Siblings& siblings);
/// Chains of large siblings that are alike and start with the same name, in the order of the flow. `likenessOf` gives
/// equal values for siblings of the same ops.
std::vector<Fold> foldRepeats(const Siblings& siblings, const std::function<std::uint64_t(std::size_t)>& likenessOf);
/// The many loose ops that prepare the inputs of a sibling which is most of the group, such as the masks of a decoder.
std::vector<Fold> foldPrelude(const Siblings& siblings);
/// When there are more than `limit`: consecutive stretches of the flow, cut where it is narrow. Hubs and
/// the big parts of a model stay outside.
std::vector<Fold> foldSections(const Siblings& siblings, std::size_t limit);

/// Between the first and the last name in the label of a section.
inline constexpr std::string_view sectionDots = " … ";
/// Before the number of members in the label of a series or a repeat.
inline constexpr std::string_view countMark = " ×";

/// The label without its numbers: "conv_block" for "conv2_block_1".
std::string stemOf(std::string_view label);

} // namespace jitscope
