#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/eigen/linear_algebra.h"
#include "engine/kernels/families.h"
#include "engine/kernels/linalg/matrices.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jitscope::kernels {
namespace linalg {
namespace {

Tensor rightSidesFor(const Context& context, std::int64_t rows) {
    Tensor sides = matricesOf(context, 1);
    require(rowsOf(sides) == rows, "right-hand sides of the shape ", sides.dims(), " do not fit ", rows, " equations");
    return sides;
}

Tensor orAdjoint(const Context& context, const Tensor& matrices) {
    return context.attr("adjoint").isTrue() ? adjointOf(matrices) : matrices;
}

void matrixSolve(Context& context) {
    const Tensor a = orAdjoint(context, squareMatricesOf(context, 0));
    const Tensor b = rightSidesFor(context, rowsOf(a));
    forEachMatrix(context, {a, b}, {{rowsOf(b), columnsOf(b)}},
                  [](const Tensors& x) { return Tensors{solve(x[0], x[1])}; });
}

void matrixInverse(Context& context) {
    const Tensor a = orAdjoint(context, squareMatricesOf(context, 0));
    forEachMatrix(context, {a}, {{rowsOf(a), rowsOf(a)}},
                  [](const Tensors& x) { return Tensors{solve(x[0], identityMatrix(x[0].type(), rowsOf(x[0])))}; });
}

void triangularSolve(Context& context) {
    const Tensor a = orAdjoint(context, squareMatricesOf(context, 0));
    const Tensor b = rightSidesFor(context, rowsOf(a));
    const bool isLower = context.attr("lower").isTrue() != context.attr("adjoint").isTrue();
    forEachMatrix(context, {a, b}, {{rowsOf(b), columnsOf(b)}},
                  [&](const Tensors& x) { return Tensors{eigen::solveTriangular(x[0], isLower, x[1])}; });
}

/// Solves with a matrix that must be positive definite.
Tensor solveByCholesky(const Tensor& matrix, const Tensor& rightSides) {
    const Tensor lower = eigen::cholesky(matrix);
    const auto isNan = [](const Tensor& x) {
        return std::isnan(cast(x.row(0).row(0), DataType::Float64).item<double>());
    };
    require(!isNan(lower) || isNan(matrix), "the matrix has too low a rank for fast=True and this l2_regularizer");
    return eigen::solveTriangular(adjointOf(lower), false, eigen::solveTriangular(lower, true, rightSides));
}

/// Directions that are lost in the rounding of the op's own type count as absent.
Tensor solveByPseudoInverse(const Tensor& matrix, const Tensor& rightSides, DataType type) {
    const Tensors svd = singularValues(matrix, true, false);
    const bool isSingle = type == DataType::Float32 || type == DataType::Complex64;
    const double precision = isSingle ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    const Tensor isLost =
        binary(BinaryOp::LessEqual, svd[0], svd[0].numberAt(0) * precision * static_cast<double>(svd[0].size()));
    const Tensor inverses = select(isLost, Tensor::scalar(0.0), unary(UnaryOp::Reciprocal, svd[0]));
    return product(svd[2] * cast(inverses, matrix.type()), product(adjointOf(svd[1]), rightSides));
}

void leastSquares(Context& context) {
    const Tensor all = matricesOf(context, 0);
    const Tensor sides = rightSidesFor(context, rowsOf(all));
    const double regularizer = context.input(2, 0).numberAt(0);
    require(regularizer >= 0, "l2_regularizer must not be negative");
    forEachMatrix(context, {all, sides}, {{columnsOf(all), columnsOf(sides)}}, [&](const Tensors& x) -> Tensors {
        const Tensor& a = x[0];
        if (!context.attr("fast").isTrue()) {
            return {solveByPseudoInverse(a, x[1], context.input(0).type())};
        }
        const Tensor turned = adjointOf(a);
        const Tensor ridge =
            binary(BinaryOp::Mul, identityMatrix(a.type(), std::min(rowsOf(a), columnsOf(a))), regularizer);
        return {rowsOf(a) >= columnsOf(a) ? solveByCholesky(product(turned, a) + ridge, product(turned, x[1]))
                                          : product(turned, solveByCholesky(product(a, turned) + ridge, x[1]))};
    });
}

/// Row k of the input is the k-th diagonal from the top. Those below the main one are aligned right, the others left.
void bandedSolve(Context& context) {
    const Tensor bands = matricesOf(context, 0);
    const std::int64_t size = columnsOf(bands);
    const std::int64_t count = rowsOf(bands);
    const Tensor sides = rightSidesFor(context, size);
    require(count > 0, "there must be at least one band");
    const bool isAdjoint = context.attr("adjoint").isTrue();
    const bool isStoredLower = context.attr("lower").isTrue();
    const bool goesDown = isStoredLower != isAdjoint;
    forEachMatrix(context, {bands, sides}, {{size, columnsOf(sides)}}, [&](const Tensors& x) {
        const Tensor values = isAdjoint && isComplex(x[0].type()) ? unary(UnaryOp::Conj, x[0]) : x[0];
        require(!hasZero(values.row(isStoredLower ? 0 : count - 1)), "the matrix is not invertible");
        Tensors solved(static_cast<std::size_t>(size));
        for (std::int64_t step = 0; step < size; ++step) {
            const std::int64_t row = goesDown ? step : size - 1 - step;
            const auto entry = [&](std::int64_t column) {
                const std::int64_t distance = std::abs(row - column);
                return isStoredLower ? values.row(distance).row(std::max(row, column))
                                     : values.row(count - 1 - distance).row(std::min(row, column));
            };
            Tensor rest = x[1].row(row);
            for (std::int64_t distance = 1; distance < std::min(count, step + 1); ++distance) {
                const std::int64_t column = goesDown ? row - distance : row + distance;
                rest = std::move(rest) - (entry(column) * solved[column]);
            }
            solved[row] = std::move(rest) / entry(row);
        }
        return Tensors{stack(solved, 0)};
    });
}

/// Gaussian elimination, in which a swap of two rows adds a second diagonal above the main one. False if it meets a
/// pivot of zero.
template <typename T> bool eliminate(const Tensor& diagonals, bool pivots, Tensor& sides) {
    const std::int64_t size = rowsOf(sides);
    const std::int64_t width = columnsOf(sides);
    const T* above = diagonals.data<T>();
    const T* main = above + size;
    const T* below = main + size;
    T* x = sides.mutableData<T>();
    // Each row from its main diagonal on.
    std::vector<std::array<T, 3>> upper{{main[0], size > 1 ? above[0] : T{}, T{}}};
    for (std::int64_t row = 1; row < size; ++row) {
        std::array<T, 3> next{below[row], main[row], row + 1 < size ? above[row] : T{}};
        std::array<T, 3>& pivot = upper.back();
        T* rest = x + (row * width);
        if (pivots && std::abs(next[0]) > std::abs(pivot[0])) {
            std::swap(next, pivot);
            std::swap_ranges(rest - width, rest, rest);
        }
        const T factor = next[0] / pivot[0];
        std::transform(rest, rest + width, rest - width, rest, [&](T own, T other) { return own - (factor * other); });
        upper.push_back(
            {next[1] - (factor * pivot[1]), pivot[2] == T{} ? next[2] : next[2] - (factor * pivot[2]), T{}});
    }
    for (std::int64_t row = size - 1; row >= 0; --row) {
        for (T* each = x + (row * width); each < x + ((row + 1) * width); ++each) {
            for (std::int64_t distance = 1; distance <= (pivots ? 2 : 1) && row + distance < size; ++distance) {
                *each -= upper[row][distance] * each[distance * width];
            }
            *each /= upper[row][0];
        }
    }
    return std::ranges::none_of(upper, [](const auto& row) { return row[0] == T{}; });
}

void tridiagonalSolve(Context& context) {
    const Tensor diagonals = matricesOf(context, 0);
    require(rowsOf(diagonals) == 3, "there must be three diagonals, but the shape is ", diagonals.dims());
    const Tensor sides = rightSidesFor(context, columnsOf(diagonals));
    forEachMatrix(context, {diagonals, sides}, {{rowsOf(sides), columnsOf(sides)}}, [&](const Tensors& x) {
        Tensor solution = x[1].clone();
        dispatch<double, Complex128>(solution.type(), [&]<typename T>() {
            if (!eliminate<T>(x[0], context.attr("partial_pivoting").isTrue(), solution)) {
                require(!context.attr("perturb_singular").isTrue(),
                        "the matrix is singular, and perturb_singular is not supported");
                std::ranges::fill(solution.mutableValues<T>(), T(NAN) * T(NAN));
            }
        });
        return Tensors{solution};
    });
}

void tridiagonalProduct(Context& context) {
    const Tensor x = matricesOf(context, 3);
    const int rowAxis = x.rank() - 2;
    const std::int64_t size = rowsOf(x);
    const auto diagonal = [&](int input) {
        requireDims(context.input(input), x.dims().slice(0, rowAxis) + Dims{1, size}, "each diagonal");
        return matricesOf(context, input).reshaped(x.dims().with(rowAxis + 1, 1));
    };
    Tensor result = diagonal(1) * x;
    const Dims none = Dims::filled(x.rank(), 0);
    for (int side = 0; side < 2 && size > 1; ++side) {
        const Tensor terms =
            sliceAxis(diagonal(2 * side), rowAxis, side, size - 1) * sliceAxis(x, rowAxis, 1 - side, size - 1);
        result = std::move(result) + pad(terms, none.with(rowAxis, side), none.with(rowAxis, 1 - side));
    }
    context.setOutput(0, cast(std::move(result), context.input(3).type()));
}

void luOp(Context& context) {
    const Tensor a = squareMatricesOf(context, 0);
    forEachMatrix(context, {a}, {{rowsOf(a), rowsOf(a)}, {rowsOf(a)}}, [](const Tensors& x) {
        const eigen::Lu lu = invertibleLuOf(x[0]);
        return Tensors{lu.factors, rowOrderOf(lu)};
    });
}

/// The sign and the logarithm of the magnitude, which do not overflow on the way.
Tensors logDeterminantOf(const Tensor& matrix) {
    const eigen::Lu lu = eigen::luOf(matrix);
    const Tensor diagonal = diagonalOf(lu.factors);
    const Tensor magnitudes = unary(UnaryOp::Abs, diagonal);
    const Tensor logarithm = reduce(Reduction::Sum, unary(UnaryOp::Log, cast(magnitudes, DataType::Float64)), {0});
    const Tensor sign = binary(BinaryOp::Mul, reduce(Reduction::Prod, unary(UnaryOp::Sign, diagonal), {0}),
                               lu.isOddPermutation ? -1 : 1);
    return {sign, cast(logarithm, matrix.type())};
}

void determinant(Context& context) {
    const Tensor a = squareMatricesOf(context, 0);
    const bool isLogarithm = context.outputCount() > 1;
    forEachMatrix(context, {a}, std::vector<Dims>(context.outputs.size()), [&](const Tensors& x) {
        const Tensors parts = logDeterminantOf(x[0]);
        return isLogarithm ? parts : Tensors{parts[0] * unary(UnaryOp::Exp, parts[1])};
    });
    if (rowsOf(a) == 0) {
        context.setOutput(0, binary(BinaryOp::Add, context.outputs[0], 1));
    }
}

} // namespace
} // namespace linalg

void registerSolverOps(Registry& registry) {
    registry.beginFamily("Linear algebra");
    registry.add("MatrixSolve", types::inexact, linalg::matrixSolve);
    registry.add("MatrixInverse", types::inexact, linalg::matrixInverse);
    registry.add("MatrixTriangularSolve", types::inexact, linalg::triangularSolve);
    registry.add("MatrixSolveLs", types::inexact, linalg::leastSquares);
    registry.add("BandedTriangularSolve", types::inexact, linalg::bandedSolve);
    registry.add("TridiagonalSolve", types::inexact, linalg::tridiagonalSolve);
    registry.add("TridiagonalMatMul", types::inexact, linalg::tridiagonalProduct);
    registry.add("Lu", types::inexact, linalg::luOp);
    registry.add("MatrixDeterminant", types::inexact, linalg::determinant);
    registry.add("LogMatrixDeterminant", types::inexact, linalg::determinant);
}

} // namespace jitscope::kernels
