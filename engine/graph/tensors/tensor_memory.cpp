#include "engine/graph/tensors/tensor_memory.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/system_memory.h"
#include "engine/graph/basics/text.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace jitscope::tensorMemory {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t hugePage = 2 * mebibyte;
/// Idle blocks may always take this much; beyond it, no more than twice the peak.
constexpr std::size_t idleAllowance = 256 * mebibyte;

/// Blocks come in four sizes for each power of two, so that a freed one often fits the next request.
struct SizeClass {
    explicit SizeClass(std::size_t wanted) {
        const std::size_t last = std::max(wanted, alignment) - 1;
        const std::size_t shift = std::bit_width(last) - 3;
        bytes = ((last >> shift) + 1) << shift;
        index = (4 * shift) + (last >> shift & 3U);
    }
    std::size_t bytes;
    std::size_t index;
};

struct IdleBlock {
    IdleBlock* next;
};

struct Pool {
    std::mutex mutex;
    std::array<IdleBlock*, 256> idle{};
    std::size_t idleBytes = 0;
    std::size_t inUse = 0;
    std::size_t peak = 0;
    std::size_t limit = usableMemory() / 4 * 3;

    void freeIdleBlocks() {
        for (IdleBlock*& head : idle) {
            while (head != nullptr) {
                std::free(std::exchange(head, head->next));
            }
        }
        idleBytes = 0;
    }
};

/// Never destroyed, because static tensors may outlive any other static object.
Pool& pool() {
    static Pool* const instance = new Pool;
    return *instance;
}

std::string sizeText(std::size_t bytes) {
    return bytes < 10 * mebibyte ? concat(bytes, " bytes") : concat(bytes / mebibyte, " MiB");
}

void* allocateFresh(std::size_t bytes) {
    void* block = nullptr;
    if (posix_memalign(&block, bytes >= hugePage ? hugePage : alignment, bytes) != 0) {
        throw Error(Error::Kind::Model, concat("the system has no memory for a tensor of ", sizeText(bytes)));
    }
#ifdef MADV_HUGEPAGE
    if (bytes >= hugePage) {
        madvise(block, bytes, MADV_HUGEPAGE);
    }
#endif
    return block;
}

} // namespace

void* allocate(std::size_t bytes) {
    Pool& state = pool();
    const std::scoped_lock lock(state.mutex);
    if (bytes > state.limit || state.inUse > state.limit - bytes) {
        throw Error(Error::Kind::Model, concat("a tensor of ", sizeText(bytes), " would pass the memory limit of ",
                                               sizeText(state.limit), ", with ", sizeText(state.inUse), " in use"));
    }
    const SizeClass size(bytes);
    void* block = state.idle[size.index];
    if (block != nullptr) {
        state.idle[size.index] = state.idle[size.index]->next;
        state.idleBytes -= size.bytes;
    } else {
        if (state.idleBytes > std::min(std::max(idleAllowance, 2 * state.peak), state.limit - state.inUse - bytes)) {
            state.freeIdleBlocks();
        }
        block = allocateFresh(size.bytes);
    }
    state.inUse += bytes;
    state.peak = std::max(state.peak, state.inUse);
    return block;
}

void release(void* block, std::size_t bytes) noexcept {
    Pool& state = pool();
    const SizeClass size(bytes);
    const std::scoped_lock lock(state.mutex);
    state.inUse -= bytes;
#ifdef __SANITIZE_ADDRESS__
    // Reuse would hide reads of freed tensors from the sanitizer.
    std::free(block);
#else
    state.idle[size.index] = new (block) IdleBlock{state.idle[size.index]};
    state.idleBytes += size.bytes;
#endif
}

std::size_t limit() {
    const std::scoped_lock lock(pool().mutex);
    return pool().limit;
}

void setLimit(std::size_t bytes) {
    const std::scoped_lock lock(pool().mutex);
    pool().limit = std::min(bytes, std::size_t{1} << 62U);
}

std::size_t bytesInUse() {
    const std::scoped_lock lock(pool().mutex);
    return pool().inUse;
}

std::size_t peakBytes() {
    const std::scoped_lock lock(pool().mutex);
    return pool().peak;
}

void resetPeak() {
    const std::scoped_lock lock(pool().mutex);
    pool().peak = pool().inUse;
}

} // namespace jitscope::tensorMemory
