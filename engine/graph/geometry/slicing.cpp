#include "engine/graph/geometry/slicing.h"

#include "engine/graph/geometry/checks.h"

#include <algorithm>
#include <bit>

namespace jitscope::geometry {
namespace {

constexpr std::int64_t unknown = Shape::unknownDim;

/// One end of a range as Python writes it.
struct End {
    bool isOpen = true;
    Bound index;

    [[nodiscard]] bool isKnown() const { return isOpen || index; }
};

/// Builds the slice from the left, one axis of the tensor at a time.
class SliceBuilder {
public:
    explicit SliceBuilder(const Dims& sizes) : m_sizes(sizes) {}

    [[nodiscard]] int axesLeft() const { return m_sizes.rank() - axis(); }
    [[nodiscard]] const StridedSlice& slice() const { return m_slice; }

    void addNewAxis() { m_slice.resultDims.append(1); }

    void keepAxes(int count) {
        for (int i = 0; i < count; ++i) {
            m_slice.resultDims.append(nextSize());
            take(0, nextSize(), 1);
        }
    }

    void takeIndex(Bound index) {
        const std::int64_t size = nextSize();
        if (!index || size < 0) {
            take(0, unknown, 1);
            return;
        }
        require(*index >= -size && *index < size, "slice index ", *index, " of dimension ", axis(), " out of bounds");
        take(*index < 0 ? *index + size : *index, 1, 1);
    }

    /// An open end is the end of the axis that the direction of the stride implies.
    void takeRange(End begin, End end, Bound stride) {
        const std::int64_t size = nextSize();
        if (size < 0 || !stride || !begin.isKnown() || !end.isKnown()) {
            m_slice.resultDims.append(unknown);
            take(0, unknown, 1);
            return;
        }
        const std::int64_t longestStep = checkedSum(size, 1);
        const std::int64_t step = std::clamp(*stride, -longestStep, longestStep);
        const std::int64_t lowest = step > 0 ? 0 : -1;
        const std::int64_t highest = lowest + size;
        const auto position = [&](const End& given, std::int64_t whenOpen) {
            const std::int64_t index = given.index.value_or(0);
            return given.isOpen ? whenOpen : std::clamp(index < 0 ? index + size : index, lowest, highest);
        };
        const std::int64_t first = position(begin, step > 0 ? lowest : highest);
        const std::int64_t last = position(end, step > 0 ? highest : lowest);
        const std::int64_t distance = std::max<std::int64_t>(step > 0 ? last - first : first - last, 0);
        m_slice.resultDims.append(divideRoundingUp(distance, std::abs(step)));
        take(first, m_slice.resultDims.back(), step);
    }

private:
    [[nodiscard]] int axis() const { return m_slice.counts.rank(); }

    [[nodiscard]] std::int64_t nextSize() const {
        require(axesLeft() > 0, "the slice has more indices than the shape ", m_sizes, " has axes");
        return m_sizes[axis()];
    }

    void take(std::int64_t first, std::int64_t count, std::int64_t step) {
        m_slice.first.append(first);
        m_slice.counts.append(count);
        m_slice.steps.append(step);
    }

    const Dims& m_sizes;
    StridedSlice m_slice;
};

/// The elements of a vector, without an allocation: loops slice in every round.
class KnownBounds {
public:
    explicit KnownBounds(const Tensor& vector) : m_count(static_cast<std::size_t>(vector.size())) {
        require(vector.rank() == 1, "the bounds of a slice must have rank 1, but have the shape ", vector.dims());
        std::ranges::copy(vector.toDims(), m_bounds.begin());
    }

    [[nodiscard]] std::span<const Bound> all() const { return {m_bounds.data(), m_count}; }

private:
    std::array<Bound, Dims::maxRank> m_bounds;
    std::size_t m_count;
};

} // namespace

StridedSlice resolveStridedSlice(const Node& node, const Dims& sizes, std::span<const Bound> begin,
                                 std::span<const Bound> end, std::span<const Bound> strides) {
    constexpr std::size_t bitsOfAMask = 32;
    require(begin.size() == end.size() && begin.size() == strides.size() && begin.size() <= bitsOfAMask,
            "begin, end and strides must have one length, of at most ", bitsOfAMask);
    const auto entries = static_cast<int>(begin.size());
    const auto mask = [&](std::string_view name) {
        return static_cast<std::uint64_t>(node.attr(name).asInt()) & ((std::uint64_t{1} << entries) - 1);
    };
    const std::uint64_t openBegins = mask("begin_mask");
    const std::uint64_t openEnds = mask("end_mask");
    const std::uint64_t ellipsis = mask("ellipsis_mask");
    const std::uint64_t newAxes = mask("new_axis_mask");
    const std::uint64_t shrunk = mask("shrink_axis_mask");
    require(std::popcount(ellipsis) <= 1, "a slice may have only one ellipsis");

    SliceBuilder builder(sizes);
    for (int i = 0; i < entries; ++i) {
        const auto has = [i](std::uint64_t bits) { return (bits >> i & 1U) != 0; };
        if (has(ellipsis)) {
            const int laterIndices = entries - i - 1 - std::popcount(newAxes >> (i + 1));
            builder.keepAxes(builder.axesLeft() - laterIndices);
        } else if (has(newAxes)) {
            builder.addNewAxis();
        } else if (has(shrunk)) {
            require(strides[i].value_or(1) > 0, "only stride 1 is allowed on an index that is not a range");
            builder.takeIndex(begin[i]);
        } else {
            require(strides[i] != 0, "strides[", i, "] must not be zero");
            builder.takeRange({has(openBegins), begin[i]}, {has(openEnds), end[i]}, strides[i]);
        }
    }
    builder.keepAxes(builder.axesLeft());
    return builder.slice();
}

SliceGeometry stridedSliceGeometry(const Node& node, const Dims& dims, const Tensor& begin, const Tensor& end,
                                   const Tensor& strides) {
    const StridedSlice slice =
        resolveStridedSlice(node, dims, KnownBounds(begin).all(), KnownBounds(end).all(), KnownBounds(strides).all());
    SliceGeometry geometry{.box = slice.counts, .layout = {.strides = dims.strides()}, .resultDims = slice.resultDims};
    for (int axis = 0; axis < dims.rank(); ++axis) {
        geometry.layout.offset += slice.first[axis] * geometry.layout.strides[axis];
        geometry.layout.strides[axis] *= slice.steps[axis];
    }
    return geometry;
}

std::int64_t sliceLength(std::int64_t size, Bound begin, Bound length) {
    if (length != -1) {
        return length.value_or(unknown);
    }
    return size >= 0 && begin && *begin >= 0 ? size - *begin : unknown;
}

Layout reversed(Layout layout, const Dims& box, const Dims& axes) {
    Dims seen = Dims::filled(box.rank(), 0);
    for (const std::int64_t entry : axes) {
        const int axis = normalizeAxis(entry, box.rank());
        require(seen[axis]++ == 0, "axis ", axis, " is given twice");
        layout.offset += (box[axis] - 1) * layout.strides[axis];
        layout.strides[axis] = -layout.strides[axis];
    }
    return layout;
}

} // namespace jitscope::geometry
