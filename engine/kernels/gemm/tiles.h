#pragma once

#include "engine/kernels/gemm/product.h"

/// The innermost loops of a product.
namespace jitscope::kernels::gemm {

/// The sums of six rows and a strip take three quarters of the registers.
inline constexpr std::int64_t tileRows = 6;

/// One panel, or two with the 32 registers of AVX-512.
std::int64_t stripWidth();

/// Stretches of memory of equal length, which start `step` apart.
struct Runs {
    const float* first = nullptr;
    std::int64_t count = 0;
    std::int64_t length = 0;
    std::int64_t step = 0;
};

/// Rows of the left factor times some rows of one strip, which stay in the cache while they pass.
struct Strip {
    /// Its rows are dense.
    Matrix a;
    const float* panels = nullptr;
    std::int64_t panelStep = 0;
    std::int64_t columns = 0;
    Result result;
    /// What will be read next. It is fetched meanwhile.
    Runs ahead;
};

void multiplyStrip(const Strip& strip);

} // namespace jitscope::kernels::gemm
