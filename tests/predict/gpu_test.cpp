#include "engine/cluster/cluster_graph.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"

#include <QRegularExpression>

#include <algorithm>

namespace jitscope::test {
namespace {

const std::string image = "x=<2,8,8,4>; w=<3,3,4,4>; b=<4>; ";
const std::string convolution = image + "m=Conv2D(x,w) strides=[1,2,1,1] padding=SAME; ";
/// A float32 gradient makes the channels go first.
const std::string transposed = image + "s=[2,8,8,4]; m=Conv2DBackpropInput(s,w,x) strides=[1,1,1,1] padding=SAME; ";

Project onGpu(std::string_view passes = "lower,optimize", Loader loader = Loader::Function) {
    Project project = projectFor(passes, loader);
    project.settings.target = Target::Gpu;
    project.settings.onednn = false;
    return project;
}

const Node& nodeOf(const Prediction& prediction, std::string_view name) {
    const RewrittenId id = prediction.graph.find(name);
    if (!id) {
        throw std::runtime_error(concat("there is no ", name, " in ", wiringOf(prediction.graph)));
    }
    return prediction.graph[id];
}

std::string kindOf(const Node& node) { return std::string(Machine().deviceNamed(node.device).name); }

/// The compute ops that are on the CPU.
std::string onHost(const Prediction& prediction) {
    std::vector<std::string> names;
    for (const Node& node : prediction.graph) {
        if (isComputeOp(node) && kindOf(node) == "CPU") {
            names.push_back(node.name);
        }
    }
    std::ranges::sort(names);
    return join(names, " ");
}

std::string shortened(const Graph& graph) {
    return QString::fromStdString(wiringOf(graph))
        .remove("-LayoutOptimizer")
        .remove("-0-AutoMixedPrecision")
        .toStdString();
}

std::size_t countMadeBy(const Prediction& prediction, Code rewrite) {
    return static_cast<std::size_t>(
        std::ranges::count(prediction.graph, rewrite, [](const Node& node) { return node.origin.rewrite; }));
}

/// A line for each compute op, with what the rules for a GPU decide. Its cluster is named after its first such op.
std::set<std::string> factsOf(const Graph& graph, const Clustering& clustering) {
    static const QRegularExpression counter("/_\\d+");
    const auto nameOf = [&](NodeId id) {
        return QString::fromStdString(graph[id].name).replace(counter, "/_").toStdString();
    };
    std::map<ClusterId, std::set<std::string>> members;
    for (const RewrittenId id : graph.ids()) {
        if (isComputeOp(graph[id]) && clustering.clusterOf[id]) {
            members[clustering.clusterOf[id]].insert(nameOf(id));
        }
    }
    std::set<std::string> facts;
    for (const RewrittenId id : graph.ids()) {
        const Node& node = graph[id];
        if (!isComputeOp(node)) {
            continue;
        }
        std::string line = concat(nameOf(id), '=', node.op, " on ", kindOf(node));
        for (const char* attr : {"T", "DstT", "data_format", "strides", "ksize", "begin_mask", "squeeze_dims"}) {
            line += node.attr(attr) ? ' ' + node.attr(attr).toString() : "";
        }
        // Of two equal constants either may survive, so only the values of the small ones count.
        for (const Endpoint input : node.inputs) {
            auto values = graph[input.node].attrs["value"].asTensor().integers(10);
            if (values && node.is(traits::reduction)) {
                std::ranges::sort(*values);
            }
            line += values && !node.def->isCommutative ? ' ' + AttrValue::ofList({.ints = *values}).toString() : "";
        }
        facts.insert(clustering.clusterOf[id] ? concat(line, " with ", *members[clustering.clusterOf[id]].begin())
                                              : line);
    }
    return facts;
}

} // namespace

class GpuTest : public QObject {
    Q_OBJECT

private slots:
    void places_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("onCpu");
        QTest::newRow("an op without a kernel") << "x=<1,4,4,1>; s=[8,8]; a=ResizeBicubic(x,s); b=Exp(a)" << "a";
        QTest::newRow("a type without a kernel")
            << "x=<2,2>; i=Cast(x) DstT=int32; a=MatMul(i,i); b=MatMul(x,x); c=AddV2(i,i)" << "a";
        QTest::newRow("a request that cannot be met") << "x=<2>; a=AsString(x) @/gpu:0; b=Exp(x) @/gpu:0" << "a";
        QTest::newRow("a shape follows its input") << "x=<2>; a=Exp(x) @/cpu:0; s=Shape(a); b=Sin(a)" << "a s";
        QTest::newRow("an op that only a GPU runs")
            << "x=<2,2,2>; p=<9>; a=CudnnRNN(x,x,x,p) @/cpu:0; y=Exp(a) @/cpu:0" << "y";
    }
    void places() {
        QFETCH(QString, nodes);
        QFETCH(QString, onCpu);
        QCOMPARE(onHost(*predict(modelOf(nodes.toStdString()), onGpu("lower"))), onCpu.toStdString());
    }

