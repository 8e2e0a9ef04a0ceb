#include "tests/scopes/sketch.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <stdexcept>

namespace jitscope::test {

void sketch(GraphBuilder& builder, std::string_view nodes) {
    for (const std::string_view piece : split(nodes, ';')) {
        const std::string_view node = trimmed(piece);
        const std::size_t equals = node.find('=');
        if (equals == std::string_view::npos) {
            builder.placeholder(node, DataType::Float32, Shape::scalar());
            continue;
        }
        const std::size_t bracket = node.find('(');
        std::vector<Endpoint> inputs;
        std::vector<NodeId> controls;
        for (const std::string_view input : split(node.substr(bracket + 1, node.size() - bracket - 2), ',')) {
            if (input.starts_with('^')) {
                controls.push_back(builder.graph().find(input.substr(1)));
            } else if (!input.empty()) {
                inputs.push_back({.node = builder.graph().find(input)});
            }
        }
        const auto after = builder.controlDependencies(controls);
        const std::string_view name = node.substr(0, equals);
        const std::string op(node.substr(equals + 1, bracket - equals - 1));
        if (op == "Const") {
            builder.constant(Literal::ofFloats(Shape::scalar(), {1}), name);
        } else if (builder.graph().library().findFunction(op) != nullptr) {
            builder.call({.name = op}, inputs, name);
        } else {
            builder.add(op, inputs, name);
        }
    }
}

FunctionRef sketchFunction(GraphBuilder& builder, std::string_view name, std::string_view nodes) {
    return builder.defineFunction(name, {{"x"}}, [&](GraphBuilder& inner, auto) {
        sketch(inner, nodes);
        return std::vector<Endpoint>{{.node = NodeId(inner.graph().size() - 1)}};
    });
}

Written open(const GraphBuilder& builder, std::string_view function) {
    return std::make_shared<const WrittenGraph>(openCalls(builder.graph(), function));
}

Written sketch(std::string_view nodes) {
    GraphBuilder builder;
    sketch(builder, nodes);
    return open(builder);
}

std::vector<WrittenId> nodesNamed(const WrittenGraph& written, std::string_view names) {
    std::vector<WrittenId> nodes;
    for (const std::string_view name : split(names, ' ')) {
        nodes.push_back(written.graph.find(name));
        if (!nodes.back()) {
            throw std::logic_error(concat("no node ", name));
        }
    }
    return nodes;
}

std::string namesOf(const WrittenGraph& written, const std::vector<WrittenId>& nodes) {
    std::vector<std::string> names;
    for (const WrittenId id : nodes) {
        names.push_back(written.graph[id].name);
    }
    return join(names, " ");
}

std::string scopeAttrsOf(const Graph& graph) {
    const auto mark = [](const AttrValue& value, const char* ifTrue, const char* ifFalse) {
        return value.isTrue() ? ifTrue : value.isFalse() ? ifFalse : "";
    };
    std::vector<std::string> items;
    for (const Node& node : graph) {
        const std::string attrs =
            concat(node.attrs[paintAttrs::scope].asString(), mark(node.attrs[paintAttrs::compile], "+", "-"),
                   mark(node.attrs[paintAttrs::separateGradients], "S", "s"));
        if (!attrs.empty()) {
            items.push_back(concat(node.name, ':', attrs));
        }
    }
    return join(items, " ");
}

std::string wiringOf(const Graph& graph) {
    std::string text;
    for (const Node& node : graph) {
        std::vector<std::string> inputs;
        for (const Endpoint input : node.inputs) {
            inputs.push_back(concat(graph[input.node].name, input.port > 0 ? concat(':', input.port) : ""));
        }
        for (const NodeId control : node.controlInputs) {
            inputs.push_back('^' + graph[control].name);
        }
        const std::string& region = node.attrs[paintAttrs::region].asString();
        text += concat(node.name, '=', node.op, '(', join(inputs, ","), ')', region.empty() ? "" : "@", region, '\n');
    }
    return text;
}

std::string json(std::string text) {
    std::ranges::replace(text, '\'', '"');
    std::ranges::replace(text, '`', '\'');
    return text;
}

} // namespace jitscope::test
