#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/registry.h"
#include "tests/kernels/tensor_checks.h"
#include "tests/support/test.h"

namespace jitscope::test {
namespace {

using kernels::cast;

/// One kernel that is called several times, as in a session.
class Op {
public:
    Op(const std::string& op, std::vector<Attr> attrs)
        : m_node{.op = OpType(op), .def = findBuiltinOp(op), .attrs = AttrMap(std::move(attrs))},
          m_kernel(kernels::Registry::builtin().create(m_node, Graph().sharedLibrary())) {}

    Tensor operator()(std::vector<Tensor> inputs) {
        std::vector<Tensor> outputs(static_cast<std::size_t>(outputCount(m_node)));
        kernels::Resources resources;
        kernels::Context context{m_node, inputs, outputs, resources, {}};
        m_kernel->compute(context);
        return outputs.front();
    }

    /// float64 takes plain loops where float32 takes oneDNN or vector code, so each checks the other.
    std::string differencesFromFloat64(std::vector<Tensor> inputs, double floor = 1) {
        const Tensor fast = (*this)(inputs);
        for (Tensor& input : inputs) {
            input = isFloating(input.type()) ? cast(input, DataType::Float64) : input;
        }
        return differences(fast, cast((*this)(inputs), DataType::Float32), 1, floor);
    }

private:
    Node m_node;
    std::unique_ptr<kernels::Kernel> m_kernel;
};

Attr ints(const char* name, std::vector<std::int64_t> values) {
    return {name, AttrValue::ofList({.ints = std::move(values)})};
}

Tensor vectorOf(const Dims& dims) { return Tensor::ofIntegers(DataType::Int64, {dims.rank()}, dims); }

/// Where the element at `index` of `dims` lies in a tensor that is broadcast to `dims`.
std::int64_t sourceIndex(std::int64_t index, const Dims& dims, const Dims& source) {
    std::int64_t result = 0;
    std::int64_t step = 1;
    for (int axis = dims.rank() - 1; axis >= 0; index /= dims[axis], step *= source[axis], --axis) {
        result += index % dims[axis] % source[axis] * step;
    }
    return result;
}

} // namespace

/// The stored cases are small. These sizes reach the tiles, the threads and the vector tails.
class LargeTensorsTest : public QObject {
    Q_OBJECT

    std::mt19937 m_random;

    std::int64_t between(std::int64_t low, std::int64_t high) { return randomBetween(m_random, low, high); }
    Tensor floats(const Dims& dims) { return randomTensor(m_random, DataType::Float32, dims); }

    Dims someDims() {
        constexpr std::array<std::int64_t, 10> sizes{1, 2, 3, 7, 17, 50, 130, 300, 1100, 5000};
        while (true) {
            Dims dims;
            for (std::int64_t rank = between(1, 4); rank > 0; --rank) {
                dims.append(sizes.at(between(0, sizes.size() - 1)));
            }
            if (dims.count() <= 70000) {
                return dims;
            }
        }
    }

    Dims withSomeOnes(Dims dims) {
        for (int axis = 0; axis < dims.rank(); ++axis) {
            dims[axis] = between(0, 2) == 0 ? 1 : dims[axis];
        }
        return dims;
    }

private slots:
    void init() { m_random.seed(7); }

    void broadcastingPairsTheRightElements() {
        for (int round = 0; round < 150; ++round) {
            const Dims dims = someDims();
            const Tensor a = floats(withSomeOnes(dims));
            const Tensor b = floats(withSomeOnes(dims));
            Tensor expected(DataType::Float32, kernels::broadcastDims(a.dims(), b.dims()));
            for (std::int64_t i = 0; i < expected.size(); ++i) {
                expected.mutableData<float>()[i] = a.data<float>()[sourceIndex(i, expected.dims(), a.dims())] -
                                                   b.data<float>()[sourceIndex(i, expected.dims(), b.dims())];
            }
            const DataType type = round % 3 == 0 ? DataType::Float64 : DataType::Float32;
            const Tensor actual = kernels::binary(kernels::BinaryOp::Sub, cast(a.clone(), type), cast(b.clone(), type));
            QCOMPARE(differences(actual, cast(expected, type), 0), "");
        }
    }

