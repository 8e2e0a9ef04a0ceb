#include "engine/runtime/stack_text.h"

#include "engine/graph/basics/text.h"

namespace jitscope::runtime {

std::string describeStack(std::span<const StackFrame> stack) {
    constexpr std::size_t maxFramesShown = 12;
    std::vector<std::string> frames;
    for (std::size_t i = 0; i < stack.size(); ++i) {
        if (i < maxFramesShown / 2 || stack.size() - i <= maxFramesShown / 2) {
            frames.push_back(concat(stack[i].node, stack[i].function.empty() ? "" : " in ", stack[i].function));
        } else if (i == maxFramesShown / 2) {
            frames.emplace_back("...");
        }
    }
    return join(frames, " > ");
}

} // namespace jitscope::runtime
