#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace jitscope {

/// One event in a *.xplane.pb file of TensorFlow's profiler. The texts are views into that file's bytes.
struct TraceEvent {
    /// "NODE:OP" for an op. For a kernel of a GPU, that of the op that launched it.
    std::string_view name;
    /// Its stat "name": the node that an executor starts, or the module that a compiler works on.
    std::string_view subject;
    double startMilliseconds = 0;
    double milliseconds = 0;

    /// The runtime's own events have no colon, or two as in ExecutorState::Process.
    [[nodiscard]] bool isOp() const;
};

/// Gives the events of each thread and of each stream of a GPU. A damaged file gives what can be read of it.
void forEachThread(std::string_view bytes, const std::function<void(std::span<const TraceEvent>, bool isGpu)>& visit);

} // namespace jitscope
