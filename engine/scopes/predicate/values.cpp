#include "engine/scopes/predicate/values.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>

namespace jitscope::predicate {
namespace {

/// Python fills in an op's defaults before it asks the predicate, so they count as present.
Value attrNames(const Node& node) {
    std::vector<std::string_view> names;
    for (const Attr& attr : node.attrs) {
        names.push_back(attr.name);
    }
    for (const AttrDef& attr : node.def->attrs) {
        if (attr.defaultValue && !node.attrs[attr.name]) {
            names.push_back(attr.name);
        }
    }
    return listOf(names, ofStr);
}

using enum Type;

bool isHashable(const Value& value) {
    return value.type == Tuple ? std::ranges::all_of(*value.items, isHashable)
                               : !isCollection(value.type) && value.type < NodeDef;
}

} // namespace

std::string_view nameOf(Type type) {
    constexpr auto names = std::to_array<std::string_view>(
        {"a value", "None", "bool", "int", "float", "str", "bytes", "tuple", "list", "set", "a match", "a dtype",
         "node_def", "node_def.attr", "an attribute", "an attribute's list", "a shape", "a dimension", "a function"});
    return names[static_cast<std::size_t>(type)];
}

bool isNumber(Type type) { return type == Bool || type == Int || type == Float || type == DType; }
bool isText(Type type) { return type == Str || type == Bytes; }
bool isCollection(Type type) { return type == Tuple || type == List || type == Set; }

Value Value::ofItems(Type type, std::vector<Value> values) {
    if (type == Set) {
        std::vector<Value> distinct;
        for (Value& value : values) {
            if (!isHashable(value)) {
                throw Fault(concat("a set cannot hold ", value.type == Tuple ? "this " : "", nameOf(value.type)));
            }
            if (std::ranges::none_of(distinct, [&](const Value& kept) { return areEqual(kept, value); })) {
                distinct.push_back(std::move(value));
            }
        }
        values = std::move(distinct);
    }
    return {.type = type, .items = std::make_shared<const std::vector<Value>>(std::move(values))};
}

const std::string& textLike(const Value& self, const Value& argument) {
    if (argument.type != self.type) {
        throw Fault(concat("expected ", nameOf(self.type), ", not ", nameOf(argument.type)));
    }
    return argument.text;
}

bool isTruthy(const Value& value, const Subject& subject) {
    if (isNumber(value.type)) {
        return value.number() != 0;
    }
    if (isText(value.type)) {
        return !value.text.empty();
    }
    return isCollection(value.type) || value.type == AttrMap ? !itemsOf(value, subject)->empty() : value.type != None;
}

bool areEqual(const Value& left, const Value& right) {
    if (isNumber(left.type) && isNumber(right.type)) {
        return left.type == Float || right.type == Float ? left.number() == right.number()
                                                         : left.integer == right.integer;
    }
    if (left.type != right.type || left.type == Match) {
        return false;
    }
    if (left.type == Set) {
        return std::ranges::is_permutation(*left.items, *right.items, areEqual);
    }
    if (isCollection(left.type)) {
        return std::ranges::equal(*left.items, *right.items, areEqual);
    }
    return left.text == right.text && left.integer == right.integer && left.attr == right.attr;
}

bool isLess(const Value& left, const Value& right) {
    if (isNumber(left.type) && isNumber(right.type) && left.type != DType && right.type != DType) {
        return left.type == Float || right.type == Float ? left.number() < right.number()
                                                         : left.integer < right.integer;
    }
    if (left.type == right.type && isText(left.type)) {
        return left.text < right.text;
    }
    if (left.type == right.type && (left.type == Tuple || left.type == List)) {
        const auto [first, second] = std::ranges::mismatch(*left.items, *right.items, areEqual);
        return second != right.items->end() && (first == left.items->end() || isLess(*first, *second));
    }
    throw Fault(concat(nameOf(left.type), " and ", nameOf(right.type), " cannot be ordered"));
}

bool contains(const Value& container, const Value& item, const Subject& subject) {
    if (isText(container.type)) {
        return container.text.find(textLike(container, item)) != std::string::npos;
    }
    if (container.type == AttrMap) {
        return static_cast<bool>(subject.node.attr(textLike({.type = Str}, item)));
    }
    const auto items = itemsOf(container, subject);
    return std::ranges::any_of(*items, [&](const Value& each) { return areEqual(each, item); });
}

std::shared_ptr<const std::vector<Value>> itemsOf(const Value& value, const Subject& subject) {
    if (isCollection(value.type)) {
        return value.items;
    }
    if (value.type == AttrMap) {
        return attrNames(subject.node).items;
    }
    if (!isText(value.type)) {
        throw Fault(concat(nameOf(value.type), " has no items"));
    }
    const auto itemFor = [&](char letter) {
        return value.type == Str ? ofStr({&letter, 1}) : Value::ofInt(static_cast<unsigned char>(letter));
    };
    return listOf(value.text, itemFor).items;
}

} // namespace jitscope::predicate
