#include "engine/graph/functions/written_graph.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/functions/instantiate.h"
#include "engine/graph/functions/opened_size.h"

#include <algorithm>

namespace jitscope {
namespace {

class CallOpener {
public:
    explicit CallOpener(const Graph& stored)
        : m_written{.graph = GraphOf<WrittenId>(stored.sharedLibrary())}, m_instances(stored.sharedLibrary()) {}

    WrittenGraph openAll(Body entry, const Graph& source, const Instance* boundary, const Job& job) {
        checkOpenedSize(source, entry.function.name, m_instances, job);
        addBody(std::move(entry), source, boundary);
        for (std::size_t i = 0; i < m_written.graph.size(); ++i) {
            job.throwIfStopped();
            open(WrittenId(i));
        }
        return std::move(m_written);
    }

private:
    void addBody(Body body, const Graph& source, const Instance* boundary) {
        const auto shifted = [offset = m_written.graph.size()](WrittenId id) {
            return id ? WrittenId(id.index() + offset) : id;
        };
        if (boundary != nullptr) {
            std::ranges::transform(boundary->args, std::back_inserter(body.args), shifted);
            std::ranges::transform(boundary->results, std::back_inserter(body.results), shifted);
            std::ranges::transform(boundary->controlResults, std::back_inserter(body.controlResults), shifted);
        }
        if (!body.call) {
            m_written.graph.reserve(source.size());
        }
        const BodyId id = m_written.bodies.add(std::move(body));
        for (Node node : source) {
            for (Endpoint& input : node.inputs) {
                input.node = shifted(input.node);
            }
            std::ranges::transform(node.controlInputs, node.controlInputs.begin(), shifted);
            m_written.add(id, std::move(node));
        }
    }

    void open(WrittenId call) {
        const std::vector<Callee> callees = calleesOf(m_written.graph[call]);
        if (callees.empty() || !std::ranges::all_of(callees, [&](const Callee& each) { return canOpen(call, each); })) {
            return;
        }
        m_written.firstBodyOf[call] = BodyId(m_written.bodies.size());
        for (const Callee& callee : callees) {
            const Instance* instance = m_instances.find(callee.function);
            addBody({.call = call,
                     .function = callee.function,
                     .attribute = callee.attribute,
                     .role = callee.role,
                     .firstInput = callee.firstInput,
                     .prefix = concat(m_written.graph[call].name, '/', callee.role, callee.role.empty() ? "" : "/")},
                    instance->graph, instance);
        }
    }

    bool canOpen(WrittenId call, const Callee& callee) {
        int depth = 0;
        for (WrittenId outer = call; outer; outer = m_written.enclosingCall(outer)) {
            if (m_written.functionOf(outer) == callee.function.name || ++depth > maxOpenedDepth) {
                return false;
            }
        }
        return m_instances.find(callee.function) != nullptr;
    }

    WrittenGraph m_written;
    InstanceCache m_instances;
};

} // namespace

WrittenId WrittenGraph::add(BodyId body, Node node) {
    node.name.insert(0, bodies[body].prefix);
    node.origin = {.written = WrittenId(graph.size())};
    const WrittenId id = graph.add(std::move(node));
    bodies[body].nodes.push_back(id);
    bodyOf.add(body);
    firstBodyOf.add({});
    return id;
}

std::string_view WrittenGraph::localName(WrittenId id) const {
    return std::string_view(graph[id].name).substr(bodies[bodyOf[id]].prefix.size());
}

std::vector<BodyId> WrittenGraph::bodiesOf(WrittenId call) const {
    std::vector<BodyId> result;
    for (BodyId body = firstBodyOf[call]; bodies.contains(body) && bodies[body].call == call;
         body = BodyId(body.index() + 1)) {
        result.push_back(body);
    }
    return result;
}

std::vector<StackFrame> WrittenGraph::stackOf(WrittenId id) const {
    std::vector<StackFrame> stack;
    for (; id; id = enclosingCall(id)) {
        stack.push_back({.function = functionOf(id), .node = std::string(localName(id))});
    }
    std::ranges::reverse(stack);
    return stack;
}

WrittenGraph openCalls(const Graph& stored, std::string_view entryFunction, const Job& job) {
    CallOpener opener(stored);
    if (entryFunction.empty()) {
        return opener.openAll({}, stored, nullptr, job);
    }
    const FunctionRef function{.name = std::string(entryFunction)};
    const Instance instance = instantiate(stored.sharedLibrary(), function);
    return opener.openAll({.function = function}, instance.graph, &instance, job);
}

} // namespace jitscope
