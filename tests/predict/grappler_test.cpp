#include "engine/graph/basics/error.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/codes.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

const std::string dense = "x=<2,4>; w=<4,4>; b=<4>; m=MatMul(x,w); ";
const std::string convolution = "x=<1,4,4,2>; w=<1,1,2,2>; b=<2>; m=Conv2D(x,w) strides=[1,1,1,1] padding=SAME; ";

std::string optimized(const std::string& nodes, const Project& project = projectFor()) {
    return wiringOf(predict(modelOf(nodes), project)->graph);
}

void addRow(const char* name, const std::string& nodes, const char* wiring) {
    QTest::newRow(name) << QString::fromStdString(nodes) << wiring;
}

void addColumns() {
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("wiring");
}

void compareRow(const Project& project) {
    QFETCH(QString, nodes);
    QFETCH(QString, wiring);
    QCOMPARE(optimized(nodes.toStdString(), project), wiring.toStdString());
}

} // namespace

class GrapplerTest : public QObject {
    Q_OBJECT

private slots:
    void rewrites_data() {
        addColumns();
        addRow("bias and activation fuse", dense + "a=BiasAdd(m,b); y=Relu(a)", "y=_FusedMatMul[BiasAdd,Relu](x,w,b)");
        addRow("tanh does not", dense + "a=BiasAdd(m,b); y=Tanh(a)", "a=_FusedMatMul[BiasAdd](x,w,b); y=Tanh(a)");
        addRow("a sum is no bias", dense + "y=AddV2(b,m)", "m=MatMul(x,w); y=AddV2(b,m)");
        addRow("a product that is read twice stays", dense + "a=BiasAdd(m,b); y=Sub(a,m)",
               "a=BiasAdd(m,b); m=MatMul(x,w); y=Sub(a,m)");
        addRow("convolution and batch norm fuse",
               convolution + "n=FusedBatchNormV3(m,b,b,b,b) is_training=false; y=Elu(n)",
               "y=_FusedConv2D[FusedBatchNorm,Elu](x,w,b,b,b,b)");
        addRow("the bias moves past a squeeze", convolution + "s=Squeeze(m) squeeze_dims=[0]; y=BiasAdd(s,b)",
               "m=_FusedConv2D[BiasAdd](x,w,b); y=Squeeze(m)");
        addRow("a constant batch norm splits",
               "x=<1,4,4,2>; c=~<2>; n=FusedBatchNormV3(x,c,c,c,c) is_training=false; y=Relu(n)",
               "n/Mul=Mul(x,n/Scaled); n=Add(n/Mul,n/Offset); y=Relu(n)");
        addRow("identities are bypassed", "x=<2>; i=Identity(x); s=StopGradient(i); y=Softmax(s)", "y=Softmax(x)");
        addRow("duplicates merge", "x=<2>; z=<2>; a=Mul(x,z); b=Mul(z,x); y=Sub(a,b)", "a=Mul(x,z); y=Sub(a,a)");
        addRow("painted duplicates do not", "x=<2>; a=Exp(x) _XlaScope=s; b=Exp(x); y=Sub(a,b)",
               "a=Exp(x); b=Exp(x); y=Sub(a,b)");
        addRow("random ops never merge",
               "s=[2]; a=RandomUniform(s) dtype=float32; b=RandomUniform(s) dtype=float32; y=Sub(a,b)",
               "a=RandomUniform(s); b=RandomUniform(s); y=Sub(a,b)");
        addRow("constants fold", "x=<2>; c=~<2>; e=Exp(c); f=Sin(e); y=Sub(x,f)", "y=Sub(x,f)");
        addRow("a constant that would grow stays", "x=<>; c=~<2,2>; n=[200,200]; t=Tile(c,n); y=Sub(x,t)",
               "t=Tile(c,n); y=Sub(x,t)");
        addRow("a known shape folds", "x=<2,3>; z=<6>; s=Shape(x); y=Reshape(z,s)", "y=Reshape(z,s)");
        addRow("an unknown shape does not", "x=<?,3>; z=<6>; s=Shape(x); y=Reshape(z,s)", "s=Shape(x); y=Reshape(z,s)");
        addRow("a factor of one goes", "x=<2>; one=1.0; m=Mul(x,one); y=Softmax(m)", "y=Softmax(x)");
        addRow("unless it broadcasts", "x=<2>; one=1.0<3,2>; m=Mul(x,one); y=Softmax(m)",
               "m=BroadcastTo(x,ConstantFolding/m-broadcastto_shape-0); y=Softmax(m)");
        addRow("division becomes a product", "x=<2>; c=4.0; y=RealDiv(x,c)", "y=Mul(ConstantFolding/y_recip,x)");
        addRow("constant factors meet", "x=<2>; c=2.0; d=3.0; m=Mul(x,c); n=Mul(m,d); y=Softmax(n)",
               "n=Mul(x,m); y=Softmax(n)");
        addRow("sums regroup", "a=<?>; b=Exp(a); c=Sin(a); s=AddV2(a,b); t=AddV2(s,c); y=Softmax(t)",
               "ArithmeticOptimizer/AddOpsRewrite_t=AddN(a,b,c); b=Exp(a); c=Sin(a); "
               "y=Softmax(ArithmeticOptimizer/AddOpsRewrite_t)");
        addRow("but not if sizes may differ", "a=<?>; b=<?>; c=<?>; s=AddV2(a,b); t=AddV2(s,c); y=Softmax(t)",
               "s=AddV2(a,b); t=AddV2(c,s); y=Softmax(t)");
        addRow("unary ops compose", "x=<2>; a=Abs(x); b=Exp(a); y=Softmax(b)",
               "b/unary_ops_composition=_UnaryOpsComposition[Abs,Exp](x); y=Softmax(b/unary_ops_composition)");
        addRow("a transpose joins its product",
               "x=<4,2>; w=<4,4>; p=[1,0]; t=Transpose(x,p); m=MatMul(t,w); y=Softmax(m)",
               "ArithmeticOptimizer/FoldTransposeIntoMatMul_m=MatMul(x,w); "
               "y=Softmax(ArithmeticOptimizer/FoldTransposeIntoMatMul_m)");
        addRow("an implied control edge goes", "x=<2>; a=Softmax(x); b=Softmax(a); y=Softmax(b,^a)",
               "a=Softmax(x); b=Softmax(a); y=Softmax(b)");
        addRow("a branch that is never taken goes",
               "x=<2>; i=1; j=2; p=Less(i,j); s=Switch(x,p); f=Sin(s); t=Softmax(s:1); m=Merge(f,t); y=Softmax(m)",
               "t=Softmax(x); y=Softmax(t)");
    }
    void rewrites() { compareRow(projectFor()); }

