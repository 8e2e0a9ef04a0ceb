#include "tests/predict/predict_support.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "tests/support/node_text.h"

#include <algorithm>
#include <numeric>

namespace jitscope::test {
namespace {

Literal literalFrom(std::string_view text) {
    if (text.starts_with('[')) {
        const std::vector<std::int64_t> values = integersIn(text);
        return Literal::ofIntegers(DataType::Int32, Shape::of({std::ssize(values)}), values);
    }
    const std::size_t open = text.find('<');
    const Shape shape =
        Shape::of(open == std::string_view::npos ? std::vector<std::int64_t>() : integersIn(text.substr(open)));
    if (text.starts_with('~')) {
        std::vector<float> values(static_cast<std::size_t>(shape.elementCount().value_or(0)));
        std::iota(values.begin(), values.end(), 2.0F);
        return Literal::ofFloats(shape, values);
    }
    const std::string number(text.substr(0, open));
    return number.find('.') == std::string::npos ? Literal::ofIntegers(DataType::Int32, shape, {std::stoll(number)})
                                                 : Literal::ofFloats(shape, {std::stof(number)});
}

Endpoint addNode(GraphBuilder& builder, std::string_view name, std::string_view text) {
    if (text.find('(') == std::string_view::npos) {
        return text.starts_with('<') ? builder.placeholder(name, DataType::Float32, Shape::of(integersIn(text)))
                                     : builder.constant(literalFrom(text), name);
    }
    const NodeDef node = parseNodeText(name, text);
    std::vector<Endpoint> inputs;
    std::vector<NodeId> controls;
    for (const std::string& input : node.inputs) {
        const TensorName tensor = TensorName::parse(input);
        if (input.starts_with('^')) {
            controls.push_back(builder.graph().find(tensor.node));
        } else {
            inputs.push_back({builder.graph().find(tensor.node), tensor.port});
        }
    }
    const auto waiting = builder.controlDependencies(controls);
    const auto placed = builder.deviceScope(node.device);
    return builder.op(node.op.name(), std::move(inputs), name, {node.attrs.begin(), node.attrs.end()});
}

std::string shortName(const Node& node) {
    constexpr std::string_view fed = "_arg_";
    std::string_view name = node.name;
    if (name.starts_with(fed)) {
        name = name.substr(fed.size(), name.rfind('_', name.rfind('_') - 1) - fed.size());
    }
    return std::string(name);
}

} // namespace

Endpoint addNodes(GraphBuilder& builder, std::string_view nodes) {
    Endpoint last;
    for (const std::string_view line : split(nodes, ';')) {
        if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
            last = addNode(builder, trimmed(line.substr(0, equals)), trimmed(line.substr(equals + 1)));
        }
    }
    return last;
}

FunctionRef addFunction(GraphBuilder& builder, std::string_view name, std::string_view args, std::string_view nodes,
                        std::string_view results) {
    std::vector<GraphBuilder::Parameter> parameters;
    for (const std::string_view arg : split(args, ' ')) {
        parameters.push_back({.name = std::string(arg)});
    }
    return builder.defineFunction(name, parameters, [&](GraphBuilder& body, std::span<const Endpoint>) {
        addNodes(body, nodes);
        std::vector<Endpoint> returned;
        for (const std::string_view result : split(results, ' ')) {
            returned.push_back({body.graph().find(result)});
        }
        return returned;
    });
}

std::shared_ptr<Model> modelOf(Graph graph) {
    auto model = std::make_shared<Model>();
    model->graphs.push_back({.graph = GraphOf<StoredId>(std::move(graph))});
    return model;
}

std::shared_ptr<Model> modelOf(std::string_view nodes) {
    GraphBuilder builder;
    addNodes(builder, nodes);
    return modelOf(builder.graph());
}

Project projectFor(std::string_view passes, Loader loader) {
    return {.settings = {.passes = Passes::parse(passes), .entry = {.loader = loader}}};
}

std::string wiringOf(const Graph& graph) {
    std::vector<std::string> lines;
    for (const Node& node : graph) {
        if (node.is(OpFamily::Arg) || node.is(OpFamily::Retval) || node.is(OpFamily::Constant)) {
            continue;
        }
        std::vector<std::string> inputs;
        for (const Endpoint input : node.inputs) {
            inputs.push_back((input.node ? shortName(graph[input.node]) : "?") +
                             (input.port == 0 ? "" : concat(':', input.port)));
        }
        for (const NodeId control : node.controlInputs) {
            inputs.push_back('^' + shortName(graph[control]));
        }
        const std::string parts =
            join(node.attr(node.op.name().starts_with("_Fused") ? "fused_ops" : "op_names").asList().strings, ",");
        lines.push_back(
            concat(node.name, '=', node.op, parts.empty() ? "" : '[' + parts + ']', '(', join(inputs, ","), ')'));
    }
    std::ranges::sort(lines);
    return join(lines, "; ");
}

std::string fateOf(const Prediction& prediction, std::string_view node) {
    constexpr std::array kinds{"Clustered", "LeftOut",  "MustCompile", "Fused", "Folded",
                               "Merged",    "Bypassed", "Inlined",     "Pruned"};
    const WrittenId id = prediction.written->graph.find(node);
    if (!id) {
        return "no such node";
    }
    const Fate& fate = prediction.fates[id];
    return kinds.at(static_cast<std::size_t>(fate.kind)) + (fate.node ? ':' + prediction.graph[fate.node].name : "");
}

} // namespace jitscope::test
