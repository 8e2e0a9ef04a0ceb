#include "engine/analysis/analysis.h"
#include "tests/support/test.h"
#include "tests/window/driver.h"

#include <QClipboard>
#include <QGuiApplication>

namespace jitscope::test {

class VerdictTest : public QObject {
    Q_OBJECT

private slots:
    void aPastedErrorShowsItsNode() {
        Driver user;
        user.openChain();
        QCOMPARE(user.caption("Will it compile?"), "No blocker found");
        user.click("Will it compile?");
        QGuiApplication::clipboard()->setText("InternalError: Something new.\n [[{{node middle/softmax}}]]");
        user.click("Explain Pasted Error");
        QCOMPARE(user.rows("Problems").front(), "Softmax: Refused by real XLA");
        QCOMPARE(user.selectedNames(), QStringList{"middle/softmax"});

        QGuiApplication::clipboard()->setText("nothing of the kind");
        user.click("Explain Pasted Error");
        QVERIFY(user.banner("refusal").contains("names no node"));
    }

    void confirmingWithoutTensorFlowSaysWhy() {
        Driver user({.measuresGains = false, .python = "/no/such/python"});
        user.openChain();
        user.showPanel("Problems");
        user.click("Confirm in Real XLA");
        QVERIFY(user.banner("refusal").contains("/no/such/python"));
    }
};

JITSCOPE_TEST(VerdictTest);

} // namespace jitscope::test

#include "verdict_test.moc"