    void movesToTheCpuWhereThereIsNoGpu() {
        const auto prediction =
            predict(modelOf("x=<2>; a=Exp(x) @/gpu:0; b=Sin(a) @/device:XLA_GPU:0"), projectFor("lower,mark"));
        QCOMPARE(onHost(*prediction), "a");
        QCOMPARE(std::ranges::count(prediction->notices, codes::gpuNotUsed, &Notice::code), 1);
    }

    void rewrites_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("wiring");
        const auto add = [](const char* name, const std::string& nodes, const char* wiring) {
            QTest::newRow(name) << QString::fromStdString(nodes) << wiring;
        };
        add("float32 inference keeps its layout, and XLA its ops", convolution + "a=BiasAdd(m,b); y=Relu(a)",
            "a=BiasAdd(m,b); m=Conv2D(x,w); y=Relu(a)");
        add("neighbours share the transposes", transposed + "a=Tanh(m); y=Softmax(a)",
            "a-0-0-TransposeNCHWToNHWC=Transpose(a,a-0-0-PermConstNCHWToNHWC); a=Tanh(m); "
            "m-2-TransposeNHWCToNCHW=Transpose(x,m-2-PermConstNHWCToNCHW); "
            "m=Conv2DBackpropInput(m-0-DataFormatVecPermuteNHWCToNCHW,w,m-2-TransposeNHWCToNCHW); "
            "y=Softmax(a-0-0-TransposeNCHWToNHWC)");
        add("a scalar in a selection makes the optimizer fail",
            transposed + "z=0.5; c=Less(x,z); a=SelectV2(c,m,z); y=Softmax(a)",
            "a=SelectV2(c,m,z); c=Less(x,z); m=Conv2DBackpropInput(s,w,x); y=Softmax(a)");
        add("a batch norm takes a residual and Relu",
            convolution +
                "n=FusedBatchNormV3(m,b,b,b,b) is_training=false; e=Exp(m); a=AddV2(n,e); r=Relu(a); y=Softmax(r)",
            "e=Exp(m); m=Conv2D(x,w); n=_FusedBatchNormEx(m,b,b,b,b,e); y=Softmax(n)");
        add("but not in training",
            convolution + "n=FusedBatchNormV3(m,b,b,b,b) is_training=true; r=Relu(n); y=Softmax(r)",
            "m=Conv2D(x,w); n=FusedBatchNormV3(m,b,b,b,b); r=Relu(n); y=Softmax(r)");
        add("integers are hashed in place",
            "x=<2>; i=Cast(x) DstT=int64; t=AsString(i); y=StringToHashBucketFast(t) num_buckets=9",
            "i=Cast(x); y=_TensorToHashBucketFast(i)");
    }
    void rewrites() {
        QFETCH(QString, nodes);
        QFETCH(QString, wiring);
        QCOMPARE(shortened(predict(modelOf(nodes.toStdString()), onGpu())->graph), wiring.toStdString());
    }

    void fusesConvolutionsWithoutJit() {
        Project project = onGpu();
        project.settings.xlaFlags = "";
        const auto prediction = predict(modelOf(convolution + "a=BiasAdd(m,b); y=Relu(a)"), project);
        QCOMPARE(shortened(prediction->graph), "y=_FusedConv2D[BiasAdd,Relu](x,w,b)");
        QCOMPARE(fateOf(*prediction, "m"), "Fused:y");
    }

    void keepsOriginsThroughTheLayout() {
        const auto model = modelOf(transposed + "a=Tanh(m); y=Softmax(a)");
        Project project = onGpu("lower,optimize,mark");
        const auto prediction = predict(model, project);
        const Node& transpose = nodeOf(*prediction, "a-0-0-TransposeNCHWToNHWC-LayoutOptimizer");
        QCOMPARE(prediction->written->graph[transpose.origin.written].name, "a");
        QVERIFY(transpose.origin.rewrite == codes::convertLayout);
        QCOMPARE(fateOf(*prediction, "a"), "Clustered:a");
        project.settings.disabledOptimizers = {"layout_optimizer"};
        QCOMPARE(countMadeBy(*predict(model, project), codes::convertLayout), 0U);
    }

    void mixesPrecision_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("halves");
        const QString start = "x=<2,2>; m=MatMul(x,x); ";
        QTest::newRow("safe ops between products") << start + "a=Tanh(m); n=MatMul(a,x); y=Softmax(n)" << "a m n";
        QTest::newRow("neutral ops after one") << start + "a=Relu(m); b=Tanh(a); y=Softmax(b)" << "a m";
        QTest::newRow("nothing that follows an unsafe op")
            << start + "e=Exp(m); a=Tanh(e); n=MatMul(a,x); y=Softmax(n)" << "m n";
        QTest::newRow("nothing on the CPU") << start + "n=MatMul(m,x) @/cpu:0; y=Softmax(n)" << "m";
    }
    void mixesPrecision() {
        QFETCH(QString, nodes);
        QFETCH(QString, halves);
        Project project = onGpu();
        project.settings.mixedPrecision = true;
        const auto prediction = predict(modelOf(nodes.toStdString()), project);
        std::set<std::string> names;
        for (const Node& node : prediction->graph) {
            if (node.attrs["T"].asType() == DataType::Float16) {
                names.insert(node.name);
            }
            const std::vector<DataType> types = inputTypes(node);
            for (std::size_t i = 0; i < types.size(); ++i) {
                QCOMPARE(outputType(prediction->graph[node.inputs[i].node], node.inputs[i].port), types[i]);
            }
        }
        QCOMPARE(join(std::vector(names.begin(), names.end()), " "), halves.toStdString());
        QCOMPARE(std::ranges::count(prediction->notices, codes::mixedPrecisionNotPredicted, &Notice::code), 0);
    }

    void knowsTheShapesOfRecurrentKernels() {
        const auto model = modelOf("x=<5,2,3>; h=<2,2,4>; p=<?>; a=CudnnRNN(x,h,h,p) direction=bidirectional; "
                                   "g=CudnnRNN(x,h,h,p) rnn_mode=gru");
        const Graph& graph = model->graphs.front().graph;
        const Shapes shapes = inferShapes(graph);
        QCOMPARE((shapes[{graph.find("a"), 0}].shape.toString()), "[5,2,8]");
        QCOMPARE((shapes[{graph.find("a"), 2}].shape.toString()), "[2,2,4]");
        QCOMPARE((shapes[{graph.find("g"), 2}].shape.toString()), "[]");
    }

    /// live/record_gpu.py wrote these with TensorFlow 2.14 on a mock driver.
    void matchesTensorFlow_data() {
        QTest::addColumn<QString>("path");
        for (const auto& file :
             std::filesystem::recursive_directory_iterator(sourcePath("tests/predict/live/gpu/recorded"))) {
            if (file.path().string().ends_with(".pbtxt.gz")) {
                QTest::addRow("%s %s", file.path().parent_path().filename().c_str(), file.path().filename().c_str())
                    << file.path().c_str();
            }
        }
    }
    void matchesTensorFlow() {
        QFETCH(QString, path);
        const std::filesystem::path file = path.toStdString();
        const std::string name = file.filename();
        Project project = onGpu("lower,optimize,clone,scope,mark",
                                name.starts_with("gpu_session") ? Loader::Session : Loader::Function);
        project.settings.passes->decluster = name.find(".final.") != std::string::npos;
        project.settings.mixedPrecision = name.starts_with("gpu_mixed");
        project.settings.xlaFlags =
            name.starts_with("gpu_fusing") ? "--tf_xla_auto_jit=single-gpu(2)" : "--tf_xla_auto_jit=2";
        const auto prediction = predict(readModel(file.parent_path() / "saved_model.pb.gz"), project);
        const auto dump = readModel(file);
        const Graph& live = dump->graphs.front().graph;
        std::vector<std::string> different;
        std::ranges::set_symmetric_difference(factsOf(prediction->graph, prediction->clustering),
                                              factsOf(live, recordedClusters(live)), std::back_inserter(different));
        QCOMPARE(join(different, "\n"), "");
    }
};

JITSCOPE_TEST(GpuTest);

} // namespace jitscope::test

#include "gpu_test.moc"
