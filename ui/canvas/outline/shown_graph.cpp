#include "ui/canvas/outline/shown_graph.h"

#include "engine/predict/prediction.h"
#include "engine/prepare/whole_functions.h"

#include <algorithm>

namespace jitscope {

ShownGraph::ShownGraph(const std::shared_ptr<const Prediction>& prediction, ViewMode mode)
    : m_mode(mode), m_written(prediction->written), m_prediction(mode == ViewMode::Written ? nullptr : prediction),
      m_graph(m_prediction ? static_cast<const Graph*>(&m_prediction->graph) : &m_written->graph) {
    m_prediction ? findWholeFunctions() : findWrittenBodies();
    std::vector<ShownEdge> edges;
    for (const ShownId id : m_graph->ids()) {
        addEdges(id, edges);
    }
    m_edges = EdgeIndex(edges, m_graph->size());
    for (const Entry::Tensor& fetch : prediction->entry.fetches) {
        m_outputNames.emplace(fetch.tensor.substr(0, fetch.tensor.find(':')), fetch.name);
    }
}

void ShownGraph::findWrittenBodies() {
    for (const Body& body : m_written->bodies) {
        if (body.call) {
            Ports& ports = m_bodies[shownOf(body.call)].emplace_back(Ports{.firstInput = body.firstInput});
            const auto shown = [&](WrittenId id) { return shownOf(id); };
            std::ranges::transform(body.args, std::back_inserter(ports.args), shown);
            if (body.attribute != "cond") {
                std::ranges::transform(body.results, std::back_inserter(ports.results), shown);
            }
        }
    }
}

void ShownGraph::findWholeFunctions() {
    for (const ShownId id : ids()) {
        const Node& node = (*m_graph)[id];
        const bool isArg = node.is(OpFamily::Arg);
        const ShownId call = isArg || node.is(OpFamily::Retval) ? enclosingCall(id) : ShownId();
        if (!call) {
            continue;
        }
        std::vector<Ports>& bodies = m_bodies[call];
        bodies.resize(1);
        // Grappler drops the arguments and results that this call has no use for, and numbers the rest anew.
        const WrittenId origin = paintedOf(id);
        const bool isWritten = m_written->bodyOf.contains(origin) && m_written->graph[origin].op == node.op;
        const auto position =
            std::size_t((isWritten ? m_written->graph[origin].attr("index") : node.attr("index")).asInt(-1));
        std::vector<ShownId>& ends = isArg ? bodies.front().args : bodies.front().results;
        if (position < m_written->graph.size()) {
            ends.resize(std::max(ends.size(), position + 1));
            ends[position] = id;
        }
    }
}

void ShownGraph::addEdges(ShownId consumer, std::vector<ShownEdge>& edges) const {
    const auto bodiesOf = [&](ShownId id) {
        const auto found = m_bodies.find(id);
        return found == m_bodies.end() ? std::span<const Ports>() : found->second;
    };
    const auto addData = [&](Endpoint from, ShownId to) {
        const std::size_t before = edges.size();
        for (const Ports& body : bodiesOf(from.node)) {
            if (std::size_t(from.port) < body.results.size() && body.results[from.port]) {
                edges.push_back({{body.results[from.port], 0}, to, EdgeKind::Data});
            }
        }
        if (edges.size() == before) {
            const bool isBack = (*m_graph)[from.node].is(OpFamily::NextIteration);
            edges.push_back({from, to, isBack ? EdgeKind::LoopBack : EdgeKind::Data});
        }
    };
    const Node& node = (*m_graph)[consumer];
    const std::span<const Ports> bodies = bodiesOf(consumer);
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        if (!node.inputs[input].node) {
            continue;
        }
        bool isPassedOn = false;
        for (const Ports& body : bodies) {
            const std::size_t position = input - std::size_t(body.firstInput);
            if (position < body.args.size() && body.args[position]) {
                addData(node.inputs[input], body.args[position]);
                isPassedOn = true;
            }
        }
        if (!isPassedOn) {
            addData(node.inputs[input], consumer);
        }
    }
    for (const ShownId control : node.controlInputs) {
        edges.push_back({{control, -1}, consumer, EdgeKind::Control});
    }
}

bool ShownGraph::shows(const Prediction& prediction, ViewMode mode) const {
    return mode == m_mode && (m_prediction ? m_prediction.get() == &prediction : m_written == prediction.written);
}

