#include "engine/graph/basics/error.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/codes.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

/// A SavedModel as TensorFlow 2 writes it: a signature that calls one function.
std::shared_ptr<Model> savedModel() {
    GraphBuilder builder;
    const Endpoint x = addNodes(builder, "input=<2>");
    builder.call(addFunction(builder, "serve", "a", "e=Exp(a); s=Sin(e)", "e s"), {x}, "call");
    auto model = modelOf(builder.graph());
    model->graphs[0].hasObjectGraph = true;
    model->graphs[0].signatures = {
        {.name = "other", .inputs = {{"x", "input:0"}}, .outputs = {{"e", "call:0"}}},
        {.name = "serving_default", .inputs = {{"x", "input:0"}}, .outputs = {{"y", "call:1"}}}};
    return model;
}

std::string errorOf(const Model& model, const EntryRequest& request) {
    try {
        return chooseEntry(model.graphs[0], request).description;
    } catch (const Error& error) {
        return error.kind() == Error::Kind::Usage ? error.what() : "not a usage error";
    }
}

std::string deviceOf(const Prediction& prediction, std::string_view node) {
    const std::string& device = prediction.graph[prediction.graph.find(node)].device;
    return device.substr(device.find("device:"));
}

} // namespace

class LoweringTest : public QObject {
    Q_OBJECT

private slots:
    void choosesTheEntry() {
        const auto model = savedModel();
        const Entry entry = chooseEntry(model->graphs[0], {});
        QCOMPARE(entry.description, "signature serving_default, as tf.saved_model.load runs it");
        QCOMPARE(entry.function, "serve");
        QCOMPARE(entry.feeds.at(0).tensor, "a:0");
        QCOMPARE(entry.arguments.at(0), "input:0");
        QCOMPARE(chooseEntry(model->graphs[0], {.signature = "other"}).fetches.at(0).name, "e");
        QCOMPARE(chooseEntry(model->graphs[0], {.loader = Loader::Session}).fetches.at(0).tensor, "call:1");
        QCOMPARE(chooseEntry(model->graphs[0], {.fetches = {{.tensor = "input"}}}).loader, Loader::Session);
        model->graphs[0].signatures.clear();
        QCOMPARE(chooseEntry(model->graphs[0], {}).function, "serve");
    }

    void namesWhatIsWrong() {
        const auto model = savedModel();
        QCOMPARE(errorOf(*model, {.signature = "serving_defualt"}),
                 "there is no signature 'serving_defualt'; did you mean 'serving_default'?");
        QCOMPARE(errorOf(*model, {.function = "train_step"}), "there is no function 'train_step'; the model has serve");
        QCOMPARE(errorOf(*model, {.fetches = {{.tensor = "call:2"}}}),
                 "there is no tensor 'call:2': the node has 2 outputs");
        QCOMPARE(errorOf(*model, {.function = "serve", .feeds = {"e"}}),
                 "'e' is not an argument of the function 'serve', so it cannot be fed");
    }

    void naturalOutputsLeaveHousekeepingAside() {
        GraphBuilder builder;
        const Endpoint x = addNodes(builder, "x=<>");
        const Endpoint weight = builder.read(builder.variable("w", Literal::ofFloats(Shape::scalar(), {2})));
        builder.op("Mul", {x, weight}, "loss");
        const Endpoint tag =
            builder.constant({.type = DataType::String, .shape = Shape::scalar(), .strings = {"loss"}});
        builder.op("ScalarSummary", {tag, {builder.graph().find("loss")}});
        builder.initializer();
        addNodes(builder, "spare=<3>; unused=1.0");
        const auto prediction = predict(modelOf(builder.graph()), {});
        QCOMPARE(prediction->entry.description, "the graph's natural outputs (loss), as a session runs it");
        QCOMPARE(prediction->entry.feeds.size(), 1U);
        QCOMPARE(std::ranges::count(prediction->notices, codes::entryAssumed, &Notice::code), 1);
        QCOMPARE(fateOf(*prediction, "init"), "Pruned");
    }

    void aFeedCutsOffWhatComputesIt() {
        Project project = projectFor("lower", Loader::Session);
        project.settings.entry.feeds = {"a"};
        const auto prediction = predict(modelOf("x=<2>; a=Exp(x); y=Sin(a)"), project);
        QCOMPARE(wiringOf(prediction->graph), "y=Sin(a)");
        QCOMPARE(prediction->graph[prediction->boundary.args.at(0)].name, "_arg_a_0_0");
        QCOMPARE(prediction->graph[prediction->boundary.results.at(0)].name, "_retval_y_0_0");
        QCOMPARE(fateOf(*prediction, "x"), "Pruned");
    }

    void inlinesACall() {
        const auto prediction = predict(savedModel(), projectFor("lower", Loader::Session));
        QCOMPARE(wiringOf(prediction->graph),
                 "Func/call/input/_0=Identity(input); Func/call/output/_1=Identity(call/e); "
                 "Func/call/output/_2=Identity(call/s); "
                 "Func/call/output_control_node/_3=NoOp(); call/e=Exp(Func/call/input/_0); call/s=Sin(call/e); "
                 "call=IdentityN(Func/call/output/_1,Func/call/output/_2,^Func/call/output_control_node/_3)");
        QCOMPARE(fateOf(*prediction, "call"), "Inlined:call");
        QCOMPARE(fateOf(*prediction, "call/e"), "LeftOut:call/e");
    }

