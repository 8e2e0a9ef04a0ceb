#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/gemm/convolution.h"
#include "engine/kernels/nn/convolver.h"
#include "tests/jit/jit_support.h"
#include "tests/support/test.h"

#include <cmath>
#include <set>

namespace jitscope {
namespace {

using test::addOp;
using test::Compiled;
using test::Sample;
using test::Symbol;

/// Scaled so that a sum of `terms` products stays near 1.
Symbol factor(Sample& sample, const Dims& dims, std::int64_t terms, bool isKnown) {
    const Tensor values = kernels::binary(kernels::BinaryOp::Div, sample.randomTensor(dims), std::sqrt(terms));
    return isKnown ? sample.constant(values) : sample.feed(values);
}

AttrMap sliding(std::int64_t stride, const char* padding, std::int64_t dilation = 1) {
    return AttrMap({{"strides", test::intsAttr({1, stride, stride, 1})},
                    {"dilations", test::intsAttr({1, dilation, dilation, 1})},
                    {"padding", AttrValue::ofString(padding)}});
}

/// Also with a value that is not finite in each feed, and then once more without.
std::string differenceForAnyValues(Sample& sample) {
    Compiled compiled(sample);
    std::string found = test::differenceFromOpByOp(sample, compiled);
    for (Tensor& feed : sample.feeds) {
        const std::int64_t place = static_cast<std::int64_t>(sample.random()) % feed.size();
        for (const float value : {NAN, INFINITY, 0.5F}) {
            feed.mutableData<float>()[place] = value;
            found += found.empty() ? test::differenceFromOpByOp(sample, compiled) : "";
        }
    }
    return found;
}

} // namespace

/// The sizes cross the edges of tiles, panels and blocks.
class ProductsTest : public QObject {
    Q_OBJECT
private slots:
    void matricesOfAnySizeAgreeWithKernels() {
        for (unsigned seed = 1; seed <= 60; ++seed) {
            Sample sample(seed);
            const auto size = [&] {
                return std::array<std::int64_t, 10>{1, 5, 8, 13, 24, 48, 64, 151, 290, 530}[sample.random() % 10];
            };
            const Dims sizes{size(), size(), size()};
            const bool turnsA = seed % 3 == 0;
            const bool turnsB = seed % 4 < 2;
            const Symbol a = sample.feed(turnsA ? Dims{sizes[1], sizes[0]} : Dims{sizes[0], sizes[1]});
            const Symbol b =
                factor(sample, turnsB ? Dims{sizes[2], sizes[1]} : Dims{sizes[1], sizes[2]}, sizes[1], seed % 2 == 0);
            const Symbol product = addOp(
                ops::MatMul, {a, b},
                AttrMap({{"transpose_a", AttrValue::ofBool(turnsA)}, {"transpose_b", AttrValue::ofBool(turnsB)}}));
            const Symbol biased = addOp(ops::BiasAdd, {product, sample.weights({sizes[2]})});
            sample.fetch(addOp(ops::Relu6, {addOp(ops::AddV2, {biased, sample.feed({sizes[0], sizes[2]})})}));
            const std::string difference = differenceForAnyValues(sample);
            QVERIFY2(difference.empty(), concat("seed ", seed, ": ", difference).c_str());
        }
    }

    void eachMethodOfConvolutionAgreesWithKernels() {
        std::set<int> tileSides;
        for (const Dims& images : {Dims{1, 2, 3, 32}, Dims{1, 7, 6, 128}, Dims{3, 41, 30, 48}, Dims{1, 9, 10, 256}}) {
            for (const bool isKnown : {false, true}) {
                Sample sample;
                const std::int64_t channels = images.back();
                const Symbol x = sample.feed(images);
                const Symbol y =
                    addOp(ops::Conv2D, {x, factor(sample, {3, 3, channels, channels}, 9 * channels, isKnown)},
                          sliding(1, "SAME"));
                sample.fetch(
                    addOp(ops::Relu, {addOp(ops::AddV2, {addOp(ops::Mul, {y, sample.weights({channels})}), x})}));
                const Symbol gradient = factor(sample, images, images.count() / channels, false);
                sample.fetch(addOp(ops::Conv2DBackpropFilter,
                                   {x, sample.integers({3, 3, channels, channels}), gradient}, sliding(1, "SAME")));
                QCOMPARE(differenceForAnyValues(sample), "");
                const auto window =
                    geometry::Window::of((*sample.graph)[y.tensor.node], images, {3, 3}, {1, 1, 1, 1}, {});
                tileSides.insert(kernels::gemm::Convolution(window, channels, isKnown).tileSide());
            }
        }
        QVERIFY(tileSides == std::set({1, 2, 4}));
    }

