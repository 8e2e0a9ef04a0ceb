#include "engine/formats/wire/text_scanner.h"

#include "engine/formats/disk/text_encoding.h"
#include "engine/graph/basics/text.h"

#include <unicode/utf16.h>

#include <algorithm>
#include <array>

namespace jitscope::wire {
namespace {

constexpr auto wordCharacters = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = 0; c < table.size(); ++c) {
        table[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
    }
    return table;
}();

bool isDigit(char c) { return c >= '0' && c <= '9'; }

unsigned digitValue(char c) {
    const auto letter = static_cast<unsigned>(c | 0x20) - 'a';
    return isDigit(c) ? static_cast<unsigned>(c - '0') : letter < 6 ? letter + 10 : 16;
}

} // namespace

void TextScanner::skipSpace() {
    m_tokenEnd = m_position;
    std::size_t at = m_position;
    while (at < m_text.size()) {
        const char c = m_text[at];
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            ++at;
        } else if (c == '#') {
            at = std::min(m_text.find_first_of("\r\n", at), m_text.size());
        } else {
            break;
        }
    }
    m_position = at;
}

void TextScanner::expect(char symbol) {
    if (!accept(symbol)) {
        failExpecting(concat('\'', symbol, '\''));
    }
}

std::string_view TextScanner::takeWord() {
    const std::size_t start = m_position;
    const bool isNumber = isDigit(peek()) || peek() == '.';
    std::size_t at = start;
    for (; at < m_text.size(); ++at) {
        const char c = m_text[at];
        const auto signsExponent = [&] { return isNumber && (c == '-' || c == '+') && (m_text[at - 1] | 0x20) == 'e'; };
        if (!wordCharacters[static_cast<unsigned char>(c)] && !signsExponent()) {
            break;
        }
    }
    m_position = at;
    skipSpace();
    return m_text.substr(start, at - start);
}

void TextScanner::takeString(std::string& out) {
    if (!atString()) {
        failExpecting("a string in quotes");
    }
    while (atString()) {
        const std::size_t start = m_position;
        const char quote = m_text[m_position++];
        while (!accept(quote)) {
            if (atEnd()) {
                failExpecting("the end of a string");
            } else if (peek() == '\n') {
                fail(start, "this string does not end on its line");
            } else if (peek() == '\\') {
                takeEscape(out);
            } else {
                std::size_t end = m_position;
                while (end < m_text.size() && m_text[end] != quote && m_text[end] != '\\' && m_text[end] != '\n') {
                    ++end;
                }
                out.append(&m_text[m_position], end - m_position);
                m_position = end;
            }
        }
    }
}

unsigned TextScanner::takeDigits(unsigned base, int most) {
    if (digitValue(peek()) >= base) {
        failExpecting("an escape such as \\n, \\012 or \\x0a");
    }
    unsigned value = 0;
    for (; most > 0 && digitValue(peek()) < base; --most) {
        value = value * base + digitValue(m_text[m_position++]);
    }
    return value;
}

void TextScanner::takeEscape(std::string& out) {
    constexpr std::string_view letters = "nrt\"'\\abfv?";
    constexpr std::string_view meanings = "\n\r\t\"'\\\a\b\f\v?";
    ++m_position;
    const char kind = peek();
    if (const std::size_t simple = isDigit(kind) ? letters.npos : letters.find(kind); simple != letters.npos) {
        ++m_position;
        out += meanings[simple];
    } else if (kind == 'x' || kind == 'X') {
        ++m_position;
        out += static_cast<char>(takeDigits(16, 2));
    } else if (kind == 'u' || kind == 'U') {
        ++m_position;
        char32_t point = takeDigits(16, kind == 'u' ? 4 : 8);
        if (U16_IS_LEAD(point) && m_text.substr(m_position).starts_with("\\u")) {
            m_position += 2;
            const char32_t trail = takeDigits(16, 4);
            point = U16_IS_TRAIL(trail) ? char32_t(U16_GET_SUPPLEMENTARY(point, trail)) : point;
        }
        appendUtf8(out, point);
    } else {
        out += static_cast<char>(takeDigits(8, 3));
    }
}

std::string TextScanner::locate(std::size_t position) const {
    const std::string_view before = m_text.substr(0, position);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto column = std::ranges::count_if(line, [](char c) { return (c & 0xC0) != 0x80; });
    return concat("line ", std::ranges::count(before, '\n') + 1, ", column ", column + 1);
}

void TextScanner::fail(std::size_t position, std::string_view problem) const {
    throw SyntaxError(concat(locate(position), ": ", problem));
}

void TextScanner::failExpecting(std::string_view expected) const {
    if (atEnd()) {
        fail(m_position, concat("expected ", expected, ", but the text ends here; the file may be truncated"));
    }
    const std::string_view ahead = m_text.substr(m_position, 20);
    const std::string_view found = ahead.substr(0, std::max<std::size_t>(ahead.find_first_of(" \t\r\n"), 1));
    fail(m_position, concat("expected ", expected, ", found '", printable(found), "'"));
}

} // namespace jitscope::wire
