#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Lines up text for a terminal.
namespace jitscope {

/// In characters, not bytes.
std::size_t displayWidth(std::string_view text);
/// Fills a column with the text and at least one space.
std::string padded(std::string_view text, std::size_t width);
/// The first and the last column are aligned left, the others right.
void printTable(std::span<const std::vector<std::string>> lines);

} // namespace jitscope
