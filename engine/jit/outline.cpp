#include "engine/jit/outline.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <map>
#include <set>

namespace jitscope::jit {
namespace {

using PartId = Id<struct PartTag>;

Endpoint addArgument(Graph& graph, runtime::Ports& ports) {
    return ports.feeds.emplace_back(
        Endpoint{.node = graph.add({.name = concat("argument", ports.feeds.size()), .op = ops::_Arg})});
}

class Outliner {
public:
    Outliner(const Graph& graph, const runtime::Ports& ports, const std::vector<Part>& parts)
        : m_old(graph), m_result{.graph = graph, .ports = ports}, m_fed(ports.feeds.begin(), ports.feeds.end()),
          m_partOf(graph.size()), m_innerId(graph.size()) {
        for (const Part& part : parts) {
            const PartId id(m_insides.size());
            const Node launch{.name = part.name,
                              .op = ops::XlaLaunch,
                              .attrs = AttrMap({{std::string(partAttr), AttrValue::ofInt(id.value())}}),
                              .origin = {.rewrite = {"compiled"}}};
            m_insides.add({.graph = Graph(graph.sharedLibrary()), .launch = m_result.graph.add(launch)});
            for (const NodeId node : part.nodes) {
                m_partOf[node] = id;
                m_innerId[node] = m_insides[id].graph.add(graph[node]);
            }
        }
    }

    Outlined run() {
        for (const NodeId id : neededNodes(m_old, m_result.ports)) {
            m_partOf[id] ? connectInside(id) : connectOutside(m_result.graph[id]);
        }
        for (Endpoint& fetch : m_result.ports.fetches) {
            fetch = seenFromOutside(fetch);
        }
        for (NodeId& target : m_result.ports.targets) {
            target = awaitedFromOutside(target);
        }
        for (Inside& inside : m_insides) {
            Node& launch = m_result.graph[inside.launch];
            // Only the lengths matter: the code is specialised to the values that come.
            launch.attrs.set("Targs",
                             AttrValue::ofList({.types = std::vector(launch.inputs.size(), DataType::Invalid)}));
            launch.attrs.set("Tresults",
                             AttrValue::ofList({.types = std::vector(inside.results.size(), DataType::Invalid)}));
            m_result.bodies.emplace_back("", std::move(inside.graph), std::move(inside.ports));
        }
        return std::move(m_result);
    }

private:
    struct Inside {
        Graph graph;
        NodeId launch;
        runtime::Ports ports;
        /// By the tensors of the old graph.
        std::map<Endpoint, Endpoint> arguments;
        std::map<Endpoint, int> results;
        std::set<NodeId> awaited;
    };

    [[nodiscard]] PartId producerOf(Endpoint tensor) const {
        return m_fed.contains(tensor) ? PartId() : m_partOf[tensor.node];
    }

    Endpoint seenFromOutside(Endpoint tensor) {
        const PartId part = producerOf(tensor);
        if (!part) {
            return tensor;
        }
        Inside& inside = m_insides[part];
        const auto [result, isNew] = inside.results.try_emplace(tensor, static_cast<int>(inside.results.size()));
        if (isNew) {
            inside.ports.fetches.push_back({m_innerId[tensor.node], tensor.port});
        }
        return {inside.launch, result->second};
    }

    NodeId awaitedFromOutside(NodeId id) {
        if (!m_partOf[id]) {
            return id;
        }
        m_insides[m_partOf[id]].ports.targets.push_back(m_innerId[id]);
        return m_insides[m_partOf[id]].launch;
    }

    void connectOutside(Node& node) {
        for (Endpoint& input : node.inputs) {
            input = seenFromOutside(input);
        }
        for (NodeId& control : node.controlInputs) {
            control = awaitedFromOutside(control);
        }
    }

    void connectInside(NodeId id) {
        const PartId part = m_partOf[id];
        Inside& inside = m_insides[part];
        Node& launch = m_result.graph[inside.launch];
        std::vector<Endpoint> inputs;
        for (const Endpoint input : m_old[id].inputs) {
            if (producerOf(input) == part) {
                inputs.push_back({m_innerId[input.node], input.port});
                continue;
            }
            Endpoint& argument = inside.arguments[input];
            if (!argument.node) {
                argument = addArgument(inside.graph, inside.ports);
                launch.inputs.push_back(seenFromOutside(input));
            }
            inputs.push_back(argument);
        }
        Node& node = inside.graph[m_innerId[id]];
        node.inputs = std::move(inputs);
        for (const NodeId control : std::exchange(node.controlInputs, {})) {
            if (m_partOf[control] == part) {
                node.controlInputs.push_back(m_innerId[control]);
            } else if (const NodeId outer = awaitedFromOutside(control); inside.awaited.insert(outer).second) {
                launch.controlInputs.push_back(outer);
            }
        }
    }

    const Graph& m_old;
    Outlined m_result;
    std::set<Endpoint> m_fed;
    PerNode<PartId> m_partOf;
    PerNode<NodeId> m_innerId;
    IdVector<PartId, Inside> m_insides;
};

} // namespace

std::vector<NodeId> neededNodes(const Graph& graph, const runtime::Ports& ports) {
    std::vector<NodeId> nodes;
    for (const runtime::Instruction& instruction : makePlan(graph, ports).instructions) {
        if (instruction.node) {
            nodes.push_back(instruction.node);
        }
    }
    return nodes;
}

Outlined outline(const Graph& graph, const runtime::Ports& ports, const std::vector<Part>& parts) {
    return Outliner(graph, ports, parts).run();
}

Subgraph bodyAround(const Node& node, const std::shared_ptr<const Library>& library) {
    Graph graph(library);
    runtime::Ports ports;
    Node alone = node;
    alone.controlInputs.clear();
    std::ranges::generate(alone.inputs, [&] { return addArgument(graph, ports); });
    const NodeId id = ports.targets.emplace_back(graph.add(std::move(alone)));
    for (int port = 0; port < outputCount(node); ++port) {
        ports.fetches.push_back({id, port});
    }
    return {"", std::move(graph), std::move(ports)};
}

} // namespace jitscope::jit
