#include "engine/formats/disk/crc32c.h"

#include <array>
#include <cstring>

namespace jitscope {
namespace {

constexpr auto byteTable = [] {
    constexpr std::uint32_t polynomial = 0x82F63B78;
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; ++bit) {
            table[byte] = table[byte] >> 1U ^ ((table[byte] & 1U) != 0 ? polynomial : 0);
        }
    }
    return table;
}();

#ifdef __x86_64__
/// Takes the whole words off the front of `bytes`.
[[gnu::target("sse4.2")]] std::uint32_t addWords(std::uint64_t state, std::string_view& bytes) {
    const std::size_t end = bytes.size() - bytes.size() % sizeof(std::uint64_t);
    for (std::size_t at = 0; at < end; at += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], sizeof word);
        state = __builtin_ia32_crc32di(state, word);
    }
    bytes.remove_prefix(end);
    return static_cast<std::uint32_t>(state);
}
#endif

} // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
    std::uint32_t state = ~before;
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2")) {
        state = addWords(state, bytes);
    }
#endif
    for (const char byte : bytes) {
        state = state >> 8U ^ byteTable[(state ^ static_cast<unsigned char>(byte)) & 0xFFU];
    }
    return ~state;
}

} // namespace jitscope
