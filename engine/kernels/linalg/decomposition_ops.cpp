#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/eigen/linear_algebra.h"
#include "engine/kernels/families.h"
#include "engine/kernels/linalg/matrices.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>

namespace jitscope::kernels {
namespace linalg {
namespace {

/// The outputs that an op was not asked for have no defined value.
void leaveRestEmpty(const Context& context, int first) {
    for (int i = first; i < context.outputCount(); ++i) {
        context.setOutput(i, Tensor(context.outputs[0].type(), {0}));
    }
}

void choleskyOp(Context& context) {
    const Tensor a = squareMatricesOf(context, 0);
    forEachMatrix(context, {a}, {{rowsOf(a), rowsOf(a)}},
                  [](const Tensors& x) { return Tensors{eigen::cholesky(x[0])}; });
}

/// As in Murray, "Differentiation of the Cholesky decomposition" (2016).
void choleskyGradient(Context& context) {
    const Tensor factors = squareMatricesOf(context, 0);
    requireDims(context.input(1), factors.dims(), "the gradient");
    const std::int64_t size = rowsOf(factors);
    forEachMatrix(context, {factors, matricesOf(context, 1)}, {{size, size}}, [&](const Tensors& x) {
        const Tensor isLower =
            binary(BinaryOp::GreaterEqual, positionsUpTo(size).reshaped({size, 1}), positionsUpTo(size));
        const auto lowerOf = [&](const Tensor& matrix) { return select(isLower, matrix, Tensor::scalar(0.0)); };
        const Tensor upper = adjointOf(lowerOf(x[0]));
        const Tensor middle = product(upper, lowerOf(x[1]));
        const Tensor half = eigen::solveTriangular(upper, false, select(isLower, middle, adjointOf(middle)));
        return Tensors{binary(BinaryOp::Mul, eigen::solveTriangular(upper, false, adjointOf(half)), 0.5)};
    });
}

void qrOp(Context& context) {
    const Tensor a = matricesOf(context, 0);
    const bool full = context.attr("full_matrices").isTrue();
    const std::int64_t inner = full ? rowsOf(a) : std::min(rowsOf(a), columnsOf(a));
    forEachMatrix(context, {a}, {{rowsOf(a), inner}, {inner, columnsOf(a)}},
                  [&](const Tensors& x) { return eigen::qrOf(x[0], full); });
}

/// XlaSvd has neither attribute, and gives everything.
void svdOp(Context& context) {
    const Tensor a = matricesOf(context, 0);
    const bool withVectors = !context.attr("compute_uv").isFalse();
    const bool full = !context.attr("full_matrices").isFalse();
    const std::int64_t count = std::min(rowsOf(a), columnsOf(a));
    std::vector<Dims> dims{{count}, {rowsOf(a), full ? rowsOf(a) : count}, {columnsOf(a), full ? columnsOf(a) : count}};
    dims.resize(withVectors ? 3 : 1);
    forEachMatrix(context, {a}, dims, [&](const Tensors& x) { return singularValues(x[0], withVectors, full); });
    leaveRestEmpty(context, static_cast<int>(dims.size()));
    for (int i = 1; i < std::ssize(dims) && count == 0 && full; ++i) {
        context.setOutput(i,
                          broadcastTo(identityMatrix(context.input(0).type(), dims[i][0]), context.outputs[i].dims()));
    }
}

void eigenOp(Context& context) {
    const bool isGeneral = context.node.op == ops::Eig;
    Tensor a = squareMatricesOf(context, 0);
    a = context.attr("lower").isFalse() ? adjointOf(a) : a;
    const bool withVectors = !context.attr("compute_v").isFalse();
    std::vector<Dims> dims{{rowsOf(a)}, {rowsOf(a), rowsOf(a)}};
    dims.resize(withVectors ? 2 : 1);
    forEachMatrix(context, {a}, dims, [&](const Tensors& x) {
        return isGeneral ? eigen::eigenOf(x[0], withVectors) : eigen::selfAdjointEigenOf(x[0], withVectors);
    });
    leaveRestEmpty(context, static_cast<int>(dims.size()));
}

/// The root of the triangle in the Schur form follows entry by entry (Björck and Hammarling, 1983).
Tensor squareRootOf(const Tensor& matrix) {
    const Tensor none = broadcastTo(scalarOf(matrix.type(), NAN), matrix.dims());
    Tensors schur = eigen::schurOf(cast(matrix, DataType::Complex128));
    if (schur.empty()) {
        return none;
    }
    const std::int64_t size = rowsOf(matrix);
    const auto at = [size, first = schur[1].mutableData<Complex128>()](
                        std::int64_t row, std::int64_t column) -> Complex128& { return first[(row * size) + column]; };
    for (std::int64_t column = 0; column < size; ++column) {
        const Complex128 value = at(column, column);
        // A real matrix with a negative eigenvalue has no real root.
        if (!isComplex(matrix.type()) && value.real() < 0 && std::abs(value.imag()) < -1e-12 * value.real()) {
            return none;
        }
        at(column, column) = std::sqrt(value);
        for (std::int64_t row = column - 1; row >= 0; --row) {
            for (std::int64_t between = row + 1; between < column; ++between) {
                at(row, column) -= at(row, between) * at(between, column);
            }
            at(row, column) /= at(row, row) + at(column, column);
        }
    }
    return product(product(schur[0], schur[1]), adjointOf(schur[0]));
}

void squareRootOp(Context& context) {
    const Tensor a = squareMatricesOf(context, 0);
    forEachMatrix(context, {a}, {{rowsOf(a), rowsOf(a)}}, [](const Tensors& x) { return Tensors{squareRootOf(x[0])}; });
}

/// Roots bring the matrix near the identity, where the series of 2 atanh((A - I) / (A + I)) converges quickly.
Tensor logarithmOf(Tensor matrix) {
    constexpr int mostRoots = 64;
    constexpr int terms = 12;
    const Tensor identity = identityMatrix(matrix.type(), rowsOf(matrix));
    const auto distance = [&] {
        const Tensor magnitudes = cast(unary(UnaryOp::Abs, matrix - identity), DataType::Float64);
        return reduce(Reduction::Max, reduce(Reduction::Sum, magnitudes, {1}), {0}).item<double>();
    };
    int roots = 0;
    for (; distance() > 0.25 && roots < mostRoots; ++roots) {
        matrix = squareRootOf(matrix);
    }
    if (!(distance() <= 0.25)) {
        return broadcastTo(scalarOf(matrix.type(), NAN) * scalarOf(matrix.type(), NAN), matrix.dims());
    }
    const Tensor ratio = solve(matrix + identity, matrix - identity);
    const Tensor square = product(ratio, ratio);
    Tensor series = Tensor::zeros(matrix.type(), matrix.dims());
    for (int term = terms - 1; term >= 0; --term) {
        series = product(series, square) + binary(BinaryOp::Mul, identity, 1.0 / ((2 * term) + 1));
    }
    return binary(BinaryOp::Mul, product(series, ratio), std::ldexp(2.0, roots));
}

void logarithmOp(Context& context) {
    const Tensor a = squareMatricesOf(context, 0);
    forEachMatrix(context, {a}, {{rowsOf(a), rowsOf(a)}}, [](const Tensors& x) { return Tensors{logarithmOf(x[0])}; });
}

} // namespace
} // namespace linalg

void registerDecompositionOps(Registry& registry) {
    registry.beginFamily("Linear algebra");
    registry.add("Cholesky", types::inexact, linalg::choleskyOp);
    registry.add("CholeskyGrad", types::floats, linalg::choleskyGradient);
    registry.add("Qr", types::inexact, linalg::qrOp);
    registry.add("Svd", types::inexact, linalg::svdOp);
    registry.add("XlaSvd", types::inexact, linalg::svdOp);
    registry.add("Eig", types::inexact, linalg::eigenOp);
    registry.add("SelfAdjointEigV2", types::inexact, linalg::eigenOp);
    registry.add("XlaSelfAdjointEig", types::inexact, linalg::eigenOp);
    registry.add("MatrixSquareRoot", types::inexact, linalg::squareRootOp);
    registry.add("MatrixLogarithm", types::complexes, linalg::logarithmOp);
}

} // namespace jitscope::kernels
