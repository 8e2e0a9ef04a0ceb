#include "engine/graph/graph.h"
#include "tests/support/test.h"

#include <span>
#include <unordered_set>

namespace jitscope {

namespace {

template <typename Table, typename IdType> constexpr bool indexes = requires(Table table, IdType id) { table[id]; };
template <typename A, typename B> constexpr bool equates = requires(A a, B b) { a == b; };
template <typename A, typename B> constexpr bool orders = requires(A a, B b) { a < b; };
template <typename From, typename To> constexpr bool listConverts = requires(std::vector<From> ids) { idsAs<To>(ids); };

/// Each way to take an id of one kind for another compiles exactly when the kinds are the same.
template <typename A, typename B> constexpr bool keptApart() {
    constexpr bool same = std::is_same_v<A, B>;
    static_assert(std::is_constructible_v<A, B> == same);
    static_assert(std::is_convertible_v<B, A> == same);
    static_assert(std::is_assignable_v<A&, B> == same);
    static_assert(equates<A, B> == same);
    static_assert(orders<A, B> == same);
    static_assert(indexes<GraphOf<A>, B> == same);
    static_assert(indexes<IdVector<A, int>, B> == same);
    static_assert(std::is_constructible_v<GraphOf<A>, GraphOf<B>> == same);
    static_assert(std::is_convertible_v<std::vector<B>&, std::span<const A>> == same);
    static_assert(listConverts<B, A> == same);
    return true;
}

template <typename... Ids> struct Kinds {
    template <typename A> static constexpr bool apartFrom = (keptApart<A, Ids>() && ...);
    static constexpr bool apart = (apartFrom<Ids> && ...);
};

static_assert(Kinds<StoredId, WrittenId, DraftId, RewrittenId, FoldedId>::apart);

} // namespace

class IdsTest : public QObject {
    Q_OBJECT
private slots:
    void anEdgeLeadsBackToTheTypedId() {
        GraphOf<WrittenId> graph;
        const WrittenId first = graph.add({.name = "a", .op = ops::NoOp});
        const WrittenId second = graph.add({.name = "b", .op = ops::NoOp, .controlInputs = {first}});
        const WrittenId producer = graph[second].controlInputs.front();
        QVERIFY(producer == graph.find("a") && producer < second);
        QVERIFY(std::unordered_set<WrittenId>({first}).contains(producer));
        QVERIFY(idsAs<WrittenId>(graph[second].controlInputs) == std::vector{first});
    }

    void anInvalidIdStaysInvalidInAnotherGraph() {
        QVERIFY(!sameIdIn<WrittenId>(StoredId()));
        QCOMPARE(sameIdIn<WrittenId>(StoredId(3)).value(), 3);
    }
};

JITSCOPE_TEST(IdsTest);

} // namespace jitscope

#include "ids_test.moc"