    void reductionsCoverEveryElementOnce() {
        for (int round = 0; round < 100; ++round) {
            const Tensor x = floats(someDims());
            const Dims kept = withSomeOnes(x.dims());
            Dims axes;
            for (int axis = 0; axis < x.rank(); ++axis) {
                axes = kept[axis] == 1 ? axes + Dims{axis} : axes;
            }
            Tensor sums = Tensor::zeros(DataType::Float32, kept);
            Tensor maxima = kernels::broadcastTo(Tensor::scalar(-9.F), kept);
            for (std::int64_t i = 0; i < x.size(); ++i) {
                const std::int64_t at = sourceIndex(i, x.dims(), kept);
                sums.mutableData<float>()[at] += x.data<float>()[i];
                maxima.mutableData<float>()[at] = std::max(maxima.data<float>()[at], x.data<float>()[i]);
            }
            QCOMPARE(differences(kernels::reduce(kernels::Reduction::Sum, x, axes, true), sums, 0), "");
            QCOMPARE(differences(kernels::reduce(kernels::Reduction::Max, x, axes, true), maxima, 0), "");
        }
    }

    void aLongSumStaysAccurate() {
        const Tensor tenths = kernels::broadcastTo(Tensor::scalar(0.1F), {4000000});
        QCOMPARE(differences(kernels::reduce(kernels::Reduction::Sum, tenths, {0}), Tensor::scalar(400000.F)), "");
    }

    void transposesMoveEveryElement() {
        for (int round = 0; round < 60; ++round) {
            const Tensor x = floats(someDims());
            Dims order;
            for (int axis = 0; axis < x.rank(); ++axis) {
                order.insert(static_cast<int>(between(0, axis)), axis);
            }
            const Tensor actual = kernels::transpose(x, order);
            const Dims strides = x.dims().strides();
            Tensor expected(x.type(), actual.dims());
            for (std::int64_t i = 0; i < x.size(); ++i) {
                std::int64_t source = 0;
                std::int64_t rest = i;
                for (int axis = x.rank() - 1; axis >= 0; rest /= actual.dim(axis), --axis) {
                    source += rest % actual.dim(axis) * strides[static_cast<int>(order[axis])];
                }
                expected.mutableData<float>()[i] = x.data<float>()[source];
            }
            QCOMPARE(differences(actual, expected, 0), "");
        }
    }

    void vectorFunctionsKeepTheirRelativePrecision() {
        Tensor x(DataType::Float32, {20001});
        for (float& value : x.mutableValues<float>()) {
            value =
                std::ldexp(static_cast<float>(between(-1000000, 1000000)) / 1e6F, static_cast<int>(between(-20, 7)));
        }
        for (const char* op : {"Exp", "Log", "Log1p", "Tanh", "Erf", "Erfc", "Sigmoid", "Elu", "Selu", "Softplus",
                               "Rsqrt", "Rint", "Floor", "Sin", "Cos"}) {
            QCOMPARE(concat(op, Op(op, {}).differencesFromFloat64({x}, 1e-30)), op);
        }
    }

    void softmaxTakesRowsOfAnyLength() {
        for (const std::int64_t length : {1, 31, 32, 100, 9000}) {
            QCOMPARE(Op("Softmax", {}).differencesFromFloat64({floats({7, length})}, 0), "");
            QCOMPARE(Op("LogSoftmax", {}).differencesFromFloat64({floats({7, length})}), "");
        }
    }

