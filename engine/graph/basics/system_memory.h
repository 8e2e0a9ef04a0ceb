#pragma once

#include <cstddef>
#include <filesystem>

namespace jitscope {

/// The machine's memory in bytes, or less where a control group, such as a container's, caps this process.
/// `root` is the folder that holds `proc` and `sys`.
std::size_t usableMemory(const std::filesystem::path& root = "/");

} // namespace jitscope
