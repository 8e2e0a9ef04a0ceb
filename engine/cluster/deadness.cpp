#include "engine/cluster/deadness.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace jitscope::cluster {
namespace {

/// A first-in-first-out topological order in which each outermost loop is one uninterrupted stretch.
class EvaluationOrder {
public:
    EvaluationOrder(const Topology& topology, const LoopFrames& loops)
        : m_topology(topology), m_loops(loops), m_waiting(topology.size()), m_gates(loops.frames.size()) {
        for (const Edge& edge : topology.edges()) {
            m_waiting[edge.to] += topology.isBackEdge(edge) ? 0 : 1;
        }
        for (const VertexId id : topology.ids()) {
            m_gates[loops.frameOf[id]].missing += isOutermost(id, OpFamily::Enter) ? 1 : 0;
        }
    }

    std::vector<VertexId> run() {
        for (std::size_t next = 0; next < m_order.size(); ++next) {
            for (const Edge& edge : m_topology.outgoing(m_order[next])) {
                if (!m_topology.isBackEdge(edge) && --m_waiting[edge.to] == 0 && edge.to != sink) {
                    admit(edge.to);
                }
            }
            if (next + 1 == m_order.size()) {
                releaseHeld();
            }
        }
        if (std::ranges::any_of(m_gates, [](const Gate& gate) { return !gate.enters.empty(); })) {
            throw PassFailure(codes::errorDeadness, "Some enters/exits have never been visited in the traversal.");
        }
        return std::move(m_order);
    }

private:
    struct Gate {
        std::vector<VertexId> enters;
        int missing = 0;
        int arrival = 0;
    };

    [[nodiscard]] bool isOutermost(VertexId id, OpFamily family) const {
        return m_topology.is(id, family) && m_loops.frames[m_loops.frameOf[id]].parent == LoopFrames::root;
    }

    void admit(VertexId id) {
        if (!isOutermost(id, OpFamily::Enter)) {
            (isOutermost(id, OpFamily::Exit) ? m_heldExits : m_order).push_back(id);
            return;
        }
        Gate& gate = m_gates[m_loops.frameOf[id]];
        if (gate.enters.empty()) {
            gate.arrival = m_arrivals++;
        }
        gate.enters.push_back(id);
        if (--gate.missing == 0) {
            m_readyFrames.emplace(gate.arrival, m_loops.frameOf[id]);
        }
    }

    void releaseHeld() {
        std::vector<VertexId>* held = &m_heldExits;
        if (held->empty() && !m_readyFrames.empty()) {
            held = &m_gates[m_readyFrames.begin()->second].enters;
            m_readyFrames.erase(m_readyFrames.begin());
        }
        m_order.insert(m_order.end(), held->begin(), held->end());
        held->clear();
    }

    const Topology& m_topology;
    const LoopFrames& m_loops;
    PerVertex<int> m_waiting;
    IdVector<FrameId, Gate> m_gates;
    std::map<int, FrameId> m_readyFrames;
    int m_arrivals = 0;
    std::vector<VertexId> m_heldExits;
    std::vector<VertexId> m_order{source};
};

class DeadnessFinder {
public:
    DeadnessFinder(const NumberedGraph& graph, const LoopFrames& loops)
        : m_graph(graph), m_topology(graph.topology), m_loops(loops), m_termOf(m_topology.size()),
          m_firstMerge(loops.frames.size()), m_isStale(m_topology.size()) {}

