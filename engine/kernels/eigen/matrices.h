#pragma once

// The kernels share the matrices of a batch among the threads. Eigen's vector code would double the time to compile.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_DONT_VECTORIZE
#define EIGEN_MPL2_ONLY

#include "engine/kernels/core/dispatch.h"

#include <Eigen/Core>

/// What the sources that call Eigen share. Nothing else includes this.
namespace jitscope::kernels::eigen {

template <typename T> using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <typename T> using Stored = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <typename T> Matrix<T> matrixOf(const Tensor& x) {
    return Eigen::Map<const Stored<T>>(x.data<T>(), x.dim(0), x.dim(1));
}

template <typename T> Tensor tensorOf(const Matrix<T>& matrix) {
    Tensor x(dataTypeOf<T>, {matrix.rows(), matrix.cols()});
    Eigen::Map<Stored<T>>(x.mutableData<T>(), matrix.rows(), matrix.cols()) = matrix;
    return x;
}

/// Gives what `body` gives for the element type of `x`.
template <typename Body> auto withTypeOf(const Tensor& x, const Body& body) {
    return x.type() == DataType::Float64 ? body.template operator()<double>() : body.template operator()<Complex128>();
}

} // namespace jitscope::kernels::eigen
