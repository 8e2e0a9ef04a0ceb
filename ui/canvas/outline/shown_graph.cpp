#include "ui/canvas/outline/shown_graph.h"

#include "engine/predict/prediction.h"

#include <algorithm>

namespace jitscope {

ShownGraph::ShownGraph(const std::shared_ptr<const Prediction>& prediction, ViewMode mode)
    : m_mode(mode), m_written(prediction->written), m_prediction(mode == ViewMode::Written ? nullptr : prediction),
      m_graph(m_prediction ? static_cast<const Graph*>(&m_prediction->graph) : &m_written->graph) {
    std::vector<ShownEdge> edges;
    for (const ShownId id : m_graph->ids()) {
        addEdges(id, edges);
    }
    m_edges = EdgeIndex(edges, m_graph->size());
    for (const Entry::Tensor& fetch : prediction->entry.fetches) {
        m_outputNames.emplace(fetch.tensor.substr(0, fetch.tensor.find(':')), fetch.name);
    }
}

void ShownGraph::addEdges(ShownId consumer, std::vector<ShownEdge>& edges) const {
    const auto bodiesOf = [&](ShownId id) {
        return hasBody(id) ? m_written->bodiesOf(paintedOf(id)) : std::vector<BodyId>();
    };
    const auto addData = [&](Endpoint from, ShownId to) {
        const std::size_t before = edges.size();
        for (const BodyId id : bodiesOf(from.node)) {
            const Body& body = m_written->bodies[id];
            if (body.attribute != "cond" && std::size_t(from.port) < body.results.size() && body.results[from.port]) {
                edges.push_back({{body.results[from.port], 0}, to, EdgeKind::Data});
            }
        }
        if (edges.size() == before) {
            const bool isBack = (*m_graph)[from.node].is(OpFamily::NextIteration);
            edges.push_back({from, to, isBack ? EdgeKind::LoopBack : EdgeKind::Data});
        }
    };
    const Node& node = (*m_graph)[consumer];
    const std::vector<BodyId> bodies = bodiesOf(consumer);
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        if (!node.inputs[input].node) {
            continue;
        }
        bool isPassedOn = false;
        for (const BodyId id : bodies) {
            const Body& body = m_written->bodies[id];
            const std::size_t position = input - std::size_t(body.firstInput);
            if (position < body.args.size() && body.args[position]) {
                addData(node.inputs[input], shownOf(body.args[position]));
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

bool ShownGraph::hasBody(ShownId shown) const {
    return !m_prediction && m_written->firstBodyOf.contains(paintedOf(shown)) &&
           m_written->firstBodyOf[paintedOf(shown)];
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