    Deadness run() {
        const std::vector<VertexId> order = EvaluationOrder(m_topology, m_loops).run();
        const auto loopOf = [&](VertexId id) { return m_loops.frames[m_loops.frameOf[id]].outermost; };
        for (auto first = order.begin(); first != order.end();) {
            const FrameId loop = loopOf(*first);
            const auto last = std::find_if(first, order.end(), [&](VertexId id) { return loopOf(id) != loop; });
            const std::span<const VertexId> stretch(first, last);
            if (loop == LoopFrames::root || !trySharedPlaceholders(stretch)) {
                evaluateStretch(stretch, false);
            }
            first = last;
        }
        return {.terms = std::move(m_terms), .termOf = std::move(m_termOf)};
    }

private:
    /// Assumes that all variables of a loop are alive together, and keeps the result if it bears that out.
    bool trySharedPlaceholders(std::span<const VertexId> stretch) {
        evaluateStretch(stretch, true);
        std::unordered_map<FrameId, TermId> termOfFrame;
        const bool holds = std::ranges::all_of(stretch, [&](VertexId id) {
            const TermId term = m_termOf[id];
            return !m_topology.is(id, OpFamily::Merge) || backEdgeOf(id) == nullptr ||
                   (m_terms[term].kind == Term::Kind::Loop &&
                    termOfFrame.try_emplace(m_loops.frameOf[id], term).first->second == term);
        });
        if (!holds) {
            for (const VertexId id : stretch) {
                m_termOf[id] = {};
            }
        }
        return holds;
    }

    void evaluateStretch(std::span<const VertexId> stretch, bool sharesPlaceholders) {
        for (const VertexId id : stretch) {
            m_isStale[id] = false;
        }
        for (const VertexId id : stretch) {
            evaluate(id, sharesPlaceholders);
            for (const Edge& edge : m_topology.outgoing(id)) {
                m_isStale[edge.to] = m_isStale[edge.to] || m_topology.isBackEdge(edge);
            }
        }
        for (const VertexId id : stretch) {
            if (m_isStale[id] && evaluate(id, false)) {
                for (const Edge& edge : m_topology.outgoing(id)) {
                    m_isStale[edge.to] = true;
                }
            }
        }
    }

    /// Returns whether any term of the node changed.
    bool evaluate(VertexId id, bool sharesPlaceholders) {
        bool outputsChanged = false;
        TermId term;
        if (m_topology.is(id, OpFamily::Merge)) {
            term = m_termOf[id] ? closeLoop(id) : openMerge(id, sharesPlaceholders);
        } else if (m_graph[id].op == ops::ControlTrigger) {
            term = m_terms.truth(true);
        } else {
            gatherInputs(id, [](const Edge&) { return true; });
            if (m_topology.is(id, OpFamily::Switch)) {
                std::vector<TermId> outputs = switchOutputs(m_graph[id]);
                outputsChanged = std::exchange(m_switchOutputs[id], outputs) != outputs;
            } else if (m_topology.is(id, OpFamily::Receive)) {
                m_inputs.push_back(placeholder(id));
            }
            term = m_terms.allOf(m_inputs);
        }
        return std::exchange(m_termOf[id], term) != term || outputsChanged;
    }

    template <typename Wanted> void gatherInputs(VertexId id, const Wanted& isWanted) {
        m_inputs.clear();
        for (const Edge& edge : m_topology.incoming(id)) {
            if (isWanted(edge)) {
                m_inputs.push_back(termOn(edge));
            }
        }
    }

    [[nodiscard]] TermId termOn(const Edge& edge) const {
        if (!m_termOf[edge.from]) {
            throw PassFailure(codes::errorDeadness,
                              concat("Could not find input ", m_graph[edge.from].name, " to ", m_graph[edge.to].name),
                              m_topology.nodeOf(edge.to));
        }
        if (!edge.isControl() && m_topology.is(edge.from, OpFamily::Switch)) {
            const std::vector<TermId>& outputs = m_switchOutputs.at(edge.from);
            return outputs[std::min(static_cast<std::size_t>(edge.port), outputs.size() - 1)];
        }
        return m_termOf[edge.from];
    }

    TermId placeholder(VertexId id) {
        return m_terms.make({.kind = Term::Kind::Alive, .tensor = {.node = m_topology.nodeOf(id)}});
    }

    TermId selects(Endpoint selector, Term::Kind kind, int number) {
        if (selector.node && m_graph.graph[selector.node].op == ops::Const) {
            if (const auto stored = m_graph.graph[selector.node].attrs["value"].asTensor().integerAt(0)) {
                return m_terms.truth(kind == Term::Kind::Value ? *stored != 0 : *stored == number);
            }
        }
        return m_terms.make({.kind = kind, .tensor = selector, .number = number});
    }

    TermId inputsAnd(TermId term) {
        m_inputs.push_back(term);
        const TermId result = m_terms.allOf(m_inputs);
        m_inputs.pop_back();
        return result;
    }

