#pragma once

#include "engine/graph/ops/op_type.h"

#include <array>
#include <atomic>
#include <string_view>

namespace jitscope {

/// A property that some op types have. traits.h holds them all. Safe to use from any thread.
class OpTrait {
public:
    /// Names separated by spaces. A star at either end of one stands for any text, so it covers custom ops too.
    constexpr explicit OpTrait(std::string_view patterns) : m_patterns(patterns) {}

    [[nodiscard]] bool holdsFor(OpType op) const {
        if (!op.isBuiltin()) {
            return matches(op.name());
        }
        std::atomic<Answer>& known = m_answers[op.index()];
        Answer answer = known.load(std::memory_order_relaxed);
        if (answer == Answer::Unknown) {
            answer = matches(op.name()) ? Answer::Yes : Answer::No;
            known.store(answer, std::memory_order_relaxed);
        }
        return answer == Answer::Yes;
    }
    [[nodiscard]] bool matches(std::string_view name) const;

private:
    enum class Answer : std::uint8_t { Unknown, No, Yes };

    std::string_view m_patterns;
    mutable std::array<std::atomic<Answer>, builtinOpCount> m_answers{};
};

} // namespace jitscope
