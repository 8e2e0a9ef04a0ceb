#include "ui/canvas/outline/item_tree.h"

#include "engine/graph/basics/stable_hash.h"
#include "engine/predict/prediction.h"
#include "engine/prepare/whole_functions.h"
#include "ui/canvas/outline/folding.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {
namespace {

/// Anything deeper stays in one label.
constexpr std::uint32_t maxScopeDepth = 40;
constexpr std::size_t maxChildren = 50;
/// Boxes without edges read well as a grid, and the cluster view is meant to show every cluster.
constexpr std::size_t maxUnconnectedChildren = 700;

class ItemsByName {
public:
    ItemsByName() { m_items.add({}); }

    ItemId scope(ItemId parent, std::string_view name) {
        const auto [entry, isNew] = m_scopes.try_emplace({parent, name});
        if (isNew) {
            entry->second = add(parent, {.label = std::string(name)});
        }
        return entry->second;
    }

    ItemId scopePath(ItemId top, std::string_view path) {
        if (top != m_lastTop || path != m_lastPath) {
            m_lastTop = top;
            m_lastPath = path;
            m_lastScope = top;
            while (!path.empty()) {
                const bool isTooDeep = m_items[m_lastScope].depth >= maxScopeDepth;
                const std::size_t end = isTooDeep ? path.size() : std::min(path.find('/', 1), path.size());
                m_lastScope = scope(m_lastScope, path.substr(0, end));
                path.remove_prefix(std::min(end + 1, path.size()));
            }
        }
        return m_lastScope;
    }

    /// An op named like a scope, as "while" is beside "while/body", goes into that scope.
    void addOp(ItemId parent, std::string_view name, ShownId node) {
        const auto namesake = m_scopes.find({parent, name});
        const bool isInside = namesake != m_scopes.end() && m_items[namesake->second].kind != ItemKind::Cluster;
        add(isInside ? namesake->second : parent, {.kind = ItemKind::Op, .node = node, .label = std::string(name)});
    }

    Item& operator[](ItemId id) { return m_items[id]; }

    ItemTree withoutLoneScopes() {
        ItemTree kept;
        kept.reserve(m_items.size());
        IdVector<ItemId, ItemId> standIn(m_items.size());
        for (const ItemId id : m_items.ids()) {
            Item& item = m_items[id];
            const ItemId parent = item.parent ? standIn[item.parent] : ItemId();
            if (parent && item.kind == ItemKind::Scope && item.children.size() == 1) {
                m_items[item.children.front()].label.insert(0, item.label + '/');
                standIn[id] = parent;
                continue;
            }
            item.kind = item.kind == ItemKind::Call && item.children.empty() ? ItemKind::Op : item.kind;
            item.parent = parent;
            item.depth = parent ? kept[parent].depth + 1 : 0;
            item.children.clear();
            standIn[id] = kept.add(std::move(item));
            if (parent) {
                kept[parent].children.push_back(standIn[id]);
            }
        }
        return kept;
    }

private:
    using Key = std::pair<ItemId, std::string_view>;
    struct KeyHash {
        std::size_t operator()(const Key& key) const {
            return std::hash<std::string_view>()(key.second) * 31 + key.first.index();
        }
    };

    ItemId add(ItemId parent, Item item) {
        item.parent = parent;
        item.depth = m_items[parent].depth + 1;
        const ItemId id = m_items.add(std::move(item));
        m_items[parent].children.push_back(id);
        return id;
    }

    ItemTree m_items;
    std::unordered_map<Key, ItemId, KeyHash> m_scopes;
    /// Neighbours in a file mostly share their scope.
    ItemId m_lastTop;
    std::string_view m_lastPath;
    ItemId m_lastScope;
};

class Folder {
public:
    Folder(ItemTree& items, const Graph& graph) : m_items(items), m_graph(graph), m_sizes(items.size(), 1) {
        for (std::size_t index = items.size(); index-- > 1;) {
            m_sizes[items[ItemId(index)].parent] += m_sizes[ItemId(index)];
        }
    }

