#pragma once

#include "engine/graph/basics/error.h"

#include <QTest>

#include <functional>
#include <string>
#include <string_view>

namespace jitscope::test {

/// The message of the Error that it throws, or "no error".
inline std::string errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace jitscope::test

/// Shows the whole text when the part is not in it.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string wholeText{std::string_view(text)};                                                           \
        QVERIFY2(wholeText.find(part) != std::string::npos, wholeText.c_str());                                        \
    } while (false)
