#include "engine/graph/basics/text.h"
#include "tests/window/driver.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"

#include <QAction>

namespace jitscope::test {

class JitCompileTest : public QObject {
    Q_OBJECT

    static bool isChecked(Driver& user, const char* mode) { return user.window.findChild<QAction*>(mode)->isChecked(); }

private slots:
    void everyPanelSpeaksOfTheWholeEntry_data() {
        QTest::addColumn<QString>("model");
        QTest::newRow("frozen graph") << "resources/examples/control_flow.pbtxt";
        QTest::newRow("SavedModel") << "tests/runtime/fixtures/keras";
    }

    void everyPanelSpeaksOfTheWholeEntry() {
        QFETCH(QString, model);
        Driver user;
        user.open(pathToQt(sourcePath(model.toStdString())));
        const std::size_t clusters = user.clusterCount();
        user.click("jit_compile");
        QVERIFY(user.label("Summary").startsWith("jit_compile on the entry · 100% of work compiled"));
        QVERIFY(user.details("Inspector").contains("the whole entry"));
        const Colouring& colouring = *user.window.view().canvas().picture().colouring;
        QCOMPARE(colouring[colouring.legend().front()].label, "jit_compile");
        user.showPanel("Flags");
        QVERIFY(user.label("Flags status").startsWith("Under jit_compile"));
        user.showPanel("Clusters");
        QCOMPARE(user.rows("Clusters"), QStringList{"jit_compile"});

        user.click("Auto");
        QCOMPARE(user.clusterCount(), clusters);
        user.press("Ctrl+Z");
        QVERIFY(isChecked(user, "jit_compile"));
    }

    void paintingSaysThatItChangesNothing() {
        Driver user;
        user.openChain();
        user.click("jit_compile");
        user.select("encoder/");
        user.press("Shift+B");
        QVERIFY(user.banner("jit_compile").contains("changes nothing"));
        user.click("Scopes Only");
        QVERIFY(user.banner("jit_compile").isEmpty());
        QCOMPARE(user.clusterCount(), 1);
        QCOMPARE(user.document().analysis()->summary.mustCompileUnits, 0);
    }

    void anEntryThatWasSavedSoCanLeaveTheMode_data() {
        QTest::addColumn<QString>("entry");
        QTest::newRow("the function") << "f";
        QTest::newRow("a wrapper, as around a signature") << "wrapper";
    }

    void anEntryThatWasSavedSoCanLeaveTheMode() {
        QFETCH(QString, entry);
        Driver user;
        const QString file = user.write("saved.pbtxt", R"(library { function {
            signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'r' type: DT_FLOAT } }
            node_def { name: 'n' op: 'Neg' input: 'a' attr { key: 'T' value { type: DT_FLOAT } } }
            ret { key: 'r' value: 'n:y:0' } attr { key: '_XlaMustCompile' value { b: true } } }
            function {
            signature { name: 'wrapper' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'r' type: DT_FLOAT } }
            node_def { name: 'c' op: 'PartitionedCall' input: 'a' attr { key: 'f' value { func { name: 'f' } } }
                attr { key: 'Tin' value { list { type: DT_FLOAT } } } attr { key: 'Tout' value { list { type: DT_FLOAT } } }
                attr { key: '_XlaMustCompile' value { b: true } } }
            ret { key: 'r' value: 'c:output:0' } } })");
        user.window.open({.path = pathFromQt(file), .adjust = [entry](Project& project) {
                              project.settings.entry.function = entry.toStdString();
                          }});
        user.settle();
        QVERIFY(isChecked(user, "jit_compile"));
        user.click("Scopes Only");
        QVERIFY(isChecked(user, "Scopes Only"));
        QCOMPARE(user.document().analysis()->summary.mustCompileUnits, 0);
    }
};

JITSCOPE_TEST(JitCompileTest);

} // namespace jitscope::test

#include "jit_compile_test.moc"
