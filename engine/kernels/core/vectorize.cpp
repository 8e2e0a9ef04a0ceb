#include "engine/kernels/core/vectorize.h"

#include <cstdlib>
#include <string_view>

namespace jitscope::kernels {

VectorLevel vectorLevel() {
#if defined(__x86_64__)
    const char* setting = std::getenv("ONEDNN_MAX_CPU_ISA");
    const std::string_view cap = setting != nullptr ? setting : "";
    if (cap == "SSE41" || cap == "AVX" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
        return VectorLevel::Baseline;
    }
    const bool hasAvx512 =
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return hasAvx512 && !cap.starts_with("AVX2") ? VectorLevel::Avx512 : VectorLevel::Avx2;
#else
    return VectorLevel::Baseline;
#endif
}

} // namespace jitscope::kernels
