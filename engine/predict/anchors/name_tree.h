#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/prepare/shapes/infer_shapes.h"
#include "engine/scopes/project.h"

#include <map>
#include <string_view>
#include <vector>

namespace jitscope {

using NameId = Id<struct NameTag>;

/// The names of a written graph, split at their slashes. Each entry is a node, a name scope or both, and knows how it
/// differs from its siblings. The graph must outlive it.
class NameTree {
public:
    static constexpr NameId root{0};

    NameTree(const WrittenGraph& written, const Shapes& shapes);

    /// Invalid when there is none, and for an invalid parent.
    [[nodiscard]] NameId child(NameId parent, std::string_view part) const;
    [[nodiscard]] std::string_view partOf(NameId id) const { return m_names[id].part; }
    [[nodiscard]] const Anchor& anchorOf(NameId id) const { return m_names[id].anchor; }

    /// The child that an anchor from another model stands for. Invalid unless that is certain: some likeness must be
    /// shared by as many siblings as before, and no other may point elsewhere.
    [[nodiscard]] NameId recognise(NameId parent, const Anchor& anchor) const;

private:
    struct Name {
        std::string_view part;
        NameId parent;
        /// Hashes of its own op, and of the compute ops and their shapes at and below it.
        std::uint64_t op = 0;
        std::uint64_t content = 0;
        /// In the order of their first nodes.
        std::vector<NameId> children;
        Anchor anchor;
    };
    /// An entry under its parent, with one of its hashes.
    struct Key {
        NameId parent;
        std::uint32_t hash = 0;
        std::uint32_t position = 0;
        NameId id;
        auto operator<=>(const Key&) const = default;
    };

    void describeChildren(NameId parent);
    void rank(const std::vector<NameId>& siblings, std::size_t likeness);

    IdVector<NameId, Name> m_names;
    std::map<std::pair<NameId, std::string_view>, NameId> m_children;
    /// Sorted, for each likeness.
    std::array<std::vector<Key>, 3> m_keys;
};

/// Equal for graphs with the same names, ops and stated shapes, such as one model before and after training.
std::string fingerprintOf(const GraphOf<StoredId>& stored);

} // namespace jitscope
