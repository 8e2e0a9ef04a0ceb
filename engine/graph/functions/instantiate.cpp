#include "engine/graph/functions/instantiate.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {
namespace {

bool isList(const ArgDef& arg) { return !arg.numberAttr.empty() || !arg.typeListAttr.empty(); }

class Instantiator {
public:
    Instantiator(const std::shared_ptr<const Library>& library, const Function& function, const AttrMap& attrs)
        : m_function(function), m_call{.def = &function.signature, .attrs = attrs},
          m_instance{.graph = Graph(library)} {}

    Instance run() {
        Graph& graph = m_instance.graph;
        addArgs();
        const std::size_t firstStored = graph.size();
        for (const NodeDef& stored : m_function.nodes) {
            const NodeId id = graph.add(
                {.name = stored.name, .op = stored.op, .device = stored.device, .attrs = filledIn(stored.attrs)});
            m_nodes.emplace(stored.name, id);
        }
        for (std::size_t i = 0; i < m_function.nodes.size(); ++i) {
            connect(graph[NodeId(firstStored + i)], m_function.nodes[i]);
        }
        addResults();
        for (const auto& [output, node] : m_function.controlResults) {
            m_instance.controlResults.push_back(nodeNamed(node));
        }
        return std::move(m_instance);
    }

private:
    [[noreturn]] void fail(const std::string& cause) const {
        throw Error(Error::Kind::Model, concat("function '", m_function.signature.name, "' ", cause),
                    codes::cannotInstantiate);
    }

    /// A function that wraps its attribute twice and hands it on doubles its size with every call.
    void checkGrowth(const std::string& name, const AttrValue& given) const {
        constexpr std::size_t maxFunctionAttrBytes = 4096;
        const auto hasAttrs = [](const FunctionRef& function) { return !function.attrs.empty(); };
        if ((hasAttrs(given.asFunction()) || std::ranges::any_of(given.asList().functions, hasAttrs)) &&
            given.toString().size() > maxFunctionAttrBytes) {
            fail(concat("is given a function as '", name, "' whose attributes are past the limit of ",
                        counted(maxFunctionAttrBytes, "byte")));
        }
    }

    [[nodiscard]] AttrMap filledIn(const AttrMap& attrs) const {
        AttrMap result = attrs;
        for (const auto& [name, value] : attrs) {
            if (value.kind() == AttrValue::Kind::Placeholder) {
                const AttrValue& given = m_call.attr(value.asString());
                if (!given) {
                    fail(concat("needs the attribute '", value.asString(), "'"));
                }
                checkGrowth(value.asString(), given);
                result.set(name, given);
            } else if (const FunctionRef& callee = value.asFunction(); !callee.attrs.empty()) {
                result.set(name, AttrValue::ofFunction({.name = callee.name, .attrs = filledIn(callee.attrs)}));
            } else if (!value.asList().functions.empty()) {
                AttrList list = value.asList();
                for (FunctionRef& branch : list.functions) {
                    branch.attrs = filledIn(branch.attrs);
                }
                result.set(name, AttrValue::ofList(std::move(list)));
            }
        }
        return result;
    }

    /// The types of one argument or result. Looking at it alone keeps functions with thousands of them linear.
    [[nodiscard]] std::vector<DataType> typesOf(const ArgDef& arg) const {
        if (arg.type != DataType::Invalid && !isList(arg)) {
            return {arg.type};
        }
        const OpDef alone{.inputs = {arg}, .attrs = m_function.signature.attrs};
        const Node call{.def = &alone, .attrs = m_call.attrs};
        for (const std::string* attr : {&arg.typeAttr, &arg.numberAttr, &arg.typeListAttr}) {
            if (!attr->empty() && !call.attr(*attr)) {
                fail(concat("needs the attribute '", *attr, "'"));
            }
        }
        return inputTypes(call);
    }

    NodeId addBoundary(std::string name, OpType op, DataType type, std::size_t index, const AttrMap& extra) {
        std::vector<Attr> attrs(extra.begin(), extra.end());
        attrs.push_back({.name = "index", .value = AttrValue::ofInt(static_cast<std::int64_t>(index))});
        attrs.insert(attrs.begin(), {.name = "T", .value = AttrValue::ofType(type)});
        return m_instance.graph.add({.name = std::move(name), .op = op, .attrs = AttrMap(std::move(attrs))});
    }

    void addArgs() {
        // One number in a file can ask for any length, and each tensor becomes a node.
        constexpr std::size_t maxListedArgs = 10'000;
        std::size_t listedArgs = 0;
        int position = 0;
        for (const ArgDef& arg : m_function.signature.inputs) {
            const auto extra = m_function.argAttrs.find(position++);
            const std::vector<DataType> types = typesOf(arg);
            listedArgs += isList(arg) ? types.size() : 0;
            if (listedArgs > maxListedArgs) {
                fail(concat("takes lists that are past the limit of ", counted(maxListedArgs, "tensor")));
            }
            m_args[arg.name] = {.first = static_cast<int>(m_instance.args.size()),
                                .count = static_cast<int>(types.size())};
            for (std::size_t i = 0; i < types.size(); ++i) {
                m_instance.args.push_back(addBoundary(types.size() > 1 ? concat(arg.name, '_', i) : arg.name, ops::_Arg,
                                                      types[i], m_instance.args.size(),
                                                      extra == m_function.argAttrs.end() ? AttrMap() : extra->second));
            }
        }
    }

