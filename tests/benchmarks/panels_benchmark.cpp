// Uses each panel on a graph of 100,000 nodes, or on a given model, and prints the longest stall of the GUI thread.
// Exits with 1 if one is over 50 ms. Stalls are the thread's processor time, so other programs do not count.
//
//     benchmark_panels [MODEL]
#include "tests/window/driver.h"
#include "ui/document/background_job.h"

#include <QApplication>
#include <QTimer>

#include <cstdio>
#include <ctime>

namespace jitscope::test {
namespace {

constexpr double targetMs = 50;

double threadMs() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return double(time.tv_sec) * 1e3 + double(time.tv_nsec) / 1e6;
}

double longestStallMs(const std::function<void()>& steps) {
    double longest = 0;
    double last = threadMs();
    QTimer tick;
    QObject::connect(&tick, &QTimer::timeout, [&] {
        const double now = threadMs();
        longest = std::max(longest, now - std::exchange(last, now));
    });
    tick.start(1);
    steps();
    QTest::qWait(20);
    return longest;
}

bool measure(const QString& given) {
    Driver user;
    const QString model = given.isEmpty() ? user.write("long.pbtxt", longModel(100'000)) : given;
    bool isMet = true;
    const auto step = [&](const char* what, const std::function<void()>& steps) {
        const double stall = longestStallMs(steps);
        isMet = isMet && stall <= targetMs;
        std::printf("%-40s %6.1f ms%s\n", what, stall, stall > targetMs ? "  MISSED" : "");
        std::fflush(stdout);
    };
    step("Open", [&] { user.open(model); });
    step("Untick an op type", [&] { user.clickRow("Ops", "Mul", true); });
    step("Show Clusters", [&] { user.press("Alt+7"); });
    step("Show Changes", [&] { user.press("Alt+8"); });
    step("Search", [&] { user.fill("Search", "o", false); });
    step("Select the matches", [&] { user.press("Alt+Return"); });
    step("End the search", [&] { user.press("Esc"); });
    step("Paint them", [&] { user.press("Shift+B"); });
    step("Switch to Scopes Only", [&] { user.click("Scopes Only"); });
    step("Type a predicate", [&] { user.fill("Predicate", "not stateful", false); });
    step("Apply it", [&] { user.press("Return"); });
    step("Tick the op type", [&] { user.clickRow("Ops", "Mul", true); });
    step("Undo", [&] { user.click("Undo"); });
    step("Go to a problem", [&] { user.press("F8"); });
    step("Close", [&] {
        user.document().close();
        user.settle();
    });
    return isMet;
}

} // namespace
} // namespace jitscope::test

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const bool isMet = jitscope::test::measure(QApplication::arguments().value(1));
    jitscope::BackgroundJob::waitForAll();
    return isMet ? 0 : 1;
}
