#include "tests/support/test.h"

#include <QProcess>

namespace jitscope::test {

class ThreadsTest : public QObject {
    Q_OBJECT
private slots:
    void idleThreadsSoonSleepUnlessTheUserSaysOtherwise_data() {
        QTest::addColumn<QStringList>("environment");
        QTest::addColumn<QString>("spins");
        QTest::addColumn<QString>("inherited");
        QTest::newRow("by default") << QStringList() << "4000" << "nothing";
        QTest::newRow("a count") << QStringList("GOMP_SPINCOUNT=77") << "77" << "77";
        QTest::newRow("a policy") << QStringList("OMP_WAIT_POLICY=passive") << "0" << "nothing";
    }
    void idleThreadsSoonSleepUnlessTheUserSaysOtherwise() {
        QFETCH(const QStringList, environment);
        QFETCH(const QString, spins);
        QFETCH(const QString, inherited);
        QProcess child;
        child.setProcessChannelMode(QProcess::MergedChannels);
        const QStringList clean{"-u", "GOMP_SPINCOUNT", "-u", "OMP_WAIT_POLICY", "OMP_DISPLAY_ENV=verbose"};
        child.start("env",
                    clean + environment +
                        QStringList{QCoreApplication::applicationFilePath(), "threads_test", "aChildProcessStarts"});
        QVERIFY(child.waitForFinished(-1));
        const QString printed = child.readAll();
        QVERIFY2(printed.contains("GOMP_SPINCOUNT = '" + spins + "'"), qPrintable(printed));
        QVERIFY2(printed.contains("inherits " + inherited), qPrintable(printed));
    }

    void aChildProcessStarts() {
        QProcess shell;
        shell.setProcessChannelMode(QProcess::ForwardedChannels);
        shell.start("sh", {"-c", "echo inherits ${GOMP_SPINCOUNT-nothing}"});
        QVERIFY(shell.waitForFinished(-1));
    }
};

JITSCOPE_TEST(ThreadsTest);

} // namespace jitscope::test

#include "threads_test.moc"
