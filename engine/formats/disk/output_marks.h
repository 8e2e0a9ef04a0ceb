#pragma once

#include <filesystem>
#include <string>

/// Tells the files that Jitscope wrote from the user's. A mark is a checksum of a file's path and content, so a file
/// that was changed, moved or copied is the user's. It is kept in an extended attribute, which changes no byte and goes
/// with the file. Where the file system has none, it is kept for 90 days in $XDG_CACHE_HOME/jitscope/outputs.
namespace jitscope {

/// `target` is the real path that `file` is going to have.
std::string markOf(const std::filesystem::path& file, const std::filesystem::path& target);
/// For when the file is in place. A mark that cannot be kept only makes the file the user's.
void keepMark(const std::filesystem::path& target, const std::string& mark);

/// Reads all of a file that has a mark. Links are followed.
bool isOwnOutput(const std::filesystem::path& file);

} // namespace jitscope
