#include "engine/graph/basics/text.h"
#include "engine/predict/apply_edits.h"
#include "engine/scopes/project_file.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

namespace jitscope::test {
namespace {

using Widths = std::vector<int>;

/// Layers of these widths, numbered from `first` in the order of making, as Keras does.
std::shared_ptr<const Model> layers(const Widths& widths, int first = 0, const char* otherName = nullptr) {
    GraphBuilder builder;
    Endpoint x = builder.placeholder("x", DataType::Float32, Shape::of({1, 8}));
    for (int before = 8, number = first; const int width : widths) {
        const auto block = builder.nameScope(otherName != nullptr ? concat("block", number, otherName)
                                             : number == 0        ? "dense"
                                                                  : concat("dense_", number));
        const Endpoint kernel = builder.placeholder("kernel", DataType::Float32, Shape::of({before, width}));
        x = builder.op("Tanh", {builder.op("MatMul", {x, kernel})});
        before = width;
        ++number;
    }
    return modelOf(builder.graph());
}

/// With `dense_1` painted by its nodes or by its prefix, and through the text of a project file.
Project paintedOn(const Widths& widths, bool byPrefix) {
    const auto shown = predict(layers(widths), {});
    const Graph& graph = shown->written->graph;
    const Edits edits =
        byPrefix
            ? Edits{{.kind = Edit::Kind::AddScope},
                    {.kind = Edit::Kind::Prefixes, .subject = "scope_1", .value = std::vector<std::string>{"dense_1/"}}}
            : Edits{{.kind = Edit::Kind::Paint, .nodes = {graph.find("dense_1/MatMul"), graph.find("dense_1/Tanh")}}};
    return parseProject(formatProject({}, applyEdits({}, edits, *shown))).project;
}

std::string paintedProducts(const Prediction& prediction) {
    std::vector<std::string> names;
    for (const Node& node : prediction.painting.painted->graph) {
        if (node.op == ops::MatMul && node.attrs[paintAttrs::compile].isTrue()) {
            names.push_back(node.name.substr(0, node.name.find('/')));
        }
    }
    return join(names, " ");
}

} // namespace

class FollowingTest : public QObject {
    Q_OBJECT

private slots:
    void editsFollowTheirLayerOrStayOff_data() {
        QTest::addColumn<Widths>("before");
        QTest::addColumn<Widths>("after");
        QTest::addColumn<QString>("painted");
        const auto row = [](const char* name, const Widths& before, const Widths& after, const char* painted) {
            QTest::newRow(name) << before << after << painted;
        };
        row("unchanged", {64, 32, 10}, {64, 32, 10}, "dense_1");
        row("a layer before it", {64, 32, 10}, {64, 48, 32, 10}, "dense_2");
        row("a first layer", {64, 32, 10}, {128, 64, 32, 10}, "dense_2");
        row("a layer after it", {64, 32, 10}, {64, 32, 16, 10}, "dense_1");
        row("the layer before it removed", {64, 32, 10}, {32, 10}, "dense");
        row("all made wider", {64, 32, 10}, {80, 40, 10}, "dense_1");
        row("its like far away", {64, 32, 16, 10}, {64, 32, 16, 32, 10}, "dense_1");
        row("one of several alike", {32, 32, 32, 10}, {32, 32, 32, 12}, "dense_1");
        row("its like beside it", {64, 32, 10}, {64, 32, 32, 10}, "");
        row("one more of several alike", {32, 32, 32}, {32, 32, 32, 32}, "");
        row("removed", {64, 32, 10}, {64, 10}, "");
        row("one added and one removed", {64, 32, 16, 10}, {128, 64, 32, 10}, "");
    }
    void editsFollowTheirLayerOrStayOff() {
        QFETCH(Widths, before);
        QFETCH(Widths, after);
        QFETCH(QString, painted);
        for (const bool byPrefix : {false, true}) {
            const auto prediction = predict(layers(after), paintedOn(before, byPrefix));
            QCOMPARE(paintedProducts(*prediction), painted.toStdString());
            QCOMPARE(prediction->painting.unmatched.empty(), !painted.isEmpty());
        }
    }

    void aNumberMayStandAnywhereInAName() {
        for (const char* rest : {"", "_dense"}) {
            const auto shown = predict(layers({64, 32, 10}, 8, rest), {});
            const Edit paint{.kind = Edit::Kind::Paint,
                             .nodes = {shown->written->graph.find(concat("block9", rest, "/MatMul"))}};
            const Project project = applyEdits({}, {&paint, 1}, *shown);
            QCOMPARE(paintedProducts(*predict(layers({64, 48, 32, 10}, 8, rest), project)), concat("block10", rest));
        }
    }

    void aSecondModelOfOneProgramIsTheSame() {
        QCOMPARE(paintedProducts(*predict(layers({32, 32, 32}, 9), paintedOn({32, 32, 32}, false))), "dense_10");
    }

    void strandedEditsWaitForTheirModelOrTheUser() {
        const auto shown = predict(layers({32, 32, 32, 32}), paintedOn({32, 32, 32}, false));
        VERIFY_CONTAINS(describe(shown->painting.unmatched.at(0)),
                        "'dense_1/MatMul' of scope 'scope_1' (made on an earlier");
        const Edit another{
            .kind = Edit::Kind::Paint, .subject = "new", .nodes = {shown->written->graph.find("dense_1/Tanh")}};
        const Project edited =
            parseProject(formatProject({}, applyEdits(shown->project, {&another, 1}, *shown))).project;
        QCOMPARE(paintedProducts(*predict(shown->model, edited)), "");
        QCOMPARE(paintedProducts(*predict(layers({32, 32, 32}), edited)), "dense_1");

        const Edit trust{.kind = Edit::Kind::TrustNames};
        QCOMPARE(paintedProducts(*predict(shown->model, applyEdits(edited, {&trust, 1}, *shown))), "dense_1");
    }
};

JITSCOPE_TEST(FollowingTest);

} // namespace jitscope::test

#include "following_test.moc"
