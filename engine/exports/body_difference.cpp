#include "engine/exports/body_difference.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

class BodyComparison {
public:
    BodyComparison(const WrittenGraph& written, const WrittenGraph& painted, BodyId body)
        : m_written(written), m_painted(painted), m_body(painted.bodies[body]),
          m_function(written.graph.library().findFunction(m_body.function.name)) {}

    BodyEdit run() {
        BodyEdit edit;
        for (const WrittenId id : m_body.nodes) {
            const Node& node = m_painted.graph[id];
            if (id.index() >= m_written.graph.size()) {
                edit.added.push_back(
                    {std::string(m_painted.localName(id)), node.op, node.device, inputsOf(id), node.attrs});
            } else if (isBoundary(id)) {
                continue;
            } else if (NodeEdit change = compare(id); change != NodeEdit()) {
                edit.nodes.emplace(storedPosition(m_written, id), std::move(change));
            }
        }
        for (std::size_t i = 0; i < m_body.results.size(); ++i) {
            if (const WrittenId id = m_body.results[i]; isRewired(id)) {
                if (m_body.results.size() != m_function->signature.outputs.size()) {
                    refuse("it returns a list of tensors under one name");
                }
                edit.results[m_function->signature.outputs[i].name] = inputsOf(id).front();
            }
        }
        return edit;
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const {
        const std::string where =
            m_function != nullptr ? concat("function '", m_body.function.name, '\'') : "the graph";
        throw Error(Error::Kind::Usage, concat("a compile region cannot be written into ", where, ": ", cause));
    }

    /// The position of an argument wraps around, so it is past the stored nodes like that of a result.
    [[nodiscard]] bool isBoundary(WrittenId id) const {
        return m_function != nullptr && storedPosition(m_written, id) >= m_function->nodes.size();
    }

    [[nodiscard]] bool isRenamed(WrittenId id) const {
        return id && id.index() < m_written.graph.size() && m_written.graph[id].name != m_painted.graph[id].name;
    }

    [[nodiscard]] bool isRewired(WrittenId id) const {
        const Node& before = m_written.graph[id];
        const Node& after = m_painted.graph[id];
        // Only a region renames nodes, and it always adds some.
        return before.inputs != after.inputs || before.controlInputs != after.controlInputs ||
               (m_painted.graph.size() > m_written.graph.size() &&
                (std::ranges::any_of(after.inputs, [&](Endpoint input) { return isRenamed(input.node); }) ||
                 std::ranges::any_of(after.controlInputs, [&](WrittenId input) { return isRenamed(input); })));
    }

    NodeEdit compare(WrittenId id) {
        NodeEdit change{.attrs = attrDifference(m_written.graph[id].attrs, m_painted.graph[id].attrs)};
        if (isRenamed(id)) {
            change.name = m_painted.localName(id);
        }
        if (isRewired(id)) {
            change.inputs = inputsOf(id);
        }
        return change;
    }

    std::vector<std::string> inputsOf(WrittenId id) {
        const Node& node = m_painted.graph[id];
        std::vector<std::string> inputs;
        for (const Endpoint input : node.inputs) {
            if (!input.node) {
                refuse(concat('\'', node.name, "' reads a node that is not in the file"));
            }
            inputs.push_back(nameOf(input));
        }
        for (const WrittenId control : node.controlInputs) {
            inputs.push_back(concat('^', m_painted.localName(control)));
        }
        return inputs;
    }

    /// A graph names a tensor by its number, and a function by its op's name for that output.
    std::string nameOf(Endpoint tensor) {
        const Node& producer = m_painted.graph[tensor.node];
        const std::string_view name = m_painted.localName(tensor.node);
        if (m_function == nullptr) {
            return tensor.port == 0 ? std::string(name) : concat(name, ':', tensor.port);
        }
        if (producer.is(OpFamily::Arg)) {
            if (m_body.args.size() != m_function->signature.inputs.size()) {
                refuse("it takes a list of tensors under one name");
            }
            return std::string(name);
        }
        for (const ArgDef& output : producer.def->outputs) {
            if (const PortRange ports = portsOf(producer, producer.def->outputs, output.name);
                ports.contains(tensor.port)) {
                return concat(name, ':', output.name, ':', tensor.port - ports.first);
            }
        }
        refuse(concat("the outputs of the op ", producer.op, " are unknown; describe it with --ops"));
    }

    const WrittenGraph& m_written;
    const WrittenGraph& m_painted;
    const Body& m_body;
    /// Null at top level.
    const Function* m_function;
};

} // namespace

std::vector<Attr> attrDifference(const AttrMap& before, const AttrMap& after) {
    std::vector<Attr> changes;
    if (before.items().data() == after.items().data()) {
        return changes;
    }
    for (const Attr& attr : after) {
        if (before[attr.name] != attr.value) {
            changes.push_back(attr);
        }
    }
    for (const Attr& attr : before) {
        if (attr.value && !after[attr.name]) {
            changes.push_back({.name = attr.name});
        }
    }
    std::ranges::sort(changes, {}, &Attr::name);
    return changes;
}

BodyEdit bodyDifference(const WrittenGraph& written, const WrittenGraph& painted, BodyId body) {
    return BodyComparison(written, painted, body).run();
}

std::size_t storedPosition(const WrittenGraph& written, WrittenId node) {
    const Body& body = written.bodies[written.bodyOf[node]];
    return node.index() - body.nodes.front().index() - body.args.size();
}

} // namespace jitscope
