#include "engine/predict/anchors/name_tree.h"

#include "engine/graph/basics/stable_hash.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr std::size_t byName = 0;
constexpr std::size_t byContent = 1;
constexpr std::size_t byNeighbours = 2;

constexpr std::string_view digits = "0123456789";

/// Without its numbers: "block__conv" of "block_1_conv2", and "dense" of "dense_1" and of Keras 3's "dense_1_2".
std::string stemOf(std::string_view part) {
    std::string stem(part.substr(0, part.find_last_not_of("0123456789_") + 1));
    std::erase_if(stem, [](char letter) { return digits.find(letter) != std::string_view::npos; });
    return stem;
}

/// Each with its length first, so that they compare as numbers do.
std::vector<std::pair<std::size_t, std::string_view>> numbersIn(std::string_view part) {
    std::vector<std::pair<std::size_t, std::string_view>> numbers;
    for (std::size_t start = part.find_first_of(digits); start != std::string_view::npos;) {
        const std::string_view number = part.substr(start, part.find_first_not_of(digits, start) - start);
        numbers.emplace_back(number.size(), number);
        start = part.find_first_of(digits, start + number.size());
    }
    return numbers;
}

std::uint64_t hashOf(std::uint64_t hash, const Shape& shape) {
    for (const std::int64_t dim : shape.dims) {
        hash = stableHash(hash, static_cast<std::uint64_t>(dim));
    }
    return stableHash(hash, static_cast<std::uint64_t>(shape.rank()));
}

template <typename AnyNode> std::uint64_t hashOfNode(const AnyNode& node) {
    std::uint64_t hash = stableHash(stableHash(0, node.name), node.op.name());
    for (const auto& [name, value] : node.attrs) {
        hash = hashOf(hashOf(hash, value.asShape()), value.asTensor().shape);
        for (const Shape& shape : value.asList().shapes) {
            hash = hashOf(hash, shape);
        }
    }
    return hash;
}

} // namespace

NameTree::NameTree(const WrittenGraph& written, const Shapes& shapes) {
    m_names.add({});
    for (const WrittenId id : written.graph.ids()) {
        const Node& node = written.graph[id];
        NameId at = root;
        for (const std::string_view part : split(node.name, '/')) {
            NameId& known = m_children[{at, part}];
            if (!known) {
                known = m_names.add({.part = part, .parent = at});
                m_names[at].children.push_back(known);
            }
            at = known;
        }
        // The name of a function changes with every trace, and a call becomes stateful when its body does.
        const bool isCall = static_cast<bool>(written.firstBodyOf[id]);
        m_names[at].op = isCall ? 1 : stableHash(0, node.op.name());
        // A layer's weights change their shape with the layer before it, and its results do not.
        if (isComputeOp(node) && !isCall) {
            m_names[at].content = hashOf(m_names[at].op, shapes[{id}].shape);
        }
    }
    for (std::size_t index = m_names.size(); index-- > 1;) {
        m_names[m_names[NameId(index)].parent].content += m_names[NameId(index)].content;
    }
    for (const NameId id : m_names.ids()) {
        describeChildren(id);
    }
}

void NameTree::describeChildren(NameId parent) {
    const std::vector<NameId>& children = m_names[parent].children;
    if (children.empty()) {
        return;
    }
    const auto likeness = [&](NameId id, std::size_t which) -> Anchor::Likeness& {
        return m_names[id].anchor.likenesses[which];
    };
    for (const NameId id : children) {
        const Name& name = m_names[id];
        const std::uint64_t hash = stableHash(name.op, stemOf(name.part));
        likeness(id, byName).hash = static_cast<std::uint32_t>(hash);
        likeness(id, byContent).hash = static_cast<std::uint32_t>(stableHash(hash, name.content));
    }
    // The order of making among names of one stem: "dense", "dense_2_1", "dense_10".
    std::vector<std::tuple<decltype(numbersIn({})), std::string_view, NameId>> keys;
    for (const NameId id : children) {
        keys.emplace_back(numbersIn(m_names[id].part), m_names[id].part, id);
    }
    std::ranges::sort(keys);
    std::vector<NameId> inOrder;
    for (const auto& [numbers, part, id] : keys) {
        inOrder.push_back(id);
    }
    rank(inOrder, byName);
    rank(inOrder, byContent);

    // Its neighbours are the nearest siblings on either side that look like no other.
    const auto mixInLandmarks = [&](auto first, auto last) {
        for (std::uint32_t landmark = 0; first != last; ++first) {
            const Anchor::Likeness own = likeness(*first, byContent);
            std::uint32_t& hash = likeness(*first, byNeighbours).hash;
            hash = static_cast<std::uint32_t>(stableHash(stableHash(hash, own.hash), landmark));
            landmark = own.count == 1 && m_names[*first].content != 0 ? own.hash : landmark;
        }
    };
    mixInLandmarks(children.begin(), children.end());
    mixInLandmarks(children.rbegin(), children.rend());
    rank(inOrder, byNeighbours);
}

void NameTree::rank(const std::vector<NameId>& siblings, std::size_t likeness) {
    const auto hash = [&](NameId id) { return m_names[id].anchor.likenesses[likeness].hash; };
    std::vector<NameId> sorted = siblings;
    std::ranges::stable_sort(sorted, {}, hash);
    for (auto run = sorted.begin(); run != sorted.end();) {
        const auto end = std::find_if(run, sorted.end(), [&](NameId id) { return hash(id) != hash(*run); });
        const auto count = static_cast<std::uint32_t>(end - run);
        for (std::uint32_t position = 0; position < count; ++position, ++run) {
            m_names[*run].anchor.likenesses[likeness] = {hash(*run), position, count};
            m_keys[likeness].push_back({m_names[*run].parent, hash(*run), position, *run});
        }
    }
}

NameId NameTree::child(NameId parent, std::string_view part) const {
    const auto found = m_children.find({parent, part});
    return found == m_children.end() ? NameId() : found->second;
}

NameId NameTree::recognise(NameId parent, const Anchor& anchor) const {
    NameId chosen;
    for (const std::size_t which : {byName, byContent, byNeighbours}) {
        const auto [hash, position, count] = anchor.likenesses[which];
        const auto alike = std::ranges::equal_range(m_keys[which], std::pair(parent, hash), {},
                                                    [](const Key& key) { return std::pair(key.parent, key.hash); });
        if (alike.size() == count && position < count) {
            if (chosen && chosen != alike[position].id) {
                return {};
            }
            chosen = alike[position].id;
        } else if (which == byNeighbours && !alike.empty()) {
            // One like it was added or removed right beside it.
            return {};
        }
    }
    return chosen;
}

std::string fingerprintOf(const GraphOf<StoredId>& stored) {
    std::uint64_t sum = 0;
    for (const Node& node : stored) {
        sum += hashOfNode(node);
    }
    for (const auto& [name, function] : stored.library().functions()) {
        for (const NodeDef& node : function->nodes) {
            sum += stableHash(hashOfNode(node), name);
        }
    }
    return std::to_string(sum);
}

} // namespace jitscope
