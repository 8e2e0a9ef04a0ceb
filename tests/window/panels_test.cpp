#include "tests/window/driver.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/code_field.h"
#include "ui/window/banners.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QTimer>
#include <QUndoStack>
#include <QUndoView>

namespace jitscope::test {

class PanelsTest : public QObject {
    Q_OBJECT

    static void openSplitChain(Driver& user) {
        user.openChain();
        user.clickRow("Ops", "Softmax", true);
    }

private slots:
    void opsAreCountedFilteredAndToggled() {
        Driver user;
        user.openChain();
        const Row& first = user.find<RowView>("Ops").rows().front();
        QCOMPARE(first.cells[0].text + first.cells[1].text + first.cells[2].text, "Sub44");
        user.clickRow("Ops", "Mul");
        QCOMPARE(user.selectedNames(), (QStringList{"encoder/c", "head/c"}));
        user.fill("Filter op types", "soft");
        QCOMPARE(user.rows("Ops"), QStringList{"Softmax"});
        user.clickRow("Ops", "Softmax");
        user.press("Space");
        QCOMPARE(user.clusterCount(), 2U);
        QVERIFY(user.label("Summary").startsWith("2 clusters (was 1)"));
        QVERIFY(user.label("Note").contains("split"));
        user.clickRow("Ops", "Softmax", true);
        QCOMPARE(user.clusterCount(), 1U);
    }

    void bannerGivesTheFocusBackToTheGraph() {
        Driver user;
        user.openChain();
        user.window.findChild<Banners*>()->post({"offer", Severity::Warning, "Well?", {{"Agree", [] {}}}});
        user.click("Agree");
        QCOMPARE(user.banner("offer"), "");
        QVERIFY(user.window.findChild<GraphView*>()->isAncestorOf(user.window.focusWidget()));
    }

    void remarksReplaceOneAnotherAndExpire() {
        Driver user;
        user.openChain();
        Banners& banners = *user.window.findChild<Banners*>();
        banners.post({"warning", Severity::Warning, "Stays"});
        banners.post({"first", Severity::Remark, "One"});
        banners.post({"second", Severity::Remark, "Two"});
        QCOMPARE(user.banner("first") + user.banner("second"), "Two");
        for (QTimer* timer : banners.findChildren<QTimer*>()) {
            timer->setInterval(0);
        }
        waitFor("the remark to go", [&] { return user.banner("second").isEmpty(); });
        QCOMPARE(user.banner("warning"), "Stays");
    }

    void problemsNameNodesWithinTheirFunction() {
        Driver user;
        user.open(user.write("calls.pbtxt", callModel(true)));
        const WrittenId node = user.document().analysis()->findings.front().node;
        const WrittenGraph& written = *user.prediction().written;
        QVERIFY(written.localName(node) != written.graph[node].name);
        QCOMPARE(user.find<RowView>("Problems").rows().front().cells[1].text, toQt(written.localName(node)));
    }

    void historyGoesToAnyStep() {
        Driver user;
        openSplitChain(user);
        user.clickRow("Ops", "Mul", true);
        user.showPanel("History");
        const auto& history = user.find<QUndoView>("History");
        const QModelIndex step = history.model()->index(1, 0);
        QCOMPARE(step.data().toString(), "Never compile Softmax");
        QTest::mouseClick(history.viewport(), Qt::LeftButton, {}, history.visualRect(step).center());
        user.settle();
        QVERIFY(user.project().excludedOps == std::set<std::string>{"Softmax"});
        user.press("Up");
        QVERIFY(!user.document().isModified());
    }

    void flagsFormAndPasteFieldAgree() {
        Driver user;
        user.openChain();
        user.showPanel("Flags");
        user.fill("TF_XLA_FLAGS", "export TF_XLA_FLAGS=\"--tf_xla_auto_jit=1 --tf_xla_min_cluster_size=3\"");
        const auto& pasted = user.find<CodeField>("TF_XLA_FLAGS");
        QCOMPARE(pasted.toPlainText(), "--tf_xla_auto_jit=1\n--tf_xla_min_cluster_size=3");
        QCOMPARE(user.find<QComboBox>("Auto JIT").currentText(), "1");
        QCOMPARE(user.find<QLineEdit>("Smallest cluster").text(), "3");
        QCOMPARE(user.clusterCount(), 0U);
        user.click("Auto JIT covers the CPU too");
        QCOMPARE(user.clusterCount(), 1U);
        user.fill("Smallest cluster", "50");
        QCOMPARE(pasted.toPlainText(), "--tf_xla_auto_jit=1\n--tf_xla_min_cluster_size=50\n--tf_xla_cpu_global_jit");
        QCOMPARE(user.clusterCount(), 0U);
        user.click("Undo");
        QCOMPARE(user.find<QLineEdit>("Smallest cluster").text(), "3");
    }

