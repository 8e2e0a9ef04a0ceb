#include "engine/explain/facts/checks.h"
#include "engine/explain/facts/units.h"
#include "engine/exports/stored_edits.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/live/parts/part_text.h"
#include "engine/live/parts/stretches.h"
#include "tests/live/models.h"

#include <random>

namespace jitscope::test {
namespace {

using live::Part;
using live::partOf;
using live::SharedPrediction;
using live::sourceAdvice;
using live::stillCompiles;
using live::Stretch;
using live::Stretches;
using live::withoutXla;
using live::withParts;

std::string layoutOf(const Prediction& plain, std::string_view keptOut) {
    std::vector<std::string> texts;
    for (const Stretch& stretch :
         Stretches(plain, keptOut.empty() ? Part() : nodesNamed(*plain.written, keptOut)).all()) {
        texts.push_back(namesOf(*plain.written, partOf(stretch)));
    }
    return join(texts, " | ");
}

Endpoint integer(GraphBuilder& builder, std::int64_t value) {
    return builder.constant(Literal::ofIntegers(DataType::Int32, Shape::scalar(), {value}));
}

/// A loop that gathers the row of its counter, up to a constant or up to an input.
std::string checksOfLoop(bool endsOnData) {
    GraphBuilder builder;
    const std::vector<GraphBuilder::Parameter> parameters{{"i", DataType::Int32}, {"end", DataType::Int32}, {"table"}};
    const FunctionRef condition =
        builder.defineFunction("goes_on", parameters, [](GraphBuilder& inner, std::span<const Endpoint> in) {
            return std::vector{inner.op("Less", {in[0], in[1]})};
        });
    const FunctionRef body =
        builder.defineFunction("step", parameters, [](GraphBuilder& inner, std::span<const Endpoint> in) {
            const Endpoint row = inner.op("GatherV2", {in[2], in[0], integer(inner, 0)}, "row");
            return std::vector{inner.op("AddV2", {in[0], integer(inner, 1)}), in[1], inner.op("AddV2", {in[2], row})};
        });
    const Endpoint table = builder.placeholder("x", DataType::Float32, Shape::of({8}));
    const Endpoint id = builder.placeholder("id", DataType::Int32, Shape::scalar());
    builder.op("GatherV2", {table, id, integer(builder, 0)}, "looked_up");
    builder.op("GatherV2", {table, integer(builder, 3), integer(builder, 0)}, "third");
    const Endpoint rows = builder.placeholder("rows", DataType::Float32, Shape::of({Shape::unknownDim, 8}));
    builder.op("GatherV2", {rows, integer(builder, 3), integer(builder, 0)}, "third_row");
    builder.op("GatherV2", {rows, integer(builder, 3), integer(builder, -1)}, "third_column");
    const std::vector<Attr> floats{{"element_dtype", AttrValue::ofType(DataType::Float32)}};
    const Endpoint list = builder.op("TensorListFromTensor", {rows, integer(builder, -1)});
    builder.op("TensorListGetItem", {list, id, integer(builder, -1)}, "item", floats);
    builder.op("TensorListGetItem", {list, builder.op("Size", {rows}), integer(builder, -1)}, "by_size", floats);
    builder.whileLoop(condition, body, {integer(builder, 0), endsOnData ? id : integer(builder, 8), table});
    const Written written = open(builder);
    return namesOf(*written, checksOnData(*written, inferShapes(*written)));
}

} // namespace

class PartsTest : public QObject {
    Q_OBJECT
private slots:
    void stretchesGoAroundWhatStaysOut() {
        const auto plain = withoutXla(
            *predictionOf("x; a=Neg(x); out=Exp(a); side=Sin(a); b=Cos(out); unused=Tanh(b); y=AddV2(b,side)"), {});
        COMPARE_TEXT(layoutOf(*plain, ""), "a out side b y");
        COMPARE_TEXT(layoutOf(*plain, "out"), "a side | b y");
    }

    void aLoopThatCannotBeWholeIsOpened() {
        GraphBuilder builder;
        sketch(builder, "x; a=Neg(x)");
        addLoop(builder, "a", "p=Sin(x); out=Exp(p); q=Cos(out)");
        sketch(builder, "y=Tanh(looped)");
        const auto plain = withoutXla(*predictionOf(builder), {});
        COMPARE_TEXT(layoutOf(*plain, ""), "a while looped y");
        COMPARE_TEXT(layoutOf(*plain, "while/body/out"),
                     "a | while/cond/less | while/body/p | while/body/q | looped y");
        COMPARE_TEXT(sourceAdvice(*plain, nodesNamed(*plain->written, "while looped")),
                     "Move the loop 'while' into a function with @tf.function(jit_compile=True).");
    }

    void aRegionLowersTheLoopAroundIt() {
        GraphBuilder builder;
        sketch(builder, "x");
        const NodeId loop =
            builder.add("While", {{builder.graph().find("x")}}, "while",
                        {{"body", AttrValue::ofFunction(sketchFunction(builder, "step", "p=Sin(x)"))},
                         {"cond", AttrValue::ofFunction(sketchFunction(builder, "goes_on", "less=Less(x,x)"))}});
        builder.op("Neg", {{loop}}, "y");
        const auto plain = withoutXla(*predictionOf(builder), {});
        const auto inside = withParts(*plain, std::array{nodesNamed(*plain->written, "while/body/p")}, {});
        COMPARE_TEXT(compiledOps(*inside), "while/body/p");
        QVERIFY(std::ranges::any_of(inside->graph, [](const Node& node) { return node.op == ops::XlaLaunch; }));
    }

