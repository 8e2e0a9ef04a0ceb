#include "engine/formats/model.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/tensor_memory.h"
#include "engine/runtime/session.h"
#include "tests/jit/jit_support.h"
#include "tests/support/test.h"

#include <cmath>

namespace jitscope {
namespace {

using test::addOp;
using test::Compiled;
using test::Sample;
using test::Symbol;

AttrValue typeAttr(DataType type) { return AttrValue::ofType(type); }
AttrValue functionAttr(const char* name) { return AttrValue::ofFunction({.name = name}); }

/// Functions of (i, table, x). The body adds row i of the table to x, and fails past the last row.
std::shared_ptr<const Library> loopLibrary() {
    const std::string arguments = R"(input_arg { name: "i" type: DT_INT32 } input_arg { name: "table" type: DT_FLOAT }
                                     input_arg { name: "x" type: DT_FLOAT })";
    const auto constant = [](const char* name, int value) {
        return concat("node_def { name: '", name, "' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } } ",
                      "attr { key: 'value' value { tensor { dtype: DT_INT32 tensor_shape {} int_val: ", value,
                      " } } } }");
    };
    const std::string text = concat(R"(node { name: "nothing" op: "NoOp" } library {
        function { signature { name: "below3" )",
                                    arguments, R"( output_arg { name: "go" type: DT_BOOL } } )", constant("end", 3), R"(
            node_def { name: "less" op: "Less" input: ["i", "end:output:0"] attr { key: "T" value { type: DT_INT32 } } }
            ret { key: "go" value: "less:z:0" } }
        function { signature { name: "add_row" )",
                                    arguments, R"( output_arg { name: "j" type: DT_INT32 }
                               output_arg { name: "same" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } } )",
                                    constant("one", 1), R"(
            node_def { name: "next" op: "AddV2" input: ["i", "one:output:0"] attr { key: "T" value { type: DT_INT32 } } }
            node_def { name: "row" op: "Gather" input: ["table", "i"] attr { key: "Tparams" value { type: DT_FLOAT } }
                       attr { key: "Tindices" value { type: DT_INT32 } } }
            node_def { name: "sum" op: "AddV2" input: ["x", "row:output:0"] attr { key: "T" value { type: DT_FLOAT } } }
            ret { key: "j" value: "next:z:0" } ret { key: "same" value: "table" } ret { key: "y" value: "sum:z:0" } } })");
    return parseModel(text)->graphs.front().graph.sharedLibrary();
}

Sample loopOver(std::int64_t rows) {
    Sample sample(1, loopLibrary());
    const AttrList types{.types = {DataType::Int32, DataType::Float32, DataType::Float32}};
    const NodeId loop = sample.graph->add(
        {.name = "loop",
         .op = ops::StatelessWhile,
         .inputs = {sample.integer(0).tensor, sample.feed({rows, 5}).tensor, sample.feed({5}).tensor},
         .attrs = AttrMap(
             {{"T", AttrValue::ofList(types)}, {"cond", functionAttr("below3")}, {"body", functionAttr("add_row")}})});
    sample.fetch(addOp(ops::Tanh, {{sample.graph.get(), {loop, 2}}}));
    return sample;
}

} // namespace

