#pragma once

#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

namespace jitscope::fuzz {

/// The same seed gives the same choices on every machine.
class Random {
public:
    explicit Random(std::uint32_t seed) : m_engine(seed) {}

    /// From 0 to `count` - 1, or 0 when there is nothing to choose from.
    template <typename Integer> Integer below(Integer count) {
        return count == 0 ? 0 : static_cast<Integer>(m_engine() % static_cast<std::uint64_t>(count));
    }
    bool oneIn(int count) { return below(count) == 0; }
    template <typename Range> auto& among(Range& range) {
        return *std::next(std::begin(range), below(std::ssize(range)));
    }
    template <typename T> T oneOf(std::initializer_list<T> choices) { return among(choices); }
    /// Mostly small, otherwise at the edge of some integer type.
    std::int64_t number();

private:
    std::mt19937 m_engine;
};

/// Changes bytes without knowing what they mean.
using ByteMutator = std::string (*)(std::string bytes, Random& random);

/// The ByteMutator for use without libFuzzer: it truncates, cuts, repeats or overwrites.
std::string damage(std::string bytes, Random& random);

/// Changes one field of a Protocol Buffers message, at any depth, and corrects the lengths around it.
std::string mutateMessage(std::string_view message, Random& random, ByteMutator mutateBytes);

} // namespace jitscope::fuzz
