#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/tensor_memory.h"
#include "engine/kernels/core/cast.h"
#include "tests/kernels/op_device.h"
#include "tests/kernels/tensor_checks.h"
#include "tests/support/test.h"

#include <QScopeGuard>

namespace jitscope::test {
namespace {

/// Makes one thing wrong in a case: a shape, a type, an index or an attribute.
class Damage {
public:
    explicit Damage(unsigned seed) : m_random(seed) {}

    void apply(OpCase& opCase) {
        const NodeId id(between(0, std::ssize(opCase.graph) - 1));
        const auto feed = std::ranges::find(opCase.feeds, Endpoint{id, 0}, &OpCase::Value::tensor);
        if (feed != opCase.feeds.end()) {
            feed->literal = damaged(feed->literal);
            return;
        }
        Node& node = opCase.graph[id];
        if (!node.def->attrs.empty()) {
            const std::string& name = node.def->attrs[between(0, std::ssize(node.def->attrs) - 1)].name;
            // The number of a node's tensors is the executor's to check.
            if (name != "N" && !name.starts_with("num")) {
                node.attrs.set(name, damaged(node.attr(name)));
            }
        }
    }

private:
    std::int64_t between(std::int64_t low, std::int64_t high) { return randomBetween(m_random, low, high); }

    std::int64_t awkwardInteger() {
        constexpr std::array<std::int64_t, 6> extremes{INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 1L << 32, 1L << 20};
        return between(0, 2) == 0 ? extremes.at(between(0, extremes.size() - 1)) : between(-3, 6);
    }

    std::vector<std::int64_t> damaged(std::vector<std::int64_t> values) {
        if (!values.empty()) {
            values[between(0, std::ssize(values) - 1)] = awkwardInteger();
        }
        return values;
    }

    Literal damaged(Literal literal) {
        std::vector<std::int64_t>& dims = literal.shape.dims;
        const std::int64_t kind = between(0, 6);
        if (const auto integers = literal.integers(); integers && kind < 3) {
            return Literal::ofIntegers(literal.type, literal.shape, damaged(*integers));
        }
        if (isFloating(literal.type) && kind == 0) {
            const std::array values{NAN, INFINITY, -1e30F, 0.F};
            Literal single = kernels::scalarOf(literal.type, values.at(between(0, 3))).toLiteral();
            single.shape = literal.shape;
            return single;
        }
        if (dims.empty() || kind == 3) {
            dims.insert(dims.begin() + between(0, std::ssize(dims)), between(0, 2));
        } else if (kind == 4) {
            dims.erase(dims.begin() + between(0, std::ssize(dims) - 1));
        } else {
            dims[between(0, std::ssize(dims) - 1)] = between(0, 1) * between(0, 7);
        }
        return literal;
    }

    AttrValue damaged(const AttrValue& value) {
        switch (value.kind()) {
        case AttrValue::Kind::Tensor:
            return AttrValue::ofTensor(damaged(value.asTensor()));
        case AttrValue::Kind::Int:
            return AttrValue::ofInt(awkwardInteger());
        case AttrValue::Kind::Bool:
            return AttrValue::ofBool(!value.isTrue());
        case AttrValue::Kind::Type:
            return AttrValue::ofType(static_cast<DataType>(between(0, 23)));
        case AttrValue::Kind::List:
            return AttrValue::ofList({.ints = damaged(value.asList().ints)});
        default:
            return {};
        }
    }

    std::mt19937 m_random;
};

} // namespace

class DamagedCasesTest : public QObject {
    Q_OBJECT

private slots:
    /// A crash or any other exception fails the test. JITSCOPE_DAMAGE_ROUNDS makes it search longer.
    void kernelsGiveAResultOrAnError() {
        const auto restore = qScopeGuard([limit = tensorMemory::limit()] { tensorMemory::setLimit(limit); });
        tensorMemory::setLimit(tensorMemory::bytesInUse() + (4 << 20));
        const int rounds = std::max(qEnvironmentVariableIntValue("JITSCOPE_DAMAGE_ROUNDS"), 10);
        const bool isVerbose = qEnvironmentVariableIsSet("JITSCOPE_DAMAGE_ROUNDS");
        int refused = 0;
        for (const OpCase& original : opCases()) {
            for (int round = 0; round < rounds && !original.name.starts_with("Unary."); ++round) {
                const std::string name = concat(original.name, ' ', typeName(original.type), " round ", round);
                if (isVerbose) {
                    std::fprintf(stderr, "%s\n", name.c_str());
                }
                OpCase opCase = original;
                Damage damage(qChecksum(name));
                for (int count = 0; count <= round % 3; ++count) {
                    damage.apply(opCase);
                }
                try {
                    runOnDevice("CPU", opCase);
                } catch (const Error&) {
                    ++refused;
                } catch (const std::exception& unexpected) {
                    QFAIL(concat(name, ": ", unexpected.what()).c_str());
                }
            }
        }
        QVERIFY(refused > std::ssize(opCases()));
    }
};

JITSCOPE_TEST(DamagedCasesTest);

} // namespace jitscope::test

#include "damaged_cases_test.moc"
