#include "engine/formats/disk/files.h"
#include "tests/window/driver.h"
#include "ui/document/background_job.h"
#include "ui/document/qt_text.h"

#include <QSignalSpy>
#include <QUndoStack>

namespace jitscope::test {
namespace {

void finish(const Document& document) {
    waitFor("the document", [&] { return !document.isBusy(); });
}

void openChain(Document& document) {
    document.open(parseModel(chainModel()), {});
    finish(document);
}

Edits excluding(const char* op) { return {{.kind = Edit::Kind::CompileOp, .subject = op, .value = false}}; }

Edit removingNothing() { return {.kind = Edit::Kind::RemoveScope, .subject = "absent"}; }

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT

private slots:
    void editIsOneUndoStep() {
        Document document;
        openChain(document);
        QCOMPARE(document.analysis()->summary.clusters, 1U);
        QVERIFY(document.edit("Exclude", excluding("Softmax")));
        QVERIFY(document.isModified());
        QVERIFY(!document.isAnalysisCurrent());
        finish(document);
        QCOMPARE(document.analysis()->summary.clusters, 2U);
        QCOMPARE(document.previousAnalysis()->summary.clusters, 1U);
        document.undoStack().undo();
        finish(document);
        QCOMPARE(document.analysis()->summary.clusters, 1U);
        QVERIFY(!document.isModified());
    }

    void emptyAndRefusedEditsLeaveNoStep() {
        Document document;
        openChain(document);
        const QSignalSpy refused(&document, &Document::editRefused);
        QVERIFY(!document.edit("Nothing", {Edit::set("set_jit", false)}));
        QVERIFY(!document.edit("Wrong", {{.kind = Edit::Kind::AddScope}, removingNothing()}));
        QCOMPARE(refused.count(), 1);
        QCOMPARE(document.undoStack().count(), 0);
        QVERIFY(document.project() == Project());
    }

    void onlyTheNewestAnalysisArrives() {
        Document document;
        openChain(document);
        const QSignalSpy analysed(&document, &Document::analysisChanged);
        document.edit("First", excluding("Softmax"));
        // The first result is ready by now, and only waits to be delivered.
        BackgroundJob::waitForAll();
        document.edit("Second", excluding("Mul"));
        finish(document);
        QCOMPARE(analysed.count(), 1);
        QCOMPARE(document.analysis()->prediction->project.excludedOps.size(), 2U);
    }

    void onlyTheNewestFileIsOpened() {
        Document document;
        const QSignalSpy opened(&document, &Document::modelChanged);
        document.open(parseModel(chainModel("first")), {});
        BackgroundJob::waitForAll();
        document.open(parseModel(chainModel("second")), {});
        finish(document);
        QCOMPARE(opened.count(), 1);
        QVERIFY(document.analysis()->prediction->written->graph.find("second/a"));
    }

    void analysisOfAClosedModelIsDropped() {
        Document document;
        openChain(document);
        document.edit("Exclude", excluding("Softmax"));
        BackgroundJob::waitForAll();
        document.close();
        QCoreApplication::processEvents();
        QVERIFY(!document.analysis());
        QVERIFY(!document.isModified());
    }

    void backgroundEditsKeepTheirOrderAndLoseNothing() {
        Document document;
        openChain(document);
        // No result is delivered before the event loop runs.
        document.editInBackground("Slow", excluding("Softmax"));
        document.editInBackground("Refused", {removingNothing()});
        document.editInBackground("Last", excluding("Sub"));
        document.edit("Meanwhile", excluding("Mul"));

        finish(document);
        QCOMPARE(document.project().excludedOps.size(), 3U);
        QCOMPARE(document.undoStack().count(), 3);
        QCOMPARE(document.undoStack().text(1), "Slow");
        QCOMPARE(document.undoStack().text(2), "Last");
    }

    void firstPaintKeepsAutoClustering() {
        Document document;
        openChain(document);
        document.edit("Paint", {{.kind = Edit::Kind::Paint, .nodes = {WrittenId(1)}}});
        QCOMPARE(document.project().settings.xlaFlags.value_or(""), std::string(Settings::autoClusteringFlags));
        QCOMPARE(document.currentScope(), document.project().scopes.front().name);
    }

    void editDuringASaveStaysUnsaved() {
        const QTemporaryDir folder;
        const std::filesystem::path model = pathFromQt(folder.filePath("chain.pbtxt"));
        writeFileAtomically(model, chainModel());
        Document document;
        document.open({.path = model});
        finish(document);
        document.edit("Saved", excluding("Softmax"));
        QVERIFY(document.save(pathFromQt(folder.filePath("chain.jitscope"))));
        document.edit("Not saved", excluding("Mul"));
        finish(document);
        QVERIFY(document.isModified());
        document.open({.path = document.projectFile()});
        finish(document);
        QVERIFY(document.project().excludedOps == std::set<std::string>{"Softmax"});
    }

    void failedAnalysisKeepsTheLastOne() {
        Document document;
        openChain(document);
        const auto good = document.analysis();
        const QSignalSpy failed(&document, &Document::analysisFailed);
        document.edit("Wrong", {Edit::set("entry.signature", std::string("absent"))});
        finish(document);
        QCOMPARE(failed.count(), 1);
        QCOMPARE(document.analysis(), good);
        QVERIFY(!document.isAnalysisCurrent());
    }

    void selectionHoldsOnlyNodesOfTheGraph() {
        Document document;
        openChain(document);
        document.setSelection({WrittenId(3), WrittenId(), WrittenId(1), WrittenId(3), WrittenId(1000)});
        QVERIFY((document.selection() == std::vector{WrittenId(3), WrittenId(1)}));
        openChain(document);
        QVERIFY(document.selection().empty());
    }
};

JITSCOPE_TEST(DocumentTest);

} // namespace jitscope::test

#include "document_test.moc"
