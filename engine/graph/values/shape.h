#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace jitscope {

/// A static shape, perhaps only partly known. A default shape has an unknown rank.
struct Shape {
    static constexpr std::int64_t unknownDim = -1;

    bool hasRank = false;
    std::vector<std::int64_t> dims;

    static Shape of(std::vector<std::int64_t> dims) { return {.hasRank = true, .dims = std::move(dims)}; }
    static Shape scalar() { return of({}); }

    [[nodiscard]] int rank() const { return hasRank ? static_cast<int>(dims.size()) : -1; }
    [[nodiscard]] bool isFullyKnown() const;
    /// Nothing when a dimension is unknown or the product overflows.
    [[nodiscard]] std::optional<std::int64_t> elementCount() const;
    /// "[1,?,64]", or "?" for an unknown rank.
    [[nodiscard]] std::string toString() const;
    bool operator==(const Shape&) const = default;
};

} // namespace jitscope