    void wrongFlagsAreExplained() {
        Driver user;
        user.openChain();
        user.showPanel("Flags");
        user.fill("Smallest cluster", "many");
        QVERIFY(user.banner("refusal").contains("many"));
        QCOMPARE(user.find<QLineEdit>("Smallest cluster").text(), "");
        QVERIFY(!user.document().isModified());
        user.fill("TF_XLA_FLAGS", "--tf_xla_autojit=2", false);
        QVERIFY(user.label("Flags status").contains("Did you mean --tf_xla_auto_jit?"));
    }

    void tensorFlowOptionsReachTheProject() {
        Driver user;
        user.openChain();
        user.showPanel("Flags");
        user.click("oneDNN is on");
        user.click("set_jit(True)");
        user.chooseFromButton("Optimizers", {"remapping"});
        user.fill("Fetches", "out=encoder/e");
        user.chooseFromButton("Target", {"GPU"});
        const Settings& settings = user.project().settings;
        QVERIFY(settings.onednn == true && settings.setJit && settings.disabledOptimizers.contains("remapping"));
        QCOMPARE(settings.target, Target::Gpu);
        QCOMPARE(user.prediction().fates[user.node("head/a")].kind, Fate::Kind::Pruned);
        QCOMPARE(user.document().undoStack().count(), 5);

        user.fill("Fetches", "absent");
        QVERIFY(user.banner("analysis").contains("absent"));
        user.click("Undo");
        QCOMPARE(user.banner("analysis"), "");
        QVERIFY(user.document().isAnalysisCurrent());
    }

    void inspectorExplainsNoneOneTwoAndMany() {
        Driver user;
        openSplitChain(user);
        QVERIFY(user.details("Inspector").contains("10 of 11"));
        // The input has its shape in the file, and that of the output is inferred.
        QCOMPARE(user.details("Inspector").count("float32 [2,3]"), 2);
        user.select("softmax");
        const QString page = user.details("Inspector");
        QVERIFY2(page.contains("Not clustered") && page.contains("float32 [2,3]"), qPrintable(page));
        user.clickLink("Inspector", "encoder/e");
        QCOMPARE(user.selectedNames(), QStringList{"encoder/e"});
        user.press("Ctrl+K");
        QVERIFY(user.details("Inspector").startsWith("5 ops in 5 nodes\nin encoder"));

        user.select("encoder/e|head/a");
        user.showPanel("Flags");
        user.chooseMenu({"Edit", "Why Are"});
        QVERIFY(user.details("Inspector").startsWith("Why these two are apart"));
        QVERIFY(user.details("Inspector").contains("middle/softmax"));
        QCOMPARE(user.document().selection().size(), 2U);
    }

    void problemShowsItsStackAndJumpsToFrames() {
        Driver user;
        user.open(user.write("call.pbtxt", callModel(true)));
        user.press("F8");
        QCOMPARE(user.selectedNames(), QStringList{"call/nested/log"});
        const QString page = user.details("Problem details");
        QVERIFY2(page.contains("Stack trace\ncall  at top level\nnested  in outer\nlog  in inner"), qPrintable(page));
        user.clickLink("Problem details", "nested");
        QCOMPARE(user.selectedNames(), QStringList{"call/nested"});
        user.showPanel("Problems");
        user.press("Right");
        user.clickRow("Problems", "at top level");
        QCOMPARE(user.selectedNames(), QStringList{"call"});
    }

