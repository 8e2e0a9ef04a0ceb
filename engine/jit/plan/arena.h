#pragma once

#include <cstddef>
#include <limits>
#include <map>

namespace jitscope::jit {

/// Plans where buffers lie in one block of memory. A buffer takes the lowest free place, which keeps the block small
/// and its start in the cache.
class ArenaPlanner {
public:
    std::size_t allocate(std::size_t bytes);
    void release(std::size_t offset);
    [[nodiscard]] std::size_t size() const { return m_size; }

private:
    /// From the start of each buffer in use to its end.
    std::map<std::size_t, std::size_t> m_ends;
    /// The same for the free stretches. The last has no end.
    std::map<std::size_t, std::size_t> m_gaps{{0, std::numeric_limits<std::size_t>::max()}};
    std::size_t m_size = 0;
};

} // namespace jitscope::jit
