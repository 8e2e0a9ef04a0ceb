#include "ui/canvas/outline/folding.h"

#include "engine/graph/basics/text.h"
#include "ui/layout/ranking.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr std::size_t minSiblingsForPrefixes = 20;
constexpr std::size_t minSiblingsForSeries = 12;
constexpr std::size_t minPrefixMembers = 3;
constexpr std::size_t minSeriesMembers = 5;
constexpr std::size_t minBlockSize = 12;
constexpr std::size_t maxBlocks = 200;
constexpr std::size_t minOpsInPrelude = 7;
constexpr std::size_t maxParallelRows = 8;
constexpr std::size_t sectionSize = 26;
constexpr std::size_t minSections = 5;
constexpr std::size_t maxSections = 20;

bool isDigit(char c) { return c >= '0' && c <= '9'; }

struct Candidate {
    Fold fold;
    /// How many parts its members form through the edges among themselves.
    std::size_t parts = 0;
};

/// The siblings by key, in the order of their first members.
std::vector<Candidate> gather(const Siblings& siblings, const std::function<std::string(std::string_view)>& keyOf) {
    std::vector<Candidate> candidates;
    std::vector<std::size_t> candidateOf;
    std::unordered_map<std::string, std::size_t> byKey;
    for (std::size_t i = 0; i < siblings.labels.size(); ++i) {
        const auto [entry, isNew] = byKey.try_emplace(keyOf(siblings.labels[i]), candidates.size());
        if (isNew) {
            candidates.push_back({.fold = {.label = entry->first}});
        }
        candidates[entry->second].fold.members.push_back(i);
        candidateOf.push_back(entry->second);
    }
    std::vector<LayoutEdge> inner = siblings.edges;
    std::erase_if(inner, [&](const LayoutEdge& edge) { return candidateOf[edge.from] != candidateOf[edge.to]; });
    const Components components = findComponents(candidateOf.size(), inner);
    std::size_t next = 0;
    for (std::size_t i = 0; i < candidateOf.size(); ++i) {
        if (components.of[i] == next) {
            ++next;
            ++candidates[candidateOf[i]].parts;
        }
    }
    return candidates;
}

/// The length of the whole words that every label starts with, or that the enclosing group is named after.
std::size_t sharedWordsLength(const Siblings& siblings, std::string_view groupLabel) {
    std::string_view shared = siblings.labels.front();
    std::size_t namesakes = 0;
    for (const std::string_view label : siblings.labels) {
        shared = shared.substr(0, std::size_t(std::ranges::mismatch(shared, label).in1 - shared.begin()));
        namesakes += label.starts_with(groupLabel) && label.substr(groupLabel.size()).starts_with('_') ? 1 : 0;
    }
    return std::max(shared.find_last_of("_/") + 1, 2 * namesakes > siblings.labels.size() ? groupLabel.size() + 1 : 0);
}

std::vector<std::size_t> ranksOf(const Siblings& siblings) {
    std::vector<LayoutEdge> edges = siblings.edges;
    breakCycles(siblings.labels.size(), edges);
    return rankNodes(siblings.labels.size(), edges);
}

/// Takes into a fold the single ops that it both feeds and reads, such as the sum in a residual block.
void absorbDetours(const Siblings& siblings, std::vector<Fold>& folds) {
    constexpr std::size_t none = -1;
    std::vector<std::size_t> foldOf(siblings.labels.size(), none);
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
        for (const std::size_t member : folds[fold].members) {
            foldOf[member] = fold;
        }
    }
    std::set<std::pair<std::size_t, std::size_t>> feeds;
    for (const LayoutEdge& edge : siblings.edges) {
        if (foldOf[edge.from] != none && foldOf[edge.to] == none && siblings.sizes[edge.to] == 1) {
            feeds.emplace(foldOf[edge.from], edge.to);
        }
    }
    for (const LayoutEdge& edge : siblings.edges) {
        const std::size_t fold = foldOf[edge.to];
        if (foldOf[edge.from] == none && feeds.contains({fold, edge.from}) &&
            folds[fold].members.size() + 1 < foldOf.size()) {
            folds[fold].members.push_back(edge.from);
            foldOf[edge.from] = fold;
        }
    }
}

/// Digits that all members share belong to the name, as in Conv2D_7 and AddV2_7.
std::string nameOfSeries(const Siblings& siblings, const Fold& series) {
    std::string_view shared = siblings.labels[series.members.front()];
    const std::size_t lettersEnd = shared.find_last_not_of("_0123456789") + 1;
    for (const std::size_t member : series.members) {
        shared =
            shared.substr(0, std::size_t(std::ranges::mismatch(shared, siblings.labels[member]).in1 - shared.begin()));
    }
    if (shared.size() >= lettersEnd) {
        return std::string(shared.substr(0, shared.find('_', lettersEnd)));
    }
    // Only the scopes are numbered: "dense_1/MatMul" and "dense_2/MatMul".
    const std::string_view first = siblings.labels[series.members.front()];
    const std::string_view ending = first.substr(std::min(first.rfind('/'), first.size()));
    const bool endAlike =
        std::ranges::all_of(series.members, [&](std::size_t i) { return siblings.labels[i].ends_with(ending); });
    return endAlike ? concat(stemOf(first.substr(0, first.size() - ending.size())), ending) : series.label;
}

