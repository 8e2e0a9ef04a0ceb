#pragma once

#include "engine/graph/basics/job.h"

#include <cstdint>

/// Loops over the OpenMP threads that oneDNN uses too, so that the two never compete for cores.
namespace jitscope::kernels {

/// How many threads the calling thread's kernels use.
int threadCount();
void setThreadCount(int count);

/// While it lives, parallelFor() on this thread stops early and throws Cancelled once the job is stopped.
class CancellationScope {
public:
    explicit CancellationScope(const Job& job);
    CancellationScope(const CancellationScope&) = delete;
    CancellationScope& operator=(const CancellationScope&) = delete;
    ~CancellationScope();

private:
    const Job* m_outer;
};

/// While it lives, this thread and its OpenMP threads treat subnormal numbers as zero, as TensorFlow's do. Arithmetic
/// on them is also up to a hundred times slower.
class FlushSubnormalsScope {
public:
    FlushSubnormalsScope();
    FlushSubnormalsScope(const FlushSubnormalsScope&) = delete;
    FlushSubnormalsScope& operator=(const FlushSubnormalsScope&) = delete;
    ~FlushSubnormalsScope();

private:
    std::uint64_t m_outerMode;
};

namespace detail {
using RangeFunction = void (*)(const void* body, std::int64_t begin, std::int64_t end);
void runRanges(std::int64_t count, std::int64_t costPerItem, RangeFunction function, const void* body);
} // namespace detail

/// Calls body(begin, end) on disjoint ranges that cover 0 to count. The cost is about the number of simple operations
/// for one item; little work stays on the calling thread. An exception from the body reaches the caller.
template <typename Body> void parallelFor(std::int64_t count, std::int64_t costPerItem, const Body& body) {
    detail::runRanges(
        count, costPerItem,
        [](const void* erased, std::int64_t begin, std::int64_t end) {
            (*static_cast<const Body*>(erased))(begin, end);
        },
        &body);
}

} // namespace jitscope::kernels
