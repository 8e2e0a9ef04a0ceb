#include "engine/kernels/core/movement.h"

#include "engine/graph/geometry/padding.h"
#include "engine/graph/tensors/text_size.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <cstring>

namespace jitscope::kernels {
namespace {

/// Stands for any plain element of its size.
template <std::size_t Size> struct [[gnu::may_alias]] RawElement {
    std::array<std::byte, Size> bytes;
};

template <typename Body> void dispatchOnSize(std::size_t bytes, const Body& body) {
    switch (bytes) {
    case 1:
        return body.template operator()<RawElement<1>>();
    case 2:
        return body.template operator()<RawElement<2>>();
    case 4:
        return body.template operator()<RawElement<4>>();
    case 8:
        return body.template operator()<RawElement<8>>();
    default:
        return body.template operator()<RawElement<16>>();
    }
}

/// The two innermost axes of a copy, with steps in elements.
struct Plane {
    std::int64_t rows, columns;
    std::int64_t toRow, toColumn;
    std::int64_t fromRow, fromColumn;
};

using PlaneCopy = void (*)(void* to, const void* from, Plane plane);

template <typename T> void copyPlane(void* to, const void* from, Plane plane) {
    // Narrow strips let the rows of a transposed plane share the cache lines that they read.
    const std::int64_t strip = plane.fromColumn > 1 ? 16 : plane.columns;
    for (std::int64_t first = 0; first < plane.columns; first += strip) {
        const std::int64_t count = std::min(strip, plane.columns - first);
        for (std::int64_t row = 0; row < plane.rows; ++row) {
            T* out = static_cast<T*>(to) + (row * plane.toRow) + (first * plane.toColumn);
            const T* in = static_cast<const T*>(from) + (row * plane.fromRow) + (first * plane.fromColumn);
            if (count > 4 && plane.toColumn == 1 && plane.fromColumn == 1) {
                std::copy_n(in, count, out);
            } else if (std::is_trivial_v<T> && count > 16 && plane.toColumn == 1 && plane.fromColumn == 0) {
                fillElements(sizeof(T), out, in, count);
            } else {
                for (std::int64_t i = 0; i < count; ++i) {
                    out[i * plane.toColumn] = in[i * plane.fromColumn];
                }
            }
        }
    }
}

PlaneCopy planeCopyFor(DataType type) {
    if (holdsObjects(type)) {
        return type == DataType::String ? copyPlane<std::string> : copyPlane<PayloadPtr>;
    }
    PlaneCopy copy = nullptr;
    dispatchOnSize(elementSize(type), [&]<typename T>() { copy = copyPlane<T>; });
    return copy;
}

/// When the last axis jumps through the source, the axis that is contiguous there should come just before it.
void bringContiguousAxisInward(StridedBox<2>& box) {
    const int rowAxis = box.sizes.rank() - 2;
    for (int axis = 0; axis < rowAxis && box.strides[1].back() > 1; ++axis) {
        if (box.strides[1][axis] == 1) {
            for (Dims* list : {&box.sizes, &box.strides[0], &box.strides[1]}) {
                std::swap((*list)[axis], (*list)[rowAxis]);
            }
            return;
        }
    }
}

Layout wholeOf(const Tensor& x) { return {.strides = x.dims().strides()}; }

Layout cornerOf(const Tensor& x, const Dims& begin) {
    Layout layout = wholeOf(x);
    for (int axis = 0; axis < x.rank(); ++axis) {
        layout.offset += begin[axis] * layout.strides[axis];
    }
    return layout;
}

Tensor readBox(const Tensor& x, const Dims& box, const Layout& layout) {
    return readSlice(x, {.box = box, .layout = layout, .resultDims = box});
}

void checkJoinedText(std::span<const Tensor> parts) {
    double bytes = 0;
    for (const Tensor& part : parts) {
        checkTextBytes(bytes += textBytes(part));
    }
}

} // namespace

void fillElements(std::size_t elementBytes, void* to, const void* element, std::int64_t count) {
    if (elementBytes == sizeof(float)) {
        using Word [[gnu::may_alias]] = std::uint32_t;
        vectorized([out = static_cast<Word*>(to), value = *static_cast<const Word*>(element), count] {
#pragma omp simd
            for (std::int64_t i = 0; i < count; ++i) {
                static_cast<Word*>(out)[i] = value;
            }
        });
        return;
    }
    dispatchOnSize(elementBytes,
                   [&]<typename T>() { std::fill_n(static_cast<T*>(to), count, *static_cast<const T*>(element)); });
}

void copyBox(const Dims& box, Tensor& to, const Layout& toLayout, const Tensor& from, const Layout& fromLayout) {
    requireSameType(to, from);
    if (box.count() == 0) {
        return;
    }
    if (box.count() > from.size()) {
        checkTextBytes(textBytes(from, box.count()));
    }
    StridedBox<2> tiles = StridedBox<2>{box, {toLayout.strides, fromLayout.strides}}.merged(2);
    bringContiguousAxisInward(tiles);
    const int rowAxis = tiles.sizes.rank() - 2;
    const int columnAxis = rowAxis + 1;
    const Plane whole{tiles.sizes[rowAxis],         tiles.sizes[columnAxis],   tiles.strides[0][rowAxis],
                      tiles.strides[0][columnAxis], tiles.strides[1][rowAxis], tiles.strides[1][columnAxis]};
    // From here on, the last two axes count tiles, which threads share.
    const std::int64_t tileColumns = std::min<std::int64_t>(whole.columns, whole.fromColumn > 1 ? 256 : 16384);
    const std::int64_t tileRows = std::min(whole.rows, 16384 / tileColumns);
    tiles.sizes[rowAxis] = divideRoundingUp(whole.rows, tileRows);
    tiles.sizes[columnAxis] = divideRoundingUp(whole.columns, tileColumns);
    for (Dims& steps : tiles.strides) {
        steps[rowAxis] *= tileRows;
        steps[columnAxis] *= tileColumns;
    }

    const PlaneCopy copy = planeCopyFor(to.type());
    const auto element = static_cast<std::int64_t>(elementSize(to.type()));
    std::byte* out = to.mutableBytes() + (toLayout.offset * element);
    const std::byte* in = from.bytes() + (fromLayout.offset * element);
    parallelFor(tiles.sizes.count(), tileRows * tileColumns, [&](std::int64_t begin, std::int64_t end) {
        StridedWalk<2> walk(tiles, begin);
        for (std::int64_t tile = begin; tile < end; ++tile, walk.advance()) {
            Plane plane = whole;
            plane.rows = std::min(tileRows, whole.rows - (walk.position()[rowAxis] * tileRows));
            plane.columns = std::min(tileColumns, whole.columns - (walk.position()[columnAxis] * tileColumns));
            copy(out + (walk.offset(0) * element), in + (walk.offset(1) * element), plane);
        }
    });
}

Tensor broadcastTo(const Tensor& x, const Dims& dims) {
    return x.dims() == dims ? x : readBox(x, dims, {.strides = broadcastStrides(x.dims(), dims)});
}

Tensor transpose(const Tensor& x, const Dims& permutation) {
    require(permutation.rank() == x.rank(), "the permutation ", permutation, " does not fit the shape ", x.dims());
    const Dims strides = x.dims().strides();
    Dims seen = Dims::filled(x.rank(), 0);
    Dims box;
    Layout layout;
    for (const std::int64_t entry : permutation) {
        const int axis = normalizeAxis(entry, x.rank());
        require(seen[axis]++ == 0, permutation, " is not a permutation");
        box.append(x.dim(axis));
        layout.strides.append(strides[axis]);
    }
    return readBox(x, box, layout);
}

Tensor slice(const Tensor& x, const Dims& begin, const Dims& sizes) {
    bool fits = begin.rank() == x.rank() && sizes.rank() == x.rank();
    for (int axis = 0; axis < x.rank() && fits; ++axis) {
        fits = begin[axis] >= 0 && sizes[axis] >= 0 && sizes[axis] <= x.dim(axis) - begin[axis];
    }
    require(fits, "a slice of the sizes ", sizes, " at ", begin, " does not lie inside the shape ", x.dims());
    return readBox(x, sizes, cornerOf(x, begin));
}

Tensor sliceAxis(const Tensor& x, int axis, std::int64_t first, std::int64_t count) {
    return slice(x, Dims::filled(x.rank(), 0).with(axis, first), x.dims().with(axis, count));
}

Tensor concatenate(std::span<const Tensor> parts, std::int64_t axis) {
    require(!parts.empty(), "there is nothing to join");
    const Tensor& first = parts.front();
    const int along = normalizeAxis(axis, first.rank());
    std::int64_t length = 0;
    for (const Tensor& part : parts) {
        require(part.rank() == first.rank() && part.dims().with(along, 0) == first.dims().with(along, 0),
                "cannot join the shapes ", first.dims(), " and ", part.dims(), " along axis ", along);
        length = checkedSum(length, part.dim(along));
    }
    if (parts.size() == 1) {
        return first;
    }
    checkJoinedText(parts);
    Tensor result(first.type(), first.dims().with(along, length));
    Layout place = wholeOf(result);
    for (const Tensor& part : parts) {
        copyBox(part.dims(), result, place, part, wholeOf(part));
        place.offset += part.dim(along) * place.strides[along];
    }
    return result;
}

Tensor stack(std::span<const Tensor> parts, std::int64_t axis) {
    require(!parts.empty(), "there is nothing to stack");
    const Tensor& first = parts.front();
    const int along = normalizeAxis(axis, first.rank() + 1);
    Dims dims = first.dims();
    dims.insert(along, std::ssize(parts));
    checkJoinedText(parts);
    Tensor result(first.type(), dims);
    Layout place = wholeOf(result);
    const std::int64_t step = place.strides[along];
    place.strides.erase(along);
    for (const Tensor& part : parts) {
        require(part.dims() == first.dims(), "cannot stack the shapes ", first.dims(), " and ", part.dims());
        copyBox(part.dims(), result, place, part, wholeOf(part));
        place.offset += step;
    }
    return result;
}

Tensor pad(const Tensor& x, const Dims& before, const Dims& after, const Tensor& value) {
    const Dims dims = geometry::paddedDims(x.dims(), {before, after});
    if (dims == x.dims()) {
        return x;
    }
    const Tensor filler = value ? value.reshaped({}) : Tensor::zeros(x.type(), {});
    const Layout repeated{.strides = Dims::filled(x.rank(), 0)};
    Tensor result(x.type(), dims);
    // Fills the two borders of each axis in turn, within what the earlier axes left.
    Dims box = dims;
    Dims corner = Dims::filled(x.rank(), 0);
    for (int axis = 0; axis < x.rank(); ++axis) {
        copyBox(box.with(axis, before[axis]), result, cornerOf(result, corner), filler, repeated);
        corner[axis] = before[axis] + x.dim(axis);
        copyBox(box.with(axis, after[axis]), result, cornerOf(result, corner), filler, repeated);
        corner[axis] = before[axis];
        box[axis] = x.dim(axis);
    }
    copyBox(box, result, cornerOf(result, corner), x, wholeOf(x));
    return result;
}

Tensor reverse(const Tensor& x, const Dims& axes) {
    return readBox(x, x.dims(), geometry::reversed(wholeOf(x), x.dims(), axes));
}

Tensor readSlice(const Tensor& x, const SliceGeometry& geometry) {
    const std::int64_t count = geometry.box.count();
    if (count == 0) {
        return {x.type(), geometry.resultDims};
    }
    const StridedBox<1> walk = StridedBox<1>{geometry.box, {geometry.layout.strides}}.merged(1);
    if (count == 1 || (walk.sizes.rank() == 1 && walk.strides[0][0] == 1)) {
        return x.reshaped({x.size()}).rows(geometry.layout.offset, count).reshaped(geometry.resultDims);
    }
    Tensor result(x.type(), geometry.resultDims);
    copyBox(geometry.box, result, {.strides = geometry.box.strides()}, x, geometry.layout);
    return result;
}

void writeSlice(Tensor& target, const SliceGeometry& geometry, const Tensor& value) {
    const Tensor source = broadcastTo(value, geometry.resultDims);
    target.makeExclusive();
    copyBox(geometry.box, target, geometry.layout, source, {.strides = geometry.box.strides()});
}

} // namespace jitscope::kernels
