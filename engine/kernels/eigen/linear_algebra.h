#pragma once

#include "engine/graph/tensors/tensor.h"

#include <vector>

/// All the linear algebra that is asked of Eigen. Each operand is one matrix that is not empty, of float64 or
/// complex128: every further type would take many seconds to compile. The sizes have been checked.
namespace jitscope::kernels::eigen {

/// Reads the lower triangle. That of the result is NaN when the matrix is not positive definite.
Tensor cholesky(const Tensor& matrix);
/// Reads only the triangle that it is told of.
Tensor solveTriangular(const Tensor& matrix, bool isLower, const Tensor& rightSides);

/// Row i of L U is row `rows[i]` of the matrix.
struct Lu {
    /// U, and L without its diagonal of ones.
    Tensor factors;
    std::vector<std::int64_t> rows;
    bool isOddPermutation = false;
};
Lu luOf(const Tensor& matrix);

/// Q and R. Unless they are `full`, their inner size is the smaller of the matrix's two.
std::vector<Tensor> qrOf(const Tensor& matrix, bool full);

/// Of a square matrix that is finite: the values in descending order, then U and V if `withVectors`.
std::vector<Tensor> svdOf(const Tensor& matrix, bool withVectors);
/// From the lower triangle: the values in ascending order, and the vectors as columns. Nothing if it does not converge.
std::vector<Tensor> selfAdjointEigenOf(const Tensor& matrix, bool withVectors);

/// The same for any matrix, as complex128 and in the order in which they are found.
std::vector<Tensor> eigenOf(const Tensor& matrix, bool withVectors);
/// The unitary U and the upper triangle T of U T U*, for complex128. Nothing if it does not converge.
std::vector<Tensor> schurOf(const Tensor& matrix);

} // namespace jitscope::kernels::eigen
