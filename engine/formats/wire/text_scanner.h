#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace jitscope::wire {

/// The message starts with the line and the column.
class SyntaxError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The tokens of the Protocol Buffers text format. It always rests on a token, past spaces and comments.
class TextScanner {
public:
    explicit TextScanner(std::string_view text) : m_text(text) { skipSpace(); }

    [[nodiscard]] bool atEnd() const { return m_position == m_text.size(); }
    [[nodiscard]] char peek() const { return atEnd() ? '\0' : m_text[m_position]; }
    [[nodiscard]] bool atString() const { return peek() == '"' || peek() == '\''; }
    [[nodiscard]] std::size_t position() const { return m_position; }
    /// The text from `start` to the end of the last token taken.
    [[nodiscard]] std::string_view since(std::size_t start) const { return m_text.substr(start, m_tokenEnd - start); }

    bool accept(char symbol) {
        if (peek() != symbol) {
            return false;
        }
        ++m_position;
        skipSpace();
        return true;
    }
    void expect(char symbol);
    /// A name or an unsigned number; empty when the next token is neither.
    std::string_view takeWord();
    /// Appends the content of a string and of those that directly follow it.
    void takeString(std::string& out);

    /// "line 3, column 7".
    [[nodiscard]] std::string locate(std::size_t position) const;
    [[noreturn]] void fail(std::size_t position, std::string_view problem) const;
    [[noreturn]] void failExpecting(std::string_view expected) const;

private:
    void skipSpace();
    void takeEscape(std::string& out);
    unsigned takeDigits(unsigned base, int most);

    std::string_view m_text;
    std::size_t m_position = 0;
    std::size_t m_tokenEnd = 0;
};

} // namespace jitscope::wire
