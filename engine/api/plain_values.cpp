#include "engine/api/plain_values.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace jitscope {
namespace {

[[noreturn]] void fail(const std::string& problem) { throw Error(Error::Kind::Usage, problem); }

[[noreturn]] void failToRead(std::string_view text, std::string_view wanted) {
    fail(concat('\'', printable(text), "' is not ", wanted));
}

template <typename Number> Number numberIn(std::string_view text) {
    Number number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) {
        failToRead(text, std::is_integral_v<Number> ? "an integer" : "a number");
    }
    return number;
}

bool boolIn(std::string_view text) {
    if (!isOneOf(lowered(text), {"true", "false"})) {
        failToRead(text, "true or false");
    }
    return lowered(text) == "true";
}

std::string stringIn(std::string_view text) { return std::string(text); }

template <typename Item> std::vector<Item> listIn(std::string_view text, Item (*read)(std::string_view)) {
    if (!text.starts_with('[') || !text.ends_with(']')) {
        failToRead(text, "a list in brackets");
    }
    std::vector<Item> items;
    if (const std::string_view inner = trimmed(text.substr(1, text.size() - 2)); !inner.empty()) {
        for (const std::string_view item : split(inner, ',')) {
            items.push_back(read(trimmed(item)));
        }
    }
    return items;
}

AttrValue valueIn(std::string_view text, std::string_view type) {
    using Reader = AttrValue (*)(std::string_view);
    static constexpr auto readers = std::to_array<std::pair<std::string_view, Reader>>({
        {"string", [](auto all) { return AttrValue::ofString(stringIn(all)); }},
        {"int", [](auto all) { return AttrValue::ofInt(numberIn<std::int64_t>(all)); }},
        {"float", [](auto all) { return AttrValue::ofFloat(numberIn<float>(all)); }},
        {"bool", [](auto all) { return AttrValue::ofBool(boolIn(all)); }},
        {"type", [](auto all) { return AttrValue::ofType(typeNamed(all)); }},
        {"shape",
         [](auto all) {
             return AttrValue::ofShape(all == "?" ? Shape() : shapeWithDims(listIn(all, numberIn<std::int64_t>)));
         }},
        {"list(string)", [](auto all) { return AttrValue::ofList({.strings = listIn(all, stringIn)}); }},
        {"list(int)", [](auto all) { return AttrValue::ofList({.ints = listIn(all, numberIn<std::int64_t>)}); }},
        {"list(float)", [](auto all) { return AttrValue::ofList({.floats = listIn(all, numberIn<float>)}); }},
        {"list(bool)", [](auto all) { return AttrValue::ofList({.bools = listIn(all, boolIn)}); }},
        {"list(type)", [](auto all) { return AttrValue::ofList({.types = listIn(all, typeNamed)}); }},
    });
    for (const auto& [name, read] : readers) {
        if (name == type) {
            return read(text);
        }
    }
    fail(concat("a ", type, " cannot be given as text; use Model::parse() for such a graph"));
}

/// Every bound is a power of two, so the comparisons are exact.
std::int64_t integerBits(double value, DataType type) {
    const int bits = type == DataType::Bool ? 1 : 8 * static_cast<int>(byteSize(type));
    const bool isSigned = type != DataType::Bool && !isUnsigned(type);
    const double end = std::ldexp(1.0, isSigned ? bits - 1 : bits);
    if (value != std::trunc(value) || value >= end || value < (isSigned ? -end : 0)) {
        fail(concat(std::to_string(value), " is not a value of ", typeName(type)));
    }
    return isSigned ? static_cast<std::int64_t>(value) : static_cast<std::int64_t>(static_cast<std::uint64_t>(value));
}

} // namespace

DataType typeNamed(std::string_view name) {
    const std::optional<DataType> type = parseDataType(name);
    if (!type || *type == DataType::Invalid) {
        failToRead(name, "a type");
    }
    return *type;
}

Shape shapeWithDims(std::vector<std::int64_t> dims) {
    if (std::ranges::any_of(dims, [](std::int64_t dim) { return dim < Shape::unknownDim; })) {
        fail("a dimension cannot be less than -1");
    }
    return Shape::of(std::move(dims));
}

AttrValue attrFromText(const OpDef& op, std::string_view name, std::string_view text) {
    const auto declared = std::ranges::find(op.attrs, name, &AttrDef::name);
    if (declared == op.attrs.end()) {
        fail(concat(op.name, " has no attribute '", printable(name), '\''));
    }
    try {
        return valueIn(text, declared->type);
    } catch (const Error& error) {
        fail(concat("the attribute '", name, "' of ", op.name, ": ", error.what()));
    }
}

Literal literalFromNumbers(DataType type, const Shape& shape, const std::vector<double>& values) {
    const std::optional<std::int64_t> count = shape.elementCount();
    if (!count || (std::ssize(values) != *count && (values.size() != 1 || *count == 0))) {
        fail(concat("a constant of the shape ", shape.toString(), " cannot hold ", counted(values.size(), "value")));
    }
    if (type == DataType::Float32) {
        return Literal::ofFloats(shape, {values.begin(), values.end()});
    }
    if (type == DataType::Float64) {
        const auto* bytes = reinterpret_cast<const char*>(values.data());
        return {
            .type = type, .shape = shape, .content = Bytes::owning({bytes, bytes + values.size() * sizeof(double)})};
    }
    if (type != DataType::Bool && (!isInteger(type) || type == DataType::Int4 || type == DataType::UInt4)) {
        fail(concat("a constant of ", typeName(type), " cannot be made from numbers; use a Cast"));
    }
    std::vector<std::int64_t> integers;
    std::ranges::transform(values, std::back_inserter(integers), [&](double each) { return integerBits(each, type); });
    return Literal::ofIntegers(type, shape, integers);
}

} // namespace jitscope
