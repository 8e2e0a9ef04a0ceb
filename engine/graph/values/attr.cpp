#include "engine/graph/values/attr.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <functional>

namespace jitscope {
namespace {

std::string floatText(float value) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string listText(const AttrList& list) {
    std::vector<std::string> items;
    const auto addAll = [&](const auto& values, const auto& toText) {
        for (const auto& value : values) {
            items.push_back(toText(value));
        }
    };
    addAll(list.strings, [](const std::string& text) { return concat('"', printable(text), '"'); });
    addAll(list.ints, [](std::int64_t value) { return std::to_string(value); });
    addAll(list.floats, floatText);
    addAll(list.bools, [](bool value) { return std::string(value ? "true" : "false"); });
    addAll(list.types, typeName);
    addAll(list.shapes, std::mem_fn(&Shape::toString));
    addAll(list.tensors, std::mem_fn(&Literal::toString));
    addAll(list.functions, std::mem_fn(&FunctionRef::key));
    return concat('[', join(items, ", "), ']');
}

} // namespace

template <typename T> AttrValue AttrValue::holding(Kind kind, T value) {
    AttrValue result;
    result.m_kind = kind;
    result.m_held = std::make_shared<const T>(std::move(value));
    return result;
}

template <typename T> const T& AttrValue::held(bool present) const {
    static const T nothing{};
    return present ? *static_cast<const T*>(m_held.get()) : nothing;
}

AttrValue AttrValue::number(Kind kind, std::int64_t value) {
    AttrValue result;
    result.m_kind = kind;
    result.m_number = value;
    return result;
}

AttrValue AttrValue::ofString(std::string value) { return holding(Kind::String, std::move(value)); }
AttrValue AttrValue::ofInt(std::int64_t value) { return number(Kind::Int, value); }
AttrValue AttrValue::ofFloat(float value) { return number(Kind::Float, std::bit_cast<std::int32_t>(value)); }
AttrValue AttrValue::ofBool(bool value) { return number(Kind::Bool, value ? 1 : 0); }
AttrValue AttrValue::ofType(DataType value) { return number(Kind::Type, static_cast<std::int64_t>(value)); }
AttrValue AttrValue::ofShape(Shape value) { return holding(Kind::Shape, std::move(value)); }
AttrValue AttrValue::ofTensor(Literal value) { return holding(Kind::Tensor, std::move(value)); }
AttrValue AttrValue::ofFunction(FunctionRef value) { return holding(Kind::Function, std::move(value)); }
AttrValue AttrValue::ofPlaceholder(std::string name) { return holding(Kind::Placeholder, std::move(name)); }
AttrValue AttrValue::ofList(AttrList value) { return holding(Kind::List, std::move(value)); }

const std::string& AttrValue::asString() const {
    return held<std::string>(m_kind == Kind::String || m_kind == Kind::Placeholder);
}
std::int64_t AttrValue::asInt(std::int64_t fallback) const { return m_kind == Kind::Int ? m_number : fallback; }
float AttrValue::asFloat(float fallback) const {
    return m_kind == Kind::Float ? std::bit_cast<float>(static_cast<std::int32_t>(m_number)) : fallback;
}
DataType AttrValue::asType() const { return static_cast<DataType>(m_kind == Kind::Type ? m_number : 0); }
const Shape& AttrValue::asShape() const { return held<Shape>(m_kind == Kind::Shape); }
const Literal& AttrValue::asTensor() const { return held<Literal>(m_kind == Kind::Tensor); }
const FunctionRef& AttrValue::asFunction() const { return held<FunctionRef>(m_kind == Kind::Function); }
const AttrList& AttrValue::asList() const { return held<AttrList>(m_kind == Kind::List); }

std::string AttrValue::toString() const {
    switch (m_kind) {
    case Kind::None:
        break;
    case Kind::String:
        return concat('"', printable(asString()), '"');
    case Kind::Int:
        return std::to_string(m_number);
    case Kind::Float:
        return floatText(asFloat());
    case Kind::Bool:
        return isTrue() ? "true" : "false";
    case Kind::Type:
        return typeName(asType());
    case Kind::Shape:
        return asShape().toString();
    case Kind::Tensor:
        return asTensor().toString();
    case Kind::Function:
        return asFunction().key();
    case Kind::Placeholder:
        return concat('$', asString());
    case Kind::List:
        return listText(asList());
    }
    return "none";
}

bool AttrValue::operator==(const AttrValue& other) const {
    if (m_kind != other.m_kind || m_number != other.m_number) {
        return false;
    }
    return m_held == other.m_held ||
           (asString() == other.asString() && asShape() == other.asShape() && asTensor() == other.asTensor() &&
            asList() == other.asList() && asFunction() == other.asFunction());
}

AttrMap::AttrMap(std::vector<Attr> attrs) {
    if (attrs.empty()) {
        return;
    }
    if (std::ranges::adjacent_find(attrs, std::ranges::greater_equal(), &Attr::name) != attrs.end()) {
        std::ranges::reverse(attrs);
        std::ranges::stable_sort(attrs, {}, &Attr::name);
        attrs.erase(std::ranges::unique(attrs, {}, &Attr::name).begin(), attrs.end());
    }
    m_items = std::make_shared<const std::vector<Attr>>(std::move(attrs));
}

const AttrValue& AttrMap::operator[](std::string_view name) const {
    static const AttrValue absent;
    // Nodes have a handful of attributes, and most differ in length, so a scan beats a binary search.
    for (const Attr& attr : items()) {
        if (attr.name == name) {
            return attr.value;
        }
    }
    return absent;
}

void AttrMap::set(std::string_view name, AttrValue value) {
    std::vector<Attr> attrs;
    attrs.reserve(items().size() + 1);
    attrs.assign(begin(), end());
    const auto place = std::ranges::find_if(attrs, [&](const Attr& attr) { return attr.name >= name; });
    if (place != attrs.end() && place->name == name) {
        place->value = std::move(value);
    } else {
        attrs.insert(place, {.name = std::string(name), .value = std::move(value)});
    }
    m_items = std::make_shared<const std::vector<Attr>>(std::move(attrs));
}

void AttrMap::erase(std::string_view name) {
    const auto matches = [&](const Attr& attr) { return attr.name == name; };
    if (std::ranges::any_of(items(), matches)) {
        std::vector<Attr> attrs(begin(), end());
        std::erase_if(attrs, matches);
        *this = AttrMap(std::move(attrs));
    }
}

bool AttrMap::operator==(const AttrMap& other) const {
    return m_items == other.m_items || std::ranges::equal(items(), other.items());
}

std::string FunctionRef::key() const {
    std::vector<std::string> items;
    for (const Attr& attr : attrs) {
        items.push_back(concat(attr.name, '=', attr.value.toString()));
    }
    return items.empty() ? name : concat(name, '[', join(items, ", "), ']');
}

} // namespace jitscope
