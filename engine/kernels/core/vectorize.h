#pragma once

#include <cstdint>

/// Run-time dispatch for loops that the compiler vectorises. Each use is compiled once for each instruction set, so
/// keep it for hot float32 loops.
namespace jitscope::kernels {

enum class VectorLevel : std::uint8_t { Baseline, Avx2, Avx512 };

/// The widest that this CPU has. ONEDNN_MAX_CPU_ISA lowers it, as it does for oneDNN's kernels.
VectorLevel vectorLevel();

namespace detail {
template <typename Loop> [[gnu::flatten]] void runOnBaseline(const Loop& loop) { Loop{loop}(); }
#if defined(__x86_64__)
template <typename Loop> [[gnu::flatten, gnu::target("avx2,fma")]] void runOnAvx2(const Loop& loop) { Loop{loop}(); }
template <typename Loop>
[[gnu::flatten, gnu::target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw")]] void runOnAvx512(const Loop& loop) {
    Loop{loop}();
}
#endif
} // namespace detail

/// Calls `loop`, with all that it calls inlined, as code for this CPU. Mark its inner loops `#pragma omp simd`, and
/// capture by value: the compiler must otherwise assume that a store changes a captured pointer.
template <typename Loop> void vectorized(const Loop& loop) {
#if defined(__x86_64__)
    static const VectorLevel level = vectorLevel();
    if (level == VectorLevel::Avx512) {
        detail::runOnAvx512(loop);
        return;
    }
    if (level == VectorLevel::Avx2) {
        detail::runOnAvx2(loop);
        return;
    }
#endif
    detail::runOnBaseline(loop);
}

} // namespace jitscope::kernels
