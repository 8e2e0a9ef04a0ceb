#include "engine/kernels/core/parallel.h"

#include <dlfcn.h>
#include <omp.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <utility>

namespace jitscope::kernels {
namespace {

#if defined(__GLIBC__)
/// An idle OpenMP thread spins for milliseconds by default. When another program wants a core too, each op then waits
/// out a time slice, and a step takes tens of times as long. libgomp has no call to shorten that: it reads a variable
/// as it starts. So this starts it, ahead of all other libraries, and the variable is gone again before main().
void startOpenMp(int /*argc*/, char** /*argv*/, char** environment) {
    environ = environment; // The C library has not set it yet.
    if (std::getenv("GOMP_SPINCOUNT") == nullptr && std::getenv("OMP_WAIT_POLICY") == nullptr) {
        setenv("GOMP_SPINCOUNT", "4000", 0);
        dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
        unsetenv("GOMP_SPINCOUNT");
    }
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto beforeLibrariesStart = startOpenMp;
#endif

thread_local const Job* currentJob = nullptr;

/// Less work than this is done before another thread could start on it.
constexpr double smallestSharedWork = 40'000;
/// A thread looks for a cancellation after about this much work.
constexpr double workBetweenChecks = 20'000'000;

#if defined(__x86_64__)
constexpr std::uint64_t flushBits = 0x8040;
std::uint64_t floatMode() { return _mm_getcsr(); }
void setFloatMode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr std::uint64_t flushBits = std::uint64_t{1} << 24U;
std::uint64_t floatMode() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
void setFloatMode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
constexpr std::uint64_t flushBits = 0;
std::uint64_t floatMode() { return 0; }
void setFloatMode(std::uint64_t /*mode*/) {}
#endif

} // namespace

int threadCount() { return omp_get_max_threads(); }
void setThreadCount(int count) { omp_set_num_threads(std::max(count, 1)); }

CancellationScope::CancellationScope(const Job& job) : m_outer(std::exchange(currentJob, &job)) {}
CancellationScope::~CancellationScope() { currentJob = m_outer; }

FlushSubnormalsScope::FlushSubnormalsScope() : m_outerMode(floatMode()) {
    // The other threads run nothing but kernels, so they keep the mode. New ones inherit it.
    thread_local int preparedThreads = 1;
    if (threadCount() > preparedThreads) {
        preparedThreads = threadCount();
#pragma omp parallel
        setFloatMode(floatMode() | flushBits);
    }
    setFloatMode(m_outerMode | flushBits);
}

FlushSubnormalsScope::~FlushSubnormalsScope() { setFloatMode(m_outerMode); }

void detail::runRanges(std::int64_t count, std::int64_t costPerItem, RangeFunction function, const void* body) {
    if (count <= 0) {
        return;
    }
    const auto cost = static_cast<double>(std::max<std::int64_t>(costPerItem, 1));
    if (count == 1 || static_cast<double>(count) * cost < smallestSharedWork || omp_in_parallel() != 0) {
        function(body, 0, count);
        return;
    }
    const Job* job = currentJob;
    const auto step = static_cast<std::int64_t>(std::max(workBetweenChecks / cost, 1.0));
    std::atomic<bool> hasFailed = false;
    std::exception_ptr failure;
    // Equal shares in a fixed order leave each thread with the part of a tensor that is already in its cache.
#pragma omp parallel
    {
        const std::int64_t share = (count + omp_get_num_threads() - 1) / omp_get_num_threads();
        const std::int64_t first = share * omp_get_thread_num();
        const std::int64_t last = std::min(count, first + share);
        try {
            for (std::int64_t begin = first; begin < last && !hasFailed; begin += step) {
                if (job != nullptr) {
                    job->throwIfStopped();
                }
                function(body, begin, std::min(last, begin + step));
            }
        } catch (...) {
            if (!hasFailed.exchange(true)) {
                failure = std::current_exception();
            }
        }
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace jitscope::kernels
