#include "engine/graph/basics/text.h"
#include "engine/live/worker/worker.h"
#include "engine/scopes/project_file.h"
#include "tests/support/program.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

#include <nlohmann/json.hpp>

#include <QProcess>
#include <csignal>
#include <thread>

namespace jitscope::test {
namespace {

using live::Worker;

namespace fs = std::filesystem;

/// A virtual environment whose Python is a shell script.
struct Environment {
    explicit Environment(const std::string& script = {}) {
        fs::create_directory(folder.path() / "bin");
        const std::string fake =
            concat("echo a wrapper talks; export HANGING_MARK='", mark.native(), "'; exec python3 '",
                   sourcePath("tests/live/fake_python.py").native(), "' \"$@\"");
        writeFile(folder.path() / "bin/python", concat("#!/bin/sh\n", script.empty() ? fake : script, '\n'));
        fs::permissions(folder.path() / "bin/python", fs::perms::owner_all);
    }
    [[nodiscard]] bool hangs() const { return isFile(mark) && readFile(mark).ends_with('\n'); }
    [[nodiscard]] bool hasEnded() const { return ::kill(std::stoi(readFile(mark)), 0) != 0; }

    TemporaryFolder folder;
    fs::path mark = folder.path() / "mark";
};

nlohmann::json ask(Worker& worker, const char* action, double mostSeconds = 600, const Job& job = {}) {
    return worker.ask({{"do", action}}, mostSeconds, job);
}

/// Starts a command with its own temporary folder, in which that trial hangs.
void startUntilItHangs(QProcess& program, const Environment& python, int trial, const fs::path& temporary,
                       QStringList arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("TMPDIR", temporary.c_str());
    environment.insert("HANGING_TRIAL", QString::number(trial));
    program.setProcessEnvironment(environment);
    program.setChildProcessModifier(
        [] { std::ranges::for_each(std::array{SIGINT, SIGHUP}, [](int each) { std::signal(each, SIG_DFL); }); });
    arguments << sourcePath("tests/runtime/fixtures/tf1").c_str() << "--fetch" << "y"
              << "--xla-flags=--tf_xla_min_cluster_size=1" << "--python" << python.folder.path().c_str();
    program.start(QCoreApplication::applicationDirPath() + "/jitscope", arguments);
    QTRY_VERIFY2_WITH_TIMEOUT(python.hangs(), program.readAllStandardError(), 60'000);
}

} // namespace

class WorkerTest : public QObject {
    Q_OBJECT
private slots:
    void oneProcessAnswersManyRequestsAndOutlivesAnError() {
        const Environment python;
        Worker worker(python.folder.path(), {});
        const int process = ask(worker, "describe").at("process");
        QCOMPARE(errorOf([&] { ask(worker, "profile"); }), "ValueError: no profiler");
        QCOMPARE(ask(worker, "describe").at("process").get<int>(), process);
    }

    void aMishapIsReportedAndEndsTheProcess_data() {
        QTest::addColumn<QByteArray>("cause");
        QTest::newRow("crash") << QByteArray("ended with signal 6: 2026-01-01 00:00:00.0: F kernel.cc:7] Check failed");
        QTest::newRow("run_out_of_memory") << QByteArray("memory ran out");
        QTest::newRow("hang") << QByteArray("no answer in 1 s");
    }
    void aMishapIsReportedAndEndsTheProcess() {
        QFETCH(QByteArray, cause);
        const Environment python;
        Worker worker(python.folder.path(), {});
        const int process = ask(worker, "describe").at("process");
        VERIFY_CONTAINS(errorOf([&] { ask(worker, QTest::currentDataTag(), cause.startsWith("no") ? 0.2 : 600); }),
                        cause.data());
        QVERIFY(!worker.isAlive() && ::kill(process, 0) != 0);
    }

    void saysWhatIsWrongWithThePython() {
        const auto errorFrom = [](const fs::path& python) {
            return errorOf([&] {
                Worker worker(python, {});
                ask(worker, "describe");
            });
        };
        VERIFY_CONTAINS(errorFrom("/no/such/python"), "no such file");
        VERIFY_CONTAINS(errorFrom(Environment("echo hello").folder.path()), "this is not Python");
        VERIFY_CONTAINS(errorFrom(Environment("exec python3 -E -S \"$@\"").folder.path()),
                        "cannot import TensorFlow (ModuleNotFoundError");
    }

    void cancellingEndsTheProcess() {
        const Environment python;
        Worker worker(python.folder.path(), {});
        std::stop_source stop;
        const std::jthread watcher([&](const std::stop_token& over) {
            while (!over.stop_requested() && !python.hangs()) {
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
            }
            stop.request_stop();
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, ask(worker, "hang", 600, {.stop = stop.get_token()}));
        QVERIFY(python.hasEnded());
    }

    void aSignalEndsVerifyWithoutATrace() {
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
            const Environment python;
            const TemporaryFolder temporary;
            QProcess program;
            startUntilItHangs(program, python, 2, temporary.path(), {"verify"});
            QVERIFY(!fs::is_empty(temporary.path()));
            ::kill(pid_t(program.processId()), signal);
            QVERIFY(program.waitForFinished(60'000));
            QCOMPARE(program.exitStatus(), QProcess::CrashExit);
            QVERIFY(fs::is_empty(temporary.path()) && python.hasEnded());
        }
    }

    void interruptingTuneKeepsTheBestSoFar() {
        const Environment python;
        const TemporaryFolder temporary;
        const fs::path output = python.folder.path() / "best.jitscope";
        QProcess program;
        // By then auto-clustering has been tried.
        startUntilItHangs(program, python, 4, temporary.path(), {"tune", "-o", output.c_str()});
        ::kill(pid_t(program.processId()), SIGINT);
        QVERIFY(program.waitForFinished(60'000));
        QCOMPARE(program.exitCode(), 0);
        VERIFY_CONTAINS(program.readAllStandardOutput().toStdString(),
                        "Best so far, before any final: auto-clustering");
        VERIFY_CONTAINS(*loadProject(output).project.settings.xlaFlags, "--tf_xla_auto_jit=2");
        QVERIFY(fs::is_empty(temporary.path()) && python.hasEnded());
    }

    void tuneRefusesAnOutputBeforeItMeasures() {
        const TemporaryFolder folder;
        writeFile(folder.path() / "mine", "mine");
        for (const auto& [name, cause] :
             {std::pair("mine", "--overwrite"), std::pair("absent/best", "its folder does not exist")}) {
            const ProgramResult result = runJitscope({"tune", sourcePath("tests/runtime/fixtures/tf2"), "--python",
                                                      "/no/such/python", "-o", folder.path() / name});
            QCOMPARE(result.status, 2);
            VERIFY_CONTAINS(result.err, cause);
        }
    }
};
JITSCOPE_TEST(WorkerTest);

} // namespace jitscope::test

#include "worker_test.moc"