    void onednn_data() {
        addColumns();
        addRow("a sum is a bias", dense + "a=AddV2(b,m); y=Tanh(a)", "y=_FusedMatMul[BiasAdd,Tanh](x,w,b)");
        addRow("a full tensor is not", dense + "y=AddV2(m,x)", "m=MatMul(x,w); y=AddV2(x,m)");
        addRow("a residual", convolution + "a=BiasAdd(m,b); r=AddV2(a,x); y=Relu(r)",
               "y=_FusedConv2D[BiasAdd,Add,Relu](x,w,b,x)");
        addRow("swish alone", "x=<2>; s=Sigmoid(x); y=Mul(x,s)", "y=_MklSwish(x)");
        addRow("swish after a convolution", convolution + "a=BiasAdd(m,b); s=Sigmoid(a); y=Mul(a,s)",
               "y=_FusedConv2D[BiasAdd,_MklSwish](x,w,b)");
        const std::string gelu =
            "a=BiasAdd(m,b); h=0.5; one=1.0; d=Mul(a,r); e=Erf(d); s=AddV2(e,one); t=Mul(s,h); y=Mul(a,t)";
        addRow("GELU", "r=0.70710678; " + dense + gelu, "y=_FusedMatMul[BiasAdd,GeluExact](x,w,b)");
        addRow("almost GELU", "r=0.6; " + dense + gelu,
               "a=_FusedMatMul[BiasAdd](x,w,b); d=Mul(a,r); e=Erf(d); s=AddV2(e,one); t=Mul(a,h); y=Mul(s,t)");
    }
    void onednn() {
        Project project = projectFor();
        project.settings.onednn = true;
        compareRow(project);
    }

    void sessionKnowsNothingOfFeeds() {
        const std::string nodes = "x=<2,3>; z=<6>; s=Shape(x); y=Reshape(z,s)";
        QCOMPARE(optimized(nodes, projectFor("lower,optimize", Loader::Session)), "s=Shape(x); y=Reshape(z,s)");
    }

