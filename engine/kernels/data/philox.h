#pragma once

#include <array>
#include <cstdint>

namespace jitscope::kernels {

/// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). A block is a function of the key and
/// a 128-bit counter, so any part of the stream can be had at once, on any thread.
struct Philox {
    using Block = std::array<std::uint32_t, 4>;

    std::uint64_t key = 0;
    std::uint64_t counterLow = 0;
    std::uint64_t counterHigh = 0;

    static constexpr std::uint64_t joined(std::uint32_t low, std::uint32_t high) {
        return std::uint64_t{high} << 32U | low;
    }

    [[nodiscard]] Philox skipped(std::uint64_t blocks) const {
        const std::uint64_t low = counterLow + blocks;
        return {key, low, counterHigh + (low < blocks ? 1 : 0)};
    }

    [[nodiscard]] Block block() const {
        Block words{lowOf(counterLow), highOf(counterLow), lowOf(counterHigh), highOf(counterHigh)};
        std::uint32_t key0 = lowOf(key);
        std::uint32_t key1 = highOf(key);
        for (int round = 0; round < 10; ++round) {
            const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
            const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
            words = {highOf(second) ^ words[1] ^ key0, lowOf(second), highOf(first) ^ words[3] ^ key1, lowOf(first)};
            key0 += 0x9E3779B9;
            key1 += 0xBB67AE85;
        }
        return words;
    }

private:
    static constexpr std::uint32_t lowOf(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
    static constexpr std::uint32_t highOf(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); }
};

/// Hands out a Philox stream one word at a time.
class RandomWords {
public:
    explicit RandomWords(Philox start) : m_position(start) {}

    std::uint32_t next() {
        if (m_used == m_block.size()) {
            m_block = m_position.block();
            m_position = m_position.skipped(1);
            m_used = 0;
        }
        return m_block[m_used++];
    }

private:
    Philox m_position;
    Philox::Block m_block{};
    std::size_t m_used = m_block.size();
};

} // namespace jitscope::kernels
