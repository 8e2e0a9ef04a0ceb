#pragma once

#include <string>
#include <string_view>

namespace jitscope {

inline bool isLeadSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
/// The replacement character unless `trail` is a trailing surrogate.
char32_t joinSurrogates(char32_t lead, char32_t trail);
void appendUtf8(std::string& out, char32_t point);

/// Whether the start of a file is text in one of the encodings that decodeText() reads.
bool looksLikeText(std::string_view bytes);

} // namespace jitscope
