#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/registry.h"
#include "tests/kernels/op_case.h"
#include "tests/support/test.h"

#include <QFile>

#include <set>

namespace jitscope::test {
namespace {

using kernels::Registry;
using kernels::TypeSet;

std::string typesText(TypeSet types) {
    namespace sets = kernels::types;
    constexpr std::array<std::pair<const char*, TypeSet>, 6> groups{{{"any", sets::all},
                                                                     {"numbers", sets::numbers},
                                                                     {"reals", sets::reals},
                                                                     {"floats", sets::floats},
                                                                     {"integers", sets::integers},
                                                                     {"complex", sets::complexes}}};
    std::vector<std::string> names;
    for (const auto& [name, members] : groups) {
        if (types.containsAll(members)) {
            names.emplace_back(name);
            types = types - members;
        }
    }
    for (auto type = DataType::Float32; type <= DataType::UInt4; type = DataType(std::uint8_t(type) + 1)) {
        if (types.contains(type)) {
            names.push_back(typeName(type));
        }
    }
    return names.empty() ? "none" : join(names, ", ");
}

/// A table for each family, with a row for the ops that take the same types.
std::string opTables() {
    std::map<std::string_view, std::map<std::string, std::vector<std::string>>> families;
    for (const auto& [op, registration] : Registry::builtin().all()) {
        families[registration.family][typesText(registration.types)].push_back(concat('`', op, '`'));
    }
    std::string text;
    for (const auto& [family, rows] : families) {
        text += concat("\n### ", family, "\n\n| Types | Ops |\n|---|---|\n");
        for (const auto& [types, ops] : rows) {
            text += concat("| ", types, " | ", join(ops, " "), " |\n");
        }
    }
    return text;
}

} // namespace

class RegistryTest : public QObject {
    Q_OBJECT

private slots:
    void everyKernelHasACaseFromTensorFlow() {
        // These read files, so runtime.session_test runs them on stored models.
        std::set<std::string, std::less<>> covered{"InitializeTableFromTextFileV2", "ReadFile", "RestoreV2"};
        for (const OpCase& opCase : opCases()) {
            for (const Node& node : opCase.graph) {
                covered.insert(opCase.failure ? "" : node.op.name());
            }
        }
        std::vector<std::string> uncovered;
        for (const auto& [op, registration] : Registry::builtin().all()) {
            if (!covered.contains(op)) {
                uncovered.emplace_back(op);
            }
        }
        QVERIFY2(uncovered.empty(), join(uncovered, " ").c_str());
    }

    void everyKernelForFloatsHasACaseThatIsNotFinite() {
        const auto hasNonFinite = [](const OpCase::Value& feed) {
            return isFloating(feed.literal.type) && !kernels::isAllFinite(Tensor::fromLiteral(feed.literal));
        };
        std::set<std::string, std::less<>> covered;
        for (const OpCase& opCase : opCases()) {
            const bool isNotFinite = !opCase.variants->empty() || std::ranges::any_of(opCase.feeds, hasNonFinite);
            for (const Node& node : opCase.graph) {
                covered.insert(isNotFinite ? node.op.name() : "");
            }
        }
        std::set<std::string> uncovered;
        for (const OpCase& opCase : opCases()) {
            for (const Node& node : opCase.graph) {
                const auto isFloat = [&](Endpoint input) {
                    return isFloating(baseType(outputType(opCase.graph[input.node], input.port)));
                };
                if (!covered.contains(node.op.name()) && std::ranges::any_of(node.inputs, isFloat)) {
                    uncovered.insert(node.op.name());
                }
            }
        }
        QVERIFY2(uncovered.empty(), join(std::vector(uncovered.begin(), uncovered.end()), " ").c_str());
    }

    void everyKernelIsForAnOpOfTensorFlow() {
        for (const auto& [op, registration] : Registry::builtin().all()) {
            QVERIFY2(findBuiltinOp(op) != nullptr, std::string(op).c_str());
        }
    }

    void everyOpThatXlaClustersHasAKernel() {
        for (const auto& [category, ops] : opCategories()) {
            for (const std::string& op : ops) {
                QVERIFY2(Registry::builtin().all().contains(op), op.c_str());
            }
        }
    }

    void saysWhatIsMissing() {
        Node node{.op = ops::Conv2D, .attrs = AttrMap({{"T", AttrValue::ofType(DataType::Int8)}})};
        QCOMPARE(Registry::builtin().whatIsMissing(node), "Conv2D for int8");
        node.attrs.set("T", AttrValue::ofType(DataType::Float32));
        QCOMPARE(Registry::builtin().whatIsMissing(node), "");
        node.op = ops::WriteFile;
        QCOMPARE(Registry::builtin().whatIsMissing(node), "WriteFile");
    }

    void theDocsListEveryKernel() {
        const QByteArray marker = "<!-- The rest of this page is generated from the kernel registry. -->\n";
        QFile page(sourcePath("docs/ops.md"));
        QVERIFY(page.open(QFile::ReadOnly));
        const QByteArray stored = page.readAll();
        QVERIFY(stored.contains(marker));
        const QByteArray current =
            stored.first(stored.indexOf(marker)) + marker + QByteArray::fromStdString(opTables());
        if (qEnvironmentVariableIsSet("JITSCOPE_UPDATE_DOCS")) {
            page.close();
            QVERIFY(page.open(QFile::WriteOnly) && page.write(current) == current.size());
        } else {
            QVERIFY2(stored == current, "docs/ops.md is out of date: run this test with JITSCOPE_UPDATE_DOCS=1");
        }
    }
};

JITSCOPE_TEST(RegistryTest);

} // namespace jitscope::test

#include "registry_test.moc"
