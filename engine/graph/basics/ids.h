#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace jitscope {

/// A position in one kind of table. A default id is invalid and converts to false.
template <typename Tag> class Id {
public:
    constexpr Id() = default;
    template <typename Integer>
        requires std::is_integral_v<Integer>
    constexpr explicit Id(Integer index) : m_value(static_cast<std::int32_t>(index)) {}

    [[nodiscard]] constexpr std::size_t index() const { return static_cast<std::size_t>(m_value); }
    [[nodiscard]] constexpr std::int32_t value() const { return m_value; }
    constexpr explicit operator bool() const { return m_value >= 0; }
    constexpr auto operator<=>(const Id&) const = default;

private:
    std::int32_t m_value = -1;
};

/// The ids 0 to size - 1, for range loops.
template <typename IdType> class IdRange {
public:
    struct Iterator {
        std::size_t index = 0;
        IdType operator*() const { return IdType(index); }
        Iterator& operator++() {
            ++index;
            return *this;
        }
        bool operator==(const Iterator&) const = default;
    };

    explicit IdRange(std::size_t size) : m_size(size) {}
    [[nodiscard]] Iterator begin() const { return {0}; }
    [[nodiscard]] Iterator end() const { return {m_size}; }
    [[nodiscard]] std::vector<IdType> toVector() const {
        std::vector<IdType> ids;
        ids.reserve(m_size);
        for (const IdType id : *this) {
            ids.push_back(id);
        }
        return ids;
    }

private:
    std::size_t m_size;
};

/// A vector that only one kind of id can index.
template <typename IdType, typename T> class IdVector {
public:
    IdVector() = default;
    explicit IdVector(std::size_t size) : m_items(size) {}
    IdVector(std::size_t size, const T& value) : m_items(size, value) {}

    decltype(auto) operator[](IdType id) { return m_items[id.index()]; }
    decltype(auto) operator[](IdType id) const { return m_items[id.index()]; }

    IdType add(T item) {
        m_items.push_back(std::move(item));
        return IdType(m_items.size() - 1);
    }
    void resize(std::size_t size) { m_items.resize(size); }
    void reserve(std::size_t size) { m_items.reserve(size); }

    [[nodiscard]] std::size_t size() const { return m_items.size(); }
    [[nodiscard]] bool empty() const { return m_items.empty(); }
    [[nodiscard]] bool contains(IdType id) const { return id && id.index() < m_items.size(); }
    [[nodiscard]] IdRange<IdType> ids() const { return IdRange<IdType>(m_items.size()); }

    [[nodiscard]] auto begin() { return m_items.begin(); }
    [[nodiscard]] auto end() { return m_items.end(); }
    [[nodiscard]] auto begin() const { return m_items.begin(); }
    [[nodiscard]] auto end() const { return m_items.end(); }
    bool operator==(const IdVector&) const = default;

private:
    std::vector<T> m_items;
};

/// A node of whichever graph is at hand: for edges, and for code that works on any graph.
using NodeId = Id<struct NodeTag>;
template <typename T> using PerNode = IdVector<NodeId, T>;

/// A node of one kind of graph. It converts to and from NodeId, as edges need, but never to the id of another kind.
template <typename Tag> class NodeIn : public NodeId {
public:
    constexpr NodeIn() = default;
    constexpr explicit NodeIn(std::integral auto index) : NodeId(index) {}
    constexpr NodeIn(NodeId id) : NodeId(id) {} // NOLINT(google-explicit-constructor)
    template <typename Other>
        requires(!std::same_as<Tag, Other>)
    NodeIn(NodeIn<Other>) = delete;
};

template <typename Tag, typename Other>
    requires(!std::same_as<Tag, Other>)
bool operator==(NodeIn<Tag>, NodeIn<Other>) = delete;
template <typename Tag, typename Other>
    requires(!std::same_as<Tag, Other>)
std::strong_ordering operator<=>(NodeIn<Tag>, NodeIn<Other>) = delete;

/// Of a top-level graph as its file has it.
using StoredId = NodeIn<struct StoredTag>;
/// Of a WrittenGraph. Painting only adds nodes, so the painted graph shares these ids.
using WrittenId = NodeIn<struct WrittenTag>;
/// Of the Draft that lowering and Grappler edit.
using DraftId = NodeIn<struct DraftTag>;
/// Of the graph that comes of the draft, which is clustered and run.
using RewrittenId = NodeIn<struct RewrittenTag>;
/// Of the graph that computes the folded constants.
using FoldedId = NodeIn<struct FoldedTag>;

/// The id of the same number in another kind of graph, for where two graphs are known to be numbered alike.
template <typename To> constexpr To sameIdIn(NodeId id) { return id; }

/// Carries a list to or from code that works on any graph.
template <typename To, typename Ids>
    requires std::convertible_to<typename Ids::value_type, To>
std::vector<To> idsAs(const Ids& ids) {
    return std::vector<To>(ids.begin(), ids.end());
}

} // namespace jitscope

template <typename Tag> struct std::hash<jitscope::Id<Tag>> {
    std::size_t operator()(jitscope::Id<Tag> id) const noexcept { return id.index(); }
};

template <typename Tag> struct std::hash<jitscope::NodeIn<Tag>> : std::hash<jitscope::NodeId> {};
