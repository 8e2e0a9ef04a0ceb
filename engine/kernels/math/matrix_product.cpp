#include "engine/kernels/math/matrix_product.h"

#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

using onednn::ProductShape;

template <typename T> void addMultiple(T* sums, T factor, const T* terms, std::int64_t count) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
        sums[i] += factor * terms[i];
    }
}

/// For tiny products and the types that oneDNN lacks. `b` is not transposed, so that the inner loop is contiguous.
template <typename T> void multiplyPlainly(const ProductShape& shape, const T* a, const T* b, T* c) {
    parallelFor(shape.rows, shape.depth * shape.columns, [&](std::int64_t begin, std::int64_t end) {
        const auto rows = [=] {
            std::fill(c + (begin * shape.columns), c + (end * shape.columns), T{});
            // A band of `b` stays in the cache while every row passes over it.
            constexpr std::int64_t band = 64;
            for (std::int64_t first = 0; first < shape.depth; first += band) {
                for (std::int64_t row = begin; row < end; ++row) {
                    for (std::int64_t k = first; k < std::min(first + band, shape.depth); ++k) {
                        const T factor = shape.transposesA ? a[(k * shape.rows) + row] : a[(row * shape.depth) + k];
                        addMultiple(c + (row * shape.columns), factor, b + (k * shape.columns), shape.columns);
                    }
                }
            }
        };
        if constexpr (std::is_same_v<T, double>) {
            vectorized(rows);
        } else {
            rows();
        }
    });
}

template <typename T> void multiplyBatches(const ProductShape& shape, const Tensor& a, const Tensor& b, Tensor& c) {
    const Dims batch = c.dims().slice(0, c.rank() - 2);
    const auto stepsOf = [&](const Tensor& x) { return broadcastStrides(x.dims().slice(0, x.rank() - 2), batch); };
    const StridedBox<2> box{batch, {stepsOf(a), stepsOf(b)}};
    T* out = c.mutableData<T>();
    const auto multiplyRange = [&](std::int64_t begin, std::int64_t end) {
        StridedWalk<2> walk(box, begin);
        for (std::int64_t i = begin; i < end; ++i, walk.advance()) {
            const T* left = a.data<T>() + (walk.offset(0) * shape.rows * shape.depth);
            const T* right = b.data<T>() + (walk.offset(1) * shape.depth * shape.columns);
            multiplyPlainly(shape, left, right, out + (i * shape.rows * shape.columns));
        }
    };
    // Threads share either the batch or each of its products.
    if (batch.count() >= threadCount()) {
        parallelFor(batch.count(), shape.rows * shape.columns * shape.depth, multiplyRange);
    } else {
        multiplyRange(0, batch.count());
    }
}

/// Below this many multiplications, calling oneDNN costs more than the product.
constexpr double smallestLibraryProduct = 1000;

Tensor withLastAxesSwapped(const Tensor& x) {
    const Dims batch = x.dims().slice(0, x.rank() - 2);
    const Dims matrix = x.dims().slice(x.rank() - 2);
    return transpose(x.reshaped(Dims{batch.count()} + matrix), {0, 2, 1}).reshaped(batch + Dims{matrix[1], matrix[0]});
}

} // namespace

Tensor MatrixProduct::multiply(const Tensor& a, const Tensor& b, Transposes transposes, const Tensor& bias) {
    requireSameType(a, b);
    require(a.rank() >= 2 && b.rank() >= 2, "cannot multiply the shapes ", a.dims(), " and ", b.dims(), " as matrices");
    ProductShape shape{.rows = a.dim(a.rank() - (transposes.a ? 1 : 2)),
                       .columns = b.dim(b.rank() - (transposes.b ? 2 : 1)),
                       .depth = a.dim(a.rank() - (transposes.a ? 2 : 1)),
                       .transposesA = transposes.a,
                       .transposesB = transposes.b};
    require(shape.depth == b.dim(b.rank() - (transposes.b ? 1 : 2)), "Matrix size-incompatible: In[0]: ", a.dims(),
            ", In[1]: ", b.dims());
    if (bias) {
        requireSameType(a, bias);
        requireDims(bias, {shape.columns}, "the bias");
    }
    const Dims batch = broadcastDims(a.dims().slice(0, a.rank() - 2), b.dims().slice(0, b.rank() - 2));
    const Dims dims = batch + Dims{shape.rows, shape.columns};
    if (dims.count() == 0 || shape.depth == 0) {
        return bias ? broadcastTo(bias, dims) : Tensor::zeros(a.type(), dims);
    }

    // Sums of integers wrap in the same way in any wider type.
    const DataType type = isInteger(a.type()) ? DataType::UInt64 : loopType(a.type());
    Tensor left = cast(a, type);
    Tensor right = cast(b, type);
    Dims computed = dims;
    if (b.size() == shape.depth * shape.columns && !transposes.a) {
        shape.rows *= batch.count();
        computed = {shape.rows, shape.columns};
        left = left.reshaped({shape.rows, shape.depth});
        right = right.reshaped(b.dims().slice(b.rank() - 2));
    }
    const bool usesLibrary =
        type == DataType::Float32 &&
        static_cast<double>(dims.count()) * static_cast<double>(shape.depth) >= smallestLibraryProduct;
    if (usesLibrary && computed.rank() == 2 && !transposes.a) {
        const onednn::Filter filter{.weights = right.reshaped({1, 1, shape.depth, shape.columns}),
                                    .bias = bias ? cast(bias, type) : bias,
                                    .isTransposed = transposes.b};
        return cast(m_packed.forward(geometry::Window::ofProduct(shape.rows, shape.depth), left, filter).reshaped(dims),
                    a.type());
    }
    Tensor product;
    if (usesLibrary) {
        const Dims batches = computed.slice(0, computed.rank() - 2);
        const auto repeated = [&](const Tensor& x) { return broadcastTo(x, batches + x.dims().slice(x.rank() - 2)); };
        product = m_batched.multiply(batches.count(), shape, repeated(left), repeated(right));
    } else {
        product = Tensor(type, computed);
        right = transposes.b ? withLastAxesSwapped(right) : right;
        dispatch<float, double, std::uint64_t, Complex128>(
            type, [&]<typename T>() { multiplyBatches<T>(shape, left, right, product); });
    }
    if (bias) {
        product = std::move(product) + cast(bias, type);
    }
    return cast(product.reshaped(dims), a.type());
}

} // namespace jitscope::kernels