    void addResults() {
        for (const ArgDef& result : m_function.signature.outputs) {
            const auto returned = m_function.results.find(result.name);
            if (returned == m_function.results.end()) {
                fail(concat("does not return '", result.name, "'"));
            }
            std::vector<Endpoint> tensors;
            appendTensors(returned->second, tensors);
            const std::vector<DataType> types = typesOf(result);
            if (types.size() != tensors.size()) {
                fail(concat("returns the wrong number of tensors for '", result.name, "'"));
            }
            for (std::size_t i = 0; i < types.size(); ++i) {
                const std::string name = concat(result.name, "_RetVal");
                const NodeId id = addBoundary(types.size() > 1 ? concat(name, '_', i) : name, ops::_Retval, types[i],
                                              m_instance.results.size(), {});
                m_instance.graph[id].inputs = {tensors[i]};
                m_instance.results.push_back(id);
            }
        }
    }

    void connect(Node& node, const NodeDef& stored) const {
        for (const std::string_view input : stored.inputs) {
            if (input.starts_with('^')) {
                node.controlInputs.push_back(nodeNamed(input.substr(1)));
            } else {
                appendTensors(input, node.inputs);
            }
        }
    }

    [[nodiscard]] NodeId nodeNamed(std::string_view name) const {
        if (const auto node = m_nodes.find(name); node != m_nodes.end()) {
            return node->second;
        }
        const auto arg = m_args.find(name);
        if (arg == m_args.end() || arg->second.count == 0) {
            fail(concat("has no node '", name, "'"));
        }
        return NodeId(arg->second.first);
    }

    /// A reference is "arg" or "node:output", for a whole list, either perhaps followed by ":position".
    void appendTensors(std::string_view reference, std::vector<Endpoint>& tensors) const {
        const TensorName name = TensorName::parse(reference);
        const bool whole = name.node.size() == reference.size();
        const auto chosen = [&](PortRange range) {
            if (!whole && name.port >= range.count) {
                fail(concat("has no tensor '", reference, "'"));
            }
            return whole ? range : PortRange{.first = range.first + name.port, .count = 1};
        };
        if (const auto arg = m_args.find(name.node); arg != m_args.end()) {
            const PortRange range = chosen(arg->second);
            for (int i = 0; i < range.count; ++i) {
                tensors.push_back({.node = NodeId(range.first + i)});
            }
            return;
        }
        const std::size_t colon = name.node.rfind(':');
        if (colon == std::string_view::npos) {
            fail(concat("has no tensor '", reference, "'"));
        }
        const NodeId id = nodeNamed(name.node.substr(0, colon));
        const Node& producer = m_instance.graph[id];
        // Without a signature the output's name says nothing, so the position is the best guess.
        const PortRange range = producer.def->isRegistered
                                    ? chosen(portsOf(producer, producer.def->outputs, name.node.substr(colon + 1)))
                                    : PortRange{.first = name.port, .count = 1};
        for (int i = 0; i < range.count; ++i) {
            tensors.push_back({.node = id, .port = range.first + i});
        }
    }

    const Function& m_function;
    /// A stand-in for the call, which gives the function's attributes their defaults.
    Node m_call;
    Instance m_instance;
    /// Arguments come first in the graph, so their positions are their ids.
    std::unordered_map<std::string_view, PortRange> m_args;
    std::unordered_map<std::string_view, NodeId> m_nodes;
};

} // namespace

Instance instantiate(const std::shared_ptr<const Library>& library, const FunctionRef& reference) {
    const Function* function = library->findFunction(reference.name);
    if (function == nullptr) {
        throw Error(Error::Kind::Model, concat("function '", reference.name, "' is not in the library"),
                    codes::cannotInstantiate);
    }
    return Instantiator(library, *function, reference.attrs).run();
}

std::vector<Callee> calleesOf(const Node& node) {
    const auto named = [&](const char* attribute, const char* role, int firstInput) {
        return Callee{.function = node.attrs[attribute].asFunction(),
                      .attribute = attribute,
                      .role = role,
                      .firstInput = firstInput};
    };
    switch (node.def->family) {
    case OpFamily::FunctionCall:
        return {{.function = {.name = node.op.name(), .attrs = node.attrs}}};
    case OpFamily::PartitionedCall:
        return {named("f", "", 0)};
    case OpFamily::If:
        return {named("then_branch", "then", 1), named("else_branch", "else", 1)};
    case OpFamily::While:
        return {named("cond", "cond", 0), named("body", "body", 0)};
    case OpFamily::Case: {
        std::vector<Callee> callees;
        for (const FunctionRef& branch : node.attrs["branches"].asList().functions) {
            callees.push_back({.function = branch,
                               .attribute = "branches",
                               .role = concat("branch", callees.size()),
                               .firstInput = 1});
        }
        return callees;
    }
    default:
        return {};
    }
}

} // namespace jitscope
