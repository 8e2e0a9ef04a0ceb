#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/scopes/predicate/expression.h"

#include <algorithm>
#include <array>
#include <utility>

namespace jitscope::predicate {
namespace {

using Kind = Expression::Kind;
using Operator = Expression::Operator;

constexpr auto operatorSpellings =
    std::to_array<std::string_view>({"==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"});
constexpr auto globalNames = std::to_array<std::string_view>({"stateful", "True", "False", "None", "re", "tf"});
constexpr auto operatorWords = std::to_array<std::string_view>({"and", "or", "not", "in", "is", "if", "else", "for"});
constexpr auto regexNames = std::to_array<std::string_view>({"match", "search", "fullmatch", "I", "IGNORECASE"});
constexpr auto dtypeNames = std::to_array<std::string_view>(
    {"float16", "float32", "float64", "bfloat16",  "half",       "double",   "int8",   "int16", "int32",
     "int64",   "uint8",   "uint16",  "uint32",    "uint64",     "bool",     "string", "qint8", "qint16",
     "qint32",  "quint8",  "quint16", "complex64", "complex128", "resource", "variant"});

bool isAmong(std::string_view name, std::span<const std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// Whether Python, or the code that toPython() writes, already gives the name a meaning.
bool isReserved(std::string_view name) {
    return isAmong(name, globalNames) || isAmong(name, operatorWords) || findFunction(name) != nullptr ||
           name.starts_with("__") ||
           isOneOf(name, {"as",       "assert", "async",  "await",   "break", "class",  "continue", "def",
                          "del",      "elif",   "except", "finally", "from",  "global", "import",   "lambda",
                          "nonlocal", "pass",   "raise",  "return",  "try",   "while",  "with",     "yield"});
}

class Parser {
public:
    explicit Parser(std::string_view source) : m_source(source), m_tokens(tokenize(source)) {}

    Expression parse() {
        if (accept("lambda")) {
            m_subjectName = newName().text;
            expect(":");
        }
        Expression result = expression();
        if (peek().kind != Token::Kind::End) {
            unexpected("an operator");
        }
        return result;
    }

private:
    [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
        return m_tokens[std::min(m_at + ahead, m_tokens.size() - 1)];
    }
    const Token& take() { return m_tokens[m_at++]; }
    [[nodiscard]] Place since(std::size_t begin) const { return {begin, m_tokens[m_at - 1].place.end}; }

    bool accept(std::string_view text) {
        const bool found = peek().text == text;
        m_at += found ? 1 : 0;
        return found;
    }
    void expect(std::string_view text) {
        if (!accept(text)) {
            unexpected(concat('\'', text, '\''));
        }
    }

    [[noreturn]] void fail(Place place, const std::string& problem, std::string_view suggestion = {}) const {
        failAt(m_source, place, problem, suggestion);
    }
    [[noreturn]] void unexpected(std::string_view wanted) const {
        const Token& found = peek();
        if (found.kind == Token::Kind::End) {
            fail(found.place, concat("expected ", wanted, ", but the text ends"));
        }
        const bool mayBeOperator = found.kind == Token::Kind::Name && !isAmong(found.text, operatorWords);
        fail(found.place, concat("expected ", wanted, ", not ", printable(found.text)),
             mayBeOperator ? nearestName(found.text, operatorWords) : "");
    }
    [[noreturn]] void unknown(const Token& name, std::string_view owner,
                              std::span<const std::string_view> known) const {
        const std::string_view nearest = nearestName(name.text, known);
        std::string problem = concat(owner, " has no '", name.text, '\'');
        if (nearest.empty() && !known.empty()) {
            problem += concat("; it has ", join(std::vector<std::string>(known.begin(), known.end()), ", "));
        }
        fail(name.place, problem, nearest);
    }

    const Token& name() {
        if (peek().kind != Token::Kind::Name) {
            unexpected("a name");
        }
        return take();
    }
    const Token& newName() {
        const Token& token = name();
        if (isReserved(token.text)) {
            fail(token.place, concat('\'', token.text, "' cannot name a variable"));
        }
        return token;
    }

    void append(Expression& parent, Expression operand) const {
        parent.depth = std::max(parent.depth, operand.depth + 1);
        checkDepth(parent.depth, operand.place);
        parent.operands.push_back(std::move(operand));
    }
    void checkDepth(int depth, Place place) const {
        if (depth > maxDepth) {
            fail(place, concat("the predicate is nested more than ", maxDepth, " levels deep"));
        }
    }
    [[nodiscard]] Expression around(Expression operand, Kind kind, Type type, Place place) const {
        Expression result{.kind = kind, .type = type, .place = place};
        append(result, std::move(operand));
        return result;
    }
    static Expression literal(Value value, Place place, std::string spelling = {}) {
        return {.type = value.type, .place = place, .name = std::move(spelling), .value = std::move(value)};
    }

    /// Every recursion of the parser goes through here.
    Expression nested(Expression (Parser::*rule)()) {
        checkDepth(++m_nesting, peek().place);
        Expression result = (this->*rule)();
        --m_nesting;
        return result;
    }

    Expression expression() {
        Expression first = nested(&Parser::disjunction);
        const Place place = peek().place;
        if (!accept("if")) {
            return first;
        }
        Expression result = around(std::move(first), Kind::Conditional, Type::Any, place);
        append(result, nested(&Parser::disjunction));
        expect("else");
        append(result, nested(&Parser::expression));
        result.type = result.operands[0].type == result.operands[2].type ? result.operands[0].type : Type::Any;
        return result;
    }

    Expression chain(std::string_view word, Kind kind, Expression (Parser::*operand)()) {
        Expression first = (this->*operand)();
        if (peek().text != word) {
            return first;
        }
        const Type type = first.type;
        Expression result = around(std::move(first), kind, type, peek().place);
        while (accept(word)) {
            append(result, (this->*operand)());
            result.type = result.operands.back().type == result.type ? type : Type::Any;
        }
        return result;
    }
    Expression disjunction() { return chain("or", Kind::Or, &Parser::conjunction); }
    Expression conjunction() { return chain("and", Kind::And, &Parser::negation); }

    Expression negation() {
        const Place place = peek().place;
        return accept("not") ? around(nested(&Parser::negation), Kind::Not, Type::Bool, place) : comparison();
    }

    std::optional<Operator> comparisonOperator() {
        const std::string pair = concat(peek().text, ' ', peek(1).text);
        const bool twoWords = isAmong(pair, operatorSpellings);
        const auto* const found = std::ranges::find(operatorSpellings, twoWords ? pair : peek().text);
        if (found == operatorSpellings.end()) {
            return std::nullopt;
        }
        m_at += twoWords ? 2 : 1;
        return static_cast<Operator>(found - operatorSpellings.begin());
    }

    Expression comparison() {
        Expression first = sum();
        const std::size_t begin = peek().place.begin;
        std::optional<Operator> next = comparisonOperator();
        if (!next) {
            return first;
        }
        Expression result = around(std::move(first), Kind::Compare, Type::Bool, since(begin));
        for (; next; next = comparisonOperator()) {
            Expression right = sum();
            checkComparison(result.operands.back(), *next, right);
            result.operators.push_back(*next);
            append(result, std::move(right));
        }
        return result;
    }

    void checkComparison(const Expression& left, Operator comparison, const Expression& right) const {
        if (comparison == Operator::Is || comparison == Operator::IsNot) {
            if (right.kind != Kind::Literal || (right.type != Type::None && right.type != Type::Bool)) {
                fail(right.place, "only None, True and False can follow 'is'; compare values with ==");
            }
        } else if ((comparison != Operator::In && comparison != Operator::NotIn) || isText(right.type)) {
            checkComparable(left, right);
        } else if (right.kind == Kind::Collection) {
            for (const Expression& item : right.operands) {
                checkComparable(left, item);
            }
        } else if (!isCollection(right.type) && right.type != Type::AttrMap && right.type != Type::Any) {
            fail(right.place, concat(nameOf(right.type), " has no items"));
        }
    }

    /// Python would quietly answer False for every node, which is never what was meant.
    void checkComparable(const Expression& left, const Expression& right) const {
        const auto either = [&](Type type) { return left.type == type || right.type == type; };
        if (left.type == right.type || either(Type::Any) || either(Type::None) ||
            (isNumber(left.type) && isNumber(right.type))) {
            return;
        }
        const std::string problem = concat(nameOf(left.type), " cannot be compared with ", nameOf(right.type));
        const Expression& text = left.type == Type::Str ? left : right;
        if (either(Type::Bytes) && text.type == Type::Str && text.kind == Kind::Literal) {
            fail(text.place, problem, concat('b', toPython(text)));
        }
        fail(right.place,
             either(Type::Attr) ? problem + "; choose a field of the attribute: s, i, f, b or type" : problem);
    }

    Expression sum() {
        Expression result = signedValue();
        while (peek().text == "+" || peek().text == "-") {
            const Token& sign = take();
            const Type type = isText(result.type) ? result.type : Type::Any;
            result = around(std::move(result), Kind::Sum, type, sign.place);
            result.name = sign.text;
            append(result, signedValue());
        }
        return result;
    }

    Expression signedValue() {
        const Place place = peek().place;
        return accept("-") ? around(nested(&Parser::signedValue), Kind::Negate, Type::Any, place) : postfix();
    }

    Expression postfix() {
        Expression result = atom();
        while (peek().text == "." || peek().text == "[") {
            result = take().text == "." ? memberOf(std::move(result)) : subscriptOf(std::move(result));
        }
        return result;
    }

    Expression memberOf(Expression owner) {
        const Token& token = name();
        const Type ownerType = owner.type;
        const Member* member = findMember(ownerType, token.text);
        if (member == nullptr) {
            if (ownerType == Type::NodeDef && token.text.find("stateful") != std::string_view::npos) {
                fail({owner.place.begin, token.place.end}, concat("node_def has no '", token.text, '\''), "stateful");
            }
            unknown(token, nameOf(ownerType), memberNames(ownerType));
        }
        const bool likeOwner = ownerType == Type::Any || member->result == Type::Any;
        Expression result = around(std::move(owner), Kind::Member, likeOwner ? ownerType : member->result, token.place);
        result.name = token.text;
        result.member = member;
        if (!member->isField()) {
            arguments(result, member->minArgs, member->maxArgs);
        } else if (peek().text == "(") {
            fail(peek().place, concat('\'', token.text, "' is a value, not a method"));
        }
        return result;
    }

    void arguments(Expression& call, int least, int most) {
        if (!accept("(")) {
            fail(call.place, concat('\'', call.name, "' has to be called"), concat(call.name, "()"));
        }
        int count = 0;
        for (; !accept(")"); ++count) {
            const std::optional<std::size_t> loop = count == 0 ? loopAhead() : std::nullopt;
            append(call, loop ? comprehension(*loop, true) : expression());
            if (peek().text != ")" && (loop || !accept(","))) {
                unexpected("')'");
            }
        }
        if (count < least || count > most) {
            fail(since(call.place.begin),
                 concat('\'', call.name, "' takes ", least == most ? "" : concat(least, " or "),
                        counted(static_cast<std::size_t>(most), "argument"), ", not ", count));
        }
    }

    Expression subscriptOf(Expression owner) {
        const std::size_t begin = m_tokens[m_at - 1].place.begin;
        const Type type = owner.type;
        Expression result = around(std::move(owner), Kind::Index, Type::Any, {});
        const auto bound = [&](std::string_view closer) {
            return peek().text == closer ? literal({}, peek().place) : expression();
        };
        append(result, bound(":"));
        if (accept(":")) {
            append(result, bound("]"));
            result.kind = Kind::Slice;
            result.type = type;
        } else if (type == Type::AttrMap || type == Type::Str) {
            result.type = type == Type::Str ? type : Type::Attr;
        }
        expect("]");
        result.place = since(begin);
        return result;
    }

    Expression atom() {
        const Token& token = peek();
        if (token.kind == Token::Kind::Literal) {
            Value value = take().value;
            while (isText(value.type) && peek().value.type == value.type) {
                value.text += take().value.text;
            }
            return literal(std::move(value), since(token.place.begin));
        }
        if (accept("(")) {
            return collection(Type::Tuple, ")");
        }
        if (accept("[")) {
            return collection(Type::List, "]");
        }
        if (accept("{")) {
            return collection(Type::Set, "}");
        }
        if (token.kind != Token::Kind::Name || isAmong(token.text, operatorWords)) {
            unexpected("a value");
        }
        return named(take());
    }

    Expression collection(Type type, std::string_view closer) {
        const std::size_t begin = m_tokens[m_at - 1].place.begin;
        if (const std::optional<std::size_t> loop = type == Type::List ? loopAhead() : std::nullopt) {
            Expression result = comprehension(*loop, false);
            expect(closer);
            return result;
        }
        Expression result{.kind = Kind::Collection, .type = type};
        while (!accept(closer)) {
            Expression item = expression();
            if (type == Type::Tuple && result.operands.empty() && accept(closer)) {
                return item;
            }
            append(result, std::move(item));
            if (peek().text != closer && !accept(",")) {
                unexpected(concat("',' or '", closer, '\''));
            }
        }
        result.place = since(begin);
        if (std::ranges::all_of(result.operands, [](const Expression& item) {
                return item.kind == Kind::Literal && item.type != Type::NodeDef;
            })) {
            std::vector<Value> items;
            std::ranges::transform(result.operands, std::back_inserter(items), &Expression::value);
            result.value = Value::ofItems(type, std::move(items));
        }
        return result;
    }

    /// Where the "for" of a comprehension that starts here is. Its variable is used before it is declared.
    [[nodiscard]] std::optional<std::size_t> loopAhead() const {
        int depth = 0;
        for (std::size_t i = m_at; i < m_tokens.size() && depth >= 0; ++i) {
            const std::string_view text = m_tokens[i].text;
            if (depth == 0 && (text == "for" || text == ",")) {
                return text == "for" ? std::optional(i) : std::nullopt;
            }
            depth += isOneOf(text, {"(", "[", "{"}) ? 1 : 0;
            depth -= isOneOf(text, {")", "]", "}"}) ? 1 : 0;
        }
        return std::nullopt;
    }

    Expression comprehension(std::size_t loop, bool isGenerator) {
        const std::size_t start = std::exchange(m_at, loop + 1);
        const Token& variable = newName();
        if (variable.text == "node_def" || variable.text == m_subjectName) {
            fail(variable.place, concat('\'', variable.text, "' already names the node"));
        }
        expect("in");
        Expression result = around(nested(&Parser::disjunction), Kind::Comprehension, Type::List, variable.place);
        result.name = variable.text;
        result.isGenerator = isGenerator;

        m_variables.push_back(variable.text);
        const std::size_t afterItems = std::exchange(m_at, start);
        append(result, expression());
        expect("for");
        m_at = afterItems;
        if (accept("if")) {
            append(result, nested(&Parser::disjunction));
        }
        m_variables.pop_back();
        return result;
    }

    Expression named(const Token& token) {
        const std::string_view text = token.text;
        if (isAmong(text, m_variables)) {
            return {.kind = Kind::Variable, .place = token.place, .name = std::string(text)};
        }
        if (text == m_subjectName) {
            return literal({.type = Type::NodeDef}, token.place, "node_def");
        }
        if (text == "stateful") {
            return {.kind = Kind::Stateful, .type = Type::Bool, .place = token.place};
        }
        if (isOneOf(text, {"True", "False", "None"})) {
            return literal(text == "None" ? Value() : Value::ofBool(text == "True"), token.place);
        }
        if (text == "re" || text == "tf") {
            expect(".");
            return text == "re" ? regex(token.place.begin) : dtype(token.place.begin);
        }
        if (const Member* function = findFunction(text)) {
            Expression result{.kind = Kind::Function,
                              .type = function->result,
                              .place = token.place,
                              .name = std::string(text),
                              .member = function};
            arguments(result, function->minArgs, function->maxArgs);
            return result;
        }
        std::vector<std::string_view> known{m_subjectName};
        const std::vector<std::string_view> functions = functionNames();
        for (const auto names :
             std::initializer_list<std::span<const std::string_view>>{m_variables, globalNames, functions}) {
            known.insert(known.end(), names.begin(), names.end());
        }
        std::string suggestion(nearestName(text, known));
        if (findMember(Type::NodeDef, text) != nullptr) {
            suggestion = concat(m_subjectName, '.', text);
        } else if (suggestion.empty() && findBuiltinOp(text) != nullptr) {
            suggestion = concat('\'', text, '\'');
        }
        fail(token.place, concat("the name '", text, "' is not known"), suggestion);
    }

    Expression dtype(std::size_t begin) {
        const Token& token = name();
        if (!isAmong(token.text, dtypeNames)) {
            unknown(token, "tf", dtypeNames);
        }
        const std::string_view spelling = token.text == "half" ? "float16" : token.text;
        const DataType type = parseDataType(spelling == "double" ? "float64" : spelling).value_or(DataType::Invalid);
        return literal({.type = Type::DType, .integer = static_cast<std::int64_t>(type)}, since(begin),
                       concat("tf.", token.text));
    }

    Expression regex(std::size_t begin) {
        const Token& token = name();
        if (!isAmong(token.text, regexNames)) {
            unknown(token, "re", regexNames);
        }
        if (token.text.starts_with('I')) {
            return literal(Value::ofInt(2), since(begin), "re.IGNORECASE");
        }
        Expression result{.kind = Kind::Match, .place = token.place, .name = std::string(token.text)};
        arguments(result, 2, 3);
        const Expression& pattern = result.operands[0];
        if (pattern.kind != Kind::Literal || !isText(pattern.type)) {
            fail(pattern.place, "the pattern has to be a string written here");
        }
        const bool hasFlags = result.operands.size() == 3;
        if (hasFlags && (result.operands[2].kind != Kind::Literal || result.operands[2].name != "re.IGNORECASE")) {
            fail(result.operands[2].place, "the only flag is re.IGNORECASE");
        }
        try {
            result.pattern.emplace(pattern.value.text, hasFlags);
        } catch (const Error& error) {
            fail(pattern.place, error.what());
        }
        return result;
    }

    std::string_view m_source;
    std::vector<Token> m_tokens;
    std::size_t m_at = 0;
    int m_nesting = 0;
    std::string_view m_subjectName = "node_def";
    std::vector<std::string_view> m_variables;
};

} // namespace

std::string_view spellingOf(Operator comparison) { return operatorSpellings[static_cast<std::size_t>(comparison)]; }

Expression parseExpression(std::string_view source) { return Parser(source).parse(); }

} // namespace jitscope::predicate