    void remapperHeedsOneSpellingOfTheFlags() {
        const std::string nodes = dense + "y=BiasAdd(m,b)";
        Project project = projectFor();
        project.settings.setJit = true;
        project.settings.xlaFlags = "--tf_xla_cpu_global_jit";
        QCOMPARE(optimized(nodes, project), "m=MatMul(x,w); y=BiasAdd(m,b)");
        project.settings.xlaFlags = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit";
        QCOMPARE(optimized(nodes, project), "y=_FusedMatMul[BiasAdd](x,w,b)");
    }

    void optimizersCanBeDisabled() {
        Project project = projectFor();
        project.settings.disabledOptimizers = {"remapping"};
        QCOMPARE(optimized(dense + "y=BiasAdd(m,b)", project), "m=MatMul(x,w); y=BiasAdd(m,b)");
        project.settings.disabledOptimizers = {"remaping"};
        QVERIFY_THROWS_EXCEPTION(Error, optimized(dense, project));
    }

    void everyNodeHasAFate() {
        Project project = projectFor("lower,optimize,mark");
        project.settings.entry.fetches = {{.tensor = "y"}};
        const auto prediction =
            predict(modelOf(dense + "a=BiasAdd(m,b); r=Relu(a); i=Identity(r); c=~<4>; f=Exp(c); "
                                    "p=Sub(i,f); q=Sub(i,f); s=Softmax(p); t=Maximum(s,q); y=Sub(t,s); unused=Cos(y)"),
                    project);
        QCOMPARE(fateOf(*prediction, "m"), "Fused:r");
        QCOMPARE(fateOf(*prediction, "r"), "Fused:r");
        QCOMPARE(fateOf(*prediction, "i"), "Bypassed:r");
        QCOMPARE(fateOf(*prediction, "c"), "Folded");
        QCOMPARE(fateOf(*prediction, "f"), "Folded:f");
        QCOMPARE(fateOf(*prediction, "p"), "Merged:q");
        QCOMPARE(fateOf(*prediction, "y"), "Clustered:y");
        QCOMPARE(fateOf(*prediction, "x"), "LeftOut:_arg_x_0_2");
        QCOMPARE(fateOf(*prediction, "unused"), "Pruned");
        const Origin origin = prediction->graph[prediction->graph.find("r")].origin;
        QVERIFY(origin.written == prediction->written->graph.find("r") && origin.rewrite == codes::fuseContraction);
    }

    void weightsAreFoldedWithoutBeingComputed() {
        const auto prediction = predict(modelOf("x=<30000>; c=~<30000>; e=Exp(c); y=Sub(x,e)"), projectFor());
        const Node& constant = prediction->graph[prediction->graph.find("e")];
        QCOMPARE(constant.attr("value").asTensor().storedCount(), 0);
        QCOMPARE(prediction->folded[FoldedId(constant.attr(foldedAttr).asInt())].op, ops::Exp);
    }

    void aSplitBatchNormLosesItsPaintRegardless() {
        Project project = projectFor();
        project.scopes.push_back({.id = ScopeId(0), .name = "s", .nodes = {"n"}});
        const auto prediction = predict(
            modelOf("x=<1,4,4,2>; c=~<2>; n=FusedBatchNormV3(x,c,c,c,c) is_training=false; y=Relu(n)"), project);
        QCOMPARE(std::ranges::count(prediction->notices, codes::paintLost, &Notice::code), 1);
    }

    void paintSurvivesOnlyWhenPreserved() {
        const auto model = modelOf(dense + "a=BiasAdd(m,b); y=Relu(a)");
        Project project = projectFor();
        project.scopes.push_back({.id = ScopeId(0), .name = "s", .nodes = {"m", "a", "y"}});
        const auto preserved = predict(model, project);
        QCOMPARE(wiringOf(preserved->graph), "a=BiasAdd(m,b); m=MatMul(x,w); y=Relu(a)");
        QCOMPARE(std::ranges::count(preserved->notices, codes::paintLost, &Notice::code), 0);

        project.settings.preservePaint = false;
        const auto lost = predict(model, project, {}, preserved.get());
        QVERIFY(!lost->graph[lost->graph.find("y")].attrs[paintAttrs::compile]);
        const auto notice = std::ranges::find(lost->notices, codes::paintLost, &Notice::code);
        QVERIFY(notice != lost->notices.end());
        QCOMPARE(notice->related.size(), 2U);
        QVERIFY(lost->written == preserved->written);
    }
};

JITSCOPE_TEST(GrapplerTest);

} // namespace jitscope::test

#include "grappler_test.moc"