    /// For _SwitchN it leaves the inputs at those of the last output, which its control output shares.
    std::vector<TermId> switchOutputs(const Node& node) {
        const Endpoint selector = node.inputs.size() > 1 ? node.inputs[1] : Endpoint();
        if (node.op != ops::_SwitchN) {
            const TermId taken = selects(selector, Term::Kind::Value, 0);
            return {inputsAnd(m_terms.negate(taken)), inputsAnd(taken)};
        }
        std::vector<TermId> outputs;
        for (int branch = 0, count = outputCount(node); branch + 1 < count; ++branch) {
            const TermId taken = selects(selector, Term::Kind::Equals, branch);
            outputs.push_back(inputsAnd(taken));
            m_inputs.push_back(m_terms.negate(taken));
        }
        outputs.push_back(m_terms.allOf(m_inputs));
        return outputs;
    }

    TermId openMerge(VertexId id, bool sharesPlaceholders) {
        const bool awaitsBackEdge = std::ranges::any_of(m_topology.incoming(id), [&](const Edge& edge) {
            return !edge.isControl() && m_topology.isBackEdge(edge) && !m_termOf[edge.from];
        });
        if (!awaitsBackEdge) {
            gatherInputs(id, [](const Edge& edge) { return !edge.isControl(); });
            return m_terms.anyOf(m_inputs);
        }
        if (!sharesPlaceholders) {
            return placeholder(id);
        }
        VertexId& first = m_firstMerge[m_loops.frameOf[id]];
        first = first ? first : id;
        return placeholder(first);
    }

    /// Turns a placeholder into a loop term where the back edge is that placeholder and a step.
    TermId closeLoop(VertexId id) {
        const TermId held = m_termOf[id];
        const Edge* backEdge = m_terms[held].kind == Term::Kind::Alive ? backEdgeOf(id) : nullptr;
        if (backEdge == nullptr) {
            return held;
        }
        const Term& carried = m_terms[termOn(*backEdge)];
        std::vector<TermId> others = carried.operands;
        if (carried.kind != Term::Kind::All || std::erase(others, held) == 0 ||
            std::ranges::any_of(others, [&](TermId other) { return m_terms.mentions(other, held); })) {
            return held;
        }
        const TermId step = m_terms.allOf(others);
        gatherInputs(id, [&](const Edge& edge) { return &edge != backEdge; });
        const TermId start = m_terms.anyOf(m_inputs);
        return m_terms.make({.kind = Term::Kind::Loop, .frame = m_loops.frameOf[id], .operands = {start, step}});
    }

    [[nodiscard]] const Edge* backEdgeOf(VertexId merge) const {
        const Edge* found = nullptr;
        for (const Edge& edge : m_topology.incoming(merge)) {
            if (m_topology.isBackEdge(edge) && std::exchange(found, &edge) != nullptr) {
                throw PassFailure(
                    codes::errorDeadness,
                    concat("Multiple NextIteration inputs to merge node {{node ", m_graph[merge].name, "}}"),
                    m_topology.nodeOf(merge));
            }
        }
        return found;
    }

    NumberedGraph m_graph;
    const Topology& m_topology;
    const LoopFrames& m_loops;
    Terms m_terms;
    PerVertex<TermId> m_termOf;
    std::unordered_map<VertexId, std::vector<TermId>> m_switchOutputs;
    IdVector<FrameId, VertexId> m_firstMerge;
    PerVertex<bool> m_isStale;
    std::vector<TermId> m_inputs;
};

} // namespace

Deadness Deadness::trivial(std::size_t vertexCount) {
    Deadness deadness;
    deadness.termOf = PerVertex<TermId>(vertexCount, deadness.terms.truth(true));
    return deadness;
}

Deadness analyseDeadness(const NumberedGraph& graph, const LoopFrames& loops) {
    using enum OpFamily;
    const Topology& topology = graph.topology;
    if (!topology.has(Switch) && !topology.has(Merge) && !topology.has(Receive) && !topology.has(Enter)) {
        return Deadness::trivial(topology.size());
    }
    return DeadnessFinder(graph, loops).run();
}

} // namespace jitscope::cluster
