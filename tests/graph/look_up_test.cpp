#include "engine/graph/basics/distinct.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "tests/support/test.h"

#include <algorithm>
#include <random>

namespace jitscope {

class LookUpTest : public QObject {
    Q_OBJECT
private slots:
    void theIndexAgreesWithALinearSearch() {
        for (unsigned size = 0; size < 60; ++size) {
            std::mt19937 random(size);
            Graph graph;
            std::vector<NodeId> repeats;
            for (unsigned i = 0; i < size; ++i) {
                const NodeId id = graph.add({.name = concat('n', random() % size), .op = ops::NoOp});
                if (graph.find(graph[id].name) != id) {
                    repeats.push_back(id);
                }
            }
            const NameIndex names(graph);
            QVERIFY(std::ranges::equal(names.repeats(), repeats));
            for (unsigned i = 0; i <= size; ++i) {
                const std::string name = concat('n', i);
                names.prefetch(name);
                QCOMPARE(names.find(name).value(), graph.find(name).value());
            }
        }
    }

    void distinctKeepsFirstOccurrencesInOrder() {
        const std::vector expected{WrittenId(7), WrittenId(2), WrittenId(0)};
        QVERIFY(distinct({WrittenId(7), WrittenId(2), WrittenId(7), WrittenId(0), WrittenId(2)}) == expected);
        QVERIFY(distinct({}).empty());
    }
};

JITSCOPE_TEST(LookUpTest);

} // namespace jitscope

#include "look_up_test.moc"
