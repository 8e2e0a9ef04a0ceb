#include "engine/explain/facts/units.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

bool isPruned(const Prediction& prediction, WrittenId id) {
    // After a failure no node has a fate.
    return !prediction.failure && prediction.fates.contains(id) && prediction.fates[id].kind == Fate::Kind::Pruned;
}

bool asksToBeCompiled(const WrittenGraph& painted, WrittenId id) {
    const Node& node = painted.graph[id];
    if (node.op == ops::XlaLaunch || node.attrs["_XlaMustCompile"].isTrue()) {
        return true;
    }
    const Function* callee =
        node.is(OpFamily::FunctionCall) ? painted.graph.library().findFunction(node.op.name()) : nullptr;
    return callee && callee->attrs["_XlaMustCompile"].isTrue();
}

} // namespace

MustCompileUnit wholeEntry(const Prediction& prediction) {
    const Body& entry = prediction.painting.painted->bodies[WrittenGraph::entry];
    MustCompileUnit unit{.name = entry.function.name.empty() ? "the entry" : entry.function.name};
    for (const WrittenId id : entry.nodes) {
        // A session prunes before anything is compiled; a function's unused nodes still reach XLA.
        if (!entry.function.name.empty() || !isPruned(prediction, id)) {
            unit.members.push_back(id);
        }
    }
    return unit;
}

std::vector<MustCompileUnit> mustCompileUnits(const Prediction& prediction) {
    const WrittenGraph& painted = *prediction.painting.painted;
    if (prediction.painting.compilesEntry) {
        return {wholeEntry(prediction)};
    }

    std::vector<MustCompileUnit> units;
    std::vector<BodyId> open{WrittenGraph::entry};
    for (std::size_t next = 0; next < open.size(); ++next) {
        const Body& body = painted.bodies[open[next]];
        std::map<std::string_view, std::size_t> regions;
        for (const WrittenId id : body.nodes) {
            if (isPruned(prediction, id)) {
                continue;
            }
            const Node& node = painted.graph[id];
            if (const std::string& region = node.attrs["_xla_compile_id"].asString(); !region.empty()) {
                const auto [place, isNew] = regions.emplace(region, units.size());
                if (isNew) {
                    units.push_back({.node = id, .name = body.prefix + region, .region = region});
                }
                units[place->second].members.push_back(id);
            } else if (asksToBeCompiled(painted, id)) {
                units.push_back({.node = id, .name = node.name, .members = {id}});
            } else if (painted.firstBodyOf[id]) {
                std::ranges::copy(painted.bodiesOf(id), std::back_inserter(open));
            }
        }
    }
    return units;
}

IdVector<WrittenId, int> unitPositions(const WrittenGraph& painted, std::span<const MustCompileUnit> units) {
    IdVector<WrittenId, int> positions(painted.graph.size(), -1);
    for (std::size_t position = 0; position < units.size(); ++position) {
        for (const WrittenId id : units[position].members) {
            positions[id] = static_cast<int>(position);
        }
    }
    // A body's nodes come after its call.
    for (const WrittenId id : painted.graph.ids()) {
        if (const WrittenId call = painted.enclosingCall(id); call && positions[call] >= 0) {
            positions[id] = positions[call];
        }
    }
    return positions;
}

IdVector<WrittenId, bool> compiledNodes(const Prediction& prediction) {
    const IdVector<WrittenId, int> unitOf = unitPositions(*prediction.painting.painted, mustCompileUnits(prediction));
    IdVector<WrittenId, bool> compiled;
    for (const WrittenId id : prediction.written->graph.ids()) {
        compiled.add(unitOf[id] >= 0 || (prediction.fates.contains(id) && prediction.fates[id].cluster));
    }
    return compiled;
}

std::vector<WrittenId> compiledAndRun(const Prediction& prediction) {
    const IdVector<WrittenId, bool> isCompiled = compiledNodes(prediction);
    std::vector<WrittenId> nodes;
    for (const WrittenId id : isCompiled.ids()) {
        if (isCompiled[id] && !isPruned(prediction, id)) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

WrittenId clusterMemberFor(const Prediction& prediction, WrittenId id) {
    WrittenId member = id;
    while (member && prediction.fates[member].kind != Fate::Kind::Clustered) {
        member = prediction.painting.painted->enclosingCall(member);
    }
    return member ? member : id;
}

} // namespace jitscope
