#include "engine/graph/basics/error.h"
#include "engine/graph/tensors/tensor.h"
#include "engine/graph/tensors/tensor_memory.h"
#include "tests/support/test.h"

#include <QScopeGuard>

namespace jitscope::test {

class TensorTest : public QObject {
    Q_OBJECT

    using Integers = std::vector<std::int64_t>;

private slots:
    void viewsShareTheBufferUntilOneIsMadeExclusive() {
        const Tensor whole = Tensor::ofIntegers(DataType::Int32, {3, 2}, Integers{1, 2, 3, 4, 5, 6});
        QVERIFY(whole.isExclusive());
        Tensor row = whole.row(1);
        QVERIFY(!whole.isExclusive());
        row.makeExclusive();
        row.mutableData<std::int32_t>()[0] = 9;
        QCOMPARE(row.toIntegers(), (Integers{9, 4}));
        QCOMPARE(whole.rows(1, 2).toIntegers(), (Integers{3, 4, 5, 6}));
    }

    void aLiteralIsSharedButNeverOverwritten() {
        const Literal literal = Literal::ofFloats(Shape::of({8}), std::vector<float>(8, 2));
        const Tensor tensor = Tensor::fromLiteral(literal);
        QCOMPARE(static_cast<const void*>(tensor.bytes()), literal.content.view.data());
        QVERIFY(!tensor.isExclusive());
        QVERIFY(tensor.toLiteral() == literal);
    }

    void theLastStoredElementRepeats() {
        const auto expanded = [](const Integers& stored) {
            return Tensor::fromLiteral(Literal::ofIntegers(DataType::Int16, Shape::of({5}), stored)).toIntegers();
        };
        QCOMPARE(expanded({1, -2}), (Integers{1, -2, -2, -2, -2}));
        QCOMPARE(expanded({}), (Integers{0, 0, 0, 0, 0}));
    }

    void theStampChangesWithWriteAccess() {
        Tensor tensor = Tensor::scalar(1.F);
        const std::uint64_t stamp = tensor.contentStamp();
        QCOMPARE(tensor.reshaped({1}).contentStamp(), stamp);
        QVERIFY(tensor.clone().contentStamp() != stamp);
        *tensor.mutableData<float>() = 2;
        QVERIFY(tensor.contentStamp() != stamp);
    }

    void misuseIsAnError() {
        const Tensor tensor = Tensor::zeros(DataType::Float32, {2, 3});
        QVERIFY_THROWS_EXCEPTION(Error, (void)tensor.data<double>());
        QVERIFY_THROWS_EXCEPTION(Error, (void)tensor.item<float>());
        QVERIFY_THROWS_EXCEPTION(Error, (void)tensor.rows(1, 2));
        QVERIFY_THROWS_EXCEPTION(Error, (void)tensor.reshaped({7}));
        QVERIFY_THROWS_EXCEPTION(Error, (void)tensor.dim(2));
        QVERIFY_THROWS_EXCEPTION(Error, (void)tensor.cell());
        QVERIFY_THROWS_EXCEPTION(Error, Tensor(DataType::Float32, {-1}));
        QVERIFY_THROWS_EXCEPTION(Error, Tensor(DataType::Float32, {0, 1L << 40, 1L << 40}));
        QVERIFY_THROWS_EXCEPTION(Error, Dims::filled(Dims::maxRank + 1, 1));
    }

    void memoryPastTheLimitIsRefused() {
        const auto restore = qScopeGuard([limit = tensorMemory::limit()] { tensorMemory::setLimit(limit); });
        const std::size_t before = tensorMemory::bytesInUse();
        tensorMemory::setLimit(before + 6000);
        {
            const Tensor first(DataType::Float32, {1000});
            QCOMPARE(tensorMemory::bytesInUse(), before + 4000);
            QVERIFY_THROWS_EXCEPTION(Error, Tensor(DataType::Float32, {1000}));
        }
        QCOMPARE(Tensor(DataType::Float32, {1500}).byteCount(), 6000);
        QCOMPARE(tensorMemory::bytesInUse(), before);
    }

    void everyHalfSurvivesARoundTrip() {
        for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
            const float half = Float16{static_cast<std::uint16_t>(bits)}.toFloat();
            const float brain = BFloat16{static_cast<std::uint16_t>(bits)}.toFloat();
            QVERIFY(std::isnan(half) ? std::isnan(Float16::nearest(half).toFloat())
                                     : Float16::nearest(half).bits == bits);
            QVERIFY(std::isnan(brain) ? std::isnan(BFloat16::nearest(brain).toFloat())
                                      : BFloat16::nearest(brain).bits == bits);
        }
    }
};

JITSCOPE_TEST(TensorTest);

} // namespace jitscope::test

#include "tensor_test.moc"
