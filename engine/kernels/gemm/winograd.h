#pragma once

#include "engine/graph/geometry/window.h"
#include "engine/kernels/gemm/product.h"

/// Convolution with 3 x 3 filters as in Lavin and Gray, "Fast algorithms for convolutional neural networks" (2016).
/// A square of `side` x `side` results takes (side + 2)^2 multiplications for each pair of channels, instead of nine
/// for each result. The side is 2 or 4, and the numbers of channels are multiples of the vector width.
namespace jitscope::kernels::gemm::winograd {

std::int64_t tileCount(const geometry::Window& window, int side);

/// How far apart the packed weights of two points start.
std::int64_t weightStep(std::int64_t inputs, std::int64_t outputs);
/// Takes nine runs of `count` weights, one for each tap, and writes one run for each point, `pointStep` apart.
void transformWeights(int side, const float* taps, std::int64_t count, float* points, std::int64_t pointStep);

/// `weights` is a packed matrix for each point.
void convolve(int side, const geometry::Window& window, const float* images, const float* weights, std::int64_t outputs,
              const Result& result);

/// Writes [3, 3, input channels, output channels].
void findFilterGradient(int side, const geometry::Window& window, const float* images, const float* gradient,
                        std::int64_t outputs, float* result);

} // namespace jitscope::kernels::gemm::winograd
