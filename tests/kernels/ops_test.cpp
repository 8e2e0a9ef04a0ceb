#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "tests/kernels/op_device.h"
#include "tests/kernels/op_selection.h"
#include "tests/kernels/tensor_checks.h"
#include "tests/support/test.h"

namespace jitscope::test {

/// The op suite. JITSCOPE_OPS_DEVICE, JITSCOPE_OPS_TYPES and JITSCOPE_OPS_MANIFEST choose what runs; see docs/ops.md.
class OpsTest : public QObject {
    Q_OBJECT

    const std::string m_device = qEnvironmentVariable("JITSCOPE_OPS_DEVICE", "CPU").toStdString();
    Manifest m_manifest{""};
    Manifest m_unspecified{""};
    std::shared_ptr<const void> m_code;

    static QString nameOf(const OpCase& opCase, const OpCase::Variant& variant) {
        return QString::fromStdString(concat(opCase.name, ' ', typeName(opCase.type), ' ', variant.name));
    }

    std::string problemsOfOneRun(const OpCase& opCase) {
        DeviceRun run;
        try {
            run = runOnDevice(m_device, opCase);
        } catch (const Error& error) {
            const std::string message = error.what();
            return opCase.failure && message.find(*opCase.failure) != std::string::npos ? "" : message;
        } catch (const std::exception& unexpected) {
            return concat("unexpected exception: ", unexpected.what());
        }
        m_code = run.code;
        if (opCase.failure) {
            return concat("did not fail with: ", *opCase.failure);
        }
        std::string problems;
        for (std::size_t i = 0; i < opCase.expected.size(); ++i) {
            const std::string found = differences(run.results[i], Tensor::fromLiteral(opCase.expected[i].literal),
                                                  opCase.slack, opCase.floor);
            problems += found.empty() ? "" : concat("result ", i, ": ", found, ". ");
        }
        return problems;
    }

    /// The compiler packs weights, and lets a convolution absorb its neighbours, only where it knows them.
    std::string problemsOf(const OpCase& opCase) {
        const auto hasWeights = [](const Node& node) {
            return node.is(traits::contraction) || node.is(traits::batchNorm) || node.is(traits::matrixProduct) ||
                   node.op == ops::Einsum;
        };
        std::string problems = problemsOfOneRun(opCase);
        if (problems.empty() && m_device != "CPU" && opCase.type == DataType::Float32 &&
            std::ranges::any_of(opCase.graph, hasWeights)) {
            problems = problemsOfOneRun(opCase.withConstantsFrom(1));
            return problems.empty() ? "" : "with constant weights, " + problems;
        }
        return problems;
    }

private slots:
    void initTestCase() {
        const QString given = qEnvironmentVariable("JITSCOPE_OPS_MANIFEST");
        m_manifest = Manifest::read(given.isEmpty() ? std::filesystem::path(m_device + ".txt")
                                                    : std::filesystem::absolute(given.toStdString()));
        m_unspecified = Manifest::read("non_finite.txt");
    }

    void cleanupTestCase() { m_code.reset(); }

    void everyLineOfAManifestDisablesSomething() {
        QStringList cases;
        QStringList variants;
        for (const OpCase& opCase : opCases()) {
            cases.append(QString::fromStdString(opCase.name));
            for (const OpCase::Variant& variant : *opCase.variants) {
                variants.append(nameOf(opCase, variant));
            }
        }
        QCOMPARE(m_manifest.unusedLines(cases), "");
        QCOMPARE(m_unspecified.unusedLines(variants), "");
    }

    void givesTensorFlowsResults_data() {
        QTest::addColumn<std::size_t>("index");
        const kernels::TypeSet types = parseTypeList(qEnvironmentVariable("JITSCOPE_OPS_TYPES", "all"));
        std::size_t rows = 0;
        for (std::size_t i = 0; i < opCases().size(); ++i) {
            const OpCase& opCase = opCases()[i];
            if (types.contains(opCase.type) && !m_manifest.disables(opCase.name.c_str())) {
                QTest::newRow(concat(opCase.name, ' ', typeName(opCase.type)).c_str()) << i;
                ++rows;
            }
        }
        QVERIFY(rows > 0);
    }

    void givesTensorFlowsResults() {
        QFETCH(const std::size_t, index);
        const OpCase& opCase = opCases()[index];
        std::string problems = problemsOf(opCase);
        for (const OpCase::Variant& variant : *opCase.variants) {
            const std::string found =
                m_unspecified.disables(nameOf(opCase, variant)) ? "" : problemsOf(opCase.changedTo(variant));
            problems += found.empty() ? "" : concat("\n    ", variant.name, ": ", found);
        }
        QVERIFY2(problems.empty(), problems.c_str());
    }
};

JITSCOPE_TEST(OpsTest);

} // namespace jitscope::test

#include "ops_test.moc"
