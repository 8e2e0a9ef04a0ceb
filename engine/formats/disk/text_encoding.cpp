#include "engine/formats/disk/text_encoding.h"

#include "engine/formats/disk/files.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

namespace jitscope {
namespace {

bool isTextCharacter(unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r'); }

} // namespace

void appendUtf8(std::string& out, char32_t point) {
    const char32_t character = point <= 0x10FFFF && !U_IS_SURROGATE(point) ? point : 0xFFFD;
    std::array<char, U8_MAX_LENGTH> bytes{};
    std::size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, character);
    out.append(bytes.data(), length);
}

std::optional<char32_t> takeUtf8(std::string_view& text) {
    std::size_t length = 0;
    UChar32 point = 0;
    U8_NEXT(text, length, text.size(), point);
    if (point < 0) {
        return std::nullopt;
    }
    text.remove_prefix(length);
    return static_cast<char32_t>(point);
}

bool looksLikeText(std::string_view bytes) {
    return std::ranges::all_of(decodeText(std::string(bytes.substr(0, 4096))), isTextCharacter);
}

void refuseUnmarkedWideText(std::string_view bytes, const std::filesystem::path& path) {
    const std::string_view start = bytes.substr(0, 16);
    const auto zeros = std::ranges::count(start, '\0');
    const auto letters = std::ranges::count_if(start, [](unsigned char c) { return c < 0x7F && isTextCharacter(c); });
    if (zeros + letters == std::ssize(start) && letters > 1 && (zeros == letters || zeros == 3 * letters)) {
        throw fileError(path, "this looks like UTF-16 or UTF-32 text without a byte order mark; save it as UTF-8");
    }
}

std::string decodeText(std::string bytes) {
    const auto size = static_cast<std::int32_t>(bytes.size());
    std::int32_t markBytes = 0;
    UErrorCode status = U_ZERO_ERROR;
    const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &markBytes, &status);
    // UTF-8 is not converted, because a graph's strings may hold any bytes.
    if (encoding == nullptr || encoding == std::string_view("UTF-8")) {
        bytes.erase(0, static_cast<std::size_t>(markBytes));
        return bytes;
    }
    std::string text;
    icu::UnicodeString(bytes.data() + markBytes, size - markBytes, encoding).toUTF8String(text);
    return text;
}

} // namespace jitscope
