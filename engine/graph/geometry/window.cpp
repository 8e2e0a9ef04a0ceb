#include "engine/graph/geometry/window.h"

#include "engine/graph/geometry/checks.h"
#include "engine/graph/geometry/data_format.h"
#include "engine/graph/geometry/padding.h"

#include <algorithm>

namespace jitscope::geometry {
namespace {

std::int64_t reachOf(const Slide& slide) { return checkedSum(checkedProduct(slide.kernel - 1, slide.dilation), 1); }

Margins explicitPadding(const Node& node, int rank) {
    const std::vector<std::int64_t>& list = node.attr("explicit_paddings").asList().ints;
    require(std::ssize(list) == 2 * rank, "explicit_paddings must have ", 2 * rank, " entries");
    const Margins given = marginsOf(Tensor::ofIntegers(DataType::Int64, {rank, 2}, list), rank);
    const auto spatial = [&, format = DataFormat(node)](const Dims& side) {
        const Dims all = format.toChannelsLast(side);
        require(all[0] == 0 && all.back() == 0, "the batch and the channels cannot be padded");
        return all.slice(1, rank - 1);
    };
    return {spatial(given.before), spatial(given.after)};
}

} // namespace

std::int64_t Slide::places(std::int64_t before, std::int64_t after) const {
    const std::int64_t padded = paddedSize(size, before, after);
    if (padded < 0 || std::min({kernel, stride, dilation}) <= 0) {
        return Shape::unknownDim;
    }
    return checkedSum(padded - reachOf(*this), stride) / stride;
}

std::int64_t Slide::samePlaces() const {
    return size < 0 || stride <= 0 ? Shape::unknownDim : divideRoundingUp(size, stride);
}

std::int64_t Slide::samePadding() const {
    const std::int64_t covered = checkedSum((samePlaces() - 1) * stride, reachOf(*this));
    return size > 0 ? std::max<std::int64_t>(covered - size, 0) : 0;
}

Dims spatialEntries(const Node& node, const Dims& list, int rank, std::string_view what) {
    require(list.rank() == rank, what, " must have ", rank, " entries, but is ", list);
    const Dims all = DataFormat(node).toChannelsLast(list);
    require(all[0] == 1 && all.back() == 1, what, " must be 1 for the batch and the channels, but is ", list);
    require(std::ranges::min(all) > 0, what, " must be positive, but is ", list);
    return all.slice(1, rank - 1);
}

Window Window::of(const Node& node, const Dims& input, const Dims& kernel, const Dims& strides, const Dims& dilations) {
    const int rank = kernel.rank() + 2;
    require(input.rank() == rank, "the input must have rank ", rank, ", but has the shape ", input);
    require(input.count() >= 0 && kernel.count() > 0, "the window ", kernel, " must not be empty");
    const Dims none = Dims::filled(kernel.rank(), 0);
    Window window{.input = input, .kernel = kernel, .before = none, .after = none};
    window.strides = spatialEntries(node, strides, rank, "strides");
    window.dilations =
        dilations.rank() > 0 ? spatialEntries(node, dilations, rank, "dilations") : Dims::filled(kernel.rank(), 1);
    const std::string& padding = node.attr("padding").asString();
    if (padding == "EXPLICIT") {
        const Margins margins = explicitPadding(node, rank);
        window.before = margins.before;
        window.after = margins.after;
    } else {
        require(padding == "SAME" || padding == "VALID", "the padding must be SAME, VALID or EXPLICIT");
    }
    for (int axis = 0; axis < kernel.rank(); ++axis) {
        const Slide slide{input[axis + 1], kernel[axis], window.strides[axis], window.dilations[axis]};
        if (padding == "SAME") {
            const std::int64_t needed = slide.samePadding();
            window.before[axis] = needed / 2;
            window.after[axis] = needed - (needed / 2);
        }
        window.output.append(padding == "SAME" ? slide.samePlaces()
                                               : slide.places(window.before[axis], window.after[axis]));
        require(window.output.back() >= 0, "the window ", kernel, " is larger than the input of the shape ", input);
    }
    return window;
}

Window Window::ofProduct(std::int64_t rows, std::int64_t depth) {
    return {.input = {1, 1, rows, depth},
            .kernel = {1, 1},
            .strides = {1, 1},
            .dilations = {1, 1},
            .before = {0, 0},
            .after = {0, 0},
            .output = {1, rows}};
}

bool Window::isPadded() const { return std::ranges::max(before) > 0 || std::ranges::max(after) > 0; }

} // namespace jitscope::geometry
