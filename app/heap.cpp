#include "app/heap.h"

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

namespace jitscope {

void keepFreedMemory() {
#ifdef M_MMAP_MAX
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

} // namespace jitscope
