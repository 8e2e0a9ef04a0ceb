#include "engine/formats/disk/files.h"
#include "engine/scopes/edits.h"
#include "tests/window/driver.h"
#include "ui/document/background_job.h"
#include "ui/document/qt_text.h"

#include <QSemaphore>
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

std::function<void(Project&)> excluding(const char* op) {
    return [op](Project& project) { setOpCompiled(project, op, false); };
}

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
        QVERIFY(!document.edit("Nothing", [](Project&) {}));
        QVERIFY(!document.edit("Wrong", [](Project& project) {
            addScope(project);
            removeScope(project, ScopeId(99));
        }));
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
        const auto gate = std::make_shared<QSemaphore>();
        document.editInBackground("Slow", [gate](Project& project) {
            gate->acquire();
            gate->release();
            excluding("Softmax")(project);
        });
        document.editInBackground("Refused", [](Project& project) { removeScope(project, ScopeId(99)); });
        document.editInBackground("Last", excluding("Sub"));
        document.edit("Meanwhile", excluding("Mul"));
        gate->release();
        finish(document);
        QCOMPARE(document.project().excludedOps.size(), 3U);
        QCOMPARE(document.undoStack().count(), 3);
        QCOMPARE(document.undoStack().text(1), "Slow");
        QCOMPARE(document.undoStack().text(2), "Last");
    }

    void firstPaintKeepsAutoClustering() {
        Document document;
        openChain(document);
        const WrittenGraph& written = *document.analysis()->prediction->written;
        document.edit(
            "Paint", [&](Project& project) { paintNodes(project, written, std::array{NodeId(1)}, addScope(project)); });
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
        document.edit("Wrong", [](Project& project) { project.settings.entry.signature = "absent"; });
        finish(document);
        QCOMPARE(failed.count(), 1);
        QCOMPARE(document.analysis(), good);
        QVERIFY(!document.isAnalysisCurrent());
    }

    void selectionHoldsOnlyNodesOfTheGraph() {
        Document document;
        openChain(document);
        document.setSelection({NodeId(3), NodeId(), NodeId(1), NodeId(3), NodeId(1000)});
        QVERIFY((document.selection() == std::vector{NodeId(3), NodeId(1)}));
        openChain(document);
        QVERIFY(document.selection().empty());
    }
};

JITSCOPE_TEST(DocumentTest);

} // namespace jitscope::test

#include "document_test.moc"
