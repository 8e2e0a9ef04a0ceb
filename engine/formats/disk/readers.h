#pragma once

#include <filesystem>
#include <vector>

namespace jitscope {

/// Takes all rights to `copy`, and to what it holds, from those who cannot read every one of `sources`. A closed folder
/// above a source counts, unless `target`, the real path that the copy is going to have, lies in it too.
void limitToReadersOf(const std::vector<std::filesystem::path>& sources, const std::filesystem::path& copy,
                      const std::filesystem::path& target);

} // namespace jitscope
