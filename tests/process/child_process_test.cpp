#include "engine/process/child_process.h"
#include "tests/support/test.h"

#include <QFile>

namespace jitscope::test {
namespace {

ChildOptions shell(const std::string& script) { return {.arguments = {"sh", "-c", script}}; }

/// An orphan stays in the table of processes until someone reaps it, but without a command line.
bool isRunning(const std::string& id) {
    QFile commandLine(QString::fromStdString("/proc/" + id + "/cmdline"));
    return commandLine.open(QIODevice::ReadOnly) && !commandLine.readAll().isEmpty();
}

} // namespace

class ChildProcessTest : public QObject {
    Q_OBJECT
private slots:
    void givesEveryLineAndTheStatus() {
        std::vector<std::string> lines;
        const ChildExit exit = runChild(shell("seq 30000; exit 3"), [&](auto line) { lines.emplace_back(line); }, {});
        QCOMPARE(lines.size(), 30000U);
        QCOMPARE(lines.back(), "30000");
        QCOMPARE(exit.failure, "exit status 3");
        QCOMPARE(runChild(shell("exec >&- <&-; sleep 0.05"), {}, {}).failure, "");
        QCOMPARE(runChild({.arguments = {"/no/such/program"}}, {}, {}).startFailure, "no such file or directory");
    }

    void changesTheEnvironment() {
        for (const char* name : {"KEPT", "CHANGED", "REMOVED"}) {
            qputenv(name, "old");
        }
        ChildOptions options = shell("echo $KEPT $CHANGED ${REMOVED-unset} $ADDED");
        options.environment = {{"CHANGED", "new"}, {"REMOVED", std::nullopt}, {"ADDED", "a=b"}};
        std::string printed;
        runChild(options, [&](auto line) { printed = line; }, {});
        QCOMPARE(printed, "old new unset a=b");
    }

    void answersManyRequestsOfAnySize() {
        const Child child = startChild({.arguments = {"cat"}});
        const auto end = qScopeGuard([&] { endChild(child); });
        for (const std::string& request : {std::string("short\n"), std::string(8 << 20, 'x') + '\n'}) {
            std::string answer;
            const auto collect = [&](std::string_view output) { return answer.append(output).ends_with('\n'); };
            QVERIFY(exchangeWith(child, request, collect, ChildDeadline::max(), {}) == Exchange::Answered);
            QVERIFY(answer == request);
        }
    }

    void outlivesAChildThatDoesNotRead() {
        const Child child = startChild(shell("kill -9 $$"));
        QVERIFY(exchangeWith(child, std::string(8 << 20, 'x'), {}, ChildDeadline::max(), {}) == Exchange::Ended);
        QCOMPARE(endChild(child), "signal 9");
    }

    void endsAtItsDeadline() {
        const ChildDeadline soon = ChildDeadline::clock::now() + std::chrono::milliseconds(30);
        QCOMPARE(runChild(shell("sleep 600"), {}, {}, soon).failure, "no answer in time");
    }

    void cancellingEndsWhatTheChildStarted() {
        std::stop_source stop;
        std::string grandchild;
        const auto onLine = [&](std::string_view line) {
            grandchild = line;
            stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, runChild(shell("sleep 600 & echo $!; wait"), onLine, {stop.get_token()}));
        QVERIFY(!grandchild.empty());
        QTRY_VERIFY_WITH_TIMEOUT(!isRunning(grandchild), 60'000);
    }
};
JITSCOPE_TEST(ChildProcessTest);

} // namespace jitscope::test

#include "child_process_test.moc"
