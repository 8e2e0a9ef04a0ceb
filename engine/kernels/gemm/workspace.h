#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace jitscope::kernels::gemm {

/// Memory for one block of work, which only grows. Make it thread_local, so that it stays in that thread's cache.
class Workspace {
public:
    /// Aligned to a cache line, and valid until the next call.
    float* take(std::int64_t count) {
        constexpr std::size_t line = 64;
        const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(float);
        if (m_bytes.size() < bytes + line) {
            m_bytes.assign(bytes + line, {});
        }
        void* first = m_bytes.data();
        std::size_t room = m_bytes.size();
        return static_cast<float*>(std::align(line, bytes, first, room));
    }

private:
    std::vector<std::byte> m_bytes;
};

} // namespace jitscope::kernels::gemm
