#pragma once

#include "engine/graph/graph.h"

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// The values that a predicate computes with, and what can be asked of each.
namespace jitscope::predicate {

enum class Type : std::uint8_t {
    Any, ///< Not known until a node is given. No value has this type.
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    Tuple,
    List,
    Set,
    Match,
    DType,
    NodeDef,
    AttrMap,
    Attr,
    AttrList,
    Shape,
    Dim,
    Function,
};

/// As Python names it.
std::string_view nameOf(Type type);
bool isNumber(Type type);
bool isText(Type type);
bool isCollection(Type type);

struct Value {
    Type type = Type::None;
    std::int64_t integer = 0;
    double real = 0;
    std::string text;
    std::shared_ptr<const std::vector<Value>> items;
    /// The attribute that a value of the last five types is, or is a part of.
    AttrValue attr;

    static Value ofBool(bool value) { return {.type = Type::Bool, .integer = value ? 1 : 0}; }
    static Value ofInt(std::int64_t value) { return {.type = Type::Int, .integer = value}; }
    static Value ofFloat(double value) { return {.type = Type::Float, .real = value}; }
    static Value ofText(Type type, std::string_view value) { return {.type = type, .text = std::string(value)}; }
    /// Throws a Fault for a set of what Python cannot hash.
    static Value ofItems(Type type, std::vector<Value> values);

    [[nodiscard]] double number() const { return type == Type::Float ? real : static_cast<double>(integer); }
};

/// The node that a predicate is asked about.
struct Subject {
    const Node& node;
    std::string_view name;
};

/// What Python would raise. The evaluator adds the column and the node.
class Fault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

inline Value ofStr(std::string_view text) { return Value::ofText(Type::Str, text); }

template <typename Items, typename Convert> Value listOf(const Items& items, const Convert& convert) {
    std::vector<Value> values;
    values.reserve(items.size());
    for (const auto& item : items) {
        values.push_back(convert(item));
    }
    return Value::ofItems(Type::List, std::move(values));
}

/// The text of an argument, which must be of the same type as `self`.
const std::string& textLike(const Value& self, const Value& argument);
bool isTruthy(const Value& value, const Subject& subject);
bool areEqual(const Value& left, const Value& right);
/// These throw a Fault for the wrong types.
bool isLess(const Value& left, const Value& right);
bool contains(const Value& container, const Value& item, const Subject& subject);
std::shared_ptr<const std::vector<Value>> itemsOf(const Value& value, const Subject& subject);

/// A field or a method of one type, or with the owner Type::None, a built-in function.
struct Member {
    struct Call {
        const Value& self;
        std::span<const Value> args;
        const Subject& subject;
    };
    static constexpr int field = -1;

    Type owner;
    std::string_view name;
    /// Type::Any for a method of strings that gives its owner's type.
    Type result;
    int minArgs;
    int maxArgs;
    Value (*apply)(const Call&);

    [[nodiscard]] bool isField() const { return minArgs == field; }
};

/// Null when there is none. Type::Any finds the member of any type.
const Member* findMember(Type owner, std::string_view name);
std::vector<std::string_view> memberNames(Type owner);
const Member* findFunction(std::string_view name);
std::vector<std::string_view> functionNames();

} // namespace jitscope::predicate
