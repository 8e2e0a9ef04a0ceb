// Takes the place of kernels/core/parallel.cpp, so that the library needs no OpenMP. It evaluates only small constants.

#include "engine/kernels/core/parallel.h"

namespace jitscope::kernels {

int threadCount() { return 1; }

void detail::runRanges(std::int64_t count, std::int64_t /*costPerItem*/, RangeFunction function, const void* body) {
    if (count > 0) {
        function(body, 0, count);
    }
}

} // namespace jitscope::kernels
