#pragma once

#include "engine/graph/geometry/checks.h"
#include "engine/kernels/core/parallel.h"

#include <algorithm>

namespace jitscope::kernels::gemm {

/// Calls body(first, count) for blocks of about `most` items. With many items, each thread takes whole blocks, which
/// stay in its cache. With few, the blocks run in turn, so that the body can share its own loops among the threads.
template <typename Body>
void forEachBlock(std::int64_t count, std::int64_t most, std::int64_t costPerItem, const Body& body) {
    const auto walk = [&](std::int64_t begin, std::int64_t end, std::int64_t largest) {
        const std::int64_t size =
            geometry::divideRoundingUp(end - begin, geometry::divideRoundingUp(end - begin, largest));
        for (std::int64_t first = begin; first < end; first += size) {
            body(first, std::min(size, end - first));
        }
    };
    if (count >= most * threadCount()) {
        const std::int64_t blocks = geometry::divideRoundingUp(count, most * threadCount()) * threadCount();
        parallelFor(blocks, costPerItem * most, [&](std::int64_t begin, std::int64_t end) {
            walk(begin * count / blocks, end * count / blocks, most);
        });
    } else {
        walk(0, count, 2 * most);
    }
}

} // namespace jitscope::kernels::gemm
