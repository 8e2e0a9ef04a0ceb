#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/movement.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace jitscope::kernels {
namespace {

/// Builds the geometry from the left, one axis of the tensor at a time.
class SliceBuilder {
public:
    explicit SliceBuilder(const Dims& dims) : m_dims(dims), m_strides(dims.strides()) {}

    [[nodiscard]] int axesLeft() const { return m_dims.rank() - axis(); }
    [[nodiscard]] const SliceGeometry& geometry() const { return m_geometry; }

    void addNewAxis() { m_geometry.resultDims.append(1); }

    void keepAxes(int count) {
        for (int i = 0; i < count; ++i) {
            takeRange(std::nullopt, std::nullopt, 1);
        }
    }

    void takeIndex(std::int64_t index) {
        const std::int64_t size = nextSize();
        require(index >= -size && index < size, "slice index ", index, " of dimension ", axis(), " out of bounds");
        take(index < 0 ? index + size : index, 1, 1);
    }

    /// A missing bound is the end of the axis that the direction of `step` implies.
    void takeRange(std::optional<std::int64_t> begin, std::optional<std::int64_t> end, std::int64_t step) {
        const std::int64_t size = nextSize();
        step = std::clamp(step, -size - 1, size + 1);
        const std::int64_t lowest = step > 0 ? 0 : -1;
        const std::int64_t highest = lowest + size;
        const auto position = [&](std::int64_t bound) {
            return std::clamp(bound < 0 ? bound + size : bound, lowest, highest);
        };
        const std::int64_t first = begin ? position(*begin) : (step > 0 ? lowest : highest);
        const std::int64_t last = end ? position(*end) : (step > 0 ? highest : lowest);
        const std::int64_t distance = std::max<std::int64_t>(step > 0 ? last - first : first - last, 0);
        const std::int64_t count = divideRoundingUp(distance, std::abs(step));
        m_geometry.resultDims.append(count);
        take(first, count, step);
    }

private:
    [[nodiscard]] int axis() const { return m_geometry.box.rank(); }

    [[nodiscard]] std::int64_t nextSize() const {
        require(axesLeft() > 0, "the slice has more indices than the shape ", m_dims, " has axes");
        return m_dims[axis()];
    }

    void take(std::int64_t first, std::int64_t count, std::int64_t step) {
        m_geometry.layout.offset += first * m_strides[axis()];
        m_geometry.layout.strides.append(step * m_strides[axis()]);
        m_geometry.box.append(count);
    }

    const Dims& m_dims;
    Dims m_strides;
    SliceGeometry m_geometry;
};

} // namespace

SliceGeometry stridedSliceGeometry(const Node& node, const Dims& dims, const Tensor& begin, const Tensor& end,
                                   const Tensor& strides) {
    requireRank(begin, 1, "begin");
    requireDims(end, begin.dims(), "end");
    requireDims(strides, begin.dims(), "strides");
    const Dims begins = begin.toDims();
    const Dims ends = end.toDims();
    const Dims steps = strides.toDims();
    const int entries = steps.rank();
    const auto mask = [&](std::string_view name) {
        return static_cast<std::uint64_t>(node.attr(name).asInt()) & ((std::uint64_t{1} << entries) - 1);
    };
    const std::uint64_t openBegins = mask("begin_mask");
    const std::uint64_t openEnds = mask("end_mask");
    const std::uint64_t ellipsis = mask("ellipsis_mask");
    const std::uint64_t newAxes = mask("new_axis_mask");
    const std::uint64_t shrunk = mask("shrink_axis_mask");
    require(std::popcount(ellipsis) <= 1, "a slice may have only one ellipsis");

    SliceBuilder builder(dims);
    for (int i = 0; i < entries; ++i) {
        const auto has = [i](std::uint64_t bits) { return (bits >> i & 1U) != 0; };
        if (has(ellipsis)) {
            const int laterIndices = entries - i - 1 - std::popcount(newAxes >> (i + 1));
            builder.keepAxes(builder.axesLeft() - laterIndices);
        } else if (has(newAxes)) {
            builder.addNewAxis();
        } else if (has(shrunk)) {
            require(steps[i] > 0, "only stride 1 is allowed on an index that is not a range");
            builder.takeIndex(begins[i]);
        } else {
            require(steps[i] != 0, "strides[", i, "] must not be zero");
            builder.takeRange(has(openBegins) ? std::nullopt : std::optional(begins[i]),
                              has(openEnds) ? std::nullopt : std::optional(ends[i]), steps[i]);
        }
    }
    builder.keepAxes(builder.axesLeft());
    return builder.geometry();
}

} // namespace jitscope::kernels