    void convolutionsAndTheirGradientsAgreeWithKernels() {
        for (unsigned seed = 1; seed <= 40; ++seed) {
            Sample sample(seed);
            const auto pick = [&](std::int64_t count) { return static_cast<std::int64_t>(sample.random()) % count; };
            const Dims images{1 + pick(2), 9 + pick(9), 9 + pick(9), std::array{3, 16, 32}[pick(3)]};
            const Dims filter{1 + pick(4), 1 + pick(4), images.back(), std::array{5, 16, 32}[pick(3)]};
            const AttrMap attrs = sliding(1 + pick(3), pick(2) == 0 ? "SAME" : "VALID", seed % 5 == 0 ? 2 : 1);
            const Symbol x = sample.feed(images);
            const Symbol weights = factor(sample, filter, filter.slice(0, 3).count(), seed % 2 == 0);
            const Symbol y = addOp(ops::Conv2D, {x, weights}, attrs);
            const Node& node = (*sample.graph)[y.tensor.node];
            const auto window =
                geometry::Window::of(node, images, filter.slice(0, 2), Dims(attrs["strides"].asList().ints),
                                     Dims(attrs["dilations"].asList().ints));
            const Symbol gradient = factor(sample, window.outputDims(filter.back()), 100, false);
            sample.fetch(y);
            sample.fetch(addOp(ops::Conv2DBackpropInput, {sample.integers(images), weights, gradient}, attrs));
            sample.fetch(addOp(ops::Conv2DBackpropFilter, {x, sample.integers(filter), gradient}, attrs));
            const std::string difference = differenceForAnyValues(sample);
            QVERIFY2(difference.empty(), concat("seed ", seed, ": ", difference).c_str());
        }
    }

    /// On images that are all positive, as they are after a ReLU, since those round the worst.
    void winogradsAlgorithmStaysNearTheExactResult() {
        Sample sample;
        const Dims images{1, 32, 32, 256};
        const Tensor x = kernels::unary(kernels::UnaryOp::Abs, sample.randomTensor(images));
        const Tensor filter = sample.randomTensor({3, 3, 256, 32});
        const Symbol y = addOp(ops::Conv2D, {sample.feed(x), sample.constant(filter)}, sliding(1, "SAME"));
        sample.fetch(y);
        const auto window = geometry::Window::of((*sample.graph)[y.tensor.node], images, {3, 3}, {1, 1, 1, 1}, {});
        QCOMPARE(kernels::gemm::Convolution(window, 32, true).tileSide(), 4);
        const Tensor exact = kernels::Convolver().forward(window, kernels::cast(x, DataType::Float64),
                                                          {.weights = kernels::cast(filter, DataType::Float64)});
        const Tensor ours = Compiled(sample).executable.run(sample.feeds).at(0);
        const Tensor error = kernels::binary(kernels::BinaryOp::Sub, kernels::cast(exact, DataType::Float32), ours);
        const double share =
            kernels::largestMagnitude(error.values<float>()) / kernels::largestMagnitude(ours.values<float>());
        QVERIFY2(share < 1e-5, concat(share).c_str());
    }

    void aSumOverABatchOfProductsIsOneProduct() {
        Sample sample;
        const Symbol products = addOp(ops::BatchMatMulV2, {sample.feed({3, 10, 20}), sample.feed({3, 10, 9})},
                                      AttrMap({{"adj_x", AttrValue::ofBool(true)}}));
        sample.fetch(addOp(ops::Sum, {products, sample.integers({0})}));
        Compiled compiled(sample);
        QCOMPARE(test::differenceFromOpByOp(sample, compiled), "");
        QCOMPARE(compiled.steps(), "product");
    }

    void productsWithTheSameWeightsKeepTheirOwnScales() {
        Sample sample;
        const Symbol weights = factor(sample, {40, 40}, 40, true);
        Symbol x = sample.feed({7, 40});
        for (const float scale : {1.F, 0.5F, 1.F, -2.F}) {
            x = addOp(ops::Tanh, {addOp(ops::Mul, {addOp(ops::MatMul, {x, weights}), sample.number(scale)})});
        }
        sample.fetch(x);
        QCOMPARE(differenceForAnyValues(sample), "");
    }
};
JITSCOPE_TEST(ProductsTest);

} // namespace jitscope

#include "products_test.moc"
