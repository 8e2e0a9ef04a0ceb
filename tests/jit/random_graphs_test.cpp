#include "engine/graph/basics/text.h"
#include "tests/jit/jit_support.h"
#include "tests/support/test.h"

namespace jitscope {
namespace {

using test::addOp;
using test::intsAttr;
using test::Symbol;

/// Grows a graph of float ops whose values stay moderate, so that rounding cannot grow into a difference.
class RandomGraph {
public:
    explicit RandomGraph(unsigned seed) : sample(seed), m_type(seed % 5 == 0 ? DataType::Float64 : DataType::Float32) {
        Dims dims;
        for (std::int64_t rank = 1 + pick(4); dims.rank() < rank;) {
            dims.append(oneOf<std::int64_t>({1, 2, 3, 5, 8, dims.count() < 30 ? 16 : 4, dims.count() < 30 ? 37 : 2}));
        }
        m_values.push_back({sample.feed(dims, m_type), dims});
        for (std::int64_t count = 4 + pick(14); count > 0; --count) {
            const Known x =
                pick(3) > 0 ? m_values.back() : m_values[static_cast<std::size_t>(pick(std::ssize(m_values)))];
            const std::array makers{&RandomGraph::unary,  &RandomGraph::binary, &RandomGraph::binary,
                                    &RandomGraph::reduce, &RandomGraph::reduce, &RandomGraph::move,
                                    &RandomGraph::join,   &RandomGraph::product};
            m_values.push_back((this->*makers[static_cast<std::size_t>(pick(std::ssize(makers)))])(x));
            if (count == 1 || pick(6) == 0) {
                sample.fetch(m_values.back().symbol);
            }
        }
    }

    test::Sample sample;

private:
    struct Known {
        Symbol symbol;
        Dims dims;
    };

    std::int64_t pick(std::int64_t count) { return static_cast<std::int64_t>(sample.random() % count); }
    template <typename T> T oneOf(std::initializer_list<T> choices) {
        return choices.begin()[pick(std::ssize(choices))];
    }
    int anAxis(const Known& x) { return static_cast<int>(pick(x.dims.rank())); }
    Symbol fresh(const Dims& dims) {
        return pick(2) == 0 ? sample.feed(dims, m_type) : sample.constant(sample.randomTensor(dims, m_type));
    }

    Known unary(const Known& x) {
        return {addOp(oneOf({ops::Tanh, ops::Sigmoid, ops::Relu, ops::Relu6, ops::Neg, ops::Abs, ops::Erf, ops::Erfc,
                             ops::Softplus, ops::Elu, ops::Softsign, ops::LeakyRelu, ops::Softmax, ops::LogSoftmax,
                             ops::StopGradient}),
                      {x.symbol}),
                x.dims};
    }

    Known binary(const Known& x) {
        Known other{.dims = x.dims.slice(anAxis(x))};
        other.dims[anAxis(other)] = 1;
        other.dims = pick(2) == 0 ? other.dims : x.dims;
        other.symbol = fresh(other.dims);
        Dims dims = x.dims;
        for (const Known& earlier : m_values) {
            const auto fits = [](auto a, auto b) { return a == b || a == 1; };
            if (pick(2) == 0 && std::ranges::equal(x.dims, earlier.dims, fits)) {
                other = earlier;
                dims = earlier.dims;
            }
        }
        if (pick(6) == 0) {
            const Symbol condition = addOp(ops::Less, {fresh(dims), fresh({})});
            return {addOp(ops::SelectV2, {condition, x.symbol, other.symbol}), dims};
        }
        return {addOp(oneOf({ops::AddV2, ops::Sub, ops::Mul, ops::Maximum, ops::Minimum}), {other.symbol, x.symbol}),
                dims};
    }

    Known reduce(const Known& x) {
        Dims axes;
        Dims dims = x.dims;
        for (int axis = 0; axis < dims.rank(); ++axis) {
            if (pick(axis + 1 == dims.rank() ? 4 : 2) > 0) {
                axes.append(axis);
                dims[axis] = 1;
            }
        }
        const AttrMap attrs({{"keep_dims", AttrValue::ofBool(true)}});
        return {addOp(oneOf({ops::Mean, ops::Mean, ops::Max, ops::Min}), {x.symbol, sample.integers(axes)}, attrs),
                dims};
    }

    Known move(const Known& x) {
        const int axis = anAxis(x);
        const Dims zeros = Dims::filled(x.dims.rank(), 0);
        switch (pick(4)) {
        case 0: {
            Dims order = Dims{axis};
            Dims dims = Dims{x.dims[axis]};
            for (int other = x.dims.rank() - 1; other >= 0; --other) {
                if (other != axis) {
                    order.append(other);
                    dims.append(x.dims[other]);
                }
            }
            return {addOp(ops::Transpose, {x.symbol, sample.integers(order)}), dims};
        }
        case 1: {
            const Dims dims{x.dims.slice(0, axis).count(), x.dims.slice(axis).count()};
            return {addOp(ops::Reshape, {x.symbol, sample.integers(dims)}), dims};
        }
        case 2:
            return {addOp(ops::ReverseV2, {x.symbol, sample.integers({axis})}), x.dims};
        default: {
            const std::int64_t first = pick(x.dims[axis]);
            const Symbol steps = sample.integers(Dims::filled(x.dims.rank(), 1).with(axis, 2));
            return {addOp(ops::StridedSlice,
                          {x.symbol, sample.integers(zeros.with(axis, first)), sample.integers(x.dims), steps}),
                    x.dims.with(axis, (x.dims[axis] - first + 1) / 2)};
        }
        }
    }

