#include "engine/formats/wire/text_format.h"
#include "engine/formats/wire/text_scanner.h"
#include "engine/graph/basics/text.h"

#include <bit>
#include <charconv>
#include <limits>

namespace jitscope::wire {
namespace {

using Kind = FieldSchema::Kind;

std::optional<std::uint64_t> parseMagnitude(std::string_view word) {
    int base = 10;
    if (word.size() > 1 && word[0] == '0') {
        base = (word[1] | 0x20) == 'x' ? 16 : 8;
        word.remove_prefix(base == 16 ? 2 : 1);
    }
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base);
    return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> parseInteger(Kind kind, std::string_view word, bool negative) {
    const bool narrow = kind == Kind::Int32 || kind == Kind::UInt32 || kind == Kind::Enum;
    const bool isUnsigned = kind == Kind::UInt32 || kind == Kind::UInt64;
    const std::uint64_t largest = ~std::uint64_t{0} >> ((narrow ? 32U : 0U) + (isUnsigned ? 0U : 1U));
    const auto magnitude = parseMagnitude(word);
    if (!magnitude || (negative && isUnsigned) || *magnitude > largest + (negative ? 1 : 0)) {
        return std::nullopt;
    }
    const std::uint64_t bits = negative ? 0 - *magnitude : *magnitude;
    return kind == Kind::SInt64 ? bits << 1U ^ (0 - (bits >> 63U)) : bits;
}

std::optional<std::uint64_t> parseReal(Kind kind, std::string_view word, bool negative) {
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const std::string_view suffix = word.substr(static_cast<std::size_t>(end - word.data()));
    if (error == std::errc::invalid_argument || !(suffix.empty() || suffix == "f" || suffix == "F")) {
        return std::nullopt;
    }
    if (error == std::errc::result_out_of_range) {
        value = word.find('-') == std::string_view::npos ? std::numeric_limits<double>::infinity() : 0;
    }
    value = negative ? -value : value;
    return kind == Kind::Float ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                               : std::bit_cast<std::uint64_t>(value);
}

std::optional<std::uint64_t> parseBool(std::string_view word) {
    if (isOneOf(word, {"true", "True", "t", "1"})) {
        return 1;
    }
    return isOneOf(word, {"false", "False", "f", "0"}) ? std::optional<std::uint64_t>(0) : std::nullopt;
}

class TextParser {
public:
    TextParser(std::string_view text, const Job& job) : m_scanner(text), m_size(text.size()), m_job(job) {
        m_out.reserve(text.size() / 3);
    }

    Transcoded parse(const MessageSchema& schema) {
        while (!m_scanner.atEnd()) {
            parseField(schema, 0);
        }
        m_result.output = std::move(m_out);
        return std::move(m_result);
    }

private:
    /// Most fields are short, so one byte is left for the length and the content moves only when it needs more.
    std::size_t beginDelimited(int number) {
        appendTag(m_out, number, Type::Delimited);
        m_out += '\0';
        return m_out.size();
    }

    void endDelimited(std::size_t start) {
        const std::size_t length = m_out.size() - start;
        if (length < 0x80) {
            m_out[start - 1] = static_cast<char>(length);
        } else {
            std::string encoded;
            appendVarint(encoded, length);
            m_out.replace(start - 1, 1, encoded);
        }
    }

    void parseField(const MessageSchema& schema, int depth) {
        const std::size_t start = m_scanner.position();
        if (start > m_nextReport) {
            m_job.report("Reading", static_cast<double>(start) / static_cast<double>(m_size));
            m_nextReport = start + (std::size_t{1} << 22U);
        }
        if (m_scanner.accept('[')) {
            parseBracketedField(schema, start, depth);
        } else {
            const std::string_view name = m_scanner.takeWord();
            if (name.empty()) {
                m_scanner.failExpecting(depth == 0 ? "a field name" : "a field name or '}'");
            }
            const std::size_t written = m_out.size();
            const FieldSchema* field = schema.find(name);
            if (!parseValues(field, depth)) {
                m_out.resize(written);
                keepVerbatim(start, field != nullptr ? concat("the value of '", name, "'") : concat('\'', name, '\''));
            }
        }
        if (!m_scanner.accept(',')) {
            m_scanner.accept(';');
        }
    }

