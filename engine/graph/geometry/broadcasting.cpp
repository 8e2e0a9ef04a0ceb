#include "engine/graph/geometry/broadcasting.h"

#include "engine/graph/geometry/checks.h"

#include <algorithm>

namespace jitscope::geometry {
namespace {

std::optional<std::int64_t> broadcastKnown(std::int64_t a, std::int64_t b) {
    if (a == b || b == 1) {
        return a;
    }
    return a == 1 ? std::optional(b) : std::nullopt;
}

/// Joins `shorter` into the last of the sizes of `longer`. False when two do not fit.
template <auto Join> bool joinEnds(std::span<std::int64_t> longer, std::span<const std::int64_t> shorter) {
    const std::span end = longer.last(shorter.size());
    for (std::size_t i = 0; i < shorter.size(); ++i) {
        const std::optional<std::int64_t> size = Join(end[i], shorter[i]);
        if (!size) {
            return false;
        }
        end[i] = *size;
    }
    return true;
}

} // namespace

std::optional<Dims> tryBroadcast(const Dims& a, const Dims& b) {
    const Dims& shorter = a.rank() < b.rank() ? a : b;
    std::optional<Dims> result = a.rank() < b.rank() ? b : a;
    if (shorter.rank() > 0 && !joinEnds<broadcastKnown>({&(*result)[0], std::size_t(result->rank())}, shorter)) {
        result.reset();
    }
    return result;
}

Dims broadcastDims(const Dims& a, const Dims& b) {
    const std::optional<Dims> dims = tryBroadcast(a, b);
    if (!dims) {
        fail("Incompatible shapes: ", a, " vs. ", b);
    }
    return *dims;
}

std::optional<std::int64_t> broadcastSize(std::int64_t a, std::int64_t b) {
    const std::optional<std::int64_t> size = broadcastKnown(a, b);
    return size || (a >= 0 && b >= 0) ? size : std::max({a, b, Shape::unknownDim});
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
    if (!a.hasRank || !b.hasRank) {
        return {};
    }
    Shape result = a.rank() < b.rank() ? b : a;
    return joinEnds<broadcastSize>(result.dims, (a.rank() < b.rank() ? a : b).dims) ? result : Shape();
}

Dims broadcastStrides(const Dims& from, const Dims& to) {
    const int added = to.rank() - from.rank();
    require(added >= 0, "cannot broadcast ", from, " to ", to);
    Dims strides = Dims::filled(added, 0) + from.strides();
    for (int axis = 0; axis < from.rank(); ++axis) {
        if (from[axis] != to[added + axis]) {
            require(from[axis] == 1, "cannot broadcast ", from, " to ", to);
            strides[added + axis] = 0;
        }
    }
    return strides;
}

Dims stretchedAxes(const Dims& own, const Dims& other) {
    const Dims padded = Dims::filled(broadcastDims(own, other).rank() - own.rank(), 1) + own;
    Dims axes;
    // Equal shapes need no sums at all, not even over sizes of 1.
    for (int axis = 0; axis < padded.rank() && own != other; ++axis) {
        if (padded[axis] == 1) {
            axes.append(axis);
        }
    }
    return axes;
}

} // namespace jitscope::geometry