    void keepsAMustCompileCallWhole() {
        const auto model = savedModel();
        Graph& graph = model->graphs[0].graph;
        graph[graph.find("call")].attrs.set(paintAttrs::mustCompile, AttrValue::ofBool(true));
        const auto prediction = predict(model, projectFor("lower,optimize", Loader::Session));
        QCOMPARE(fateOf(*prediction, "call"), "MustCompile:call");
        QCOMPARE(fateOf(*prediction, "call/e"), "MustCompile:call");
    }

    void leavesACallWithTheWrongInputsAlone() {
        const auto model = savedModel();
        Graph& graph = model->graphs[0].graph;
        graph[graph.find("call")].inputs.clear();
        QCOMPARE(fateOf(*predict(model, projectFor("lower", Loader::Session)), "call/e"), "LeftOut:call");
    }

    void lowersAnIf() {
        GraphBuilder builder;
        const Endpoint x = addNodes(builder, "x=<>");
        const FunctionRef then = addFunction(builder, "yes", "a", "e=Exp(a)", "e");
        const FunctionRef otherwise = addFunction(builder, "no", "a", "s=Sin(a)", "s");
        builder.cond(addNodes(builder, "p=IsNan(x)"), then, otherwise, {x});
        addNodes(builder, "y=Softplus(cond)");
        const auto prediction = predict(modelOf(builder.graph()), projectFor());
        QCOMPARE(
            wiringOf(prediction->graph),
            "cond/else/_1/s=Sin(cond/x/_5,^cond/pivot_f/_3); cond/output/_6=Merge(cond/then/_0/e,cond/else/_1/s); "
            "cond/pivot_f/_3=Identity(cond/switch_pred/_2); cond/pivot_t/_4=Identity(cond/switch_pred/_2:1); "
            "cond/switch_pred/_2=Switch(p,p); cond/then/_0/e=Exp(cond/x/_5:1,^cond/pivot_t/_4); cond/x/_5=Switch(x,p); "
            "p=IsNan(x); y=Softplus(cond/output/_6)");
        QCOMPARE(fateOf(*prediction, "cond/then/e"), "LeftOut:cond/then/_0/e");
    }

    void launchesARegion() {
        GraphBuilder builder;
        const Endpoint x = addNodes(builder, "x=<2>");
        builder.compile([&](Endpoint input) { return builder.op("Exp", {input}, "e"); }, {x});
        const auto prediction = predict(modelOf(builder.graph()), projectFor("lower,optimize", Loader::Session));
        QCOMPARE(wiringOf(prediction->graph), "cluster=XlaLaunch(x); output_0=Identity(cluster)");
        QCOMPARE(fateOf(*prediction, "e"), "MustCompile:cluster");
        const Node& launch = prediction->graph[prediction->graph.find("cluster")];
        QCOMPARE(prediction->graph.library()
                     .findFunction(launch.attr("function").asFunction().name)
                     ->signature.inputs.at(0)
                     .name,
                 "x_0_arg");

        addNodes(builder, "leak=Sin(e)");
        const auto failed = predict(modelOf(builder.graph()), {});
        QVERIFY(failed->failure && failed->failure->code == codes::regionUndeclaredOutput);
    }

    void placesNodes() {
        const auto model = modelOf("x=<2>; c=2.0; a=Sub(x,c) @/cpu:0; s=Shape(a); b=Exp(a); t=AsString(b)");
        Project project = projectFor("lower");
        QCOMPARE(deviceOf(*predict(model, project), "b"), "device:CPU:0");
        project.settings.target = Target::Gpu;
        const auto prediction = predict(model, project);
        QCOMPARE(deviceOf(*prediction, "b"), "device:GPU:0");
        for (const char* node : {"a", "c", "s", "t"}) {
            QCOMPARE(deviceOf(*prediction, node), "device:CPU:0");
        }
    }

    void placesNodesWithThoseTheyName() {
        GraphBuilder builder;
        addNodes(builder, "x=<2>; a=Exp(x); b=Sin(x) @/cpu:0; c=Cos(x); d=Tan(x) @/cpu:0; e=Neg(x); f=Abs(x)");
        Graph graph = builder.graph();
        for (const auto& [node, group] :
             {std::pair("a", "loc:@b"), {"c", "loc:@gone"}, {"d", "loc:@gone"}, {"e", "loc:@other"}, {"f", "b"}}) {
            graph[graph.find(node)].attrs.set("_class", AttrValue::ofList({.strings = {group}}));
        }
        Project project = projectFor("lower");
        project.settings.target = Target::Gpu;
        const auto prediction = predict(modelOf(std::move(graph)), project);
        QCOMPARE(deviceOf(*prediction, "a"), "device:CPU:0");
        QCOMPARE(deviceOf(*prediction, "c"), "device:CPU:0");
        QCOMPARE(deviceOf(*prediction, "e"), "device:GPU:0");
        QCOMPARE(deviceOf(*prediction, "f"), "device:GPU:0");
    }

    void takesADumpAsItIs() {
        const auto dump = readModel(sourcePath("tests/predict/live/recorded/greedy_search/function.pbtxt.gz"));
        QCOMPARE(predict(dump, {})->passes, Passes::parse("mark,decluster"));
        QCOMPARE(predict(dump, {.settings = {.showRecordedClusters = true}})->clustering.clusters.size(), 5U);
    }

    void stopsWhenCancelled() {
        const std::stop_source source;
        source.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, predict(savedModel(), {}, {.stop = source.get_token()}));
    }
};

JITSCOPE_TEST(LoweringTest);

} // namespace jitscope::test

#include "lowering_test.moc"
