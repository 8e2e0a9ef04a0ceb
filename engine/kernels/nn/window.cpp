#include "engine/kernels/nn/window.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

std::int64_t pixelCount(const Window& window) { return window.input.slice(0, window.input.rank() - 1).count(); }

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

DataFormat::DataFormat(const Node& node) {
    const std::string& name = node.attr("data_format").asString();
    m_hasChannelsFirst = name == "NCHW" || name == "NCDHW" || name == "CHANNELS_FIRST";
    if (!m_hasChannelsFirst && !isOneOf(name, {"NHWC", "NDHWC", "CHANNELS_LAST", ""})) {
        fail("the data format ", printable(name), " is not supported");
    }
}

Dims DataFormat::toChannelsLast(const Dims& dims) const {
    return m_hasChannelsFirst ? dims.slice(0, 1) + dims.slice(2) + dims.slice(1, 2) : dims;
}

Tensor DataFormat::toChannelsLast(const Tensor& x) const {
    return m_hasChannelsFirst ? transpose(x, toChannelsLast(positionsUpTo(x.rank()).toDims())) : x;
}

Tensor DataFormat::fromChannelsLast(Tensor x) const {
    if (!m_hasChannelsFirst) {
        return x;
    }
    return transpose(x, Dims{0, x.rank() - 1} + positionsUpTo(x.rank() - 1).toDims().slice(1));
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
        const std::int64_t size = input[axis + 1];
        const std::int64_t stride = window.strides[axis];
        const std::int64_t reach = checkedSum(checkedProduct(kernel[axis] - 1, window.dilations[axis]), 1);
        if (padding == "SAME") {
            window.output.append(divideRoundingUp(size, stride));
            const std::int64_t covered = checkedSum((window.output.back() - 1) * stride, reach);
            const std::int64_t needed = size > 0 ? std::max<std::int64_t>(covered - size, 0) : 0;
            window.before[axis] = needed / 2;
            window.after[axis] = needed - (needed / 2);
        } else {
            const std::int64_t padded = checkedSum(size, checkedSum(window.before[axis], window.after[axis]));
            window.output.append(checkedSum(padded - reach, stride) / stride);
            require(window.output.back() >= 0, "the window ", kernel, " is larger than the input of the shape ", input);
        }
    }
    return window;
}

bool Window::suitsOneDnn() const {
    constexpr std::int64_t largestStep = 1024;
    const auto isModest = [](const Dims& list) { return std::ranges::max(list) <= largestStep; };
    return input.count() > 0 && output.count() > 0 && kernel.count() <= largestStep * largestStep &&
           isModest(strides) && isModest(dilations) && isModest(before) && isModest(after);
}

Tensor patchPixels(const Window& window) {
    const Dims result{window.outputDims(1).count(), window.kernel.count()};
    if (result.count() == 0) {
        return {DataType::Int64, result};
    }
    const Tensor pixels = positionsUpTo(pixelCount(window)).reshaped(window.input.slice(0, window.input.rank() - 1));
    const Tensor padded =
        pad(pixels, Dims{0} + window.before, Dims{0} + window.after, integerScalar(DataType::Int64, pixels.size()));
    const Dims steps = padded.dims().strides();
    Dims between = steps;
    Dims within = steps.slice(1);
    for (int axis = 0; axis < window.kernel.rank(); ++axis) {
        between[axis + 1] *= window.output[axis] > 1 ? window.strides[axis] : 1;
        within[axis] *= window.kernel[axis] > 1 ? window.dilations[axis] : 1;
    }
    return readSlice(padded, {Dims{window.batch()} + window.output + window.kernel, {0, between + within}, result});
}

Tensor extractPatches(const Window& window, const Tensor& images, const Tensor& padding) {
    const Tensor pixels = images.reshaped({pixelCount(window), window.channels()});
    return gather(pad(pixels, {0, 0}, {1, 0}, padding), patchPixels(window));
}

Tensor sumPatches(const Window& window, const Tensor& patches) {
    Tensor sums = Tensor::zeros(patches.type(), {pixelCount(window) + 1, window.channels()});
    scatterRows(ScatterOp::Add, sums, patchPixels(window), patches);
    return sums.rows(0, pixelCount(window)).reshaped(window.input);
}

} // namespace jitscope::kernels
