#include "engine/scopes/predicate.h"
#include "engine/scopes/project_file.h"
#include "tests/window/driver.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/code_field.h"

#include <QApplication>
#include <QColorDialog>
#include <QUndoStack>

namespace jitscope::test {

class ScopesTest : public QObject {
    Q_OBJECT

    static void openWithScope(Driver& user, const QString& prefixes) {
        user.openChain();
        user.click("Scopes Only");
        user.click("New Scope");
        user.fill("Prefixes", prefixes);
    }

    /// Every step goes back by the keyboard, and comes again.
    static void checkUndo(Driver& user) {
        const Project last = user.project();
        const int steps = user.document().undoStack().count();
        user.press("F6");
        for (int step = 0; step < steps; ++step) {
            user.press("Ctrl+Z");
        }
        QVERIFY(user.project() == Project());
        QCOMPARE(user.rows("Scopes"), QStringList());
        for (int step = 0; step < steps; ++step) {
            user.press("Ctrl+Shift+Z");
        }
        QVERIFY(user.project() == last);
    }

private slots:
    void renamesRecoloursNestsAndReorders() {
        Driver user;
        openWithScope(user, "encoder/");
        QCOMPARE(user.clusterCount(), 1U);
        const auto rename = [&](const QString& name) {
            user.press("F2");
            user.type(name);
            user.press("Return");
        };
        rename("<b>first</b>");
        user.click("New Scope");
        rename("second");
        user.fill("Patterns", "^head/ soft");
        QCOMPARE(user.rows("Scopes"), (QStringList{"<b>first</b>", "second"}));
        QCOMPARE(user.clusterCount(), 2U);

        user.click("Nest in the Scope Above");
        QCOMPARE(user.rows("Scopes"), QStringList{"<b>first</b>"});
        QCOMPARE(user.clusterCount(), 1U);
        user.click("Move Out of Its Parent");
        user.click("Move Up");
        QCOMPARE(user.rows("Scopes"), (QStringList{"second", "<b>first</b>"}));
        user.click("Move Down");
        QCOMPARE(user.project().scopes.back().name, "second");

        user.clickRow("Scopes", "<b>first");
        QCOMPARE(user.document().currentScope(), "<b>first</b>");
        user.chooseMenu({"Scope", "Scope Colour"});
        auto* dialog = user.window.findChild<QColorDialog*>();
        dialog->setCurrentColor(QColor("#123456"));
        QTest::keyClick(dialog, Qt::Key_Return);
        user.settle();
        QCOMPARE(user.project().scopes.front().colour, "#123456");
        user.click("Compile gradients separately");
        QVERIFY(user.project().scopes.front().separateGradients);
        user.click("Select Its Nodes");
        QCOMPARE(user.document().selection().size(), 5U);
        user.click("Remove");
        QCOMPARE(user.rows("Scopes"), QStringList{"second"});
        checkUndo(user);
    }

    void refusesATakenNameAndABrokenPattern() {
        Driver user;
        openWithScope(user, "encoder/");
        const QString taken = user.rows("Scopes").front();
        user.click("New Scope");
        const Project before = user.project();
        user.press("F2");
        user.type(taken);
        user.press("Return");
        QVERIFY(user.banner("refusal").contains(taken));
        user.fill("Patterns", "(");
        QVERIFY(user.banner("refusal").contains("("));
        QVERIFY(user.project() == before);
    }

    void predicateCountsAndHighlightsWhileTyping() {
        Driver user;
        openWithScope(user, "encoder/ middle/ head/");
        user.fill("Predicate", "node_def.op != 'Softmax'", false);
        QCOMPARE(user.label("Predicate status"), "10 of 11 nodes match");
        QCOMPARE(user.document().highlight().size(), 10U);
        QCOMPARE(user.clusterCount(), 1U);
        user.press("Return");
        QCOMPARE(user.clusterCount(), 2U);
        QVERIFY(user.document().highlight().empty());
        user.select("softmax");
        QVERIFY(user.details("Inspector").contains("node_def.op != 'Softmax'"));
        checkUndo(user);
    }

