#pragma once

#include "engine/kernels/core/vectorize.h"

/// Explicit vectors of floats, for loops that must keep their sums in registers.
namespace jitscope::kernels::gemm {

template <int Width> struct Lanes {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes of an alias that depends on a parameter.
    typedef float Vector __attribute__((vector_size(Width * sizeof(float)), aligned(alignof(float)), may_alias));
    /// For arrays that a template takes: deduction drops the low alignment of Vector, and then assumes this one.
    // NOLINTNEXTLINE(modernize-use-using)
    typedef float AlignedVector __attribute__((vector_size(Width * sizeof(float))));

    static const Vector& at(const float* first) { return *reinterpret_cast<const Vector*>(first); }
    static Vector& at(float* first) { return *reinterpret_cast<Vector*>(first); }

    /// Keeps a NaN.
    static void rectify(Vector& x, float ceiling) {
        const Vector zeros{};
        const Vector ceilings = zeros + ceiling;
        x = x < zeros ? zeros : x;
        x = x > ceilings ? ceilings : x;
    }

    /// Calls `loop`, with all that it calls inlined, as code for vectors of this width.
    template <typename Loop> static void run(const Loop& loop) {
#if defined(__x86_64__)
        if constexpr (Width == 16) {
            detail::runOnAvx512(loop);
        } else if constexpr (Width == 8) {
            detail::runOnAvx2(loop);
        } else
#endif
        {
            detail::runOnBaseline(loop);
        }
    }
};

inline int laneCount() {
    static const VectorLevel level = vectorLevel();
    return level == VectorLevel::Avx512 ? 16 : (level == VectorLevel::Avx2 ? 8 : 4);
}

/// Calls `body.operator()<Width>()` for this CPU.
template <typename Body> void withLanes(const Body& body) {
    if (laneCount() == 16) {
        body.template operator()<16>();
    } else if (laneCount() == 8) {
        body.template operator()<8>();
    } else {
        body.template operator()<4>();
    }
}

} // namespace jitscope::kernels::gemm
