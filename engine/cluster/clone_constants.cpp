#include "engine/cluster/codes.h"
#include "engine/cluster/passes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace jitscope::cluster {
namespace {

bool isSmall(const Node& constant) {
    constexpr std::int64_t limit = 16;
    return constant.attrs["value"].asTensor().shape.elementCount().value_or(limit) < limit;
}

class ConstantCloner {
public:
    explicit ConstantCloner(PassState& state)
        : m_state(state), m_graph(state.graph), m_topology(*state.topology), m_useCount(m_topology.size()) {
        for (const Edge& edge : m_topology.edges()) {
            ++m_useCount[edge.from];
        }
        for (const Node& node : m_graph) {
            if (node.name.find("/clone_") != std::string::npos) {
                m_takenNames.insert(node.name);
            }
        }
    }

    void run() {
        for (const VertexId id : m_topology.ids()) {
            for (const Edge& edge : m_topology.incoming(id)) {
                if (m_topology.is(edge.from, OpFamily::Constant) && m_useCount[edge.from] > 1 &&
                    isSmall(m_graph[m_topology.nodeOf(edge.from)])) {
                    giveOwnCopy(edge);
                }
            }
        }
        if (m_added.empty()) {
            return;
        }
        std::vector<Edge> edges = m_topology.edges();
        std::erase_if(edges, [&](const Edge& edge) {
            return !edge.isControl() && inputOf(edge).node != m_topology.nodeOf(edge.from);
        });
        edges.insert(edges.end(), m_added.begin(), m_added.end());
        m_topology.replaceEdges(std::move(edges));
    }

private:
    [[nodiscard]] Endpoint inputOf(const Edge& edge) const {
        return m_graph[m_topology.nodeOf(edge.to)].inputs[static_cast<std::size_t>(edge.input)];
    }

    void giveOwnCopy(Edge edge) {
        const VertexId original = edge.from;
        edge.from = addCopy(original);
        m_added.push_back(edge);
        if (edge.isControl()) {
            m_state.changes.edit(m_graph, m_topology.nodeOf(edge.to))
                .controlInputs.push_back(m_topology.nodeOf(edge.from));
            m_gainedInputs[edge.to].push_back(edge);
        } else {
            m_state.changes.setProducer(m_graph, m_topology.nodeOf(edge.to), static_cast<std::size_t>(edge.input),
                                        m_topology.nodeOf(edge.from));
            --m_useCount[original];
        }
    }

    VertexId addCopy(VertexId original) {
        Node node = m_graph[m_topology.nodeOf(original)];
        const std::string stem = node.name + "/clone_";
        do {
            node.name = concat(stem, m_counter++);
        } while (m_takenNames.contains(node.name));
        node.origin.rewrite = codes::cloneConstants;

        const VertexId copy = m_topology.addVertex(m_graph.add(std::move(node)), OpFamily::Constant);
        m_state.placement.deviceOf.add(m_state.placement.deviceOf[original]);
        m_useCount.add(1);
        for (const std::span<const Edge> inputs : {m_topology.incoming(original), {m_gainedInputs[original]}}) {
            for (Edge input : inputs) {
                input.to = copy;
                m_added.push_back(input);
                ++m_useCount[input.from];
            }
        }
        return copy;
    }

    PassState& m_state;
    GraphOf<RewrittenId>& m_graph;
    Topology& m_topology;
    PerVertex<int> m_useCount;
    std::unordered_set<std::string> m_takenNames;
    std::vector<Edge> m_added;
    /// The control edges that nodes have gained from copies, which their own copies inherit.
    std::unordered_map<VertexId, std::vector<Edge>> m_gainedInputs;
    int m_counter = 0;
};

} // namespace

void cloneConstants(PassState& state) {
    // These ops write into their input, so a copy would change what the graph computes.
    const bool updatesInPlace =
        std::ranges::any_of(state.graph, [](const Node& node) { return node.is(traits::inPlace); });
    if (!updatesInPlace) {
        ConstantCloner(state).run();
    }
}

} // namespace jitscope::cluster
