#pragma once

#include <cstdint>
#include <string_view>

/// Hashes that project files store, so they must stay the same on every machine and in every release.
namespace jitscope {

constexpr std::uint64_t stableHash(std::uint64_t hash, std::uint64_t value) {
    // The finalizer of SplitMix64.
    hash = (hash * 31) + value + 0x9e3779b97f4a7c15U;
    hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111ebU;
    return hash ^ (hash >> 31U);
}

constexpr std::uint64_t stableHash(std::uint64_t hash, std::string_view text) {
    // FNV-1a.
    std::uint64_t value = 0xcbf29ce484222325U;
    for (const char letter : text) {
        value = (value ^ static_cast<unsigned char>(letter)) * 0x100000001b3U;
    }
    return stableHash(hash, value);
}

} // namespace jitscope
