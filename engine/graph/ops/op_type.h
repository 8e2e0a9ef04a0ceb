#pragma once

#include "builtin_ops.h"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace jitscope {

/// The type of an op, as an id. TensorFlow's own are the constants of `ops`, such as ops::Conv2D, which the build makes
/// from the op table. Any other name, that of a custom op or a function, gets an id for the life of the program.
/// Those ids depend on what was read before, so they have no order. Safe to use from any thread.
class OpType {
public:
    /// The empty name.
    constexpr OpType() = default;
    // NOLINTNEXTLINE(google-explicit-constructor)
    constexpr OpType(ops::Builtin builtin) : m_id(builtin) {}
    explicit OpType(std::string_view name);
    /// Nothing when TensorFlow has no such op.
    static std::optional<OpType> builtin(std::string_view name);

    /// Lives as long as the program.
    [[nodiscard]] const std::string& name() const;
    [[nodiscard]] constexpr bool isBuiltin() const { return m_id < builtinOpCount; }
    /// For a built-in op, its position in builtinOpNames().
    [[nodiscard]] constexpr std::size_t index() const { return m_id; }
    constexpr bool operator==(const OpType&) const = default;

private:
    std::uint32_t m_id = builtinOpCount;
};

/// Sorted.
std::span<const std::string_view> builtinOpNames();

constexpr bool isOneOf(OpType op, std::initializer_list<OpType> choices) {
    for (const OpType choice : choices) {
        if (op == choice) {
            return true;
        }
    }
    return false;
}

/// Lets concat() take an op type.
inline std::string& operator+=(std::string& text, OpType op) { return text += op.name(); }

} // namespace jitscope

template <> struct std::hash<jitscope::OpType> {
    std::size_t operator()(jitscope::OpType op) const noexcept { return op.index(); }
};
