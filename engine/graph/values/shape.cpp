#include "engine/graph/values/shape.h"

#include <algorithm>

namespace jitscope {

bool Shape::isFullyKnown() const {
    return hasRank && std::ranges::all_of(dims, [](std::int64_t dim) { return dim >= 0; });
}

std::optional<std::int64_t> Shape::elementCount() const {
    if (!isFullyKnown()) {
        return std::nullopt;
    }
    std::int64_t count = 1;
    for (const std::int64_t dim : dims) {
        if (__builtin_mul_overflow(count, dim, &count)) {
            return std::nullopt;
        }
    }
    return count;
}

std::string Shape::toString() const {
    if (!hasRank) {
        return "?";
    }
    std::string text = "[";
    for (const std::int64_t dim : dims) {
        text.append(text.size() > 1 ? "," : "").append(dim < 0 ? "?" : std::to_string(dim));
    }
    return text + "]";
}

} // namespace jitscope
