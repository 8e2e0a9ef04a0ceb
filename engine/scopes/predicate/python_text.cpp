#include "engine/formats/disk/text_encoding.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/predicate/expression.h"

#include <array>
#include <charconv>

namespace jitscope::predicate {
namespace {

using Kind = Expression::Kind;

std::string escapeOf(char32_t point) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string escape = point <= 0xFF ? "\\x" : point <= 0xFFFF ? "\\u" : "\\U";
    for (int shift = point <= 0xFF ? 4 : point <= 0xFFFF ? 12 : 28; shift >= 0; shift -= 4) {
        escape += hex[point >> shift & 15U];
    }
    return escape;
}

/// In a str, Python reads an escape as a whole character, not as one of its bytes.
std::string quoted(const Value& value) {
    const bool isBytes = value.type == Type::Bytes;
    std::string text = isBytes ? "b'" : "'";
    for (std::string_view rest = value.text; !rest.empty();) {
        const std::string_view before = rest;
        const std::optional<char32_t> point = isBytes ? std::nullopt : takeUtf8(rest);
        rest.remove_prefix(point ? 0 : 1);
        const std::string_view letter = before.substr(0, before.size() - rest.size());
        if (printable(letter) != letter) {
            text += escapeOf(point.value_or(static_cast<unsigned char>(letter.front())));
        } else {
            text += concat(letter == "\\" || letter == "'" ? "\\" : "", letter);
        }
    }
    return text + '\'';
}

std::string literalText(const Value& value) {
    switch (value.type) {
    case Type::None:
        return "None";
    case Type::Bool:
        return value.integer != 0 ? "True" : "False";
    case Type::Int:
        return std::to_string(value.integer);
    case Type::Float: {
        std::array<char, 32> digits{};
        const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value.real).ptr);
        return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    }
    default:
        return quoted(value);
    }
}

/// In parentheses unless it binds more tightly than `outer`.
std::string within(Kind outer, const Expression& operand) {
    return operand.kind > outer ? toPython(operand) : concat('(', toPython(operand), ')');
}

std::string listed(std::span<const Expression> items) {
    std::vector<std::string> texts;
    for (const Expression& item : items) {
        texts.push_back(toPython(item));
    }
    return join(texts, ", ");
}

std::string chained(const Expression& chain) {
    std::string text = within(chain.kind, chain.operands[0]);
    for (std::size_t i = 1; i < chain.operands.size(); ++i) {
        const std::string_view word = chain.kind == Kind::Or ? "or" : "and";
        text += concat(' ', chain.kind == Kind::Compare ? spellingOf(chain.operators[i - 1]) : word, ' ',
                       within(chain.kind, chain.operands[i]));
    }
    return text;
}

std::string collectionText(const Expression& collection) {
    const std::string items = listed(collection.operands);
    if (collection.type == Type::Tuple) {
        return concat('(', items, collection.operands.size() == 1 ? ",)" : ")");
    }
    return collection.type == Type::List ? concat('[', items, ']') : concat('{', items, '}');
}

} // namespace

std::string toPython(const Expression& expression) {
    const std::span<const Expression> operands = expression.operands;
    const Kind kind = expression.kind;
    switch (kind) {
    case Kind::Conditional:
        return concat(within(kind, operands[0]), " if ", within(kind, operands[1]), " else ", toPython(operands[2]));
    case Kind::Or:
    case Kind::And:
    case Kind::Compare:
        return chained(expression);
    case Kind::Not:
        return concat("not ", within(Kind::And, operands[0]));
    case Kind::Sum:
        return concat(within(Kind::Compare, operands[0]), ' ', expression.name, ' ', within(kind, operands[1]));
    case Kind::Negate:
        return concat('-', within(Kind::Sum, operands[0]));
    case Kind::Literal:
        return expression.name.empty() ? literalText(expression.value) : expression.name;
    case Kind::Stateful:
        return "stateful";
    case Kind::Variable:
        return expression.name;
    case Kind::Collection:
        return collectionText(expression);
    case Kind::Member:
        return concat(within(Kind::Negate, operands[0]), '.', expression.name,
                      expression.member->isField() ? "" : concat('(', listed(operands.subspan(1)), ')'));
    case Kind::Function:
    case Kind::Match:
        return concat(kind == Kind::Match ? "re." : "", expression.name, '(', listed(operands), ')');
    case Kind::Index:
        return concat(within(Kind::Negate, operands[0]), '[', toPython(operands[1]), ']');
    case Kind::Slice: {
        const auto bound = [](const Expression& each) {
            return each.kind == Kind::Literal && each.type == Type::None ? "" : toPython(each);
        };
        return concat(within(Kind::Negate, operands[0]), '[', bound(operands[1]), ':', bound(operands[2]), ']');
    }
    case Kind::Comprehension: {
        const std::string text =
            concat(toPython(operands[1]), " for ", expression.name, " in ", within(Kind::Conditional, operands[0]),
                   operands.size() > 2 ? concat(" if ", within(Kind::Conditional, operands[2])) : "");
        return expression.isGenerator ? text : concat('[', text, ']');
    }
    }
    return {};
}

} // namespace jitscope::predicate
