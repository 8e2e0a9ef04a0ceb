#include "engine/formats/checkpoints/tensor_slice.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace jitscope {
namespace {

std::optional<std::int64_t> parseCount(std::string_view text) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() && value >= 0 ? std::optional(value) : std::nullopt;
}

/// The low `size` bytes of a number, the highest first, with its sign extended past eight.
std::string bigEndian(std::int64_t value, int size) {
    std::string bytes;
    while (size-- > 0) {
        bytes += static_cast<char>(value >> std::min(8 * size, 63));
    }
    return bytes;
}

/// Keys are spelt so that they sort as their values do. A count is its length and its bytes.
void appendCount(std::string& key, std::size_t count) {
    const auto size = static_cast<int>(std::bit_width(count) + 7) / 8;
    key += static_cast<char>(size);
    key += bigEndian(static_cast<std::int64_t>(count), size);
}

/// A signed number has seven bits a byte, and as many of its leading bits flipped as it has bytes.
void appendSigned(std::string& key, std::int64_t value) {
    const auto size = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value < 0 ? ~value : value))) / 7 + 1;
    std::string bytes = bigEndian(value, size);
    for (int bit = 0; bit < size; ++bit) {
        bytes[static_cast<std::size_t>(bit / 8)] ^= static_cast<char>(0x80 >> bit % 8);
    }
    key += bytes;
}

Extent overlap(const Extent& first, const Extent& second) {
    const std::int64_t start = std::max(first.start, second.start);
    return {start, std::max(start, std::min(first.start + first.length, second.start + second.length)) - start};
}

} // namespace

std::optional<Slice> resolveSlice(Slice slice, const Shape& shape) {
    if (slice.size() != shape.dims.size()) {
        return std::nullopt;
    }
    for (std::size_t axis = 0; axis < slice.size(); ++axis) {
        Extent& extent = slice[axis];
        if (extent.length == Extent::whole) {
            extent = {0, shape.dims[axis]};
        }
        if (extent.start < 0 || extent.length < 0 || extent.length > shape.dims[axis] - extent.start) {
            return std::nullopt;
        }
    }
    return slice;
}

Shape shapeOf(const Slice& slice) {
    Shape shape = Shape::scalar();
    std::ranges::transform(slice, std::back_inserter(shape.dims), &Extent::length);
    return shape;
}

std::optional<Slice> parseSlice(std::string_view shapeAndSlice, const Shape& shape) {
    const std::vector<std::string_view> words = split(shapeAndSlice, ' ');
    if (!std::ranges::equal(std::span(words).first(words.size() - 1), shape.dims,
                            [](std::string_view word, std::int64_t dim) { return parseCount(word) == dim; })) {
        return std::nullopt;
    }
    Slice slice;
    for (const std::string_view text : split(words.back(), ':')) {
        const std::vector<std::string_view> bounds = split(text, ',');
        const auto start = parseCount(bounds.front());
        const auto length = parseCount(bounds.back());
        if (text != "-" && (bounds.size() != 2 || !start || !length)) {
            return std::nullopt;
        }
        slice.push_back({start.value_or(0), length.value_or(Extent::whole)});
    }
    return resolveSlice(std::move(slice), shape);
}

std::string sliceKey(std::string_view variable, const Slice& slice) {
    std::string key;
    appendCount(key, 0);
    for (const char c : variable) {
        key += c;
        if (c == '\0' || c == '\xFF') {
            key += static_cast<char>(~c);
        }
    }
    key += {'\0', '\1'};
    appendCount(key, slice.size());
    for (const Extent& extent : slice) {
        appendSigned(key, extent.start);
        appendSigned(key, extent.length);
    }
    return key;
}

std::size_t sharedElements(const Slice& first, const Slice& second) {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
        count *= static_cast<std::size_t>(overlap(first[axis], second[axis]).length);
    }
    return count;
}

void forEachSharedRun(const Slice& from, const Slice& to,
                      const std::function<void(std::size_t source, std::size_t target, std::size_t count)>& copy) {
    const std::size_t rank = from.size();
    std::vector<std::int64_t> first(rank);
    std::vector<std::int64_t> end(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Extent shared = overlap(from[axis], to[axis]);
        if (shared.length == 0) {
            return;
        }
        first[axis] = shared.start;
        end[axis] = shared.start + shared.length;
    }
    std::vector<std::int64_t> at = first;
    const auto positionIn = [&](const Slice& slice) {
        std::int64_t position = 0;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            position = position * slice[axis].length + at[axis] - slice[axis].start;
        }
        return static_cast<std::size_t>(position);
    };
    const std::size_t outerAxes = std::max<std::size_t>(rank, 1) - 1;
    for (std::size_t axis = 1; axis > 0;) {
        copy(positionIn(from), positionIn(to), rank == 0 ? 1 : static_cast<std::size_t>(end.back() - first.back()));
        for (axis = outerAxes; axis > 0 && ++at[axis - 1] == end[axis - 1]; --axis) {
            at[axis - 1] = first[axis - 1];
        }
    }
}

} // namespace jitscope
