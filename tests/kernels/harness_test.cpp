#include "engine/graph/basics/error.h"
#include "engine/kernels/core/cast.h"
#include "tests/kernels/op_device.h"
#include "tests/kernels/op_selection.h"
#include "tests/kernels/tensor_checks.h"
#include "tests/support/test.h"

namespace jitscope::test {

class HarnessTest : public QObject {
    Q_OBJECT

private slots:
    void manifestMatchesTheStartOfAName() {
        const Manifest manifest("# A comment.\n\n  Unary\\.Exp  # With its reason.\n   \n.*_edges$\n");
        QVERIFY(manifest.disables("Unary.Exp"));
        QVERIFY(manifest.disables("Unary.Expm1"));
        QVERIFY(manifest.disables("Binary.Mul_edges"));
        QVERIFY(!manifest.disables("NotUnary.Exp"));
        QVERIFY(!manifest.disables("Binary.Mul"));
    }

    void blankLinesDisableNothing() { QVERIFY(!Manifest("\n \n#\n").disables("Unary.Exp")); }

    void badSettingsAreRefused() {
        QVERIFY_THROWS_EXCEPTION(std::invalid_argument, Manifest("Unary["));
        QVERIFY_THROWS_EXCEPTION(std::invalid_argument, parseTypeList("float32,floot"));
        QVERIFY_THROWS_EXCEPTION(std::invalid_argument, runOnDevice("GPU", opCases().front()));
    }

    void typeListsHaveGroups() {
        namespace types = kernels::types;
        QVERIFY(parseTypeList("integer, bool") == (types::integers | types::boolean));
        QVERIFY(parseTypeList("float") == types::floats);
        QVERIFY(parseTypeList("numeric") == (types::integers | types::floats | types::complexes));
        QVERIFY(parseTypeList("DT_FLOAT") == types::float32);
    }

    void anOpWithoutAKernelIsNotPassedOver() {
        OpCase opCase = *std::ranges::find(opCases(), "Unary.Exp", &OpCase::name);
        opCase.graph.setOp(opCase.expected.front().tensor.node, ops::MatrixLogarithm);
        QVERIFY_THROWS_EXCEPTION(Error, runOnDevice("CPU", opCase));
    }

    void comparisonNoticesEveryKindOfDifference() {
        const auto value = [](double number) { return kernels::scalarOf(DataType::Float32, number); };
        QCOMPARE(differences(value(1), value(1.000001)), "");
        QCOMPARE(differences(value(NAN), value(NAN)), "");
        QCOMPARE(differences(value(1), value(1.5)), "[0] is 1, not 1.5");
        QCOMPARE(differences(value(NAN), value(1)), "[0] is nan, not 1");
        QCOMPARE(differences(value(1), value(INFINITY)), "[0] is 1, not inf");
        QCOMPARE(differences(value(1), value(1).reshaped({1})), "got float32 [], expected float32 [1]");
        QCOMPARE(differences(Tensor::scalar(1000001), Tensor::scalar(1000000)), "[0] is 1000001, not 1000000");
    }
};

JITSCOPE_TEST(HarnessTest);

} // namespace jitscope::test

#include "harness_test.moc"
