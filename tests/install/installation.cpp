#include "tests/install/installation.h"

#include <QCoreApplication>
#include <QProcess>

namespace jitscope::test {

Installation::Installation() {
    const ProgramResult result = run(R"(cmake --install "$build" --prefix "$PWD/first" && mv first "$prefix")");
    if (result.status != 0) {
        qFatal("cannot install: %s", result.err.c_str());
    }
}

ProgramResult Installation::run(const std::string& script, const std::string& input) const {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("prefix", prefix().c_str());
    environment.insert("build", QCoreApplication::applicationDirPath());
    environment.insert("HOME", m_folder.path().c_str());
    for (const char* name : {"DESTDIR", "ZDOTDIR", "INPUTRC", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"}) {
        environment.remove(name);
    }
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(m_folder.path().c_str());
    process.start("sh", {"-c", script.c_str()});
    process.write(input.c_str());
    process.closeWriteChannel();
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
}

} // namespace jitscope::test
