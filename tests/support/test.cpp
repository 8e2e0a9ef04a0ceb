#include "tests/support/test.h"

#include <QCoreApplication>

#include <cstdlib>
#include <iostream>
#include <map>
#include <span>

namespace jitscope::test {
namespace {

auto& suites() {
    static std::map<std::string, std::unique_ptr<QObject> (*)()> all;
    return all;
}

} // namespace

std::filesystem::path sourcePath(const std::filesystem::path& relative) { return JITSCOPE_SOURCE_DIR / relative; }

bool registerSuite(const char* file, std::unique_ptr<QObject> (*create)()) noexcept {
    return suites().emplace(std::filesystem::path(file).stem().string(), create).second;
}

int runSuites(int argc, char** argv) {
    // No expected answer may depend on this machine's processor. Child processes inherit it.
    setenv("TF_ENABLE_ONEDNN_OPTS", "0", 1);
    QStringList arguments;
    for (const char* argument : std::span(argv, static_cast<std::size_t>(argc))) {
        arguments.append(QString::fromLocal8Bit(argument));
    }
    const bool named = arguments.size() > 1 && !arguments[1].startsWith('-');
    const std::string wanted = named ? arguments.takeAt(1).toStdString() : "";
    if (named && !suites().contains(wanted)) {
        std::cerr << "no suite is named " << wanted << '\n';
        return 2;
    }
    bool failed = false;
    for (const auto& [name, create] : suites()) {
        if (!named || name == wanted) {
            failed |= QTest::qExec(create().get(), arguments) != 0;
        }
    }
    return failed ? 1 : 0;
}

} // namespace jitscope::test
