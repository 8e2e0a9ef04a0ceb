// The fields, methods and built-in functions that a predicate may name.

#include "engine/graph/basics/text.h"
#include "engine/scopes/predicate/values.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace jitscope::predicate {
namespace {

using Call = Member::Call;
constexpr int field = Member::field;

Value ofBytes(std::string_view text) { return Value::ofText(Type::Bytes, text); }
Value ofType(DataType type) { return Value::ofInt(static_cast<std::int64_t>(type)); }
Value partOf(const Call& call, Type type) { return {.type = type, .attr = call.self.attr}; }
Value likeSelf(const Call& call, std::string_view text) { return Value::ofText(call.self.type, text); }

Value hasAffix(const Call& call, bool atStart) {
    const auto matches = [&](const Value& affix) {
        const std::string& text = textLike(call.self, affix);
        return atStart ? call.self.text.starts_with(text) : call.self.text.ends_with(text);
    };
    const Value& argument = call.args[0];
    return Value::ofBool(argument.type == Type::Tuple ? std::ranges::any_of(*argument.items, matches)
                                                      : matches(argument));
}

Value withoutAffix(const Call& call, bool atStart) {
    const std::size_t length = textLike(call.self, call.args[0]).size();
    const std::string_view text = call.self.text;
    return hasAffix(call, atStart).integer == 0
               ? call.self
               : likeSelf(call, text.substr(atStart ? length : 0, text.size() - length));
}

Value stripped(const Call& call, bool left, bool right) {
    const std::string letters = call.args.empty() ? " \t\n\r\f\v" : textLike(call.self, call.args[0]);
    std::string_view text = call.self.text;
    if (left) {
        text.remove_prefix(std::min(text.size(), text.find_first_not_of(letters)));
    }
    return likeSelf(call, right ? text.substr(0, text.find_last_not_of(letters) + 1) : text);
}

std::vector<std::string_view> piecesOf(const Call& call, bool fromLeft, std::int64_t maxSplits) {
    const std::string& separator = textLike(call.self, call.args[0]);
    if (separator.empty()) {
        throw Fault("the separator is empty");
    }
    std::string_view rest = call.self.text;
    std::vector<std::string_view> pieces;
    for (std::int64_t splits = 0; splits != maxSplits; ++splits) {
        const std::size_t at = fromLeft ? rest.find(separator) : rest.rfind(separator);
        if (at == std::string_view::npos) {
            break;
        }
        const std::string_view before = rest.substr(0, at);
        const std::string_view after = rest.substr(at + separator.size());
        pieces.push_back(fromLeft ? before : after);
        rest = fromLeft ? after : before;
    }
    pieces.push_back(rest);
    if (!fromLeft) {
        std::ranges::reverse(pieces);
    }
    return pieces;
}

/// What stands between the occurrences of a text. An empty one occurs at both ends and between any two letters.
std::vector<std::string_view> gapsOf(const Call& call) {
    if (!textLike(call.self, call.args[0]).empty()) {
        return piecesOf(call, true, -1);
    }
    std::vector<std::string_view> gaps(1);
    for (const char& letter : call.self.text) {
        gaps.emplace_back(&letter, 1);
    }
    gaps.emplace_back();
    return gaps;
}

Value splitText(const Call& call, bool fromLeft) {
    if (call.args.size() > 1 && call.args[1].type != Type::Int) {
        throw Fault(concat("expected int, not ", nameOf(call.args[1].type)));
    }
    return listOf(piecesOf(call, fromLeft, call.args.size() > 1 ? call.args[1].integer : -1),
                  [&](std::string_view piece) { return likeSelf(call, piece); });
}

Value partitioned(const Call& call, bool fromLeft) {
    const std::vector<std::string_view> pieces = piecesOf(call, fromLeft, 1);
    std::vector<Value> parts(3, likeSelf(call, ""));
    if (pieces.size() == 2) {
        parts = {likeSelf(call, pieces[0]), call.args[0], likeSelf(call, pieces[1])};
    } else {
        parts[fromLeft ? 0 : 2] = call.self;
    }
    return Value::ofItems(Type::Tuple, std::move(parts));
}

Value replaced(const Call& call) {
    // Each replace() could multiply the length, so a short predicate could otherwise fill any memory.
    constexpr std::size_t maxLength = 1U << 20U;
    const std::string& replacement = textLike(call.self, call.args[1]);
    const std::vector<std::string_view> pieces = gapsOf(call);
    std::string text(pieces[0]);
    for (const std::string_view piece : std::span(pieces).subspan(1)) {
        if (text.append(replacement).append(piece).size() > maxLength) {
            throw Fault("the result is longer than 1 MiB");
        }
    }
    return likeSelf(call, text);
}

Value found(const Call& call, bool fromLeft) {
    const std::string& part = textLike(call.self, call.args[0]);
    const std::size_t at = fromLeft ? call.self.text.find(part) : call.self.text.rfind(part);
    return Value::ofInt(at == std::string::npos ? -1 : static_cast<std::int64_t>(at));
}

bool isLower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool isUpper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool isAlpha(char letter) { return isLower(letter) || isUpper(letter); }
bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isAlnum(char letter) { return isAlpha(letter) || isDigit(letter); }

Value consistsOf(const Call& call, bool (*test)(char)) {
    return Value::ofBool(!call.self.text.empty() && std::ranges::all_of(call.self.text, test));
}

Value hasCase(const Call& call, bool (*wanted)(char), bool (*unwanted)(char)) {
    return Value::ofBool(std::ranges::any_of(call.self.text, wanted) && std::ranges::none_of(call.self.text, unwanted));
}

Value uppered(const Call& call) {
    Value result = call.self;
    for (char& letter : result.text) {
        letter = isLower(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    return result;
}

Value length(const Call& call) {
    const Value& value = call.args[0];
    return Value::ofInt(static_cast<std::int64_t>(itemsOf(value, call.subject)->size()));
}

Value hasItemThatIs(const Call& call, bool truth) {
    const auto items = itemsOf(call.args[0], call.subject);
    return Value::ofBool(
        std::ranges::any_of(*items, [&](const Value& item) { return isTruthy(item, call.subject) == truth; }));
}

Value toInt(const Call& call) {
    const Value& value = call.args[0];
    if (value.type == Type::Int || value.type == Type::Bool) {
        return Value::ofInt(value.integer);
    }
    if (!isText(value.type)) {
        throw Fault(concat("int() takes a text here, not ", nameOf(value.type)));
    }
    const std::string_view digits = trimmed(value.text);
    std::int64_t result = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), result);
    if (error != std::errc() || end != digits.end()) {
        throw Fault(concat('\'', printable(value.text), "' is not an integer"));
    }
    return Value::ofInt(result);
}

Value dimensions(const Call& call) {
    return listOf(call.self.attr.asShape().dims,
                  [](std::int64_t size) { return Value{.type = Type::Dim, .integer = size}; });
}

Value attrKeys(const Call& call) { return {.type = Type::List, .items = itemsOf(call.self, call.subject)}; }

using enum Type;

/// The methods of Str serve Bytes too.
constexpr auto members = std::to_array<Member>({
    {NodeDef, "op", Str, field, field, [](const Call& c) { return ofStr(c.subject.node.op.name()); }},
    {NodeDef, "name", Str, field, field, [](const Call& c) { return ofStr(c.subject.name); }},
    {NodeDef, "device", Str, field, field, [](const Call& c) { return ofStr(c.subject.node.device); }},
    {NodeDef, "attr", AttrMap, field, field, [](const Call&) { return Value{.type = AttrMap}; }},
    {AttrMap, "keys", List, 0, 0, attrKeys},

    {Attr, "s", Bytes, field, field, [](const Call& c) { return ofBytes(c.self.attr.asString()); }},
    {Attr, "i", Int, field, field, [](const Call& c) { return Value::ofInt(c.self.attr.asInt()); }},
    {Attr, "f", Float, field, field, [](const Call& c) { return Value::ofFloat(c.self.attr.asFloat()); }},
    {Attr, "b", Bool, field, field, [](const Call& c) { return Value::ofBool(c.self.attr.isTrue()); }},
    {Attr, "type", Int, field, field, [](const Call& c) { return ofType(c.self.attr.asType()); }},
    {Attr, "list", AttrList, field, field, [](const Call& c) { return partOf(c, AttrList); }},
    {Attr, "shape", Shape, field, field, [](const Call& c) { return partOf(c, Shape); }},
    {Attr, "func", Function, field, field, [](const Call& c) { return partOf(c, Function); }},
    {AttrList, "s", List, field, field, [](const Call& c) { return listOf(c.self.attr.asList().strings, ofBytes); }},
    {AttrList, "i", List, field, field, [](const Call& c) { return listOf(c.self.attr.asList().ints, Value::ofInt); }},
    {AttrList, "f", List, field, field,
     [](const Call& c) { return listOf(c.self.attr.asList().floats, Value::ofFloat); }},
    {AttrList, "b", List, field, field,
     [](const Call& c) { return listOf(c.self.attr.asList().bools, Value::ofBool); }},
    {AttrList, "type", List, field, field, [](const Call& c) { return listOf(c.self.attr.asList().types, ofType); }},
    {Shape, "dim", List, field, field, dimensions},
    {Shape, "unknown_rank", Bool, field, field,
     [](const Call& c) {
         return Value::ofBool(c.self.attr.kind() == AttrValue::Kind::Shape && !c.self.attr.asShape().hasRank);
     }},
    {Dim, "size", Int, field, field, [](const Call& c) { return Value::ofInt(c.self.integer); }},
    {Function, "name", Str, field, field, [](const Call& c) { return ofStr(c.self.attr.asFunction().name); }},
    {DType, "as_datatype_enum", Int, field, field, [](const Call& c) { return Value::ofInt(c.self.integer); }},

    {Str, "lower", Any, 0, 0, [](const Call& c) { return likeSelf(c, lowered(c.self.text)); }},
    {Str, "upper", Any, 0, 0, uppered},
    {Str, "startswith", Bool, 1, 1, [](const Call& c) { return hasAffix(c, true); }},
    {Str, "endswith", Bool, 1, 1, [](const Call& c) { return hasAffix(c, false); }},
    {Str, "removeprefix", Any, 1, 1, [](const Call& c) { return withoutAffix(c, true); }},
    {Str, "removesuffix", Any, 1, 1, [](const Call& c) { return withoutAffix(c, false); }},
    {Str, "strip", Any, 0, 1, [](const Call& c) { return stripped(c, true, true); }},
    {Str, "lstrip", Any, 0, 1, [](const Call& c) { return stripped(c, true, false); }},
    {Str, "rstrip", Any, 0, 1, [](const Call& c) { return stripped(c, false, true); }},
    {Str, "split", List, 1, 2, [](const Call& c) { return splitText(c, true); }},
    {Str, "rsplit", List, 1, 2, [](const Call& c) { return splitText(c, false); }},
    {Str, "partition", Tuple, 1, 1, [](const Call& c) { return partitioned(c, true); }},
    {Str, "rpartition", Tuple, 1, 1, [](const Call& c) { return partitioned(c, false); }},
    {Str, "replace", Any, 2, 2, replaced},
    {Str, "find", Int, 1, 1, [](const Call& c) { return found(c, true); }},
    {Str, "rfind", Int, 1, 1, [](const Call& c) { return found(c, false); }},
    {Str, "count", Int, 1, 1, [](const Call& c) { return Value::ofInt(std::ssize(gapsOf(c)) - 1); }},
    {Str, "isdigit", Bool, 0, 0, [](const Call& c) { return consistsOf(c, isDigit); }},
    {Str, "isalpha", Bool, 0, 0, [](const Call& c) { return consistsOf(c, isAlpha); }},
    {Str, "isalnum", Bool, 0, 0, [](const Call& c) { return consistsOf(c, isAlnum); }},
    {Str, "islower", Bool, 0, 0, [](const Call& c) { return hasCase(c, isLower, isUpper); }},
    {Str, "isupper", Bool, 0, 0, [](const Call& c) { return hasCase(c, isUpper, isLower); }},
    {Bytes, "decode", Str, 0, 0, [](const Call& c) { return ofStr(c.self.text); }},
});

constexpr auto functions = std::to_array<Member>({
    {None, "len", Int, 1, 1, length},
    {None, "any", Bool, 1, 1, [](const Call& c) { return hasItemThatIs(c, true); }},
    {None, "all", Bool, 1, 1, [](const Call& c) { return Value::ofBool(hasItemThatIs(c, false).integer == 0); }},
    {None, "bool", Bool, 1, 1, [](const Call& c) { return Value::ofBool(isTruthy(c.args[0], c.subject)); }},
    {None, "int", Int, 1, 1, toInt},
});

bool serves(const Member& member, Type owner) {
    return owner == Any || member.owner == owner || (member.owner == Str && owner == Bytes);
}

} // namespace

const Member* findMember(Type owner, std::string_view name) {
    const auto* const member =
        std::ranges::find_if(members, [&](const Member& each) { return each.name == name && serves(each, owner); });
    return member == members.end() ? nullptr : member;
}

std::vector<std::string_view> memberNames(Type owner) {
    std::vector<std::string_view> names;
    for (const Member& member : members) {
        if (serves(member, owner)) {
            names.push_back(member.name);
        }
    }
    return names;
}

const Member* findFunction(std::string_view name) {
    const auto* const function = std::ranges::find(functions, name, &Member::name);
    return function == functions.end() ? nullptr : function;
}

std::vector<std::string_view> functionNames() {
    std::vector<std::string_view> names;
    std::ranges::transform(functions, std::back_inserter(names), &Member::name);
    return names;
}

} // namespace jitscope::predicate
