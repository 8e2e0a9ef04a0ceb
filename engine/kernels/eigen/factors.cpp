#include "engine/kernels/eigen/linear_algebra.h"
#include "engine/kernels/eigen/matrices.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/QR>

#include <algorithm>
#include <cmath>

namespace jitscope::kernels::eigen {

Tensor cholesky(const Tensor& matrix) {
    return withTypeOf(matrix, [&]<typename T>() {
        const Eigen::LLT<Matrix<T>> factors(matrixOf<T>(matrix));
        Matrix<T> lower = factors.matrixL();
        if (factors.info() != Eigen::Success) {
            lower.template triangularView<Eigen::Lower>().setConstant(T(NAN) * T(NAN));
        }
        return tensorOf(lower);
    });
}

Tensor solveTriangular(const Tensor& matrix, bool isLower, const Tensor& rightSides) {
    return withTypeOf(matrix, [&]<typename T>() {
        Matrix<T> triangle = matrixOf<T>(matrix);
        Matrix<T> solution = matrixOf<T>(rightSides);
        // Read backwards, an upper triangle is a lower one.
        const auto turn = [&](Matrix<T>& each) {
            std::reverse(each.data(), each.data() + (isLower ? 0 : each.size()));
        };
        turn(triangle);
        turn(solution);
        triangle.template triangularView<Eigen::Lower>().solveInPlace(solution);
        turn(solution);
        return tensorOf(solution);
    });
}

Lu luOf(const Tensor& matrix) {
    return withTypeOf(matrix, [&]<typename T>() {
        const Eigen::PartialPivLU<Matrix<T>> factors(matrixOf<T>(matrix));
        const auto& permutation = factors.permutationP();
        Lu lu{tensorOf(factors.matrixLU()), std::vector<std::int64_t>(matrix.dim(0)), permutation.determinant() < 0};
        for (std::int64_t row = 0; row < matrix.dim(0); ++row) {
            lu.rows[permutation.indices()[row]] = row;
        }
        return lu;
    });
}

std::vector<Tensor> qrOf(const Tensor& matrix, bool full) {
    return withTypeOf(matrix, [&]<typename T>() {
        const Eigen::HouseholderQR<Matrix<T>> factors(matrixOf<T>(matrix));
        const std::int64_t inner = full ? matrix.dim(0) : std::min(matrix.dim(0), matrix.dim(1));
        Matrix<T> q = Matrix<T>::Identity(matrix.dim(0), inner);
        factors.householderQ().applyThisOnTheLeft(q);
        const Matrix<T> r = factors.matrixQR().template triangularView<Eigen::Upper>();
        return std::vector{tensorOf(q), tensorOf(r).rows(0, inner)};
    });
}

} // namespace jitscope::kernels::eigen
