#pragma once

#include "engine/kernels/eigen/linear_algebra.h"
#include "engine/kernels/kernel.h"

#include <functional>
#include <vector>

/// What the ops of linear algebra share. They compute in float64 or complex128, whatever their type.
namespace jitscope::kernels::linalg {

using Tensors = std::vector<Tensor>;

/// An input with the rank of matrices, in the type to compute in.
Tensor matricesOf(const Context& context, int input);
Tensor squareMatricesOf(const Context& context, int input);
std::int64_t rowsOf(const Tensor& matrices);
std::int64_t columnsOf(const Tensor& matrices);

/// Calls `compute` with one matrix of each operand, for all of their broadcast batch. Its results have the sizes
/// `resultDims`, and become the first outputs. It is not called with empty matrices, whose results are zeros.
void forEachMatrix(const Context& context, const Tensors& operands, const std::vector<Dims>& resultDims,
                   const std::function<Tensors(const Tensors&)>& compute);

/// These work on the last two axes.
Tensor adjointOf(const Tensor& matrices);
Tensor product(const Tensor& a, const Tensor& b);
/// These work on one matrix.
Tensor identityMatrix(DataType type, std::int64_t size);
Tensor diagonalOf(const Tensor& matrix);
bool hasZero(const Tensor& list);

/// This and solve() throw an Error for a singular matrix.
eigen::Lu invertibleLuOf(const Tensor& matrix);
Tensor rowOrderOf(const eigen::Lu& lu);
Tensor solve(const Tensor& matrix, const Tensor& rightSides);

/// The values in descending order, as float64, and then U and V if `withVectors`. Unless those are `full`, they have a
/// column for each value. All are NaN for a matrix that is not finite.
Tensors singularValues(const Tensor& matrix, bool withVectors, bool full);

} // namespace jitscope::kernels::linalg