    /// Valid until the next fold.
    Siblings siblingsOf(ItemId group) {
        m_position.resize(m_items.size());
        Siblings siblings;
        for (const ItemId child : m_items[group].children) {
            m_position[child] = siblings.labels.size();
            siblings.labels.emplace_back(m_items[child].label);
            siblings.sizes.push_back(m_sizes[child]);
        }
        for (const Link& link : m_items[group].links) {
            if (link.kind != EdgeKind::LoopBack) {
                siblings.edges.push_back({m_position[link.from], m_position[link.to]});
            }
        }
        std::ranges::sort(siblings.edges);
        siblings.edges.erase(std::unique(siblings.edges.begin(), siblings.edges.end()), siblings.edges.end());
        return siblings;
    }

    void apply(ItemId group, ItemKind kind, std::vector<Fold> folds) {
        if (folds.empty()) {
            return;
        }
        const std::vector<ItemId> children = std::exchange(m_items[group].children, {});
        for (Fold& fold : folds) {
            const ItemId id = m_items.add({.kind = kind, .parent = group, .label = std::move(fold.label)});
            m_sizes.add(1);
            if (kind != ItemKind::Repeat) {
                std::ranges::sort(fold.members);
            }
            for (const std::size_t member : fold.members) {
                m_items[id].children.push_back(children[member]);
                m_items[children[member]].parent = id;
                m_sizes[id] += m_sizes[children[member]];
            }
        }
        const auto lifted = [&](ItemId id) { return m_items[id].parent == group ? id : m_items[id].parent; };
        for (const ItemId child : children) {
            if (lifted(child) == child || m_items[lifted(child)].children.front() == child) {
                m_items[group].children.push_back(lifted(child));
            }
        }
        for (Link link : std::exchange(m_items[group].links, {})) {
            if (lifted(link.from) == lifted(link.to)) {
                m_items[lifted(link.from)].links.push_back(link);
            } else {
                link.from = lifted(link.from);
                link.to = lifted(link.to);
                m_items[group].links.push_back(link);
            }
        }
    }

    void joinRepeats(ItemId group) {
        const std::vector<ItemId> children = m_items[group].children;
        if (std::ranges::count_if(children, [&](ItemId id) { return m_items[id].isGroup(); }) < 2) {
            return;
        }
        std::vector<std::optional<std::uint64_t>> known(children.size());
        std::vector<Fold> folds = foldRepeats(siblingsOf(group), [&](std::size_t i) {
            known[i] = known[i] ? known[i] : likenessOf(children[i]);
            return *known[i];
        });
        Item& item = m_items[group];
        if (folds.size() != 1 || folds.front().members.size() < children.size() || item.kind != ItemKind::Scope ||
            !item.parent) {
            apply(group, ItemKind::Repeat, std::move(folds));
            return;
        }
        // As for any scope with a single child. A prefix group has its name in those of its blocks.
        item.kind = ItemKind::Repeat;
        item.label =
            folds.front().label.starts_with(item.label) ? folds.front().label : item.label + '/' + folds.front().label;
        std::ranges::transform(folds.front().members, item.children.begin(),
                               [&](std::size_t i) { return children[i]; });
    }

private:
    /// A hash of its ops and of how they nest.
    [[nodiscard]] std::uint64_t likenessOf(ItemId block) const {
        std::uint64_t hash = 0;
        for (std::vector<ItemId> pending{block}; !pending.empty();) {
            const Item& item = m_items[pending.back()];
            pending.pop_back();
            hash = stableHash(stableHash(hash, item.children.size()), item.links.size());
            hash = item.node ? stableHash(hash, m_graph[item.node].op.name()) : hash;
            pending.insert(pending.end(), item.children.begin(), item.children.end());
        }
        return hash;
    }

    ItemTree& m_items;
    const Graph& m_graph;
    IdVector<ItemId, std::size_t> m_sizes;
    IdVector<ItemId, std::size_t> m_position;
};

} // namespace

