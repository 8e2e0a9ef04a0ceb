#pragma once

#include "engine/graph/error.h"
#include "engine/graph/job.h"

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

/// Reading and writing whole files. Every failure is a File error that names the file and the cause.
namespace jitscope {

/// Protocol Buffers cannot hold a larger message. The limit applies to a file and to what it unpacks to.
inline constexpr std::size_t maxFileBytes = (std::size_t{1} << 31U) - 1;

/// "PATH: CAUSE".
Error fileError(const std::filesystem::path& path, std::string_view cause);

std::string readFile(const std::filesystem::path& path, const Job& job = {});
/// As UTF-8 without a byte order mark and with "\n" line ends, whether it was saved as UTF-8, UTF-16 or UTF-32.
std::string readTextFile(const std::filesystem::path& path);
/// What readTextFile() does to a file's bytes.
std::string decodeText(std::string bytes);

/// The file is either replaced whole or left as it was. A link is followed, and permissions are kept.
void writeFileAtomically(const std::filesystem::path& path, std::string_view content);
/// The same for writers that want a path: `write` creates a file or a folder at a temporary path beside `path`,
/// which has the same extension. If it throws, nothing changes.
void replaceAtomically(const std::filesystem::path& path,
                       const std::function<void(const std::filesystem::path& temporary)>& write);

/// In lower case with its dot; empty for none.
std::string extensionOf(const std::filesystem::path& path);

} // namespace jitscope
