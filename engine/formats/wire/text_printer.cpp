#include "engine/formats/wire/text_format.h"
#include "engine/graph/basics/text.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace jitscope::wire {
namespace {

using Kind = FieldSchema::Kind;

template <typename Real> std::string realText(Real value) {
    if (std::isnan(value)) {
        return "nan";
    }
    std::array<char, 32> digits{};
    char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
    // Readers go through a double, and rounding twice can miss a float by one step.
    double readBack = 0;
    std::from_chars(digits.data(), end, readBack);
    if (static_cast<Real>(readBack) != value) {
        end = std::to_chars(digits.begin(), digits.end(), static_cast<double>(value)).ptr;
    }
    std::string text(digits.data(), end);
    // Python reads "-0" as the integer zero.
    return text == "-0" ? "-0.0" : text;
}

std::string numberText(const FieldSchema& field, std::uint64_t bits) {
    switch (field.kind) {
    case Kind::Float:
        return realText(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    case Kind::Double:
        return realText(std::bit_cast<double>(bits));
    case Kind::Bool:
        return bits != 0 ? "true" : "false";
    case Kind::Enum: {
        const auto number = static_cast<std::int32_t>(bits);
        const auto found = field.values->names.find(number);
        return found != field.values->names.end() ? std::string(found->second) : std::to_string(number);
    }
    case Kind::Int32:
        return std::to_string(static_cast<std::int32_t>(bits));
    case Kind::UInt32:
        return std::to_string(static_cast<std::uint32_t>(bits));
    case Kind::UInt64:
        return std::to_string(bits);
    case Kind::SInt64:
        return std::to_string(static_cast<std::int64_t>(bits >> 1U ^ (0 - (bits & 1U))));
    default:
        return std::to_string(static_cast<std::int64_t>(bits));
    }
}

void appendQuoted(std::string& out, std::string_view bytes) {
    out += '"';
    for (const char c : bytes) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '"' || c == '\'' || c == '\\') {
            out += '\\';
            out += c;
        } else if (byte >= ' ' && byte < 0x7F) {
            out += c;
        } else if (c == '\n' || c == '\r' || c == '\t') {
            out += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
        } else {
            out += '\\';
            for (const unsigned shift : {6U, 3U, 0U}) {
                out += static_cast<char>('0' + (byte >> shift & 7U));
            }
        }
    }
    out += '"';
}

void print(Transcoded& result, const MessageSchema& schema, std::string_view message, std::size_t indent) {
    std::string& out = result.output;
    Field field;
    for (Reader reader(message); reader.next(field);) {
        const FieldSchema* known = schema.find(field);
        const auto startLine = [&]() -> std::string& { return out.append(indent, ' ').append(known->name); };
        if (field.number == verbatimTextField) {
            out.append(indent, ' ').append(field.bytes) += '\n';
        } else if (known == nullptr) {
            if (result.unknownFields++ == 0) {
                result.firstUnknown = concat("field ", field.number, " of ", schema.name);
            }
        } else if (known->kind == Kind::Message) {
            startLine() += " {\n";
            print(result, *known->message, field.bytes, indent + 2);
            out.append(indent, ' ') += "}\n";
        } else if (known->kind == Kind::Bytes) {
            appendQuoted(startLine() += ": ", field.bytes);
            out += '\n';
        } else if (field.type != Type::Delimited) {
            startLine().append(": ").append(numberText(*known, field.value)) += '\n';
        } else {
            while (const auto bits = takeNumber(field.bytes, known->type)) {
                startLine().append(": ").append(numberText(*known, *bits)) += '\n';
            }
        }
    }
}

} // namespace

Transcoded printText(const MessageSchema& schema, std::string_view message) {
    Transcoded result;
    print(result, schema, message, 0);
    return result;
}

} // namespace jitscope::wire
