#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

/// The LevelDB table that a checkpoint's index is.
namespace jitscope {

/// Keys share prefixes, so a small table could spell out any amount of them.
inline constexpr std::size_t maxTableKeyBytes = std::size_t{256} << 20U;

bool isSortedTable(const std::filesystem::path& path);

/// Throws a File error when the table is damaged or past the limit.
std::map<std::string, std::string, std::less<>> readSortedTable(const std::filesystem::path& path);

} // namespace jitscope
