#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"

#include <functional>
#include <map>

namespace jitscope::test {
namespace {

using Change = std::function<void(Project&, const WrittenGraph&)>;

void paint(Project& project, const WrittenGraph& written, std::string_view node, ScopeId scope) {
    paintNodes(project, written, std::array{written.graph.find(node)}, scope);
}

const std::map<std::string, Change>& changes() {
    static const std::map<std::string, Change> all{
        {"nothing", [](Project&, const WrittenGraph&) {}},
        {"colour",
         [](Project& project, const WrittenGraph&) { recolourScope(project, project.scopes[0].id, "#123456"); }},
        {"inner name",
         [](Project& project, const WrittenGraph&) { renameScope(project, project.scopes[1].id, "new"); }},
        {"outer name",
         [](Project& project, const WrittenGraph&) { renameScope(project, project.scopes[0].id, "new"); }},
        {"empty scope", [](Project& project, const WrittenGraph&) { addScope(project); }},
        {"minimum size",
         [](Project& project, const WrittenGraph&) { project.settings.xlaFlags = "--tf_xla_min_cluster_size=9"; }},
        {"rules", [](Project& project, const WrittenGraph&) { project.settings.rules = Rules::Legacy; }},
        {"optimizer",
         [](Project& project, const WrittenGraph&) { project.settings.disabledOptimizers = {"remapping"}; }},
        {"stroke",
         [](Project& project, const WrittenGraph& written) { paint(project, written, "c", project.scopes[0].id); }},
        {"loader", [](Project& project, const WrittenGraph&) { project.settings.entry.loader = Loader::Session; }},
    };
    return all;
}

/// The stages whose results the two share.
std::string sharedStages(const Prediction& first, const Prediction& second) {
    return concat(first.opened == second.opened ? "open " : "", &first.painting == &second.painting ? "paint " : "",
                  first.painting.painted == second.painting.painted ? "painted " : "",
                  &first.folded == &second.folded ? "rewrite " : "",
                  &first.clustering == &second.clustering ? "cluster " : "");
}

} // namespace

class ReuseTest : public QObject {
    Q_OBJECT

private slots:
    void stagesAreReused_data() {
        QTest::addColumn<QString>("shared");
        QTest::newRow("nothing") << "open paint painted rewrite cluster ";
        QTest::newRow("colour") << "open paint painted rewrite cluster ";
        QTest::newRow("inner name") << "open painted rewrite cluster ";
        QTest::newRow("empty scope") << "open painted rewrite cluster ";
        QTest::newRow("minimum size") << "open paint painted rewrite ";
        QTest::newRow("rules") << "open paint painted rewrite ";
        QTest::newRow("optimizer") << "open paint painted ";
        QTest::newRow("outer name") << "open ";
        QTest::newRow("stroke") << "open ";
        QTest::newRow("loader") << "open ";
    }

    void stagesAreReused() {
        QFETCH(QString, shared);
        const auto model = modelOf("x=<2>; a=Tanh(x); b=Sin(a); c=Cos(b); k=2.0<2>; y=Mul(c,k); z=Maximum(y,a)");
        // A painted constant alone is plumbing, so that each prediction takes two rounds.
        for (const bool hasPlumbing : {false, true}) {
            Project project = projectFor("lower,optimize,clone,scope,mark,decluster");
            const auto written = predict(model, project)->written;
            const ScopeId outer = addScope(project);
            paint(project, *written, "a", outer);
            paint(project, *written, "b", addScope(project, {}, outer));
            if (hasPlumbing) {
                paint(project, *written, "k", addScope(project));
            }
            const auto first = predict(model, project);
            QCOMPARE(first->rounds.size(), hasPlumbing ? 2U : 1U);

            changes().at(QTest::currentDataTag())(project, *written);
            bool rewrote = false;
            const Job job{
                .progress = [&](std::string_view stage, double) { rewrote = rewrote || stage == "Optimizing"; }};
            const auto second = predict(model, project, job, first.get());
            QCOMPARE(QString::fromStdString(sharedStages(*first, *second)), shared);
            QCOMPARE(rewrote, !shared.contains("rewrite"));
        }
    }

    void anotherModelSharesNothing() {
        const auto first = predict(modelOf("x=<2>; a=Tanh(x)"), projectFor());
        const auto second = predict(modelOf("x=<2>; a=Sin(x)"), projectFor(), {}, first.get());
        QCOMPARE(sharedStages(*first, *second), "");
        QCOMPARE(wiringOf(second->graph), "a=Sin(x)");
    }
};

JITSCOPE_TEST(ReuseTest);

} // namespace jitscope::test

#include "reuse_test.moc"
