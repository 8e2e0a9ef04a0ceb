// libgomp starts and joins a team with futexes, which ThreadSanitizer cannot see. This stands in for the call that GCC
// makes for `#pragma omp parallel`, ours and oneDNN's, and states the order that OpenMP promises: what came before a
// region is before each of its threads, and they are before what follows. Races within a region are still found.

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

namespace {

using Body = void (*)(void*);

struct Region {
    Body body = nullptr;
    void* data = nullptr;
    /// Only their addresses are used.
    char start = 0;
    char end = 0;
};

void runShare(void* argument) {
    auto* region = static_cast<Region*>(argument);
    __tsan_acquire(&region->start);
    region->body(region->data);
    __tsan_release(&region->end);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
    static const auto real = reinterpret_cast<decltype(&GOMP_parallel)>(dlsym(RTLD_NEXT, "GOMP_parallel"));
    Region region{.body = body, .data = data};
    __tsan_release(&region.start);
    real(runShare, &region, threads, flags);
    __tsan_acquire(&region.end);
}
