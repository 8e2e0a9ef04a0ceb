#include "engine/formats/disk/text_encoding.h"

#include "engine/formats/disk/files.h"

#include <algorithm>
#include <bit>

namespace jitscope {
namespace {

using namespace std::string_view_literals;

constexpr char32_t replacementCharacter = 0xFFFD;

struct Encoding {
    std::size_t unitBytes = 1;
    bool bigEndian = false;
    std::size_t markBytes = 0;

    [[nodiscard]] char32_t unitAt(std::string_view bytes, std::size_t at) const {
        char32_t unit = 0;
        for (std::size_t i = 0; i < unitBytes; ++i) {
            unit = unit << 8U | static_cast<unsigned char>(bytes[at + (bigEndian ? i : unitBytes - 1 - i)]);
        }
        return unit;
    }
};

bool isTextCharacter(char32_t c) { return c >= ' ' || (c >= '\t' && c <= '\r'); }

Encoding encodingOf(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF"sv)) {
        return {.markBytes = 3};
    }
    for (Encoding wide : {Encoding{4, false}, Encoding{4, true}, Encoding{2, false}, Encoding{2, true}}) {
        if (bytes.size() >= wide.unitBytes && wide.unitAt(bytes, 0) == 0xFEFF) {
            wide.markBytes = wide.unitBytes;
            return wide;
        }
        // Without a mark, wide text shows in the zero bytes of its first characters, which are ASCII in our formats.
        const auto isAscii = [&](std::size_t index) {
            const char32_t unit = wide.unitAt(bytes, index * wide.unitBytes);
            return unit < 0x80 && isTextCharacter(unit);
        };
        if (bytes.size() >= 2 * wide.unitBytes && isAscii(0) && isAscii(1)) {
            return wide;
        }
    }
    return {};
}

std::string toUtf8(std::string_view bytes, const Encoding& encoding) {
    std::string text;
    text.reserve(bytes.size() / encoding.unitBytes);
    for (std::size_t at = encoding.markBytes; at + encoding.unitBytes <= bytes.size(); at += encoding.unitBytes) {
        char32_t point = encoding.unitAt(bytes, at);
        if (encoding.unitBytes == 2 && isLeadSurrogate(point) && at + 4 <= bytes.size()) {
            point = joinSurrogates(point, encoding.unitAt(bytes, at + 2));
            at += point == replacementCharacter ? 0 : 2;
        }
        appendUtf8(text, point);
    }
    return text;
}

void unifyLineEnds(std::string& text) {
    std::size_t kept = text.find('\r');
    if (kept == std::string::npos) {
        return;
    }
    for (std::size_t at = kept; at < text.size(); ++at) {
        if (text[at] != '\r') {
            text[kept++] = text[at];
        } else if (text[at + 1] != '\n') {
            text[kept++] = '\n';
        }
    }
    text.resize(kept);
}

} // namespace

char32_t joinSurrogates(char32_t lead, char32_t trail) {
    return trail >= 0xDC00 && trail < 0xE000 ? 0x10000 + ((lead - 0xD800) << 10U) + (trail - 0xDC00)
                                             : replacementCharacter;
}

void appendUtf8(std::string& out, char32_t point) {
    if (point < 0x80) {
        out += static_cast<char>(point);
        return;
    }
    if (point > 0x10FFFF || (point >= 0xD800 && point < 0xE000)) {
        point = replacementCharacter;
    }
    unsigned following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    out += static_cast<char>(0xFF80U >> following | point >> (6 * following));
    while (following-- > 0) {
        out += static_cast<char>(0x80U | (point >> (6 * following) & 0x3FU));
    }
}

std::optional<char32_t> takeUtf8(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const int leadingOnes = std::countl_one(lead);
    const std::string_view bytes = text.substr(0, static_cast<std::size_t>(std::max(leadingOnes, 1)));
    char32_t point = lead & (0x7FU >> leadingOnes);
    for (const char byte : bytes.substr(1)) {
        point = point << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    // A character has only one valid spelling.
    std::string spelling;
    appendUtf8(spelling, point);
    if (spelling != bytes) {
        return std::nullopt;
    }
    text.remove_prefix(bytes.size());
    return point;
}

bool looksLikeText(std::string_view bytes) {
    const std::string start = decodeText(std::string(bytes.substr(0, 4096)));
    return std::ranges::all_of(start, [](unsigned char c) { return isTextCharacter(c); });
}

std::string decodeText(std::string bytes) {
    if (const Encoding encoding = encodingOf(bytes); encoding.unitBytes > 1) {
        bytes = toUtf8(bytes, encoding);
    } else {
        bytes.erase(0, encoding.markBytes);
    }
    unifyLineEnds(bytes);
    return bytes;
}

} // namespace jitscope
