#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace jitscope {

namespace detail {
template <typename T> void appendPiece(std::string& text, const T& piece) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>) {
        text += std::to_string(piece);
    } else {
        text += piece;
    }
}
} // namespace detail

/// Joins strings, characters and integers.
template <typename... Pieces> std::string concat(const Pieces&... pieces) {
    std::string text;
    (detail::appendPiece(text, pieces), ...);
    return text;
}

bool isOneOf(std::string_view text, std::initializer_list<std::string_view> choices);
/// Keeps empty pieces, so splitting an empty text gives one.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);

/// "1 node", "1,204 nodes". The plural defaults to the singular with an "s".
std::string counted(std::size_t count, std::string_view singular, std::string_view plural = {});

/// The choice that `text` is most likely a misspelling of, or nothing when none is close.
std::string_view nearestName(std::string_view text, std::span<const std::string_view> choices);

/// Spells out control characters and invalid UTF-8, so that text from a model cannot steer a terminal.
std::string printable(std::string_view text);

} // namespace jitscope
