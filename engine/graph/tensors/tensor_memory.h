#pragma once

#include <cstddef>

/// The memory behind all tensors of the process. Freed blocks are kept for reuse, so that a steady step asks the
/// system for nothing. Safe to call from any thread.
namespace jitscope::tensorMemory {

constexpr std::size_t alignment = 64;

/// Throws an Error when the block would take the memory in use past the limit.
void* allocate(std::size_t bytes);
void release(void* block, std::size_t bytes) noexcept;

/// Three quarters of the machine's or the container's memory, until it is set.
std::size_t limit();
void setLimit(std::size_t bytes);
std::size_t bytesInUse();
/// The most that was in use since the last resetPeak().
std::size_t peakBytes();
void resetPeak();

} // namespace jitscope::tensorMemory