    /// An extension, or the content of an Any after its type: [type.googleapis.com/tensorflow.AssetFileDef] { ... }
    void parseBracketedField(const MessageSchema& schema, std::size_t start, int depth) {
        std::string url(m_scanner.takeWord());
        while (m_scanner.accept('/')) {
            url += '/';
            url += m_scanner.takeWord();
        }
        m_scanner.expect(']');
        const MessageSchema* content = schema.name == "Any" ? findSchema(url.substr(url.rfind('.') + 1)) : nullptr;
        if (content != nullptr) {
            appendDelimited(m_out, schema.find("type_url")->number, url);
            m_scanner.accept(':');
            parseMessage(schema.find("value")->number, *content, depth);
        } else {
            const std::size_t written = m_out.size();
            parseValues(nullptr, depth);
            m_out.resize(written);
            keepVerbatim(start, concat('[', url, ']'));
        }
    }

    void keepVerbatim(std::size_t start, const std::string& what) {
        if (m_skipping > 0) {
            return;
        }
        appendDelimited(m_out, verbatimTextField, m_scanner.since(start));
        if (m_result.unknownFields++ == 0) {
            m_result.firstUnknown = concat(what, " at ", m_scanner.locate(start));
        }
    }

    /// Everything after a field's name. False when the field or a value is unknown; it has then been passed over.
    bool parseValues(const FieldSchema* field, int depth) {
        if (!m_scanner.accept(':') && field != nullptr && field->message == nullptr) {
            m_scanner.failExpecting("':'");
        }
        if ((field != nullptr && !field->repeated) || !m_scanner.accept('[')) {
            return parseValue(field, depth);
        }
        bool known = field != nullptr;
        if (!m_scanner.accept(']')) {
            do {
                known = parseValue(field, depth) && known;
            } while (m_scanner.accept(','));
            m_scanner.expect(']');
        }
        return known;
    }

    bool parseValue(const FieldSchema* field, int depth) {
        if (field == nullptr) {
            skipValue(depth);
            return false;
        }
        if (field->kind == Kind::Message) {
            parseMessage(field->number, *field->message, depth);
        } else if (field->kind == Kind::Bytes) {
            const std::size_t start = beginDelimited(field->number);
            m_scanner.takeString(m_out);
            endDelimited(start);
        } else {
            return parseNumber(*field);
        }
        return true;
    }

    void skipValue(int depth) {
        if (m_scanner.atString()) {
            m_scanner.takeString(m_out);
        } else if (m_scanner.peek() == '{' || m_scanner.peek() == '<') {
            ++m_skipping;
            parseMessage(verbatimTextField, {}, depth);
            --m_skipping;
        } else {
            m_scanner.accept('-');
            if (m_scanner.takeWord().empty()) {
                m_scanner.failExpecting("a value");
            }
        }
    }

    void parseMessage(int number, const MessageSchema& schema, int depth) {
        if (depth >= maxNesting) {
            m_scanner.fail(m_scanner.position(), concat("nested more than ", maxNesting, " levels deep"));
        }
        const char closing = m_scanner.accept('<') ? '>' : '}';
        if (closing == '}') {
            m_scanner.expect('{');
        }
        const std::size_t start = beginDelimited(number);
        while (!m_scanner.accept(closing)) {
            parseField(schema, depth + 1);
        }
        endDelimited(start);
    }

    bool parseNumber(const FieldSchema& field) {
        const std::size_t start = m_scanner.position();
        const bool negative = m_scanner.accept('-');
        const std::string_view word = m_scanner.takeWord();
        if (word.empty()) {
            m_scanner.failExpecting(concat("a value for '", field.name, "'"));
        }
        std::optional<std::uint64_t> bits;
        if (field.kind == Kind::Enum && word[0] > '9' && !negative) {
            const auto found = field.values->numbers.find(word);
            if (found == field.values->numbers.end()) {
                return false;
            }
            bits = static_cast<std::uint64_t>(found->second);
        } else if (field.kind == Kind::Float || field.kind == Kind::Double) {
            bits = parseReal(field.kind, word, negative);
        } else if (field.kind != Kind::Bool) {
            bits = parseInteger(field.kind, word, negative);
        } else if (!negative) {
            bits = parseBool(word);
        }
        if (!bits) {
            m_scanner.fail(start, concat('\'', printable(m_scanner.since(start).substr(0, 40)),
                                         "' is not a valid value for '", field.name, "'"));
        }
        appendNumber(m_out, field.number, field.type, *bits);
        return true;
    }

    TextScanner m_scanner;
    std::size_t m_size;
    const Job& m_job;
    std::string m_out;
    Transcoded m_result;
    std::size_t m_nextReport = 0;
    /// How many unknown messages enclose the scanner.
    int m_skipping = 0;
};

} // namespace

Transcoded parseText(const MessageSchema& schema, std::string_view text, const Job& job) {
    return TextParser(text, job).parse(schema);
}

} // namespace jitscope::wire
