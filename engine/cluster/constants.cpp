#include "engine/cluster/constants.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <map>
#include <set>

namespace jitscope::cluster {
namespace {

/// Functions nested deeper need nothing, which bounds the recursion. The checker refuses far shallower ones.
constexpr int maxNesting = 200;

bool carriesFunctions(const Topology& topology, VertexId id) {
    using enum OpFamily;
    return topology.is(id, PartitionedCall) || topology.is(id, If) || topology.is(id, Case) || topology.is(id, While);
}

bool handsOnInputs(const Node& node) {
    return node.is(OpFamily::While) || node.op == ops::Identity || node.op == ops::IdentityN;
}

Endpoint inputBehind(const Node& node, int port) {
    return port >= 0 && std::cmp_less(port, node.inputs.size()) ? node.inputs[static_cast<std::size_t>(port)]
                                                                : Endpoint();
}

/// The order in which TensorFlow's depth-first walk finishes nodes, trying consumers by descending name.
std::vector<VertexId> finishOrder(const NumberedGraph& graph) {
    struct Visit {
        VertexId id;
        bool isFinish = false;
    };
    std::vector<VertexId> order;
    std::vector<bool> seen(graph.topology.size());
    std::vector<Visit> stack{{.id = source}};
    while (!stack.empty()) {
        const Visit visit = stack.back();
        stack.pop_back();
        if (visit.isFinish) {
            order.push_back(visit.id);
        } else if (!seen[visit.id.index()]) {
            seen[visit.id.index()] = true;
            stack.push_back({.id = visit.id, .isFinish = true});
            const auto firstConsumer = std::ssize(stack);
            for (const Edge& edge : graph.topology.outgoing(visit.id)) {
                if (!seen[edge.to.index()] && !graph.topology.is(visit.id, OpFamily::NextIteration)) {
                    stack.push_back({.id = edge.to});
                }
            }
            std::sort(stack.begin() + firstConsumer, stack.end(),
                      [&](Visit a, Visit b) { return graph[a.id].name < graph[b.id].name; });
        }
    }
    return order;
}

/// Sorting names is the dearest step, and only loops and functions can tell one valid order from another.
std::vector<VertexId> consumersFirst(const NumberedGraph& graph) {
    for (const VertexId id : graph.topology.ids()) {
        if (carriesFunctions(graph.topology, id) || graph.topology.is(id, OpFamily::NextIteration)) {
            return finishOrder(graph);
        }
    }
    std::vector<VertexId> order = graph.topology.producersFirst();
    std::ranges::reverse(order);
    return order;
}

class DemandFinder {
public:
    explicit DemandFinder(FunctionBodies& bodies) : m_bodies(bodies) {}

    ConstantDemand run(const NumberedGraph& graph, const EdgeFilter& follows) {
        PerVertex<ConstantDemand::Step> steps(graph.topology.size());
        for (const VertexId id : consumersFirst(graph)) {
            const Node& node = graph[id];
            if (node.def->isMetadataOp) {
                continue;
            }
            if (m_nesting == 0) {
                m_topLevelNode = graph.topology.nodeOf(id);
            }
            if (steps[id].isMarked) {
                for (const Endpoint input : node.inputs) {
                    demand(graph, follows, input, {.consumer = id}, steps);
                }
            } else {
                for (const int input : constantInputs(node)) {
                    demand(graph, follows, inputBehind(node, input), {.consumer = id, .isLast = true}, steps);
                }
            }
        }
        return ConstantDemand(std::move(steps));
    }

private:
    using Positions = std::set<int>;

    static void demand(const NumberedGraph& graph, const EdgeFilter& follows, Endpoint tensor,
                       ConstantDemand::Step step, PerVertex<ConstantDemand::Step>& steps) {
        while (tensor.node) {
            const VertexId producer = graph.topology.vertexOf(tensor.node);
            const Node& node = graph.graph[tensor.node];
            const bool isKnown = !!steps[producer].consumer;
            if ((follows && !follows(producer, step.consumer)) || (isKnown && node.is(OpFamily::Identity))) {
                return;
            }
            step.isMarked = !handsOnInputs(node);
            if (!isKnown) {
                steps[producer] = step;
            }
            tensor = step.isMarked ? Endpoint() : inputBehind(node, tensor.port);
            step = {.consumer = producer};
        }
    }