    Known join(const Known& x) {
        const int axis = anAxis(x);
        if (x.dims.count() > 5000) {
            return unary(x);
        }
        if (pick(2) == 0) {
            return {addOp(ops::Tile, {x.symbol, sample.integers(Dims::filled(x.dims.rank(), 1).with(axis, 2))}),
                    x.dims.with(axis, 2 * x.dims[axis])};
        }
        const AttrMap attrs({{"N", AttrValue::ofInt(2)}});
        return {addOp(ops::ConcatV2, {fresh(x.dims.with(axis, 3)), x.symbol, sample.integer(axis)}, attrs),
                x.dims.with(axis, x.dims[axis] + 3)};
    }

    Known product(const Known& x) {
        if (x.dims.rank() < 2 || x.dims.back() > 100) {
            return binary(x);
        }
        const std::int64_t columns = 1 + pick(20);
        const bool turns = pick(2) == 0;
        const Symbol factor = fresh(turns ? Dims{columns, x.dims.back()} : Dims{x.dims.back(), columns});
        const Symbol result = addOp(ops::BatchMatMulV2, {addOp(ops::Tanh, {x.symbol}), factor},
                                    AttrMap({{"adj_y", AttrValue::ofBool(turns)}}));
        return {result, x.dims.with(x.dims.rank() - 1, columns)};
    }

    DataType m_type;
    std::vector<Known> m_values;
};

/// Convolutions and pools with what usually follows them, on sizes that make oneDNN choose different layouts.
test::Sample randomNetwork(unsigned seed) {
    test::Sample sample(seed);
    const auto pick = [&](std::int64_t count) { return static_cast<std::int64_t>(sample.random() % count); };
    std::int64_t channels = std::array{3, 8, 16, 20}[pick(4)];
    Symbol x = sample.feed({1 + pick(2), 17, 14, channels});
    const auto window = [&](std::int64_t stride, const char* padding) {
        return AttrMap({{"strides", intsAttr({1, stride, stride, 1})},
                        {"padding", AttrValue::ofString(padding)},
                        {"ksize", intsAttr({1, 3, 3, 1})}});
    };
    for (int layer = 0; layer < 4; ++layer) {
        const Symbol input = x;
        const std::int64_t kind = pick(5);
        const std::int64_t depth = kind == 0 ? 8 * (1 + pick(4)) : channels;
        const bool pads = pick(3) == 0;
        if (pads) {
            x = addOp(ops::Pad,
                      {x, sample.constant(Tensor::ofIntegers(DataType::Int32, {4, 2},
                                                             std::array<std::int64_t, 8>{0, 0, 1, 1, 2, 0, 0, 0}))});
        }
        const std::int64_t side = !pads && pick(2) == 0 ? 1 : 3;
        const AttrMap attrs = window(kind == 0 ? 2 : 1, pads ? "VALID" : "SAME");
        x = kind == 1   ? addOp(ops::DepthwiseConv2dNative, {x, sample.weights({3, 3, channels, 1})}, attrs)
            : kind == 2 ? addOp(pick(2) == 0 ? ops::MaxPool : ops::AvgPool, {x}, attrs)
                        : addOp(ops::Conv2D, {x, sample.weights({side, side, channels, depth})}, attrs);
        x = addOp(ops::Sub, {addOp(ops::Mul, {sample.weights({depth}), addOp(ops::Mul, {x, sample.number(0.1F)})}),
                             sample.weights({depth})});
        x = kind > 0 && pick(2) == 0 ? addOp(ops::AddV2, {input, x}) : x;
        x = addOp(std::array{ops::Relu, ops::Relu6, ops::Identity, ops::Tanh}[pick(4)], {x});
        channels = depth;
        if (layer == 3 || pick(5) == 0) {
            sample.fetch(x);
        }
    }
    return sample;
}

} // namespace

class RandomGraphsTest : public QObject {
    Q_OBJECT
private slots:
    void compiledCodeAgreesWithKernels() {
        for (unsigned seed = 1; seed <= count(120); ++seed) {
            verify(RandomGraph(seed).sample, seed);
        }
    }

    void compiledNetworksAgreeWithKernels() {
        for (unsigned seed = 1; seed <= count(20); ++seed) {
            verify(randomNetwork(seed), seed);
        }
    }

private:
    /// JITSCOPE_TEST_ROUNDS multiplies the number of graphs.
    static unsigned count(unsigned usual) {
        return usual * std::max(qEnvironmentVariableIntValue("JITSCOPE_TEST_ROUNDS"), 1);
    }

    static void verify(const test::Sample& sample, unsigned seed) {
        test::Compiled compiled(sample);
        // The second run reuses the buffers of the first.
        for (int run = 0; run < 2; ++run) {
            const std::string difference = test::differenceFromOpByOp(sample, compiled);
            QVERIFY2(difference.empty(), concat("seed ", seed, ": ", difference).c_str());
        }
    }
};
JITSCOPE_TEST(RandomGraphsTest);

} // namespace jitscope

#include "random_graphs_test.moc"
