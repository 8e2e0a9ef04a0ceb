#pragma once

#include <QObject>
#include <QTest>

#include <filesystem>
#include <memory>
#include <string>

namespace jitscope::test {

/// A path below the root of the source tree.
std::filesystem::path sourcePath(const std::filesystem::path& relative);

/// A folder's test classes share one program. CTest runs each by the name of its file.
bool registerSuite(const char* file, std::unique_ptr<QObject> (*create)()) noexcept;
/// Runs the suite that the first argument names, or all of them. Other arguments go to Qt Test.
int runSuites(int argc, char** argv);

} // namespace jitscope::test

/// Put this after the class, and `#include "NAME_test.moc"` at the end of the file.
#define JITSCOPE_TEST(Class)                                                                                           \
    const bool registered##Class = ::jitscope::test::registerSuite(                                                    \
        __FILE__, []() -> std::unique_ptr<QObject> { return std::make_unique<Class>(); })

template <> inline char* QTest::toString(const std::string& text) { return qstrdup(text.c_str()); }
