// QProcess starts a program through clone(), in a child that shares our memory. ThreadSanitizer takes that for a fork,
// so it stops watching the calling thread and ends the process at its next thread. This goes past its interceptor.

#include <dlfcn.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int clone(int (*body)(void*), void* stack, int flags, void* argument, int* parentId, void* storage,
                     int* childId) {
    using Clone = int (*)(int (*)(void*), void*, int, void*, ...);
    static const auto plain = reinterpret_cast<Clone>(dlsym(RTLD_DEFAULT, "__clone"));
    return plain(body, stack, flags, argument, parentId, storage, childId);
}
