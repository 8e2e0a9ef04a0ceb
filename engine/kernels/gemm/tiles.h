#pragma once

#include "engine/kernels/gemm/product.h"

/// The innermost loops of a product.
namespace jitscope::kernels::gemm {

/// The sums of six rows and one panel take twelve of sixteen registers.
inline constexpr std::int64_t tileRows = 6;

/// Rows of the left factor times a part of one panel, which stays in the first cache while they pass.
struct Strip {
    /// Its rows are dense.
    Matrix a;
    const float* panel = nullptr;
    /// What the next strip will read. It is fetched meanwhile.
    const float* nextPanel = nullptr;
    std::int64_t columns = 0;
    Result result;
};

void multiplyStrip(const Strip& strip);

} // namespace jitscope::kernels::gemm
