#pragma once

#include <string>
#include <string_view>

namespace jitscope::test {

inline std::string repeated(std::string_view piece, std::size_t count) {
    std::string text(piece);
    while (text.size() < piece.size() * count) {
        text += text;
    }
    text.resize(piece.size() * count);
    return text;
}

} // namespace jitscope::test
