#include "engine/kernels/linalg/matrices.h"

#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/eigen/linear_algebra.h"
#include "engine/kernels/math/matrix_product.h"

#include <algorithm>
#include <cmath>

namespace jitscope::kernels::linalg {
namespace {

Dims batchOf(const Tensor& matrices) { return matrices.dims().slice(0, matrices.rank() - 2); }

} // namespace

Tensor matricesOf(const Context& context, int input) {
    const Tensor& x = context.input(input);
    requireMinimumRank(x, 2, "the matrices");
    return cast(x, isComplex(context.attr("T").asType()) ? DataType::Complex128 : DataType::Float64);
}

Tensor squareMatricesOf(const Context& context, int input) {
    Tensor x = matricesOf(context, input);
    require(rowsOf(x) == columnsOf(x), "the matrices of the shape ", x.dims(), " must be square");
    return x;
}

std::int64_t rowsOf(const Tensor& matrices) { return matrices.dim(matrices.rank() - 2); }
std::int64_t columnsOf(const Tensor& matrices) { return matrices.dims().back(); }

void forEachMatrix(const Context& context, const Tensors& operands, const std::vector<Dims>& resultDims,
                   const std::function<Tensors(const Tensors&)>& compute) {
    Dims batch;
    for (const Tensor& operand : operands) {
        batch = broadcastDims(batch, batchOf(operand));
    }
    std::vector<std::byte*> results;
    for (int i = 0; i < std::ssize(resultDims); ++i) {
        context.setOutput(i, Tensor::zeros(outputType(context.node, i), batch + resultDims[i]));
        results.push_back(context.outputs[i].mutableBytes());
    }
    if (std::ranges::any_of(operands, &Tensor::empty)) {
        return;
    }
    const std::int64_t cost = 1000 + (rowsOf(operands[0]) * columnsOf(operands[0]) * columnsOf(operands[0]));
    parallelFor(batch.count(), cost, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t index = begin; index < end; ++index) {
            Tensors matrices;
            for (const Tensor& all : operands) {
                const StridedBox<1> box{batch, {broadcastStrides(batchOf(all), batch)}};
                const Tensor listed = all.reshaped({batchOf(all).count(), rowsOf(all), columnsOf(all)});
                matrices.push_back(listed.row(StridedWalk<1>(box, index).offset(0)));
            }
            const Tensors parts = compute(matrices);
            require(parts.size() >= results.size(), "the decomposition did not converge");
            for (std::size_t i = 0; i < results.size(); ++i) {
                requireDims(parts[i], resultDims[i], "a result");
                const Tensor part = cast(parts[i], context.outputs[i].type());
                std::copy_n(part.bytes(), part.byteCount(), results[i] + (index * part.byteCount()));
            }
        }
    });
}

Tensor adjointOf(const Tensor& matrices) {
    const Dims batch = batchOf(matrices);
    const Tensor turned =
        transpose(matrices.reshaped({batch.count(), rowsOf(matrices), columnsOf(matrices)}), {0, 2, 1})
            .reshaped(batch + Dims{columnsOf(matrices), rowsOf(matrices)});
    return isComplex(turned.type()) ? unary(UnaryOp::Conj, turned) : turned;
}

Tensor product(const Tensor& a, const Tensor& b) { return MatrixProduct().multiply(a, b); }

Tensor identityMatrix(DataType type, std::int64_t size) {
    return cast(binary(BinaryOp::Equal, positionsUpTo(size).reshaped({size, 1}), positionsUpTo(size)), type);
}

Tensor diagonalOf(const Tensor& matrix) {
    const Dims length{std::min(rowsOf(matrix), columnsOf(matrix))};
    return readSlice(matrix, {length, {0, {columnsOf(matrix) + 1}}, length});
}

bool hasZero(const Tensor& list) { return reduce(Reduction::Any, binary(BinaryOp::Equal, list, 0), {0}).item<bool>(); }

eigen::Lu invertibleLuOf(const Tensor& matrix) {
    eigen::Lu lu = eigen::luOf(matrix);
    require(!hasZero(diagonalOf(lu.factors)), "the matrix is not invertible");
    return lu;
}

Tensor rowOrderOf(const eigen::Lu& lu) { return Tensor::ofIntegers(DataType::Int64, {std::ssize(lu.rows)}, lu.rows); }

Tensor solve(const Tensor& matrix, const Tensor& rightSides) {
    const eigen::Lu lu = invertibleLuOf(matrix);
    const Tensor lower = select(identityMatrix(DataType::Bool, rowsOf(matrix)), scalarOf(matrix.type(), 1), lu.factors);
    return eigen::solveTriangular(lu.factors, false,
                                  eigen::solveTriangular(lower, true, gather(rightSides, rowOrderOf(lu))));
}

Tensors singularValues(const Tensor& matrix, bool withVectors, bool full) {
    const std::int64_t rows = rowsOf(matrix);
    const std::int64_t columns = columnsOf(matrix);
    if (rows < columns) {
        Tensors results = singularValues(adjointOf(matrix), withVectors, full);
        std::reverse(results.begin() + 1, results.end());
        return results;
    }
    if (!isAllFinite(matrix.reinterpreted(DataType::Float64,
                                          {static_cast<std::int64_t>(matrix.byteCount() / sizeof(double))}))) {
        const Tensor nan = scalarOf(DataType::Float64, NAN);
        const Tensor element = cast(nan, matrix.type());
        return {broadcastTo(nan, {columns}), broadcastTo(element, {rows, full && withVectors ? rows : columns}),
                broadcastTo(element, {columns, columns})};
    }
    if (rows == columns) {
        return eigen::svdOf(matrix, withVectors);
    }
    const Tensors qr = eigen::qrOf(matrix, full && withVectors);
    Tensors results = eigen::svdOf(qr[1].rows(0, columns), withVectors);
    if (withVectors) {
        const Tensor rest = sliceAxis(qr[0], 1, columns, columnsOf(qr[0]) - columns);
        results[1] = concatenate(std::array{product(sliceAxis(qr[0], 1, 0, columns), results[1]), rest}, 1);
    }
    return results;
}

} // namespace jitscope::kernels::linalg