    void productsAgreeWithPlainLoops() {
        for (int round = 0; round < 24; ++round) {
            const bool swapsA = round % 4 == 0;
            const bool swapsB = round % 3 == 0;
            const std::int64_t rows = between(1, 90);
            const std::int64_t depth = between(1, 200);
            const std::int64_t columns = between(1, 90);
            const Tensor a = floats(Dims{between(1, 3)} + (swapsA ? Dims{depth, rows} : Dims{rows, depth}));
            const Tensor b =
                floats(Dims{round % 2 == 0 ? 1 : a.dim(0)} + (swapsB ? Dims{columns, depth} : Dims{depth, columns}));
            const auto product = [&](DataType type) {
                Op op("BatchMatMulV2", {{"T", AttrValue::ofType(type)},
                                        {"adj_x", AttrValue::ofBool(swapsA)},
                                        {"adj_y", AttrValue::ofBool(swapsB)}});
                return cast(op({cast(a, type), cast(b, type)}), DataType::Float32);
            };
            QCOMPARE(differences(product(DataType::Float32), product(DataType::Float64)), "");
        }
    }

    void convolutionsAndPoolsAgreeWithPlainLoops() {
        for (int round = 0; round < 24; ++round) {
            const std::int64_t groups = std::array<std::int64_t, 4>{1, 1, 2, 24}.at(round % 4);
            const Dims filter{between(1, 4), between(1, 4), groups > 2 ? 1 : between(1, 20),
                              groups * (groups > 2 ? between(1, 2) : between(1, 40))};
            const Tensor x = floats({between(1, 2), between(7, 15), between(7, 15), groups * filter[2]});
            const Tensor weights = floats(filter);
            const std::vector<Attr> attrs{ints("strides", {1, between(1, 3), between(1, 3), 1}),
                                          ints("dilations", {1, between(1, 2), between(1, 2), 1}),
                                          ints("ksize", {1, filter[0], filter[1], 1}),
                                          {"padding", AttrValue::ofString(round % 3 == 0 ? "VALID" : "SAME")}};
            Op forward("Conv2D", attrs);
            QCOMPARE(forward.differencesFromFloat64({x, weights}), "");
            const Tensor gradient = floats(forward({x, weights}).dims());
            QCOMPARE(Op("Conv2DBackpropInput", attrs).differencesFromFloat64({vectorOf(x.dims()), weights, gradient}),
                     "");
            QCOMPARE(Op("Conv2DBackpropFilter", attrs).differencesFromFloat64({x, vectorOf(filter), gradient}), "");
            QCOMPARE(Op("MaxPool", attrs).differencesFromFloat64({x}), "");
            QCOMPARE(Op("AvgPool", attrs).differencesFromFloat64({x}), "");
            const Tensor pooled = Op("MaxPool", attrs)({x});
            QCOMPARE(Op("MaxPoolGrad", attrs).differencesFromFloat64({x, pooled, pooled}), "");
            QCOMPARE(Op("AvgPoolGrad", attrs).differencesFromFloat64({vectorOf(x.dims()), pooled}), "");
        }
    }

    void stridedPointwiseFilterGradientsStayInTheirMemory() {
        for (const std::int64_t channels : {1, 3, 8, 16, 20}) {
            Op op("Conv2DBackpropFilter", {ints("strides", {1, 2, 2, 1}), {"padding", AttrValue::ofString("VALID")}});
            const std::vector inputs{floats({2, 14, 14, channels}), vectorOf({1, 1, channels, 5}),
                                     floats({2, 7, 7, 5})};
            QCOMPARE(op.differencesFromFloat64(inputs), "");
        }
    }

    void packedWeightsFollowTheirTensor() {
        Op product("MatMul", {});
        const Tensor x = floats({8, 32});
        Tensor weights = floats({32, 32});
        const Tensor before = product({x, weights});
        weights = kernels::unary(kernels::UnaryOp::Neg, std::move(weights));
        QCOMPARE(differences(product({x, weights}), kernels::unary(kernels::UnaryOp::Neg, before)), "");
        QCOMPARE(product.differencesFromFloat64({floats({40, 32}), weights}), "");
    }

    void aLongKernelCanBeCancelled() {
        const std::stop_source source;
        const Job job{.stop = source.get_token()};
        const kernels::CancellationScope scope(job);
        const Tensor x = floats({200000});
        source.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, kernels::unary(kernels::UnaryOp::Exp, x));
    }
};

JITSCOPE_TEST(LargeTensorsTest);

} // namespace jitscope::test

#include "large_tensors_test.moc"