    std::vector<int> constantInputs(const Node& node) {
        using enum OpFamily;
        std::vector<int> inputs;
        if (node.is(PartitionedCall) || node.is(If) || node.is(Case) || node.is(While)) {
            const std::vector<Callee> callees = calleesOf(node);
            Positions needed;
            for (const Callee& callee : callees) {
                addNeeds(bodyOf(callee.function), needed);
            }
            for (const int position : needed) {
                if (!node.is(While) || leavesUnchanged(node, position)) {
                    inputs.push_back(position + callees.front().firstInput);
                }
            }
            return inputs;
        }
        const AttrValue& listed = node.attrs["_XlaCompileTimeConstantInputs"];
        for (const std::string& name : listed ? listed.asList().strings : node.def->constantInputs) {
            const PortRange ports = portsOf(node, node.def->inputs, name);
            for (int i = 0; i < ports.count; ++i) {
                inputs.push_back(ports.first + i);
            }
        }
        return inputs;
    }

    const FunctionBody& bodyOf(const FunctionRef& function) {
        const FunctionBodies::Entry& entry = m_bodies[function];
        if (!entry.body) {
            const bool isMissing = m_bodies.library().findFunction(function.name) == nullptr;
            throw PassFailure(codes::errorMissingFunction,
                              isMissing ? concat("Function ", function.name, " is not defined.") : entry.failure,
                              m_topLevelNode);
        }
        return *entry.body;
    }

    /// TensorFlow remembers the needs of a node's earlier functions along with each new one, and a remembered answer
    /// replaces those of the earlier functions.
    void addNeeds(const FunctionBody& body, Positions& needed) {
        if (const auto known = m_needs.find(&body); known != m_needs.end()) {
            needed = known->second;
            return;
        }
        if (m_nesting >= maxNesting || !m_open.insert(&body).second) {
            return;
        }
        ++m_nesting;
        const ConstantDemand demand = run(body.numbered(), {});
        --m_nesting;
        m_open.erase(&body);
        for (std::size_t i = 0; i < body.instance.args.size(); ++i) {
            if (demand.isMarked(body.topology.vertexOf(body.instance.args[i]))) {
                needed.insert(static_cast<int>(i));
            }
        }
        m_needs[&body] = needed;
    }

    bool leavesUnchanged(const Node& loop, int position) {
        const FunctionBody& body = bodyOf(loop.attrs["body"].asFunction());
        const Instance& instance = body.instance;
        const auto index = static_cast<std::size_t>(position);
        // Entered as false first, so that a body that runs itself ends the search.
        const auto [answer, isNew] = m_unchanged.try_emplace({&body, position}, false);
        if (!isNew || m_nesting >= maxNesting || index >= instance.args.size() || index >= instance.results.size()) {
            return answer->second;
        }
        ++m_nesting;
        Endpoint tensor = instance.graph[instance.results[index]].inputs.front();
        while (tensor.node && handsOnInputs(instance.graph[tensor.node])) {
            const Node& node = instance.graph[tensor.node];
            const bool changes = node.is(OpFamily::While) && !leavesUnchanged(node, tensor.port);
            tensor = changes ? Endpoint() : inputBehind(node, tensor.port);
        }
        --m_nesting;
        answer->second = tensor.node == instance.args[index];
        return answer->second;
    }

    FunctionBodies& m_bodies;
    std::map<const FunctionBody*, Positions> m_needs;
    std::map<std::pair<const FunctionBody*, int>, bool> m_unchanged;
    std::set<const FunctionBody*> m_open;
    int m_nesting = 0;
    NodeId m_topLevelNode;
};

} // namespace

std::vector<VertexId> ConstantDemand::pathFrom(VertexId id) const {
    if (!m_steps[id].consumer) {
        return {};
    }
    std::vector<VertexId> path{id};
    for (bool isLast = false; !isLast; path.push_back(id)) {
        isLast = m_steps[id].isLast;
        id = m_steps[id].consumer;
    }
    return path;
}

ConstantDemand findConstantDemand(const NumberedGraph& graph, FunctionBodies& bodies, const EdgeFilter& follows) {
    return DemandFinder(bodies).run(graph, follows);
}

} // namespace jitscope::cluster
