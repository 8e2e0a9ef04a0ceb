#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/graph/basics/text.h"
#include "tests/formats/samples.h"

namespace jitscope::test {

namespace fs = std::filesystem;

class ModelChoiceTest : public QObject {
    Q_OBJECT
private slots:
    void pairsAGraphWithWeights_data() {
        QTest::addColumn<QString>("metas");
        QTest::addColumn<QString>("indexes");
        QTest::addColumn<QString>("stated");
        QTest::addColumn<QString>("opened");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* metas, const char* indexes, const char* stated,
                            const char* opened, const char* expected) {
            QTest::newRow(name) << metas << indexes << stated << opened << expected;
        };
        row("only step 0 has a graph", "m-0", "m-0 m-100", "m-100", "", "m-0.meta m-100");
        row("by the state file", "m-0", "m-0 m-100", "m-100", "checkpoint", "m-0.meta m-100");
        row("by the prefix", "m-0", "m-0 m-50 m-100", "m-100", "m-50", "m-0.meta m-50");
        row("by the index", "m-0", "m-0 m-100", "m-100", "m-100.index", "m-0.meta m-100");
        row("by the graph", "m-0", "m-0 m-100", "m-100", "m-0.meta", "m-0.meta m-0");
        row("no state file", "m-0", "m-0 m-9 m-100", "", "", "m-0.meta m-100");
        row("a stale state file", "m-0", "m-0 m-50", "m-100", "", "m-0.meta m-50 partly-read");
        row("an earlier step is named", "m-0 m-60", "m-0 m-50 m-60", "m-50", "", "m-0.meta m-50");
        row("the last graph before it", "m-0 m-40 n-45", "m-50", "m-50", "", "m-40.meta m-50");
        row("only later graphs", "m-60 m-70", "m-50", "m-50", "", "m-60.meta m-50");
        row("a graph without a step", "m", "m-50 m-100", "m-50", "m.meta", "m.meta m-50");
        row("another series", "m-0", "m-0 best", "best", "", "m-0.meta best");
        row("a graph whose weights are gone", "m-0 m-200", "m-0 m-100", "", "", "m-0.meta m-100");
        row("unrelated weights", "m", "m other-5", "", "", "m.meta m");
        row("graphs of two models", "a b", "a b best", "best", "", "refused");
    }
    void pairsAGraphWithWeights() {
        QFETCH(QString, metas);
        QFETCH(QString, indexes);
        QFETCH(QString, stated);
        QFETCH(QString, opened);
        QFETCH(QString, expected);
        const Scratch scratch;
        const auto copy = [&](const QString& prefixes, const std::string& extension) {
            for (const QString& prefix : prefixes.split(' ')) {
                scratch.write(prefix.toStdString() + extension, readFile(fixture("checkpoint/model-7" + extension)));
            }
        };
        copy(metas, ".meta");
        for (const char* extension : {".index", ".data-00000-of-00002", ".data-00001-of-00002"}) {
            copy(indexes, extension);
        }
        if (!stated.isEmpty()) {
            scratch.write("checkpoint", concat("model_checkpoint_path: \"/trainer/", stated.toStdString(), "\"\n"));
        }
        const fs::path path = scratch.path() / opened.toStdString();
        if (expected == "refused") {
            VERIFY_CONTAINS(readingError(path), "of several models");
            return;
        }
        const auto model = readModel(path);
        QVERIFY(model->checkpoint);
        QCOMPARE(concat(model->files.at(0).filename().native(), ' ', model->checkpoint->prefix().filename().native(),
                        noticeCodes(model->graphs[0]).ends_with("partly-read") ? " partly-read" : ""),
                 expected.toStdString());
    }

    void choosesAVersion_data() {
        QTest::addColumn<QString>("expected");
        // A folder with a question mark has no graph yet.
        for (const auto& [folders, expected] : std::map<std::string, QString>{{"1 2 backup", "2"},
                                                                              {"9 10", "10"},
                                                                              {"9 0010", "0010"},
                                                                              {"007 8", "8"},
                                                                              {"1 2.old 3-new temp-4 v5", "1"},
                                                                              {"1 99999999999999999999", "1"},
                                                                              {"1 2 3?", "2 partly-read"},
                                                                              {"1? 2", "2"},
                                                                              {"only", "only"},
                                                                              {"best backup", "refused"},
                                                                              {"1? backup", "refused"}}) {
            QTest::newRow(folders.c_str()) << expected;
        }
    }
    void choosesAVersion() {
        QFETCH(QString, expected);
        const Scratch scratch;
        for (const std::string_view name : split(QTest::currentDataTag(), ' ')) {
            scratch.write(fs::path(split(name, '?')[0]) / (name.ends_with('?') ? "variables/x" : "saved_model.pbtxt"),
                          concat("meta_graphs { graph_def {", tinyGraph, "} }"));
        }
        if (expected == "refused") {
            VERIFY_CONTAINS(readingError(scratch.path()), "open one by its own folder");
            return;
        }
        const auto model = readModel(scratch.path());
        QCOMPARE(concat(model->savedModelFolder.filename().native(),
                        noticeCodes(model->graphs[0]).ends_with("partly-read") ? " partly-read" : ""),
                 expected.toStdString());
    }
};
JITSCOPE_TEST(ModelChoiceTest);

} // namespace jitscope::test

#include "model_choice_test.moc"
