#include "engine/kernels/xla/axes.h"

#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/movement.h"

#include <algorithm>

namespace jitscope::kernels::xla {

Dims otherAxes(const Dims& axes, int rank) {
    Dims others;
    for (int axis = 0; axis < rank; ++axis) {
        if (std::ranges::find(axes, axis) == axes.end()) {
            others.append(axis);
        }
    }
    require(others.rank() + axes.rank() == rank, axes, " are not distinct axes of a tensor of rank ", rank);
    return others;
}

Dims sizesOf(const Dims& dims, const Dims& axes) {
    Dims sizes;
    for (const std::int64_t axis : axes) {
        require(axis >= 0 && axis < dims.rank(), "the shape ", dims, " has no axis ", axis);
        sizes.append(dims[static_cast<int>(axis)]);
    }
    return sizes;
}

Tensor placeAxes(const Tensor& x, const Dims& places) {
    require(otherAxes(places, x.rank()).rank() == 0, places, " does not name every axis of the shape ", x.dims());
    Dims order = places;
    for (int axis = 0; axis < x.rank(); ++axis) {
        order[static_cast<int>(places[axis])] = axis;
    }
    return transpose(x, order);
}

geometry::Margins signedMargins(const Tensor& matrix, int rank) {
    requireDims(matrix, {rank, 2}, "the padding");
    const auto column = [&](int index) { return sliceAxis(matrix, 1, index, 1).reshaped({rank}).toDims(); };
    return {column(0), column(1)};
}

Tensor spreadOut(const Tensor& x, const Dims& steps, const geometry::Margins& margins, const Tensor& filler) {
    require(steps.rank() == x.rank() && margins.before.rank() == x.rank() && margins.after.rank() == x.rank(),
            "the padding needs an entry for each axis of the shape ", x.dims());
    requireRank(filler, 0, "the value to pad with");
    Dims dims;
    Dims firstKept;
    Dims kept;
    Dims corner;
    for (int axis = 0; axis < x.rank(); ++axis) {
        const std::int64_t step = steps[axis];
        require(step > 0, "elements cannot lie ", step, " apart");
        const std::int64_t span = x.dim(axis) == 0 ? 0 : checkedSum(checkedProduct(x.dim(axis) - 1, step), 1);
        dims.append(checkedSum(checkedSum(span, margins.before[axis]), margins.after[axis]));
        require(dims.back() >= 0, "the padding cuts more than the shape ", x.dims(), " has");
        const auto cutBy = [&](std::int64_t margin) {
            return divideRoundingUp(-std::clamp<std::int64_t>(margin, -span, 0), step);
        };
        firstKept.append(cutBy(margins.before[axis]));
        kept.append(std::max<std::int64_t>(x.dim(axis) - firstKept.back() - cutBy(margins.after[axis]), 0));
        corner.append(kept.back() > 0 ? margins.before[axis] + (firstKept.back() * step) : 0);
    }
    if (dims == x.dims() && kept == dims) {
        return x;
    }
    Tensor result = broadcastTo(filler, dims);
    if (kept.count() > 0) {
        Layout place{.strides = dims.strides()};
        for (int axis = 0; axis < x.rank(); ++axis) {
            place.offset += corner[axis] * place.strides[axis];
            place.strides[axis] *= kept[axis] > 1 ? steps[axis] : 1;
        }
        writeSlice(result, {kept, place, kept}, slice(x, firstKept, kept));
    }
    return result;
}

} // namespace jitscope::kernels::xla
