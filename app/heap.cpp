#include "app/heap.h"

#if __has_include(<malloc.h>)
#include <malloc.h>
#include <sys/mman.h>
#endif

#include <cstdlib>

namespace jitscope {

void keepFreedMemory() {
#ifdef M_MMAP_MAX
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    // Page faults are an eighth of a large prediction. This block stays in the heap, untouched until it is needed.
    constexpr std::size_t pageBytes = std::size_t{2} << 20U;
    constexpr std::size_t blockBytes = 64 * pageBytes;
    if (void* block = std::aligned_alloc(pageBytes, blockBytes)) {
        madvise(block, blockBytes, MADV_HUGEPAGE);
        std::free(block);
    }
#endif
}

} // namespace jitscope
