#include "engine/jit/plan/arena.h"

#include "engine/graph/tensor_memory.h"
#include "engine/kernels/core/checks.h"

#include <algorithm>

namespace jitscope::jit {

std::size_t ArenaPlanner::allocate(std::size_t bytes) {
    kernels::require(bytes <= tensorMemory::limit(), "a buffer of ", bytes, " bytes would pass the memory limit");
    bytes = (bytes + tensorMemory::alignment - 1) / tensorMemory::alignment * tensorMemory::alignment;
    std::size_t offset = 0;
    for (const auto& [start, end] : m_ends) {
        if (start - offset >= bytes) {
            break;
        }
        offset = end;
    }
    m_ends[offset] = offset + bytes;
    m_size = std::max(m_size, offset + bytes);
    return offset;
}

} // namespace jitscope::jit
