#include "engine/scopes/predicate/tokens.h"

#include "engine/formats/disk/text_encoding.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/predicate.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace jitscope::predicate {
namespace {

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }
bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isQuote(char letter) { return letter == '\'' || letter == '"'; }
bool isNameLetter(char letter) {
    return letter == '_' || isDigit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

class Tokenizer {
public:
    explicit Tokenizer(std::string_view source) : m_source(source) {}

    Token next() {
        skipBlanks();
        m_start = m_at;
        if (m_at == m_source.size()) {
            return finish(Token::Kind::End);
        }
        if (isDigit(peek()) || (peek() == '.' && isDigit(peek(1)))) {
            return finish(Token::Kind::Literal, number());
        }
        skipWhile(isNameLetter);
        const std::string prefix = lowered(current());
        if (isQuote(peek()) && isOneOf(prefix, {"", "r", "u", "b", "br", "rb"})) {
            const Type type = prefix.find('b') == std::string::npos ? Type::Str : Type::Bytes;
            return finish(Token::Kind::Literal, text(type, prefix.find('r') != std::string::npos));
        }
        return prefix.empty() ? symbol() : finish(Token::Kind::Name);
    }

private:
    [[nodiscard]] char peek(std::size_t ahead = 0) const {
        return m_at + ahead < m_source.size() ? m_source[m_at + ahead] : '\0';
    }
    [[nodiscard]] std::string_view current() const { return m_source.substr(m_start, m_at - m_start); }
    [[nodiscard]] Token finish(Token::Kind kind, Value value = {}) const {
        return {.kind = kind, .place = {m_start, m_at}, .text = current(), .value = std::move(value)};
    }
    [[noreturn]] void fail(const std::string& problem, std::string_view suggestion = {}) const {
        failAt(m_source, {m_start, m_at}, problem, suggestion);
    }

    void skipWhile(bool (*test)(char)) {
        while (m_at < m_source.size() && test(peek())) {
            ++m_at;
        }
    }

    void skipBlanks() {
        while (true) {
            skipWhile([](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; });
            if (peek() == '#') {
                skipWhile([](char letter) { return letter != '\n'; });
            } else if (peek() == '\\' && (peek(1) == '\n' || peek(1) == '\r')) {
                ++m_at;
            } else {
                return;
            }
        }
    }

    Token symbol() {
        m_at += isOneOf(m_source.substr(m_at, 2), {"==", "!=", "<=", ">=", "&&", "||"}) ? 2 : 1;
        skipWhile(continuesCharacter);
        const std::string_view found = current();
        if (isOneOf(found, {"==", "!=", "<=", ">=", "<", ">", "(", ")", "[", "]", "{", "}", ",", ":", ".", "+", "-"})) {
            return finish(Token::Kind::Symbol);
        }
        static const std::map<std::string_view, std::string_view> replacements = {
            {"=", "=="},   {"&&", "and"}, {"&", "and"},    {"||", "or"},    {"|", "or"},      {"!", "not "},
            {"~", "not "}, {"`", "'"},    {"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}};
        const auto replacement = replacements.find(found);
        fail(concat('\'', printable(found), "' cannot be used in a predicate"),
             replacement == replacements.end() ? "" : replacement->second);
    }

    Value number() {
        while (isNameLetter(peek()) || peek() == '.') {
            const bool signedExponent = (peek() == 'e' || peek() == 'E') && (peek(1) == '-' || peek(1) == '+');
            m_at += signedExponent ? 2 : 1;
        }
        std::string digits(current());
        std::erase(digits, '_');
        const char* end = digits.data() + digits.size();
        Value value{.type = std::ranges::all_of(digits, isDigit) ? Type::Int : Type::Float};
        const auto result = value.type == Type::Int ? std::from_chars(digits.data(), end, value.integer)
                                                    : std::from_chars(digits.data(), end, value.real);
        if (result.ec != std::errc() || result.ptr != end) {
            fail(concat('\'', current(), "' is not a decimal number that fits in 64 bits"));
        }
        return value;
    }

    Value text(Type type, bool raw) {
        const char quote = m_source[m_at++];
        Value value{.type = type};
        while (peek() != quote) {
            if (m_at + (peek() == '\\' ? 1 : 0) >= m_source.size() || peek() == '\n') {
                fail("this string has no closing quote");
            }
            if (peek() != '\\') {
                value.text += m_source[m_at++];
            } else if (raw) {
                value.text += m_source.substr(m_at, 2);
                m_at += 2;
            } else {
                appendEscape(value);
            }
        }
        ++m_at;
        for (std::string_view rest = current(); !rest.empty();) {
            if (!takeUtf8(rest)) {
                fail("this string is not valid UTF-8");
            }
        }
        return value;
    }

    void appendEscape(Value& value) {
        constexpr std::string_view letters = "\\'\"abfnrtv";
        constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
        const char letter = peek(1);
        if (const std::size_t known = letters.find(letter); known != std::string_view::npos) {
            value.text += meanings[known];
            m_at += 2;
        } else if (letter == 'x') {
            appendCode(value, 2, 2, 16);
        } else if (letter >= '0' && letter <= '7') {
            appendCode(value, 1, 3, 8);
        } else if (value.type == Type::Str && (letter == 'u' || letter == 'U' || letter == 'N')) {
            failAt(m_source, {m_at, m_at + 2}, "write the character itself in place of this escape");
        } else if (letter == '\n') {
            m_at += 2;
        } else {
            // Python keeps the backslash of an unknown escape, which patterns such as '\d+' rely on.
            value.text += m_source[m_at++];
        }
    }

    void appendCode(Value& value, std::size_t skipped, std::size_t maxDigits, int base) {
        const std::string_view digits = m_source.substr(m_at + skipped, maxDigits);
        std::uint8_t code = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, base);
        const auto length = static_cast<std::size_t>(end - digits.begin());
        if (error != std::errc() || (base == 16 && length != maxDigits)) {
            failAt(m_source, {m_at, m_at + skipped + length}, "this escape is malformed");
        }
        if (value.type == Type::Str && code >= 0x80) {
            value.text += static_cast<char>(0xc0U | code >> 6U);
            code = static_cast<std::uint8_t>(0x80U | (code & 0x3fU));
        }
        value.text += static_cast<char>(code);
        m_at += skipped + length;
    }

    std::string_view m_source;
    std::size_t m_start = 0;
    std::size_t m_at = 0;
};

} // namespace

void failAt(std::string_view source, Place place, const std::string& problem, std::string_view suggestion) {
    const auto characters = [&](std::size_t begin, std::size_t end) {
        const std::string_view part = source.substr(begin, end - begin);
        return static_cast<int>(std::ssize(part) - std::ranges::count_if(part, continuesCharacter));
    };
    throw PredicateError(characters(0, place.begin) + 1, std::max(1, characters(place.begin, place.end)),
                         suggestion.empty() ? problem : concat(problem, "; did you mean ", trimmed(suggestion), '?'),
                         std::string(suggestion));
}

std::vector<Token> tokenize(std::string_view source) {
    Tokenizer tokenizer(source);
    std::vector<Token> tokens;
    do {
        tokens.push_back(tokenizer.next());
    } while (tokens.back().kind != Token::Kind::End);
    return tokens;
}

} // namespace jitscope::predicate
