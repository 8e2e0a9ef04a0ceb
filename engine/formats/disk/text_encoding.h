#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

/// Unicode, through ICU.
namespace jitscope {

/// What is no character becomes the replacement character.
void appendUtf8(std::string& out, char32_t point);
/// Removes the first character of a text that is not empty. Nothing, and no change, when it is not valid UTF-8.
std::optional<char32_t> takeUtf8(std::string_view& text);

/// Whether the start of a file is text that decodeText() reads.
bool looksLikeText(std::string_view bytes);
/// Throws a File error for text with zero bytes between its letters, which no parser could explain.
void refuseUnmarkedWideText(std::string_view bytes, const std::filesystem::path& path);

} // namespace jitscope
