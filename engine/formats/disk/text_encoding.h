#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jitscope {

inline bool isLeadSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
/// The replacement character unless `trail` is a trailing surrogate.
char32_t joinSurrogates(char32_t lead, char32_t trail);
void appendUtf8(std::string& out, char32_t point);
/// Removes the first character of a text that is not empty. Nothing, and no change, when it is not valid UTF-8.
std::optional<char32_t> takeUtf8(std::string_view& text);

/// Whether the start of a file is text in one of the encodings that decodeText() reads.
bool looksLikeText(std::string_view bytes);

} // namespace jitscope