class CompilerTest : public QObject {
    Q_OBJECT
private slots:
    void aNormalisationAndASoftmaxAreOneLoop() {
        Sample sample;
        const Symbol x = sample.feed({6, 300});
        const auto mean = [&](Symbol of) {
            return addOp(ops::Mean, {of, sample.integers({-1})}, AttrMap({{"keep_dims", AttrValue::ofBool(true)}}));
        };
        const Symbol spread = addOp(ops::Rsqrt, {mean(addOp(ops::SquaredDifference, {x, mean(x)}))});
        sample.fetch(addOp(ops::Softmax, {addOp(ops::Mul, {addOp(ops::Sub, {x, mean(x)}), spread})}));
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled, 1e-6), "");
        QCOMPARE(compiled.report().kernels.size(), 1U);
        QVERIFY(compiled.report().kernels[0].llvmIr.starts_with("define void"));
        QCOMPARE(compiled.compiler.interpretedNodeCount(), 0U);
    }

    void longRowsAndColumnsAreSummedAccurately() {
        Sample sample;
        const Symbol x = addOp(ops::AddV2, {sample.feed({3, 100'003}), sample.number(10)});
        sample.fetch(addOp(ops::LogSoftmax, {x}));
        sample.fetch(addOp(ops::Mean, {addOp(ops::Transpose, {x, sample.integers({1, 0})}), sample.integers({0})}));
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled, 1e-5), "");
    }

    void largeReductionsInTwoStagesAgreeWithKernels() {
        Sample sample;
        const Symbol x = addOp(ops::Tanh, {sample.feed({3, 29, 31, 37})});
        for (const Dims& axes : {Dims{1, 2}, Dims{0, 1, 2}, Dims{0, 2}, Dims{1, 2, 3}, Dims{0, 1, 2, 3}}) {
            sample.fetch(addOp(ops::Mean, {x, sample.integers(axes)}));
            sample.fetch(addOp(ops::Min, {x, sample.integers(axes)}));
        }
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled, 1e-5), "");
    }

    void transcendentalsAreRightEverywhere_data() {
        QTest::addColumn<void*>("exact");
        const auto row = [](const char* op, double (*exact)(double)) {
            QTest::newRow(op) << reinterpret_cast<void*>(exact);
        };
        row("Exp", std::exp);
        row("Expm1", std::expm1);
        row("Log", std::log);
        row("Log1p", std::log1p);
        row("Tanh", std::tanh);
        row("Erf", std::erf);
        row("Erfc", std::erfc);
        row("Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); });
        row("Softplus", [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); });
    }
    void transcendentalsAreRightEverywhere() {
        QFETCH(void*, exact);
        std::vector<float> points{NAN, INFINITY, -INFINITY, 0.F, -0.F, -1, 88.7F, 88.8F};
        for (float size = 1e-30F; size < 2e38F; size *= 1.07F) {
            points.insert(points.end(), {size, -size});
        }
        Sample sample;
        sample.fetch(
            addOp(OpType(QTest::currentDataTag()),
                  {sample.feed(Tensor::fromLiteral(Literal::ofFloats(Shape::of({std::ssize(points)}), points)))}));
        Compiled compiled(sample);
        const Tensor results = compiled.executable.run(sample.feeds)[0];
        QCOMPARE(compiled.compiler.compiledNodeCount(), 1U);
        for (std::size_t i = 0; i < points.size(); ++i) {
            const auto wanted = static_cast<float>(reinterpret_cast<double (*)(double)>(exact)(points[i]));
            const float got = results.values<float>()[i];
            const bool isClose = std::isfinite(wanted) ? std::abs(got - wanted) <= 1e-5F * std::abs(wanted) + 2e-38F &&
                                                             std::signbit(got) == std::signbit(wanted)
                                                       : got == wanted || (std::isnan(got) && std::isnan(wanted));
            QVERIFY2(isClose, qPrintable(QString("%1 gave %2, not %3").arg(points[i]).arg(got).arg(wanted)));
        }
    }

    void batchNormalisationFoldsIntoWeightsThatFollowTheirVariables() {
        Sample sample;
        const auto filter = std::make_shared<TensorCell>();
        const auto scale = std::make_shared<TensorCell>();
        filter->value = sample.randomTensor({3, 3, 8, 8});
        scale->value = sample.randomTensor({8});
        const auto read = [&](const auto& cell) {
            return addOp(ops::ReadVariableOp, {sample.variable(cell)},
                         AttrMap({{"dtype", typeAttr(DataType::Float32)}}));
        };
        const Symbol x = sample.feed({1, 9, 9, 8});
        Symbol y =
            addOp(ops::Conv2D, {x, read(filter)},
                  AttrMap({{"strides", test::intsAttr({1, 1, 1, 1})}, {"padding", AttrValue::ofString("SAME")}}));
        y = addOp(ops::FusedBatchNormV3,
                  {y, read(scale), sample.weights({8}), sample.weights({8}), addOp(ops::Exp, {sample.weights({8})})},
                  AttrMap({{"is_training", AttrValue::ofBool(false)}}));
        sample.fetch(addOp(ops::Relu, {addOp(ops::AddV2, {y, x})}));
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        QCOMPARE(compiled.steps(), "convolution with scale, bias, residual, relu");

        filter->value = sample.randomTensor({3, 3, 8, 8});
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        scale->value.mutableData<float>()[0] += 1;
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        QCOMPARE(compiled.report().compilations, 1);
    }

    /// Forty layers with these weights have no useful bound, so the plan has to look at values on the way.
    void absorbedOpsKeepWhatIsNotFiniteInAnyStep() {
        Sample sample;
        const AttrMap same({{"strides", test::intsAttr({1, 1, 1, 1})}, {"padding", AttrValue::ofString("SAME")}});
        Symbol x = sample.feed({1, 9, 9, 20});
        for (int block = 0; block < 20; ++block) {
            const auto convolved = [&](Symbol images, std::int64_t side) {
                const Symbol weights = sample.weights({side, side, 20, 20});
                return addOp(ops::Mul, {addOp(ops::Conv2D, {images, weights}, same), sample.number(0.05F)});
            };
            const Symbol inner = addOp(ops::Relu, {convolved(x, block == 0 ? 3 : 1)});
            x = addOp(ops::Relu, {addOp(ops::AddV2, {convolved(inner, 1), x})});
        }
        sample.fetch(x);
        Compiled compiled(sample);
        for (const float value : {1.F, NAN, 2.F, INFINITY, -INFINITY}) {
            sample.feeds[0].mutableData<float>()[0] = value;
            QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
            QCOMPARE(std::isnan(compiled.executable.run(sample.feeds)[0].numberAt(0)), !std::isfinite(value));
        }
        QCOMPARE(compiled.report().kernels.size(), 40U);
    }

    void aSteadyStepAllocatesNoTensor() {
        Sample sample;
        const Symbol hidden = addOp(ops::Tanh, {addOp(ops::MatMul, {sample.feed({32, 64}), sample.weights({64, 48})})});
        sample.fetch(addOp(ops::Softmax, {addOp(ops::MatMul, {hidden, sample.weights({48, 16})})}));
        Compiled compiled(sample);
        const Tensor kept = compiled.executable.run(sample.feeds)[0].clone();
        tensorMemory::resetPeak();
        const std::size_t before = tensorMemory::bytesInUse();
        const Tensor held = compiled.executable.run(sample.feeds)[0];
        QCOMPARE(tensorMemory::peakBytes(), before);

        // A result that the caller still holds is never overwritten.
        compiled.executable.run({sample.randomTensor({32, 64})});
        QVERIFY(std::ranges::equal(held.values<float>(), kept.values<float>()));
    }

    void twoBuffersServeACallerThatHoldsTheLastResult() {
        Sample sample;
        sample.fetch(addOp(ops::Neg, {sample.feed({1000})}));
        Compiled compiled(sample);
        std::vector<Tensor> carried = compiled.executable.run(compiled.executable.run(sample.feeds));
        tensorMemory::resetPeak();
        const std::size_t before = tensorMemory::bytesInUse();
        for (int step = 0; step < 4; ++step) {
            carried = compiled.executable.run(std::move(carried));
        }
        QCOMPARE(tensorMemory::peakBytes(), before);
        QVERIFY(std::ranges::equal(carried[0].values<float>(), sample.feeds[0].values<float>()));
    }

    void aShapeThatAWriteChangesIsNeverTakenForTheOldOne() {
        for (const bool readsFirst : {false, true}) {
            Sample sample;
            const auto cell = std::make_shared<TensorCell>();
            cell->value = sample.randomTensor({1, 4});
            const Symbol handle = sample.variable(cell);
            const Symbol write = addOp(ops::AssignVariableOp, {handle, sample.feed({4, 4})});
            const Symbol asks = addOp(readsFirst ? ops::ReadVariableOp : ops::VariableShape, {handle},
                                      AttrMap({{"dtype", typeAttr(DataType::Float32)}}));
            (*sample.graph)[asks.tensor.node].controlInputs = {write.tensor.node};
            sample.fetch(readsFirst ? addOp(ops::Shape, {addOp(ops::Neg, {asks})}) : asks);
            Compiled compiled(sample);
            if (readsFirst) {
                QVERIFY_THROWS_EXCEPTION(runtime::OpError, compiled.executable.run(sample.feeds));
            } else {
                QVERIFY(compiled.executable.run(sample.feeds)[0].toDims() == (Dims{4, 4}));
            }
        }
    }

    void eachCallOfAFunctionHasTheRandomStreamThatItHasOpByOp() {
        const auto model = parseModel(R"(
            node { name: "nothing" op: "NoOp" }
            library { function {
                signature { name: "both" output_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
                node_def { name: "first" op: "draw" } node_def { name: "second" op: "draw" }
                ret { key: "a" value: "first:y:0" } ret { key: "b" value: "second:y:0" } }
              function {
                signature { name: "draw" output_arg { name: "y" type: DT_FLOAT } is_stateful: true }
                node_def { name: "size" op: "Const" attr { key: "dtype" value { type: DT_INT32 } } attr { key: "value"
                           value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: 4 } } } }
                node_def { name: "noise" op: "RandomUniform" input: "size:output:0"
                           attr { key: "T" value { type: DT_INT32 } } attr { key: "dtype" value { type: DT_FLOAT } } }
                ret { key: "y" value: "noise:output:0" } } })");
        const Project project{.settings = {.entry = {.function = "both"}}};
        const auto compiler = std::make_shared<jit::Compiler>(jit::CompilerOptions{.mode = jit::Mode::Whole});
        const auto compiled = runtime::Session(model, project, {.backend = compiler}).step({});
        const auto opByOp = runtime::Session(model, project).step({});
        for (const std::size_t i : {0U, 1U}) {
            QVERIFY(std::ranges::equal(compiled.at(i).value.values<float>(), opByOp.at(i).value.values<float>()));
        }
    }

    void theCacheIsKeyedByShapesAndConstantsAndIsBounded() {
        Sample sample;
        sample.fetch(addOp(ops::Sum, {sample.feed({2, 3}), sample.feed(Tensor::scalar(0))}));
        Compiled compiled(sample, {.cacheSize = 2});
        const auto compilationsAfter = [&](const Dims& dims, int axis) {
            sample.feeds = {sample.randomTensor(dims), Tensor::scalar(axis)};
            return test::differenceFromOpByOp(sample, compiled).empty() ? compiled.report().compilations : -1;
        };
        QCOMPARE(compilationsAfter({2, 3}, 0), 1);
        QCOMPARE(compilationsAfter({2, 3}, 0), 1);
        QCOMPARE(compilationsAfter({2, 3}, 1), 2);
        QCOMPARE(compilationsAfter({2, 3}, 0), 2);
        QCOMPARE(compilationsAfter({4, 3}, 0), 3);
        QCOMPARE(compilationsAfter({2, 3}, 1), 4);
        QCOMPARE(compiled.report().cacheHits, 2);
    }

    void aLoopRunsInsideTheUnit() {
        const Sample sample = loopOver(3);
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        QCOMPARE(compiled.executable.computeNodeCount(), 0U);
        QCOMPARE(compiled.compiler.compiledNodeCount(), 4U);
        QCOMPARE(compiled.compiler.interpretedNodeCount(), 1U);
        QCOMPARE(compiled.report().compilations, 1);
    }

    void whatALoopLeavesUnchangedIsAWeightThatFollowsItsValue() {
        Sample sample = loopOver(3);
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        QVERIFY(compiled.report().ir.find("kernel of Gather (%weight") != std::string::npos);
        sample.feeds[0] = sample.randomTensor({3, 5});
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        sample.feeds[0].mutableData<float>()[0] += 1;
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        QCOMPARE(compiled.report().compilations, 1);
    }

    void aFailureNamesItsNodeAndStack() {
        const Sample sample = loopOver(2);
        Compiled compiled(sample);
        try {
            compiled.executable.run(sample.feeds);
            QFAIL("the third row does not exist");
        } catch (const runtime::OpError& error) {
            QCOMPARE(error.op(), "Gather");
            QVERIFY(error.stack().back() == (StackFrame{"add_row", "row"}));
            QCOMPARE(error.stack().end()[-2].node, "loop");
        }
        QCOMPARE(compiled.executable.run(loopOver(3).feeds).size(), 1U);
    }

    void aClusterWhoseShapesKeepChangingFallsBack() {
        const auto model = parseModel(R"(
            node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
            node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } }
                   attr { key: "_XlaCompile" value { b: true } } })");
        const auto compiler = std::make_shared<jit::Compiler>(jit::CompilerOptions{});
        runtime::Session session(model, {}, {.backend = compiler});
        for (std::int64_t size = 1; size <= 12; ++size) {
            const Tensor x = Sample().randomTensor({size});
            QCOMPARE(session.step({{session.inputs()[0].name, x}})[0].value.numberAt(size - 1), -x.numberAt(size - 1));
            QCOMPARE(compiler->reports().at(0).fallback.empty(), size <= 10);
            QCOMPARE(compiler->interpretedNodeCount(), size <= 10 ? 0U : 1U);
        }
    }
};
JITSCOPE_TEST(CompilerTest);

} // namespace jitscope

#include "compiler_test.moc"
