#include "engine/kernels/eigen/linear_algebra.h"
#include "engine/kernels/eigen/matrices.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace jitscope::kernels::eigen {
namespace {

template <typename T> Tensor listOf(const Eigen::Matrix<T, Eigen::Dynamic, 1>& values) {
    return tensorOf<T>(values).reshaped({values.size()});
}

} // namespace

std::vector<Tensor> svdOf(const Tensor& matrix, bool withVectors) {
    return withTypeOf(matrix, [&]<typename T>() {
        // A square matrix needs no QR step before the rotations, and that step takes long to compile.
        const unsigned options = withVectors ? Eigen::ComputeFullU | Eigen::ComputeFullV : 0;
        const Eigen::JacobiSVD<Matrix<T>, Eigen::NoQRPreconditioner> svd(matrixOf<T>(matrix), options);
        std::vector results{listOf(svd.singularValues())};
        if (withVectors) {
            results.insert(results.end(), {tensorOf(svd.matrixU()), tensorOf(svd.matrixV())});
        }
        return results;
    });
}

std::vector<Tensor> selfAdjointEigenOf(const Tensor& matrix, bool withVectors) {
    return withTypeOf(matrix, [&]<typename T>() {
        const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
            matrixOf<T>(matrix), withVectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
        if (solver.info() != Eigen::Success) {
            return std::vector<Tensor>();
        }
        return std::vector{listOf(solver.eigenvalues()), withVectors ? tensorOf(solver.eigenvectors()) : Tensor()};
    });
}

std::vector<Tensor> eigenOf(const Tensor& matrix, bool withVectors) {
    return withTypeOf(matrix, [&]<typename T>() {
        using Solver =
            std::conditional_t<isComplexType<T>, Eigen::ComplexEigenSolver<Matrix<T>>, Eigen::EigenSolver<Matrix<T>>>;
        const Solver solver(matrixOf<T>(matrix), withVectors);
        if (solver.info() != Eigen::Success) {
            return std::vector<Tensor>();
        }
        return std::vector{listOf(solver.eigenvalues()), withVectors ? tensorOf(solver.eigenvectors()) : Tensor()};
    });
}

std::vector<Tensor> schurOf(const Tensor& matrix) {
    const Eigen::ComplexSchur<Matrix<Complex128>> schur(matrixOf<Complex128>(matrix));
    if (schur.info() != Eigen::Success) {
        return {};
    }
    return {tensorOf(schur.matrixU()), tensorOf(schur.matrixT())};
}

} // namespace jitscope::kernels::eigen
