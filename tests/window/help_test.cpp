#include "tests/window/driver.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/help/manual_window.h"

#include <QApplication>
#include <QDir>
#include <QDockWidget>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>

namespace jitscope::test {
namespace {

/// The heading at which the manual is open.
QString headingShown(Driver& user) {
    user.settle();
    return user.window.findChild<ManualWindow*>()->findChild<QTextBrowser*>()->textCursor().block().text();
}

QString textOf(const QUrl& address) {
    QFile file(':' + address.path());
    return file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

bool leadsSomewhere(const QUrl& address) {
    const QStringList lines = textOf(address).split('\n', Qt::SkipEmptyParts);
    return std::ranges::any_of(lines, [&](const QString& line) {
        return !address.hasFragment() || (line.startsWith('#') && anchorOf(line.section(' ', 1)) == address.fragment());
    });
}

} // namespace

class HelpTest : public QObject {
    Q_OBJECT

private slots:
    void f1OpensTheFindingOrThePanelInHand() {
        Driver user;
        user.open(user.write("call.pbtxt", callModel(true)));
        user.showPanel("Problems");
        user.press("F1");
        QCOMPARE(headingShown(user), "no-xla-kernel");
        user.showPanel("Scopes");
        user.press("F1");
        QCOMPARE(headingShown(user), "Scopes");
        user.press("Shift+F1");
        QCOMPARE(headingShown(user), "Manual");
    }

    void everyLinkOfTheManualAndOfThePanelsLeadsSomewhere() {
        const Driver user;
        const QUrl docs("qrc:/manual/docs/");
        for (const QDockWidget* dock : user.window.findChildren<QDockWidget*>()) {
            QVERIFY2(leadsSomewhere(docs.resolved(manualPageOf(dock))), qPrintable(dock->objectName()));
        }
        const QRegularExpression link(R"(\]\(([\w./-]*\.md|)(#[\w-]+)?\))");
        QStringList broken;
        for (const QString& name : QDir(":/manual/docs").entryList({"*.md"}) + QStringList{"../README.md"}) {
            const QUrl page = docs.resolved(name);
            for (const QRegularExpressionMatch& match : link.globalMatch(textOf(page))) {
                if (!leadsSomewhere(page.resolved(match.captured(1) + match.captured(2)))) {
                    broken.append(name + match.captured());
                }
            }
        }
        QCOMPARE(broken.join(' '), "");
    }

    void aCommandIsFoundAndRunFromTheKeyboard() {
        Driver user;
        user.openChain();
        user.press("Ctrl+Shift+P");
        waitFor("the list", [] { return QApplication::activeModalWidget() == QApplication::activeWindow(); });
        user.type("baseline pin");
        QCOMPARE(user.rows("Commands"), QStringList{"Pin Baseline"});
        user.press("Return");
        QVERIFY(user.document().baseline());

        user.press("Ctrl+/");
        const QStringList withKeys = user.rows("Commands");
        QVERIFY(withKeys.contains("Next Problem") && !withKeys.contains("About Jitscope"));
    }
};

JITSCOPE_TEST(HelpTest);

} // namespace jitscope::test

#include "help_test.moc"
