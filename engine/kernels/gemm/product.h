#pragma once

#include <cstdint>
#include <limits>

/// Products of float32 matrices for compiled code. Unlike a BLAS, this keeps the right factor packed between calls,
/// adds and rectifies before it stores, and can work on a block that is in one thread's cache.
namespace jitscope::kernels::gemm {

/// A matrix inside a larger buffer.
struct Matrix {
    const float* first = nullptr;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t rowStep = 0;
    std::int64_t columnStep = 1;

    [[nodiscard]] Matrix rowRange(std::int64_t begin, std::int64_t count) const {
        return {first + (begin * rowStep), count, columns, rowStep, columnStep};
    }
    [[nodiscard]] Matrix columnRange(std::int64_t begin, std::int64_t count) const {
        return {first + (begin * columnStep), rows, count, rowStep, columnStep};
    }
};

/// Where a product goes: the sum with the bias and the residual, then rectified. A NaN stays one.
struct Result {
    float* first = nullptr;
    std::int64_t rowStep = 0;
    /// Null, or an entry for each column.
    const float* bias = nullptr;
    /// Null, or laid out like the result. It may lie in the same place.
    const float* residual = nullptr;
    bool isRectified = false;
    float ceiling = std::numeric_limits<float>::infinity();

    [[nodiscard]] Result from(std::int64_t row, std::int64_t column) const;
};

/// A packed matrix is a list of panels. Each holds this many columns of every row, with zeros after the last column.
std::int64_t panelWidth();
std::int64_t packedSize(std::int64_t rows, std::int64_t columns);
/// Writes the rows of `b` into panels that start `panelStep` apart. `scale` is null or has a factor for each column.
void pack(const Matrix& b, const float* scale, float* to, std::int64_t panelStep);

/// These share the work among the threads, unless they are called from one of them. No size may be 0.
/// The rows of `a` are dense, and the panels have a row for each of its columns. `following` may name the panels of the
/// same size that the next call will take, which are then fetched ahead.
void multiplyPacked(const Matrix& a, const float* panels, std::int64_t columns, const Result& result,
                    const float* following = nullptr);
void multiply(const Matrix& a, const Matrix& b, const Result& result);

} // namespace jitscope::kernels::gemm
