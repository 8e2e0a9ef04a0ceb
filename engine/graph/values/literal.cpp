#include "engine/graph/values/literal.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace jitscope {
namespace {

static_assert(std::endian::native == std::endian::little, "stored tensors are used in place");

/// The bits of an element, zero-extended, with the rule that the last stored element repeats.
std::uint64_t bitsAt(const Literal& literal, std::int64_t index) {
    std::uint64_t bits = 0;
    if (const std::int64_t stored = literal.storedCount(); stored > 0) {
        const std::size_t size = byteSize(literal.type);
        const auto position = static_cast<std::size_t>(std::clamp<std::int64_t>(index, 0, stored - 1));
        std::memcpy(&bits, &literal.content.view[position * size], size);
    }
    return bits;
}

double decodeHalf(std::uint64_t bits) {
    const auto exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<double>(bits & 1023U);
    double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) {
        magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
    }
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

std::string elementText(const Literal& literal, std::int64_t index) {
    constexpr std::size_t shownCharacters = 40;
    if (literal.type == DataType::String) {
        const std::string& text = literal.strings[static_cast<std::size_t>(index)];
        return concat('"', printable(text.substr(0, shownCharacters)), text.size() > shownCharacters ? "…\"" : "\"");
    }
    if (const auto integer = literal.integerAt(index)) {
        if (literal.type == DataType::Bool) {
            return *integer != 0 ? "true" : "false";
        }
        return std::to_string(*integer);
    }
    if (const auto number = literal.numberAt(index)) {
        std::array<char, 32> digits{};
        return {digits.data(), std::to_chars(digits.begin(), digits.end(), *number, std::chars_format::general, 6).ptr};
    }
    return "?";
}

} // namespace

Bytes Bytes::owning(std::string content) {
    auto owner = std::make_shared<const std::string>(std::move(content));
    const std::string_view view = *owner;
    return {.view = view, .owner = std::move(owner)};
}

Literal Literal::ofIntegers(DataType type, Shape shape, const std::vector<std::int64_t>& values) {
    const std::size_t size = byteSize(type);
    std::string content(values.size() * size, '\0');
    for (std::size_t i = 0; i < values.size(); ++i) {
        std::memcpy(&content[i * size], &values[i], std::min(size, sizeof(std::int64_t)));
    }
    return {.type = type, .shape = std::move(shape), .content = Bytes::owning(std::move(content))};
}

Literal Literal::ofFloats(Shape shape, const std::vector<float>& values) {
    std::string content(values.size() * sizeof(float), '\0');
    if (!values.empty()) {
        std::memcpy(content.data(), values.data(), content.size());
    }
    return {.type = DataType::Float32, .shape = std::move(shape), .content = Bytes::owning(std::move(content))};
}

std::int64_t Literal::storedCount() const {
    const std::size_t size = byteSize(type);
    return static_cast<std::int64_t>(size > 0 ? content.view.size() / size : strings.size());
}

std::optional<std::int64_t> Literal::integerAt(std::int64_t index) const {
    if (!isInteger(type) && type != DataType::Bool) {
        return std::nullopt;
    }
    const std::uint64_t bits = bitsAt(*this, index);
    if (type == DataType::Bool || isUnsigned(type)) {
        return static_cast<std::int64_t>(bits);
    }
    const std::size_t unusedBits = 64 - (8 * byteSize(type));
    return static_cast<std::int64_t>(bits << unusedBits) >> unusedBits;
}

std::optional<double> Literal::numberAt(std::int64_t index) const {
    switch (type) {
    case DataType::Float64:
        return std::bit_cast<double>(bitsAt(*this, index));
    case DataType::Float32:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bitsAt(*this, index)));
    case DataType::BFloat16:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bitsAt(*this, index) << 16U));
    case DataType::Float16:
        return decodeHalf(bitsAt(*this, index));
    default:
        return integerAt(index);
    }
}

std::optional<std::vector<std::int64_t>> Literal::integers(std::int64_t limit) const {
    const auto count = shape.elementCount();
    if (!count || *count > limit || !integerAt(0)) {
        return std::nullopt;
    }
    std::vector<std::int64_t> values;
    values.reserve(static_cast<std::size_t>(*count));
    for (std::int64_t i = 0; i < *count; ++i) {
        values.push_back(integerAt(i).value_or(0));
    }
    return values;
}

std::string Literal::toString() const {
    constexpr std::int64_t shownElements = 8;
    std::vector<std::string> elements;
    const std::int64_t shown = std::min(storedCount(), shownElements);
    elements.reserve(static_cast<std::size_t>(shown) + 1);
    for (std::int64_t i = 0; i < shown; ++i) {
        elements.push_back(elementText(*this, i));
    }
    const std::string heading = concat(typeName(type), ' ', shape.toString());
    if (elements.empty()) {
        return concat(heading);
    }
    if (shown < shape.elementCount().value_or(shown)) {
        elements.emplace_back("…");
    }
    return concat(heading, " {", join(elements, ", "), '}');
}

} // namespace jitscope
