#include "engine/explain/figures/comparison.h"

#include "engine/explain/blockers/blockers.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/figures/structure_match.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {
namespace {

constexpr int noUnit = -1;

/// One prediction's ops, and the unit that compiles each.
struct Side {
    explicit Side(const Prediction& of) : prediction(of) {
        const std::vector<MustCompileUnit> units = mustCompileUnits(prediction);
        unitOf = unitPositions(*prediction.painting.painted, units);
        std::ranges::transform(units, std::back_inserter(names), &MustCompileUnit::name);
        std::ranges::transform(prediction.clustering.clusters, std::back_inserter(names), &Cluster::name);
        for (const WrittenId id : prediction.fates.ids()) {
            const Fate& fate = prediction.fates[id];
            if (fate.kind != Fate::Kind::MustCompile) {
                unitOf[id] = fate.cluster ? static_cast<int>(units.size() + fate.cluster.index()) : noUnit;
            }
            if (isCountedOp(prediction, id)) {
                ops.push_back(id);
            }
        }
    }

    [[nodiscard]] std::string nameOf(int unit) const {
        return unit == noUnit ? "" : names[static_cast<std::size_t>(unit)];
    }

    [[nodiscard]] const Node& nodeAt(WrittenId id) const { return prediction.painting.painted->graph[id]; }

    const Prediction& prediction;
    std::vector<WrittenId> ops;
    IdVector<WrittenId, int> unitOf;
    std::vector<std::string> names;
};

/// A path without what differs between loaders and dumps: the calls that wrap the entry, and inlining's counters.
std::string plainPath(std::string_view path) {
    std::string plain;
    for (const std::string_view part : split(path, '/')) {
        const bool isCounter =
            part.size() > 1 && part[0] == '_' && part.find_first_not_of("0123456789", 1) == std::string_view::npos;
        if (!isCounter && !(plain.empty() && isOneOf(part, {"StatefulPartitionedCall", "PartitionedCall"}))) {
            plain += concat('/', part);
        }
    }
    return plain;
}

/// A dump has only the last op of a fused chain, so the others are no difference between it and a prediction.
std::vector<WrittenId> unmatchedOps(const Side& side, const std::function<bool(WrittenId)>& isMatched) {
    const Prediction& prediction = side.prediction;
    std::vector<WrittenId> ops;
    for (const WrittenId id : side.ops) {
        const Fate& fate = prediction.fates[id];
        const WrittenId last =
            fate.kind == Fate::Kind::Fused && fate.node ? prediction.graph[fate.node].origin.written : WrittenId();
        if (!isMatched(id) && !(last && isMatched(last))) {
            ops.push_back(id);
        }
    }
    return ops;
}

/// A renamed model can give an old name to another op. In a dump, Grappler has changed some ops under their names.
bool mayBeSameOp(const Node& before, const Node& after) {
    return before.op == after.op || before.device.starts_with("/job:") || after.device.starts_with("/job:");
}

/// For each op of `before`, the same op of `after`, or an invalid id.
IdVector<WrittenId, WrittenId> matchOps(const Side& before, const Side& after) {
    IdVector<WrittenId, WrittenId> matches(before.unitOf.size());
    if (before.prediction.written == after.prediction.written) {
        for (const WrittenId id : before.ops) {
            const bool isWritten = before.prediction.written->bodyOf.contains(id);
            matches[id] = isWritten && after.prediction.fates.contains(id) && isCountedOp(after.prediction, id)
                              ? id
                              : WrittenId();
        }
        return matches;
    }
    IdVector<WrittenId, bool> taken(after.unitOf.size());
    for (const bool exact : {true, false}) {
        const auto keyOf = [&](const Side& side, WrittenId id) {
            return exact ? pathOf(side.prediction, id) : plainPath(pathOf(side.prediction, id));
        };
        std::unordered_map<std::string, WrittenId> free;
        for (const WrittenId id : after.ops) {
            if (!taken[id]) {
                free.emplace(keyOf(after, id), id);
            }
        }
        for (const WrittenId id : before.ops) {
            const auto found = matches[id] ? free.end() : free.find(keyOf(before, id));
            if (found != free.end() && mayBeSameOp(before.nodeAt(id), after.nodeAt(found->second))) {
                matches[id] = found->second;
                taken[found->second] = true;
                free.erase(found);
            }
        }
    }
    const std::vector<WrittenId> ofBefore =
        unmatchedOps(before, [&](WrittenId id) { return static_cast<bool>(matches[id]); });
    const std::vector<WrittenId> ofAfter = unmatchedOps(after, [&](WrittenId id) -> bool { return taken[id]; });
    for (const auto& [from, to] :
         matchByStructure(*before.prediction.painting.painted, ofBefore, *after.prediction.painting.painted, ofAfter)) {
        matches[from] = to;
    }
    return matches;
}

/// For each unit of one side, how many of its ops each unit of the other side has.
using Overlaps = std::map<int, std::map<int, std::size_t>>;

std::vector<Comparison::Regrouping> regroupings(const Overlaps& overlaps, const Side& whole, const Side& parts) {
    std::vector<Comparison::Regrouping> result;
    for (const auto& [unit, shares] : overlaps) {
        if (shares.size() > 1) {
            result.push_back({.whole = whole.nameOf(unit)});
            for (const auto& [part, count] : shares) {
                result.back().parts.push_back(parts.nameOf(part));
            }
        }
    }
    return result;
}

std::map<int, int> bulks(const Overlaps& overlaps) {
    std::map<int, int> result;
    for (const auto& [unit, shares] : overlaps) {
        result[unit] = std::ranges::max_element(shares, {}, [](const auto& share) { return share.second; })->first;
    }
    return result;
}

} // namespace

