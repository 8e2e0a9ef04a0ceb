#include "engine/jit/plan/arena.h"

#include "engine/graph/tensors/tensor_memory.h"
#include "engine/kernels/core/checks.h"

#include <algorithm>

namespace jitscope::jit {

std::size_t ArenaPlanner::allocate(std::size_t bytes) {
    kernels::require(bytes <= tensorMemory::limit(), "a buffer of ", bytes, " bytes would pass the memory limit");
    constexpr std::size_t unit = tensorMemory::alignment;
    bytes = std::max(unit, (bytes + unit - 1) / unit * unit);
    const auto gap = std::ranges::find_if(m_gaps, [&](const auto& each) { return each.second - each.first >= bytes; });
    const auto [offset, end] = *gap;
    m_gaps.erase(gap);
    if (offset + bytes < end) {
        m_gaps.emplace(offset + bytes, end);
    }
    m_ends[offset] = offset + bytes;
    m_size = std::max(m_size, offset + bytes);
    return offset;
}

void ArenaPlanner::release(std::size_t offset) {
    std::size_t end = m_ends.extract(offset).mapped();
    if (const auto following = m_gaps.extract(end)) {
        end = following.mapped();
    }
    const auto next = m_gaps.lower_bound(offset);
    if (next != m_gaps.begin() && std::prev(next)->second == offset) {
        std::prev(next)->second = end;
    } else {
        m_gaps.emplace(offset, end);
    }
}

} // namespace jitscope::jit
