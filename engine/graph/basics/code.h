#pragma once

#include <compare>
#include <string_view>

namespace jitscope {

/// A stable name for a reason or a finding, such as "no-xla-kernel". Each layer declares its own constants, so a
/// new code rebuilds nothing else. The text must be a literal. A default code converts to false.
struct Code {
    std::string_view name;

    constexpr explicit operator bool() const { return !name.empty(); }
    constexpr auto operator<=>(const Code&) const = default;
};

} // namespace jitscope