ItemTree buildNameTree(const ShownGraph& shown, const IdVector<ShownId, ShownId>& hosts) {
    const Graph& graph = shown.graph();
    ItemsByName tree;
    IdVector<ShownId, std::pair<ItemId, std::string_view>> places(graph.size());
    // In the cluster view, a function that stays whole holds its own clusters.
    std::unordered_map<ShownId, ItemId> wholeCalls;
    for (const ShownId id : graph.ids()) {
        std::string_view name = graph[id].name;
        if (hosts[id]) {
            continue;
        }
        ItemId top = Outline::root;
        if (shown.mode() == ViewMode::Clusters) {
            const Clustering& clustering = shown.prediction()->clustering;
            const RewrittenId node = shown.rewrittenOf(id);
            const ClusterId cluster = clustering.clusterOf.contains(node) ? clustering.clusterOf[node] : ClusterId();
            if (const auto call = wholeCalls.find(shown.enclosingCall(id)); call != wholeCalls.end()) {
                top = call->second;
                name = nameInOwnGraph(shown.prediction()->graph, node);
            }
            if (shown.hasBody(id) && !cluster) {
                const ItemId call = wholeCalls[id] = tree.scope(top, name);
                tree[call].kind = ItemKind::Call;
                tree[call].node = id;
                tree[call].label = name.substr(name.substr(0, name.rfind('/')).rfind('/') + 1);
                continue;
            }
            if (!cluster) {
                places[id] = {top, name};
                continue;
            }
            top = tree.scope(top, clustering.clusters[cluster].name);
            tree[top].kind = ItemKind::Cluster;
            tree[top].cluster = cluster;
        }
        if (shown.hasBody(id)) {
            if (const ItemId call = tree.scopePath(top, name); call != top && !tree[call].node) {
                tree[call].kind = ItemKind::Call;
                tree[call].node = id;
                continue;
            }
        }
        const std::size_t start = name.rfind('/') + 1;
        places[id] = {tree.scopePath(top, name.substr(0, start > 0 ? start - 1 : 0)), name.substr(start)};
    }
    for (const ShownId id : graph.ids()) {
        if (places[id].first) {
            const std::string_view output = shown.outputNameOf(id);
            tree.addOp(places[id].first, output.empty() ? places[id].second : output, id);
        }
    }
    return tree.withoutLoneScopes();
}

void foldCrowdedGroups(ItemTree& items, const ShownGraph& shown, const Job& job) {
    Folder folder(items, shown.graph());
    // The loop also reaches the groups that it adds.
    for (std::size_t index = 0; index < items.size(); ++index) {
        const ItemId group(index);
        if (!items[group].isGroup() || items[group].kind == ItemKind::Repeat) {
            continue;
        }
        job.throwIfStopped();
        const ItemKind kind = items[group].kind;
        const bool holdsClusters =
            shown.mode() == ViewMode::Clusters && (group == Outline::root || kind == ItemKind::Call);
        if (kind != ItemKind::Series && kind != ItemKind::Section && !holdsClusters) {
            folder.apply(group, ItemKind::Scope, foldByPrefix(folder.siblingsOf(group), items[group].label));
            folder.joinRepeats(group);
            if (items[group].kind == ItemKind::Repeat) {
                continue;
            }
            folder.apply(group, ItemKind::Series, foldSeries(folder.siblingsOf(group)));
            if (group != Outline::root && kind != ItemKind::Cluster) {
                folder.apply(group, ItemKind::Section, foldPrelude(folder.siblingsOf(group)));
            }
        }
        const bool readsWell = holdsClusters || items[group].links.size() < items[group].children.size() / 2;
        const std::size_t limit = readsWell ? maxUnconnectedChildren : maxChildren;
        if (items[group].children.size() > limit) {
            folder.apply(group, ItemKind::Section, foldSections(folder.siblingsOf(group), limit));
        }
    }
}

} // namespace jitscope