/// "layer" for "layer_._0" and "layer_._1", and "block2" for "block2b" and "block2c".
std::string_view nameOfRepeat(const Siblings& siblings, const std::vector<std::size_t>& members) {
    const std::string_view first = siblings.labels[members.front()];
    std::string_view shared = first;
    for (const std::size_t member : members) {
        shared =
            shared.substr(0, std::size_t(std::ranges::mismatch(shared, siblings.labels[member]).in1 - shared.begin()));
    }
    const bool endsInNumber = shared.size() < first.size() && isDigit(first[shared.size()]);
    return shared.substr(0, shared.find_last_not_of(endsInNumber ? "_.-/0123456789" : "_.-/") + 1);
}

/// Whether a path leaves the members and comes back, so that one box for them would close a cycle.
bool hasDetour(const Siblings& siblings, const std::vector<std::size_t>& members) {
    const std::set<std::size_t> inside(members.begin(), members.end());
    std::set<std::size_t> seen;
    for (std::vector<std::size_t> pending = members; !pending.empty();) {
        const std::size_t from = pending.back();
        pending.pop_back();
        for (const LayoutEdge& edge : std::ranges::equal_range(siblings.edges, from, {}, &LayoutEdge::from)) {
            if (inside.contains(edge.to) && !inside.contains(from)) {
                return true;
            }
            if (!inside.contains(edge.to) && seen.insert(edge.to).second) {
                pending.push_back(edge.to);
            }
        }
    }
    return false;
}

/// The few siblings that hold much of the whole, or that are joined to many of the others.
std::vector<bool> findLandmarks(const Siblings& siblings) {
    constexpr std::size_t share = 6;
    const std::size_t count = siblings.labels.size();
    const std::size_t total = std::accumulate(siblings.sizes.begin(), siblings.sizes.end(), std::size_t{0});
    std::vector<std::size_t> degrees(count);
    for (const LayoutEdge& edge : siblings.edges) {
        ++degrees[edge.from];
        ++degrees[edge.to];
    }
    std::vector<bool> isLandmark(count);
    for (std::size_t i = 0, found = 0; i < count && found < maxSections; ++i) {
        isLandmark[i] = siblings.sizes[i] * share > total || degrees[i] * share > count;
        found += isLandmark[i] ? 1 : 0;
    }
    return isLandmark;
}

/// The name of a layer says more than that of its only op.
std::string_view briefly(std::string_view label) {
    const std::size_t last = label.rfind('/');
    return last == std::string_view::npos || last == 0 ? label : label.substr(0, last);
}

} // namespace

std::string stemOf(std::string_view label) {
    std::string stem;
    for (std::size_t i = 0; i < label.size(); ++i) {
        const bool leadsNumber = label[i] == '_' && i + 1 < label.size() && isDigit(label[i + 1]);
        if (!isDigit(label[i]) && !leadsNumber) {
            stem += label[i];
        }
    }
    return stem;
}

std::vector<Fold> foldByPrefix(const Siblings& siblings, std::string_view groupLabel) {
    std::vector<Fold> folds;
    if (siblings.labels.size() <= minSiblingsForPrefixes) {
        return folds;
    }
    const std::size_t shared = sharedWordsLength(siblings, groupLabel);
    const auto prefixOf = [&](std::string_view label) {
        return std::string(label.substr(0, label.find_first_of("_/", shared + 1)));
    };
    for (Candidate& candidate : gather(siblings, prefixOf)) {
        const std::vector<std::size_t>& members = candidate.fold.members;
        // A numbered word names a stage even where the edges between its parts take a detour, as gradients do.
        const bool belongs = candidate.parts * minPrefixMembers <= members.size() ||
                             (!candidate.fold.label.empty() && isDigit(candidate.fold.label.back()));
        if (members.size() < minPrefixMembers || members.size() == siblings.labels.size() || !belongs) {
            continue;
        }
        const std::string stem = stemOf(siblings.labels[members.front()]);
        if (std::ranges::any_of(members, [&](std::size_t i) { return stemOf(siblings.labels[i]) != stem; })) {
            folds.push_back(std::move(candidate.fold));
        }
    }
    absorbDetours(siblings, folds);
    return folds;
}

std::vector<Fold> foldSeries(const Siblings& siblings) {
    std::vector<Fold> folds;
    if (siblings.labels.size() <= minSiblingsForSeries) {
        return folds;
    }
    const std::vector<std::size_t> ranks = ranksOf(siblings);
    for (Candidate& candidate : gather(siblings, stemOf)) {
        const std::vector<std::size_t>& members = candidate.fold.members;
        if (members.size() < minSeriesMembers || members.size() == siblings.labels.size()) {
            continue;
        }
        std::vector<std::size_t> rows;
        for (const std::size_t member : members) {
            rows.push_back(ranks[member]);
        }
        std::ranges::sort(rows);
        const auto rowCount = std::size_t(std::unique(rows.begin(), rows.end()) - rows.begin());
        if (candidate.parts == 1 || rowCount <= std::min(members.size() / 4, maxParallelRows)) {
            candidate.fold.label = concat(nameOfSeries(siblings, candidate.fold), countMark, members.size());
            folds.push_back(std::move(candidate.fold));
        }
    }
    return folds;
}