    void remedyIsOneClickAndGivesItsGain() {
        Driver user({.measuresGains = true});
        openSplitChain(user);
        const std::vector<Finding>& findings = user.document().analysis()->findings;
        const auto split = std::ranges::find(findings, codes::splitsCluster, &Finding::code);
        QVERIFY(split != findings.end() && !split->fixes.empty());
        user.clickRow("Problems", "if fixed: 1 cluster");
        QVERIFY(user.details("Problem details").contains("Gives 1 cluster (was 2)"));
        user.clickLink("Problem details", toQt(split->fixes.front().label));
        QCOMPARE(user.clusterCount(), 1U);
        QCOMPARE(user.document().undoStack().count(), 2);
        user.click("Undo");
        QCOMPARE(user.clusterCount(), 2U);
        user.press("Ctrl+.");
        QCOMPARE(user.clusterCount(), 1U);
    }

    void clustersAreListedSortedAndSelected() {
        Driver user;
        openSplitChain(user);
        user.showPanel("Clusters");
        const QStringList names = user.rows("Clusters");
        QCOMPARE(names.size(), 2);
        user.clickRow("Clusters", names.back());
        QCOMPARE(user.document().selection().size(), 5U);
        QHeaderView& header = *user.find<RowView>("Clusters").header();
        for (int click = 0; click < 2; ++click) {
            QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {20, 5});
        }
        QCOMPARE(user.rows("Clusters"), (QStringList{names[1], names[0]}));
    }

    void baselineShowsWhatMoved() {
        Driver user;
        user.openChain();
        user.press("Ctrl+B");
        QCOMPARE(user.window.view().colourMode(), ColourMode::Moved);
        user.clickRow("Ops", "Softmax", true);
        QVERIFY(user.rows("Changes").contains("1 cluster split"));
        user.clickRow("Changes", "1 op no longer compiled");
        QCOMPARE(user.selectedNames(), QStringList{"middle/softmax"});
        user.click("Clear Baseline");
        QVERIFY(!user.document().baseline());

        user.chooseMenu({"Model", "Compare with File"});
        user.chooseFile(user.write("other.pbtxt", chainModel("tail")));
        QVERIFY(user.label("Summary of changes").startsWith("Against other.pbtxt"));
        // The five ops under another name are matched by their structure.
        QVERIFY(user.rows("Changes").filter("run only").isEmpty());
        QVERIFY(user.rows("Changes").contains("1 cluster split"));
    }

    void search_data() {
        QTest::addColumn<QString>("mode");
        QTest::addColumn<QString>("query");
        QTest::addColumn<QStringList>("matches");
        QTest::newRow("words") << "Name" << "HEAD sub" << QStringList{"head/a", "head/e"};
        QTest::newRow("op") << "Op Type" << "mul" << QStringList{"encoder/c", "head/c"};
        QTest::newRow("pattern") << "Pattern" << "^e.*[ab]$" << QStringList{"encoder/a", "encoder/b"};
        QTest::newRow("predicate") << "Predicate" << "node_def.op == 'Minimum'" << QStringList{"encoder/d", "head/d"};
    }

    void search() {
        QFETCH(QString, mode);
        QFETCH(QString, query);
        QFETCH(QStringList, matches);
        Driver user;
        user.openChain();
        user.chooseMenu({"Go", "Search By", mode});
        user.press("Ctrl+F");
        user.type(query);
        QCOMPARE(user.rows("Matches"), matches);
        QCOMPARE(user.document().highlight().size(), 2U);
        for (const int index : {0, 1, 0}) {
            user.press("Return");
            QCOMPARE(user.selectedNames(), QStringList{matches[index]});
        }
        user.press("Esc");
        QVERIFY(user.document().highlight().empty());
    }

    void markupInNamesStaysText() {
        Driver user;
        user.open(user.write("<i>.pbtxt", chainModel("<img src=x><b>")));
        user.select("<b>/a");
        QVERIFY(user.details("Inspector").startsWith("<img src=x><b>/a"));
        user.fill("Search", "img", false);
        const QModelIndex match = user.find<RowView>("Matches").model()->index(0, 0);
        QVERIFY(match.data(Qt::ToolTipRole).toString().contains("&lt;img"));
        for (const QLabel* label : user.window.findChildren<QLabel*>()) {
            QVERIFY(label->textFormat() == Qt::PlainText || !label->text().contains('<'));
        }
    }
};

JITSCOPE_TEST(PanelsTest);

} // namespace jitscope::test

#include "panels_test.moc"
