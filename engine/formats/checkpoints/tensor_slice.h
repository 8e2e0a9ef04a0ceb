#pragma once

#include "engine/graph/values/shape.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The boxes in which a checkpoint stores a partitioned variable, and in which a graph asks for one.
namespace jitscope {

struct Extent {
    static constexpr std::int64_t whole = -1;

    std::int64_t start = 0;
    std::int64_t length = whole;
    bool operator==(const Extent&) const = default;
};

/// One extent for each dimension.
using Slice = std::vector<Extent>;

/// With every length spelt out; nothing when it does not lie within the shape.
std::optional<Slice> resolveSlice(Slice slice, const Shape& shape);
/// Of a resolved slice.
Shape shapeOf(const Slice& slice);

/// From the full shape and the extents, as in "4 5 0,2:-". Nothing when it is malformed or for another shape.
std::optional<Slice> parseSlice(std::string_view shapeAndSlice, const Shape& shape);

/// The key under which a checkpoint stores that part of a variable.
std::string sliceKey(std::string_view variable, const Slice& slice);

/// How many elements two resolved slices of one tensor have in common.
std::size_t sharedElements(const Slice& first, const Slice& second);

/// Calls `copy` for each run of adjacent elements that two resolved slices share, with its position in each.
void forEachSharedRun(const Slice& from, const Slice& to,
                      const std::function<void(std::size_t source, std::size_t target, std::size_t count)>& copy);

} // namespace jitscope