std::size_t Comparison::enteredCount() const {
    return static_cast<std::size_t>(std::ranges::count(moved, "", &Move::from));
}

std::size_t Comparison::leftCount() const { return static_cast<std::size_t>(std::ranges::count(moved, "", &Move::to)); }

bool Comparison::isRegression() const {
    const auto units = [](const Summary& summary) { return summary.clusters + summary.mustCompileUnits; };
    const bool leavesOutMore =
        !addedUncompiled.empty() && after.ops - after.compiledOps > before.ops - before.compiledOps;
    // Without a match there is no telling which unit was split, but the count shows that one was.
    const bool hasMoreUnits =
        !onlyBefore.empty() && enteredCount() == 0 && units(before) > 0 && units(after) > units(before);
    return failsOnlyAfter || isRefusedOnlyAfter || !split.empty() || leftCount() > 0 ||
           blockersAfter > blockersBefore || leavesOutMore || hasMoreUnits;
}

std::string Comparison::toString() const {
    std::vector<std::string> parts;
    const auto say = [&](std::size_t count, std::string_view noun, std::string_view what) {
        if (count > 0) {
            parts.push_back(concat(counted(count, noun), ' ', what));
        }
    };
    std::size_t joinedParts = 0;
    for (const Regrouping& regrouping : joined) {
        joinedParts += regrouping.parts.size();
    }
    say(enteredCount(), "op", "newly compiled");
    say(leftCount(), "op", "no longer compiled");
    say(split.size(), "cluster", "split");
    say(joinedParts, "cluster", concat("joined into ", joined.size()));
    if (parts.empty() && onlyBefore.size() + onlyAfter.size() > 0) {
        parts.push_back("no change in the " + counted(commonOps, "common op"));
    }
    say(onlyBefore.size(), "op", "gone");
    say(onlyAfter.size(), "op",
        addedUncompiled.empty() ? "added" : concat("added (", addedUncompiled.size(), " not compiled)"));
    say(blockersAfter - std::min(blockersBefore, blockersAfter), "blocker", "more");
    if (failsOnlyAfter) {
        parts.emplace_back("TensorFlow would now fail");
    } else if (isRefusedOnlyAfter) {
        parts.emplace_back("XLA would now refuse a cluster");
    }
    return parts.empty() ? "no change" : join(parts, ", ");
}

Comparison compare(const Prediction& beforePrediction, const Prediction& afterPrediction) {
    const Side before(beforePrediction);
    const Side after(afterPrediction);
    const IdVector<WrittenId, WrittenId> matches = matchOps(before, after);
    const std::vector<Finding> blockersBefore = mustCompileFindings(beforePrediction);
    const std::vector<Finding> blockersAfter = mustCompileFindings(afterPrediction);
    Comparison comparison{.before = summarize(beforePrediction, beforePrediction.clustering, blockersBefore),
                          .after = summarize(afterPrediction, afterPrediction.clustering, blockersAfter),
                          .blockersBefore = errorCount(blockersBefore),
                          .blockersAfter = errorCount(blockersAfter)};

    Overlaps forward;
    Overlaps backward;
    IdVector<WrittenId, bool> matched(after.unitOf.size());
    for (const WrittenId id : before.ops) {
        if (!matches[id]) {
            continue;
        }
        ++comparison.commonOps;
        matched[matches[id]] = true;
        const int from = before.unitOf[id];
        const int to = after.unitOf[matches[id]];
        if (from != noUnit && to != noUnit) {
            ++forward[from][to];
            ++backward[to][from];
        }
    }
    comparison.onlyBefore = unmatchedOps(before, [&](WrittenId id) { return static_cast<bool>(matches[id]); });
    comparison.onlyAfter = unmatchedOps(after, [&](WrittenId id) -> bool { return matched[id]; });
    std::ranges::copy_if(comparison.onlyAfter, std::back_inserter(comparison.addedUncompiled),
                         [&](WrittenId id) { return after.unitOf[id] == noUnit; });
    comparison.split = regroupings(forward, before, after);
    comparison.joined = regroupings(backward, after, before);

    // Two units are the same when each holds the bulk of the other.
    const std::map<int, int> heirs = bulks(forward);
    const std::map<int, int> ancestors = bulks(backward);
    for (const WrittenId id : before.ops) {
        if (!matches[id]) {
            continue;
        }
        const int from = before.unitOf[id];
        const int to = after.unitOf[matches[id]];
        const bool stays =
            from == noUnit || to == noUnit ? from == to : heirs.at(from) == to && ancestors.at(to) == from;
        if (!stays) {
            comparison.moved.push_back({id, matches[id], before.nameOf(from), after.nameOf(to)});
        }
    }
    return comparison;
}

} // namespace jitscope
