#pragma once

#include "engine/kernels/math/matrix_product.h"

#include <string_view>

namespace jitscope::kernels {

/// As the Einsum op, for one or two operands. The equation must have an arrow.
Tensor einsum(std::string_view equation, std::span<const Tensor> operands, MatrixProduct& product);

} // namespace jitscope::kernels
