#pragma once

#include <QTest>

#include <string>
#include <string_view>

/// Shows the whole text when the part is not in it.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string wholeText{std::string_view(text)};                                                           \
        QVERIFY2(wholeText.find(part) != std::string::npos, wholeText.c_str());                                        \
    } while (false)
