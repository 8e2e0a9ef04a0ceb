#pragma once

#include <cstdint>
#include <string_view>

namespace jitscope {

/// The Castagnoli checksum of `bytes`, continued from that of what came before them.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

/// The form in which checkpoints and event files store a checksum.
inline std::uint32_t maskedCrc(std::uint32_t crc) { return (crc >> 15U | crc << 17U) + 0xA282EAD8U; }

} // namespace jitscope
