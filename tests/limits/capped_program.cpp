#include "tests/limits/capped_program.h"

#include "engine/graph/basics/text.h"

#include <QCoreApplication>
#include <QProcess>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>

namespace jitscope::test {
namespace {

constexpr bool hasWindow = JITSCOPE_HAS_WINDOW != 0;

void cap(decltype(RLIMIT_CPU) resource, rlim_t value) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(value, limit.rlim_max);
    setrlimit(resource, &limit);
}

void apply(const Caps& caps) {
    constexpr rlim_t sanitizerSlowdown = 20;
    cap(RLIMIT_CORE, 0);
    cap(RLIMIT_CPU, caps.cpuSeconds * (isSanitized() ? sanitizerSlowdown : 1));
    if (!isSanitized()) {
        cap(RLIMIT_DATA, caps.memoryMebibytes << 20U);
        cap(RLIMIT_STACK, caps.stackKibibytes << 10U);
    }
}

QProcessEnvironment environmentFor(const Caps& caps) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("QT_QPA_PLATFORM", "offscreen");
    // The stack of each thread counts as memory, so a machine with many cores would meet the cap sooner.
    environment.insert("OMP_NUM_THREADS", "2");
    for (const char* options : {"ASAN_OPTIONS", "TSAN_OPTIONS"}) {
        environment.insert(options,
                           QString("hard_rss_limit_mb=%1:").arg(4 * caps.memoryMebibytes) + environment.value(options));
    }
    return environment;
}

} // namespace

bool isSanitized() { return JITSCOPE_IS_SANITIZED != 0; }

Commands runningCommands() {
    return {"run MODEL --jit off", "run MODEL --jit clusters", "run MODEL --jit whole", "bench MODEL --seconds 0.001"};
}

Commands analysingCommands() {
    Commands commands{"cluster MODEL", "check MODEL", "explain MODEL y", "diff MODEL MODEL"};
    for (const char* extension : {"pb", "pbtxt", "py", "html", "json"}) {
        commands.push_back(concat("export MODEL -o exported.", extension));
    }
    if (hasWindow) {
        for (const char* extension : {"svg", "png", "pdf", "dot"}) {
            commands.push_back(concat("export MODEL -o exported.", extension));
        }
        commands.emplace_back("MODEL --screenshot window.png");
    }
    return commands;
}

Commands allCommands() {
    Commands commands = analysingCommands();
    std::ranges::move(runningCommands(), std::back_inserter(commands));
    commands.emplace_back("info MODEL");
    return commands;
}

void addTextRow(const char* name, const std::string& text) { QTest::newRow(name) << QByteArray::fromStdString(text); }

void Sandbox::write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::create_directories((path() / name).parent_path());
    std::ofstream(path() / name, std::ios::binary) << content;
}

ProgramResult Sandbox::run(std::string_view command, const std::string& model) const {
    // Only for a run that waits without using the processor.
    constexpr int hangMilliseconds = 30 * 60 * 1000;
    QStringList words;
    for (const std::string_view word : split(command, ' ')) {
        words.append(QString::fromStdString(word == "MODEL" ? model : std::string(word)));
    }
    QProcess process;
    process.setWorkingDirectory(QString::fromStdString(path()));
    process.setProcessEnvironment(environmentFor(m_caps));
    process.setChildProcessModifier([this] { apply(m_caps); });
    process.start(QCoreApplication::applicationDirPath() + "/jitscope", words);
    const bool hasExited = process.waitForFinished(hangMilliseconds) && process.exitStatus() == QProcess::NormalExit;
    return {hasExited ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

std::string Sandbox::surprise(const Commands& commands, const std::string& model, int status,
                              std::string_view text) const {
    constexpr std::size_t shownBytes = 600;
    for (const std::string& command : commands) {
        const ProgramResult result = run(command, model);
        const std::string printed = result.err + result.out;
        // To the window, a model that it cannot show is a file that it cannot open.
        const int expected = status == 1 && command.starts_with("MODEL") ? 2 : status;
        if (result.status != expected || printed.find(text) == std::string::npos) {
            return concat('\'', command, "' ended with ", result.status, ": ", printed.substr(0, shownBytes));
        }
    }
    return {};
}

} // namespace jitscope::test
