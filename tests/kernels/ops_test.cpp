#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "tests/kernels/op_device.h"
#include "tests/kernels/op_selection.h"
#include "tests/kernels/tensor_checks.h"
#include "tests/support/test.h"

#include <QFile>

namespace jitscope::test {

/// The op suite. JITSCOPE_OPS_DEVICE, JITSCOPE_OPS_TYPES and JITSCOPE_OPS_MANIFEST choose what runs; see docs/ops.md.
class OpsTest : public QObject {
    Q_OBJECT

    const std::string m_device = qEnvironmentVariable("JITSCOPE_OPS_DEVICE", "CPU").toStdString();
    Manifest m_manifest{""};

    [[nodiscard]] std::string problemsOf(const OpCase& opCase) const {
        std::vector<Tensor> results;
        try {
            results = runOnDevice(m_device, opCase);
        } catch (const Error& error) {
            const std::string message = error.what();
            return !opCase.failure.empty() && message.find(opCase.failure) != std::string::npos ? "" : message;
        } catch (const std::exception& unexpected) {
            return concat("unexpected exception: ", unexpected.what());
        }
        std::string problems = opCase.failure.empty() ? "" : concat("did not fail with: ", opCase.failure);
        for (std::size_t i = 0; i < opCase.expected.size(); ++i) {
            const std::string found =
                differences(results[i], Tensor::fromLiteral(opCase.expected[i].literal), opCase.slack, opCase.floor);
            problems += found.empty() ? "" : concat("result ", i, ": ", found, ". ");
        }
        return problems;
    }

private slots:
    void initTestCase() {
        const std::string usual = sourcePath(concat("tests/kernels/disabled/", m_device, ".txt"));
        QFile file(qEnvironmentVariable("JITSCOPE_OPS_MANIFEST", QString::fromStdString(usual)));
        QVERIFY2(file.open(QFile::ReadOnly), qPrintable(file.fileName()));
        m_manifest = Manifest(file.readAll());
    }

    void everyLineOfTheManifestDisablesACase() {
        QStringList unused;
        for (const QRegularExpression& pattern : m_manifest.patterns()) {
            const auto matches = [&](const OpCase& opCase) { return pattern.match(opCase.name.c_str()).hasMatch(); };
            if (std::ranges::none_of(opCases(), matches)) {
                unused.append(pattern.pattern());
            }
        }
        QCOMPARE(unused.join(' '), "");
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
        const std::string problems = problemsOf(opCases()[index]);
        QVERIFY2(problems.empty(), problems.c_str());
    }
};

JITSCOPE_TEST(OpsTest);

} // namespace jitscope::test

#include "ops_test.moc"
