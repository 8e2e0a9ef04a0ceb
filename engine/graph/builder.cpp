#include "engine/graph/builder.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/device.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"

#include <algorithm>

namespace jitscope {
namespace {

[[noreturn]] void fail(const std::string& problem, Code code = {}) { throw Error(Error::Kind::Usage, problem, code); }

bool isList(const ArgDef& arg) { return !arg.numberAttr.empty() || !arg.typeListAttr.empty(); }

AttrValue typesOf(std::span<const ArgDef> args) {
    AttrList list;
    std::ranges::transform(args, std::back_inserter(list.types), &ArgDef::type);
    return AttrValue::ofList(std::move(list));
}

/// As a function's nodes name it: "argument" or "node:output:0".
std::string nameInFunction(const Graph& graph, Endpoint tensor) {
    const Node& producer = graph[tensor.node];
    for (const ArgDef& output : producer.def->outputs) {
        const PortRange ports = portsOf(producer, producer.def->outputs, output.name);
        if (!producer.is(OpFamily::Arg) && ports.contains(tensor.port)) {
            return concat(producer.name, ':', output.name, ':', tensor.port - ports.first);
        }
    }
    return producer.name;
}

Function toFunction(const Graph& graph, std::string_view name, std::span<const Endpoint> results) {
    Function function{.signature = {.name = std::string(name), .family = OpFamily::FunctionCall}};
    for (const Node& node : graph) {
        if (node.is(OpFamily::Arg)) {
            function.signature.inputs.push_back({.name = node.name, .type = outputType(node, 0)});
            continue;
        }
        NodeDef& stored = function.nodes.emplace_back(
            NodeDef{.name = node.name, .op = node.op, .device = node.device, .attrs = node.attrs});
        for (const Endpoint input : node.inputs) {
            stored.inputs.push_back(nameInFunction(graph, input));
        }
        for (const NodeId control : node.controlInputs) {
            stored.inputs.push_back('^' + graph[control].name);
        }
        if (node.def->isStateful) {
            function.signature.isStateful = true;
            function.controlResults[node.name] = node.name;
        }
    }
    for (const Endpoint result : results) {
        const std::string output = concat("result_", function.results.size());
        function.signature.outputs.push_back({.name = output, .type = outputType(graph[result.node], result.port)});
        function.results[output] = nameInFunction(graph, result);
    }
    return function;
}

} // namespace

/// What the open blocks do to a new node.
struct GraphBuilder::Context {
    /// Empty, or ending in "/".
    std::string namePrefix;
    DeviceName device;
    std::vector<NodeId> controlInputs;
    std::map<std::string, AttrSource, std::less<>> attrs;
    /// The name and the pivot of the open compile region.
    AttrValue region;
    NodeId pivot;
};

GraphBuilder::Block::Block(GraphBuilder& builder) : m_builder(builder), m_outer(builder.m_context) {}

GraphBuilder::Block::~Block() {
    if (m_outer) {
        m_builder.m_context = std::move(m_outer);
    }
}

GraphBuilder::GraphBuilder() : GraphBuilder(std::make_shared<Library>()) {}
GraphBuilder::GraphBuilder(std::shared_ptr<Library> library)
    : m_library(std::move(library)), m_graph(m_library), m_context(std::make_shared<const Context>()) {}
GraphBuilder::~GraphBuilder() = default;

GraphBuilder::Block GraphBuilder::enter(const std::function<void(Context&)>& change) {
    Block block(*this);
    auto inner = std::make_shared<Context>(*m_context);
    change(*inner);
    m_context = std::move(inner);
    return block;
}

std::string GraphBuilder::uniqueName(std::string_view name) {
    const std::string wanted = concat(m_context->namePrefix, name);
    std::string result = wanted;
    while (!m_usedNames.try_emplace(lowered(result), 1).second) {
        result = concat(wanted, '_', m_usedNames[lowered(wanted)]++);
    }
    return result;
}

GraphBuilder::Block GraphBuilder::nameScope(std::string_view name) {
    return enter([&](Context& context) {
        context.namePrefix = name.empty() || name.ends_with('/') ? std::string(name) : uniqueName(name) + '/';
    });
}

GraphBuilder::Block GraphBuilder::deviceScope(std::string_view device) {
    const std::optional<DeviceName> parsed = DeviceName::parse(device);
    if (!parsed) {
        fail(concat('\'', device, "' is not a device name"));
    }
    return enter([&](Context& context) { context.device = parsed->completedFrom(context.device); });
}

GraphBuilder::Block GraphBuilder::controlDependencies(std::span<const NodeId> nodes) {
    return enter([&](Context& context) {
        for (const NodeId id : nodes) {
            if (std::ranges::find(context.controlInputs, id) == context.controlInputs.end()) {
                context.controlInputs.push_back(id);
            }
        }
    });
}

GraphBuilder::Block GraphBuilder::attrScope(std::string_view name, AttrSource source) {
    return enter([&](Context& context) { context.attrs[std::string(name)] = std::move(source); });
}

GraphBuilder::Block GraphBuilder::attrScope(std::string_view name, AttrValue value) {
    return attrScope(name, [constant = std::move(value)](const Node&) { return constant; });
}

GraphBuilder::Block GraphBuilder::jitScope(bool compileOps, bool separateGradients) {
    return jitScopeWhere([compileOps](const Node&) { return compileOps; }, separateGradients);
}

GraphBuilder::Block GraphBuilder::jitScopeWhere(std::function<bool(const Node&)> compileOps, bool separateGradients) {
    Block block = attrScope(paintAttrs::compile, [decide = std::move(compileOps)](const Node& node) {
        return AttrValue::ofBool(decide(node));
    });
    // The first block's end closes these too.
    attrScope(paintAttrs::separateGradients, AttrValue::ofBool(separateGradients)).m_outer.reset();
    if (!m_context->attrs.contains(paintAttrs::scope)) {
        attrScope(paintAttrs::scope, AttrValue::ofString(concat("jit_scope_", m_jitScopeCount++))).m_outer.reset();
    }
    return block;
}

void GraphBuilder::inferAttrs(Node& node) const {
    std::vector<DataType> types;
    for (const Endpoint input : node.inputs) {
        const bool exists = input.node && input.node.index() < m_graph.size();
        types.push_back(exists ? baseType(outputType(m_graph[input.node], input.port)) : DataType::Invalid);
        if (types.back() == DataType::Invalid) {
            fail(concat("input ", types.size() - 1, " of '", node.name, "' is not a tensor of this graph"));
        }
    }
    const auto infer = [&](const std::string& attr, AttrValue value) {
        if (!attr.empty() && !node.attrs[attr]) {
            node.attrs.set(attr, std::move(value));
        }
    };
    // Lists of unknown length share equally what the single inputs leave.
    const std::vector<ArgDef>& args = node.def->inputs;
    const std::ptrdiff_t lists = std::ranges::count_if(args, isList);
    const std::ptrdiff_t length =
        std::max<std::ptrdiff_t>(0, std::ssize(types) - std::ssize(args) + lists) / std::max<std::ptrdiff_t>(1, lists);
    auto next = types.begin();
    for (const ArgDef& arg : args) {
        infer(arg.numberAttr, AttrValue::ofInt(length));
        infer(arg.typeListAttr, AttrValue::ofList({.types = {next, next + std::min(length, types.end() - next)}}));
        if (next != types.end()) {
            infer(arg.typeAttr, AttrValue::ofType(*next));
        }
        next += std::min<std::ptrdiff_t>(portsOf(node, args, arg.name).count, types.end() - next);
    }

    const std::vector<DataType> wanted = inputTypes(node);
    if (wanted.size() != types.size()) {
        fail(concat('\'', node.name, "' takes ", counted(wanted.size(), "input"), ", not ", types.size()));
    }
    for (std::size_t i = 0; i < types.size(); ++i) {
        if (baseType(wanted[i]) != types[i]) {
            fail(concat("input ", i, " of '", node.name, "' has to be ", typeName(wanted[i]), ", not ",
                        typeName(types[i])));
        }
    }
    for (const AttrDef& attr : node.def->attrs) {
        if (!node.attr(attr.name)) {
            fail(concat('\'', node.name, "' needs the attribute '", attr.name, '\''));
        }
    }
}

NodeId GraphBuilder::add(std::string_view op, std::vector<Endpoint> inputs, std::string_view name,
                         std::vector<Attr> attrs) {
    Node node{.name = uniqueName(name.empty() ? op : name),
              .op = OpType(op),
              .def = &m_library->findOp(op),
              .device = m_context->device.toString(),
              .inputs = std::move(inputs),
              .controlInputs = m_context->controlInputs,
              .attrs = AttrMap(std::move(attrs))};
    if (!node.def->isRegistered) {
        const std::string_view nearest = nearestName(op, builtinOpNames());
        fail(concat("there is no op '", op, '\'', nearest.empty() ? "" : concat("; did you mean ", nearest, '?')));
    }
    inferAttrs(node);
    for (const auto& [attr, source] : m_context->attrs) {
        if (AttrValue value = node.attrs[attr] ? AttrValue() : source(node)) {
            node.attrs.set(attr, std::move(value));
        }
    }
    if (m_context->region) {
        moveIntoRegion(node);
    }
    return m_graph.add(std::move(node));
}

Endpoint GraphBuilder::op(std::string_view op, std::vector<Endpoint> inputs, std::string_view name,
                          std::vector<Attr> attrs) {
    return {.node = add(op, std::move(inputs), name, std::move(attrs))};
}

Endpoint GraphBuilder::constant(Literal value, std::string_view name) {
    const DataType type = value.type;
    return op("Const", {}, name,
              {{"dtype", AttrValue::ofType(type)}, {"value", AttrValue::ofTensor(std::move(value))}});
}

Endpoint GraphBuilder::placeholder(std::string_view name, DataType type, Shape shape) {
    return op("Placeholder", {}, name,
              {{"dtype", AttrValue::ofType(type)}, {"shape", AttrValue::ofShape(std::move(shape))}});
}

Endpoint GraphBuilder::variable(std::string_view name, Literal initial, VariableKind kind) {
    const bool isResource = kind == VariableKind::Resource || m_context->region;
    const Block outside = enter([](Context& context) {
        context.region = {};
        context.controlInputs.clear();
    });
    const Endpoint handle =
        op(isResource ? "VarHandleOp" : "VariableV2", {}, name,
           {{"dtype", AttrValue::ofType(initial.type)}, {"shape", AttrValue::ofShape(initial.shape)}});
    Node& node = m_graph[handle.node];
    if (isResource) {
        node.attrs.set("shared_name", AttrValue::ofString(node.name));
    }
    const Block inner = nameScope(node.name + '/');
    const Endpoint value = constant(std::move(initial), "Initializer/initial_value");
    m_initializers.push_back(add(isResource ? "AssignVariableOp" : "Assign", {handle, value}, "Assign"));
    return handle;
}

Endpoint GraphBuilder::read(Endpoint variable, std::string_view name) {
    const Node& node = m_graph[variable.node];
    if (node.op != ops::VarHandleOp) {
        return op("Identity", {variable}, name.empty() ? "read" : name);
    }
    return op("ReadVariableOp", {variable}, name, {{"dtype", node.attrs["dtype"]}});
}

NodeId GraphBuilder::initializer(std::string_view name) {
    const Block after = controlDependencies(m_initializers);
    return add("NoOp", {}, name);
}

FunctionRef GraphBuilder::defineFunction(std::string_view name, const std::vector<Parameter>& parameters,
                                         const FunctionBody& body) {
    if (m_library->findOp(name).isRegistered) {
        fail(concat("there is already an op or a function named '", name, '\''));
    }
    GraphBuilder inner(m_library);
    std::vector<Endpoint> args;
    for (const Parameter& parameter : parameters) {
        args.push_back(
            inner.op("_Arg", {}, parameter.name,
                     {{"T", AttrValue::ofType(parameter.type)}, {"index", AttrValue::ofInt(std::ssize(args))}}));
    }
    const std::vector<Endpoint> results = body(inner, args);
    m_library->addFunction(toFunction(inner.graph(), name, results));
    return {.name = std::string(name)};
}

const OpDef& GraphBuilder::signatureOf(const FunctionRef& function) const {
    const Function* found = m_library->findFunction(function.name);
    if (found == nullptr) {
        fail(concat("there is no function '", function.name, '\''));
    }
    return found->signature;
}

NodeId GraphBuilder::call(const FunctionRef& function, std::vector<Endpoint> inputs, std::string_view name) {
    const OpDef& signature = signatureOf(function);
    return add(signature.isStateful ? "StatefulPartitionedCall" : "PartitionedCall", std::move(inputs), name,
               {{"Tin", typesOf(signature.inputs)},
                {"Tout", typesOf(signature.outputs)},
                {"f", AttrValue::ofFunction(function)}});
}

NodeId GraphBuilder::cond(Endpoint condition, const FunctionRef& thenBranch, const FunctionRef& elseBranch,
                          std::vector<Endpoint> inputs, std::string_view name) {
    const OpDef& signature = signatureOf(thenBranch);
    inputs.insert(inputs.begin(), condition);
    return add(signature.isStateful || signatureOf(elseBranch).isStateful ? "If" : "StatelessIf", std::move(inputs),
               name,
               {{"Tin", typesOf(signature.inputs)},
                {"Tout", typesOf(signature.outputs)},
                {"then_branch", AttrValue::ofFunction(thenBranch)},
                {"else_branch", AttrValue::ofFunction(elseBranch)},
                {"_lower_using_switch_merge", AttrValue::ofBool(true)}});
}

NodeId GraphBuilder::whileLoop(const FunctionRef& condition, const FunctionRef& body, std::vector<Endpoint> inputs,
                               std::string_view name) {
    const OpDef& signature = signatureOf(body);
    return add(signature.isStateful || signatureOf(condition).isStateful ? "While" : "StatelessWhile",
               std::move(inputs), name,
               {{"T", typesOf(signature.inputs)},
                {"cond", AttrValue::ofFunction(condition)},
                {"body", AttrValue::ofFunction(body)},
                {"_lower_using_switch_merge", AttrValue::ofBool(true)}});
}

void GraphBuilder::moveIntoRegion(Node& node) {
    if (std::ranges::any_of(node.inputs,
                            [&](Endpoint input) { return isReference(outputType(m_graph[input.node], input.port)); })) {
        fail(concat("Non-resource Variables are not supported inside XLA computations: '", node.name, "' reads one"),
             codes::regionRefInput);
    }
    if (node.attrs[paintAttrs::region]) {
        fail(concat("XLA compiled computations cannot be nested: '", node.name, "' already has a region"),
             codes::regionNested);
    }
    node.attrs.set(paintAttrs::region, m_context->region);

    std::vector<NodeId> fromOutside;
    for (const NodeId control : std::exchange(node.controlInputs, {})) {
        const bool isInside = m_graph[control].attrs[paintAttrs::region] == m_context->region;
        (isInside ? node.controlInputs : fromOutside).push_back(control);
    }
    if (node.inputs.empty() && node.controlInputs.empty()) {
        node.controlInputs.push_back(m_context->pivot);
    }
    const Block unordered = enter([](Context& context) { context.controlInputs.clear(); });
    for (const NodeId control : fromOutside) {
        if (outputCount(m_graph[control]) > 0) {
            node.controlInputs.push_back(add("Identity", {{.node = control}}));
        }
    }
}

GraphBuilder::Compiled GraphBuilder::compileRegion(const Computation& computation, std::optional<std::size_t> arity,
                                                   std::vector<Endpoint> inputs) {
    if (arity && *arity != inputs.size()) {
        fail(concat("the computation takes ", counted(*arity, "argument"), ", but compile() was given ",
                    counted(inputs.size(), "input")));
    }
    if (m_context->region) {
        fail("XLA compiled computations cannot be nested", codes::regionNested);
    }
    const std::string name = uniqueName("cluster");
    const NodeId pivot = add("NoOp", {}, name + "/pivot");
    Compiled compiled;
    std::vector<NodeId> operations;
    {
        const Block region = enter([&](Context& context) {
            context.region = AttrValue::ofString(name);
            context.pivot = pivot;
        });
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            inputs[i] = op("Identity", {inputs[i]}, concat("input_", i));
        }
        const Outcome outcome = computation(inputs);
        Results results;
        if (const auto* named = std::get_if<NamedResults>(&outcome)) {
            for (const auto& [key, result] : *named) {
                if (std::holds_alternative<NodeId>(result)) {
                    fail(concat("the result '", key, "' is an operation, but named results may only be tensors"));
                }
                results.push_back(result);
            }
        } else {
            results = std::get<Results>(outcome);
            results.emplace_back(add("NoOp", {}));
        }
        for (const Result& result : results) {
            if (const auto* operation = std::get_if<NodeId>(&result)) {
                operations.push_back(*operation);
            } else if (!operations.empty()) {
                fail("a computation has to return its tensors before its operations");
            } else {
                const Block device = deviceScope(m_graph[std::get<Endpoint>(result).node].device);
                compiled.tensors.push_back(op("Identity", {std::get<Endpoint>(result)}));
            }
        }
    }
    for (std::size_t i = 0; i < compiled.tensors.size(); ++i) {
        compiled.tensors[i] = op("XlaClusterOutput", {compiled.tensors[i]}, concat("output", i));
    }
    const Block after = controlDependencies(operations);
    for (std::size_t i = 0; i < compiled.tensors.size(); ++i) {
        compiled.tensors[i] = op("Identity", {compiled.tensors[i]}, concat("output_", i));
    }
    if (compiled.tensors.empty()) {
        compiled.operation = add("NoOp", {}, "output_0");
    }
    return compiled;
}

} // namespace jitscope
