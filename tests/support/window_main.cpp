#include "tests/support/test.h"
#include "ui/document/background_job.h"

#include <QApplication>
#include <QTemporaryDir>

int main(int argc, char** argv) {
    // The tests neither show on the user's screen nor touch the user's files.
    const QTemporaryDir home;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"}) {
        qputenv(variable, home.path().toLocal8Bit());
    }
    const QApplication application(argc, argv);
    const int status = jitscope::test::runSuites(argc, argv);
    jitscope::BackgroundJob::waitForAll();
    return status;
}
