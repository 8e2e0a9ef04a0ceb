#pragma once

#include "engine/graph/basics/job.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace jitscope {

/// Past the first 128 MiB, a file may unpack to at most 200 times its size. Text dumps reach about 60.
inline constexpr std::size_t freelyUnpackedBytes = std::size_t{128} << 20U;
inline constexpr std::size_t maxUnpackingRatio = 200;

bool isGzipped(std::string_view bytes);
/// `path` is for the File error that damage or a limit causes. `unpackedBytes` grows by the work done, even then.
std::string gunzip(std::string_view packed, const std::filesystem::path& path, const Job& job = {},
                   std::size_t* unpackedBytes = nullptr);
/// What the first bytes of a gzipped file unpack to, as far as they go and at most 256 KiB.
std::string gunzipStart(std::string_view packed);
std::string gzip(std::string_view bytes);

/// The content of a file, unpacked if it is gzipped.
std::string readUnpacked(const std::filesystem::path& path, const Job& job = {}, std::size_t* unpackedBytes = nullptr);

} // namespace jitscope
