#include "tests/support/program.h"

#include <QCoreApplication>
#include <QJsonDocument>
#include <QProcess>

namespace jitscope::test {

QJsonValue ProgramResult::operator[](const char* key) const { return QJsonDocument::fromJson(out.c_str())[key]; }

ProgramResult runJitscope(const std::vector<std::string>& arguments) {
    QStringList words;
    for (const std::string& argument : arguments) {
        words.append(QString::fromStdString(argument));
    }
    QProcess process;
    process.start(QCoreApplication::applicationDirPath() + "/jitscope", words);
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
}

} // namespace jitscope::test