ShownId ShownGraph::enclosingCall(ShownId shown) const {
    if (!m_prediction) {
        return shownOf(m_written->enclosingCall(paintedOf(shown)));
    }
    // A call comes before its function, and has a written node.
    const RewrittenId call = wholeCallAround((*m_graph)[shown]);
    const bool isSound = call && call.index() < shown.index() &&
                         m_written->firstBodyOf.contains(paintedOf(sameIdIn<ShownId>(call))) &&
                         m_written->firstBodyOf[paintedOf(sameIdIn<ShownId>(call))];
    return isSound ? sameIdIn<ShownId>(call) : ShownId();
}

std::string_view ShownGraph::outputNameOf(ShownId shown) const {
    const WrittenId painted = paintedOf(shown);
    if (!(*m_graph)[shown].is(OpFamily::Retval) || !m_written->bodyOf.contains(painted)) {
        return {};
    }
    const auto found = m_outputNames.find(m_written->graph[painted].name);
    return found == m_outputNames.end() ? std::string_view() : found->second;
}

ShownId ShownGraph::shownOf(WrittenId painted) const {
    if (m_prediction) {
        return m_prediction->fates.contains(painted) ? sameIdIn<ShownId>(m_prediction->fates[painted].node) : ShownId();
    }
    return painted && painted.index() < m_graph->size() ? sameIdIn<ShownId>(painted) : ShownId();
}

WrittenId ShownGraph::paintedOf(ShownId shown) const {
    return m_prediction ? (*m_graph)[shown].origin.written : sameIdIn<WrittenId>(shown);
}

std::vector<WrittenId> ShownGraph::allPaintedOf(std::span<const ShownId> shown) const {
    std::vector<WrittenId> painted;
    IdVector<WrittenId, bool> isTaken(m_prediction ? m_prediction->fates.size() : m_graph->size());
    IdVector<ShownId, bool> isAsked(m_graph->size());
    const auto take = [&](WrittenId id) {
        if (isTaken.contains(id) && !isTaken[id]) {
            isTaken[id] = true;
            painted.push_back(id);
        }
    };
    for (const ShownId id : shown) {
        isAsked[id] = true;
        take(paintedOf(id));
    }
    if (m_prediction) {
        for (const WrittenId id : m_prediction->fates.ids()) {
            const Fate& fate = m_prediction->fates[id];
            if (fate.node && isAsked[shownOf(id)] && fate.kind == Fate::Kind::Fused) {
                take(id);
            }
        }
    }
    return painted;
}

std::vector<ShownId> ShownGraph::reach(std::vector<ShownId> starts, TraceDirection direction) const {
    IdVector<ShownId, bool> isReached(m_graph->size());
    std::vector<ShownId> reached;
    while (!starts.empty()) {
        const ShownId id = starts.back();
        starts.pop_back();
        if (isReached[id]) {
            continue;
        }
        isReached[id] = true;
        reached.push_back(id);
        const bool isUp = direction == TraceDirection::Upstream;
        for (const ShownEdge& edge : isUp ? m_edges.to(id) : m_edges.from(id)) {
            starts.push_back(isUp ? edge.from.node : edge.to);
        }
        if (m_prediction) {
            continue;
        }
        // A call also steers its bodies, and a loop carries each result round to its argument.
        const Body& body = m_written->bodies[m_written->bodyOf[paintedOf(id)]];
        const Node& node = (*m_graph)[id];
        const bool isLoopBody =
            body.call && m_written->graph[body.call].is(OpFamily::While) && body.attribute == "body";
        if (isLoopBody && node.is(isUp ? OpFamily::Arg : OpFamily::Retval)) {
            const std::vector<WrittenId>& others = isUp ? body.results : body.args;
            const auto position = std::size_t(node.attr("index").asInt(-1));
            if (position < others.size() && others[position]) {
                starts.push_back(shownOf(others[position]));
            }
        }
        if (isUp && body.call) {
            starts.push_back(shownOf(body.call));
        } else if (!isUp && hasBody(id)) {
            for (const BodyId inner : m_written->bodiesOf(paintedOf(id))) {
                const std::vector<WrittenId>& nodes = m_written->bodies[inner].nodes;
                std::ranges::transform(nodes, std::back_inserter(starts), sameIdIn<ShownId>);
            }
        }
    }
    return reached;
}

} // namespace jitscope
