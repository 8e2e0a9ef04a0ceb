#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jitscope::jit {

/// Runs the tasks from `begin` up to `end`.
using LoopFunction = void (*)(const std::byte* const* addresses, std::int64_t begin, std::int64_t end);

struct NativeLoop {
    LoopFunction function = nullptr;
    /// The code is freed when its last owner goes.
    std::shared_ptr<const void> owner;
};

/// The whole LLVM function around a body.
std::string functionText(const std::string& name, const std::string& body);

/// Compiles bodies for this CPU with LLVM ORC. One that is still in use anywhere in the process is shared, not compiled
/// again. Safe to call from any thread. Throws a Model error if LLVM fails.
std::vector<NativeLoop> compileLoops(std::span<const std::string> bodies);

} // namespace jitscope::jit