std::vector<Fold> foldRepeats(const Siblings& siblings, const std::function<std::uint64_t(std::size_t)>& likenessOf) {
    std::vector<LayoutEdge> joins;
    std::ranges::copy_if(siblings.edges, std::back_inserter(joins), [&](const LayoutEdge& edge) {
        return siblings.sizes[edge.from] >= minBlockSize && siblings.sizes[edge.from] == siblings.sizes[edge.to] &&
               likenessOf(edge.from) == likenessOf(edge.to) && !nameOfRepeat(siblings, {edge.from, edge.to}).empty();
    });
    std::vector<Fold> folds;
    if (joins.empty()) {
        return folds;
    }
    const Components chains = findComponents(siblings.labels.size(), joins);
    const std::vector<std::size_t> ranks = ranksOf(siblings);
    folds.resize(chains.count);
    for (std::size_t i = 0; i < siblings.labels.size(); ++i) {
        folds[chains.of[i]].members.push_back(i);
    }
    std::erase_if(folds, [&](const Fold& fold) {
        return fold.members.size() < 2 || fold.members.size() > maxBlocks || hasDetour(siblings, fold.members);
    });
    for (Fold& fold : folds) {
        std::ranges::stable_sort(fold.members, {}, [&](std::size_t i) { return ranks[i]; });
        fold.label = concat(nameOfRepeat(siblings, fold.members), countMark, fold.members.size());
    }
    return folds;
}

std::vector<Fold> foldPrelude(const Siblings& siblings) {
    const std::vector<std::size_t>& sizes = siblings.sizes;
    const auto largest = std::ranges::max_element(sizes);
    if (*largest < minBlockSize || 2 * *largest < std::accumulate(sizes.begin(), sizes.end(), std::size_t{0})) {
        return {};
    }
    // Nothing in it follows a block, so its box closes no cycle.
    std::vector<bool> followsBlock(sizes.size());
    std::vector<std::size_t> pending(sizes.size());
    std::iota(pending.begin(), pending.end(), 0);
    std::erase_if(pending, [&](std::size_t i) { return sizes[i] < minBlockSize; });
    while (!pending.empty()) {
        const std::size_t from = pending.back();
        pending.pop_back();
        if (!followsBlock[from]) {
            followsBlock[from] = true;
            std::ranges::transform(std::ranges::equal_range(siblings.edges, from, {}, &LayoutEdge::from),
                                   std::back_inserter(pending), &LayoutEdge::to);
        }
    }
    const std::string_view name = siblings.labels[std::size_t(largest - sizes.begin())];
    Fold prelude{.label = concat("before ", briefly(name.substr(0, name.rfind(countMark))))};
    std::size_t looseOps = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (!followsBlock[i]) {
            prelude.members.push_back(i);
            looseOps += sizes[i] == 1 ? 1 : 0;
        }
    }
    return looseOps < minOpsInPrelude ? std::vector<Fold>() : std::vector{std::move(prelude)};
}

std::vector<Fold> foldSections(const Siblings& siblings, std::size_t limit) {
    std::vector<Fold> folds;
    if (siblings.labels.size() <= limit) {
        return folds;
    }
    const std::vector<bool> isOutside = findLandmarks(siblings);
    std::vector<LayoutEdge> edges = siblings.edges;
    std::erase_if(edges, [&](const LayoutEdge& edge) { return isOutside[edge.from] || isOutside[edge.to]; });
    const std::vector<std::size_t> ranks = ranksOf(siblings);
    const Components components = findComponents(ranks.size(), edges);
    std::vector<std::size_t> order(ranks.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t i) { return isOutside[i]; });
    std::ranges::sort(order, {}, [&](std::size_t i) { return std::tuple(components.of[i], ranks[i], i); });
    const std::size_t count = order.size();
    std::vector<std::size_t> placeOf(ranks.size());
    for (std::size_t place = 0; place < count; ++place) {
        placeOf[order[place]] = place;
    }
    const std::size_t parts =
        std::clamp<std::size_t>(count / std::max(sectionSize, limit / 3), minSections, maxSections);
    std::vector<std::size_t> ends = chooseCuts(std::vector(count, 1.0), countCrossings(count, placeOf, edges), parts);
    ends.push_back(count);
    std::size_t start = 0;
    for (const std::size_t end : ends) {
        if (end - start > 1) {
            folds.push_back({.label = concat(briefly(siblings.labels[order[start]]), sectionDots,
                                             briefly(siblings.labels[order[end - 1]])),
                             .members = {order.begin() + std::ptrdiff_t(start), order.begin() + std::ptrdiff_t(end)}});
        }
        start = end;
    }
    return folds;
}

} // namespace jitscope