    void aRegionWorksOutItsOwnShapes() {
        GraphBuilder builder;
        const Endpoint x = builder.placeholder("x", DataType::Float32, Shape::of({Shape::unknownDim, 4}));
        const Endpoint count = builder.op("Prod", {builder.op("Shape", {x}), integer(builder, 0)});
        const Endpoint given = builder.op("Neg", {builder.placeholder("n", DataType::Int32, Shape::scalar())});
        builder.op("Roll",
                   {builder.op("Reshape", {x, builder.op("Pack", {count})}, "flat"), given, integer(builder, 0)}, "y");
        const auto plain = withoutXla(*predictionOf(builder), {});
        std::vector<std::string> inside;
        const auto made = withParts(
            *plain,
            std::array{nodesNamed(*plain->written, "Shape Prod Pack Neg"), nodesNamed(*plain->written, "flat y")}, {});
        for (const Node& node : made->painting.painted->graph) {
            if (node.attrs[paintAttrs::region].asString() == "region" && isComputeOp(node)) {
                inside.push_back(node.op.name());
            }
        }
        COMPARE_TEXT(join(inside, " "), "Reshape Roll Shape Prod Pack");
    }

    void anyRunsOfLinksCanBeRegionsSideBySide() {
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            std::string nodes = "n0";
            std::vector<std::string> keptOut;
            constexpr int count = 24;
            for (unsigned i = 1; i <= count; ++i) {
                const std::string name = i == count ? "y" : concat('n', i);
                const unsigned other = random() % i;
                nodes += random() % 6 == 0
                             ? concat("; wait", i, "=NoOp(^n", other, "); ", name, "=Sin(n", i - 1, ",^wait", i, ')')
                             : concat("; ", name, "=Atan2(n", other, ",n", i - 1 - (random() % std::min(i, 3U)), ')');
                if (random() % 5 == 0) {
                    keptOut.push_back(name);
                }
            }
            const auto plain = withoutXla(*predictionOf(nodes), {});
            const Part out = keptOut.empty() ? Part() : nodesNamed(*plain->written, join(keptOut, " "));
            std::vector<Part> parts;
            for (const Stretch& stretch : Stretches(*plain, out).all()) {
                const std::size_t cut = 1 + (random() % stretch.size());
                parts.push_back(partOf(std::span(stretch).first(cut)));
                parts.push_back(partOf(std::span(stretch).subspan(cut)));
            }
            std::erase(parts, Part());
            SharedPrediction made;
            COMPARE_TEXT(errorOf([&] { made = withParts(*plain, parts, {}); }), "no error");
            QVERIFY2(!made->failure, nodes.c_str());
            const IdVector<WrittenId, bool> compiled = compiledNodes(*made);
            QVERIFY2(std::ranges::none_of(out, [&](WrittenId id) { return bool(compiled[id]); }), nodes.c_str());
        }
    }

    void onlyChecksThatDataCanFailCount() {
        COMPARE_TEXT(checksOfLoop(false), "looked_up third_row item");
        COMPARE_TEXT(checksOfLoop(true), "looked_up third_row item while/body/row");
    }

    void withoutXlaUndoesTheFileAndTheProject() {
        GraphBuilder builder;
        sketch(builder, "x");
        const FunctionRef function = sketchFunction(builder, "inner", "p=Sin(x)");
        {
            const auto compiled = builder.attrScope("_XlaMustCompile", AttrValue::ofBool(true));
            builder.call(function, {{builder.graph().find("x")}}, "call");
        }
        {
            const auto scope = builder.jitScope();
            sketch(builder, "a=Neg(call)");
        }
        sketch(builder, "y=Exp(a)");
        const auto given = predictionOf(builder, {.overrides = {{"y", true}}});
        COMPARE_TEXT(compiledOps(*given), "call a y call/p");
        const auto plain = withoutXla(*given, {});
        COMPARE_TEXT(compiledOps(*plain), "");
        QVERIFY(!stillCompiles(*plain));
    }

    void jitCompileOnAGraphIsOneRegionOfWhatRuns() {
        const auto whole = predictionOf("x; a=Neg(x); unused=Sin(a); y=Exp(a)",
                                        {.regions = {{"mine", {"a"}}}, .settings = {.jitCompile = true}});
        QVERIFY(!whole->failure);
        COMPARE_TEXT(compiledOps(*whole), "a y");
        COMPARE_TEXT(whole->flags.text, "");
    }

    void jitCompileOnASignatureIsExportedAndTakenOffAgain() {
        const auto marks = [](const Prediction& prediction) {
            const std::string text =
                writeMessage(*prediction.stored, storedEditsOf(prediction, false, {}), {.asText = true}).content;
            const auto model = parseModel(text);
            return std::pair(model->graphs[0]
                                 .graph.library()
                                 .findFunction(prediction.entry.function)
                                 ->attrs["_XlaMustCompile"]
                                 .isTrue(),
                             model);
        };
        const auto whole =
            predict(readModel(sourcePath("tests/runtime/fixtures/tf2")), {.settings = {.jitCompile = true}});
        QVERIFY(whole->painting.compilesEntry);
        const auto [isMarked, exported] = marks(*whole);
        QVERIFY(isMarked);
        const auto reopened = predict(exported, {.settings = {.entry = {.function = whole->entry.function}}});
        QVERIFY(reopened->painting.compilesEntry);
        QVERIFY(!marks(*withoutXla(*reopened, {})).first);
    }
};
JITSCOPE_TEST(PartsTest);

} // namespace jitscope::test

#include "parts_test.moc"