    void undoInAFieldUndoesTheEditAndTheFileHoldsWhatIsShown() {
        Driver user;
        openWithScope(user, "encoder/");
        const auto saved = [&] { return loadProject(user.document().projectFile()).project.scopes.at(0); };
        user.fill("Predicate", "not stateful");
        user.press("Ctrl+Z");
        QCOMPARE(user.project().scopes.front().compileOps, "True");
        QCOMPARE(user.find<CodeField>("Predicate").toPlainText(), "True");
        user.press("Ctrl+S");
        user.chooseFile(user.path("chain.jitscope"));
        QCOMPARE(saved().compileOps, "True");

        user.fill("Predicate", "False", false);
        user.press("Ctrl+S");
        QCOMPARE(saved().compileOps, "False");
        user.fill("Predicate", "not statefl", false);
        user.press("Ctrl+S");
        QCOMPARE(user.find<CodeField>("Predicate").toPlainText(), "False");
        QVERIFY(user.banner("refusal").contains("not statefl"));

        user.fill("Prefixes", "head/", false);
        user.press("Ctrl+S");
        QVERIFY(saved().prefixes == std::vector<std::string>{"head/"});
        user.press("Ctrl+Z");
        QVERIFY(user.project().scopes.front().prefixes == std::vector<std::string>{"encoder/"});
    }

    void mistakeIsMarkedAtItsColumnWithASuggestion() {
        Driver user;
        openWithScope(user, "encoder/");
        user.fill("Predicate", "'sub' in node_def.op.lowr()");
        const auto& field = user.find<CodeField>("Predicate");
        QVERIFY(user.label("Predicate status").startsWith("column 22"));
        QCOMPARE(field.extraSelections().value(0).cursor.selectedText(), "lowr");
        QCOMPARE(user.project().scopes.front().compileOps, "True");
        user.click("Use suggestion");
        QCOMPARE(field.toPlainText(), "'sub' in node_def.op.lower()");
        QCOMPARE(user.label("Predicate status"), "2 of 5 nodes match");
        user.press("Esc");
        QCOMPARE(field.toPlainText(), "True");
    }

    void presetIsOneStep() {
        Driver user;
        openWithScope(user, "encoder/");
        const int steps = user.document().undoStack().count();
        const PredicatePreset preset = predicatePresets().back();
        user.chooseFromButton("Presets", {toQt(preset.title)});
        QCOMPARE(user.project().scopes.front().compileOps, std::string(preset.text));
        QCOMPARE(user.document().undoStack().count(), steps + 1);
        checkUndo(user);
    }

    void scopesOfTheFileAreEditable() {
        Driver user;
        user.openExample("compile_region");
        QCOMPARE(user.rows("Scopes").size(), 1);
        QVERIFY(!user.document().isModified());
        QCOMPARE(user.clusterCount(), 1U);
        user.click("Remove");
        QCOMPARE(user.clusterCount(), 0U);
    }

    void selectionBecomesACompileRegion() {
        Driver user;
        user.openChain();
        user.select("encoder/[ac]");
        user.press("Ctrl+G");
        QVERIFY(user.banner("refusal").contains("encoder/b"));
        QVERIFY(user.project().regions.empty());

        user.select("encoder/");
        user.press("Ctrl+G");
        QCOMPARE(user.project().regions.size(), 1U);
        QCOMPARE(user.prediction().fates[user.node("encoder/c")].kind, Fate::Kind::MustCompile);
        user.clickRow("Scopes", "region");
        user.click("Remove");
        QVERIFY(user.project().regions.empty());
        checkUndo(user);
    }

    void callIsMarkedJitCompile() {
        Driver user;
        user.open(user.write("call.pbtxt", callModel(false)));
        user.select("^call");
        user.chooseMenu({"Edit", "jit_compile"});
        QCOMPARE(user.prediction().fates[user.node("call")].kind, Fate::Kind::MustCompile);
        QCOMPARE(user.document().analysis()->blockerCount(), 1U);
        QCOMPARE(user.rows("Scopes"), QStringList{"jit_compile call"});
        checkUndo(user);
    }

    void overridesAreListedAndRemoved() {
        Driver user;
        user.openChain();
        user.click("Scopes Only");
        user.select("head/");
        user.chooseMenu({"Edit", "Always Compile"});
        QCOMPARE(user.clusterCount(), 1U);
        user.chooseMenu({"Edit", "Leave Selection"});
        QVERIFY(user.project().overrides.empty());
        user.click("Undo");
        user.clickRow("Scopes", "Always compile");
        user.click("Remove");
        QCOMPARE(user.clusterCount(), 0U);
        checkUndo(user);
    }
};

JITSCOPE_TEST(ScopesTest);

} // namespace jitscope::test

#include "scopes_test.moc"
