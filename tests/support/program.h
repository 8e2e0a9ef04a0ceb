#pragma once

#include <QJsonValue>

#include <string>
#include <vector>

namespace jitscope::test {

struct ProgramResult {
    int status = -1;
    std::string out;
    std::string err;

    /// A key of the JSON on stdout.
    QJsonValue operator[](const char* key) const;
};

/// Runs the built program, which the test's target must depend on.
ProgramResult runJitscope(const std::vector<std::string>& arguments);

} // namespace jitscope::test
