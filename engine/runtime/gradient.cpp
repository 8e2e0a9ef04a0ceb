#include "engine/runtime/gradient.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/load_order.h"
#include "engine/graph/structure/signature.h"
#include "engine/runtime/gradient_rules.h"

#include <algorithm>
#include <map>
#include <set>

namespace jitscope::runtime {
namespace {

NodeId addBoundary(Graph& graph, OpType op, DataType type, std::vector<Endpoint> inputs = {}) {
    return graph.add({.name = concat(op, '_', graph.size()),
                      .op = op,
                      .inputs = std::move(inputs),
                      .attrs = AttrMap({{"T", AttrValue::ofType(type)}})});
}

/// A function that consists of one op.
Instance wrapOp(const std::shared_ptr<const Library>& library, const FunctionRef& op) {
    Instance instance{.graph = Graph(library)};
    Node node{.name = op.name, .op = OpType(op.name), .def = &library->findOp(op.name), .attrs = op.attrs};
    if (!node.def->isRegistered) {
        throw Error(Error::Kind::Model, concat("there is no function or op '", op.name, "' to differentiate"),
                    codes::noGradient);
    }
    for (const DataType type : inputTypes(node)) {
        instance.args.push_back(addBoundary(instance.graph, ops::_Arg, type));
        node.inputs.push_back({.node = instance.args.back()});
    }
    const std::vector<DataType> types = outputTypes(node);
    const NodeId id = instance.graph.add(std::move(node));
    for (std::size_t port = 0; port < types.size(); ++port) {
        instance.results.push_back(addBoundary(instance.graph, ops::_Retval, types[port], {{id, int(port)}}));
    }
    return instance;
}

/// The gradient of a call is another SymbolicGradient node, so nested functions cost no recursion here.
Symbols throughCall(const Differentiated& call) {
    Symbols inputs = call.inputs;
    inputs.insert(inputs.end(), call.gradients.begin(), call.gradients.end());
    const Symbol gradient = addOp(ops::SymbolicGradient, inputs,
                                  AttrMap({{"f", AttrValue::ofFunction(calleesOf(call.node)[0].function)},
                                           {"Tout", AttrValue::ofList({.types = inputTypes(call.node)})}}));
    Symbols gradients;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
        gradients.push_back(gradient.output(int(i)));
    }
    return gradients;
}

bool carriesGradient(DataType type) { return isFloating(type) || type == DataType::Resource; }

class Differentiator {
public:
    explicit Differentiator(Instance forward) : m_instance(std::move(forward)), m_graph(m_instance.graph) {}

    Instance run(const std::string& name) {
        const std::vector<NodeId> order = loadOrder(m_graph);
        findDependents(order);
        const std::vector<NodeId> args = m_instance.args;
        for (const NodeId result : std::exchange(m_instance.results, {})) {
            const Endpoint value = m_graph[result].inputs[0];
            m_instance.args.push_back(addBoundary(m_graph, ops::_Arg, symbol(value).type()));
            m_terms[value].push_back(symbol({.node = m_instance.args.back()}));
            // Left as a _Retval it would count as stateful, and keep the whole forward computation running.
            m_graph.setOp(result, ops::Identity);
        }
        for (auto id = order.rbegin(); id != order.rend(); ++id) {
            if (m_dependsOnArg[*id] && !m_graph[*id].is(OpFamily::Arg)) {
                differentiate(*id);
            }
        }
        if (!m_unsupported.empty()) {
            const std::vector<std::string> ops(m_unsupported.begin(), m_unsupported.end());
            throw Error(Error::Kind::Model,
                        concat("cannot differentiate '", name, "': no gradient for ", join(ops, ", ")),
                        codes::noGradient);
        }
        for (const NodeId arg : args) {
            const Symbol gradient = totalGradient({.node = arg});
            m_instance.results.push_back(addBoundary(m_graph, ops::_Retval, gradient.type(), {gradient.tensor}));
        }
        return std::move(m_instance);
    }

private:
    Symbol symbol(Endpoint tensor) { return {&m_graph, tensor}; }

    void findDependents(const std::vector<NodeId>& order) {
        m_dependsOnArg = PerNode<bool>(m_graph.size(), false);
        for (const NodeId id : order) {
            m_dependsOnArg[id] =
                m_graph[id].is(OpFamily::Arg) || std::ranges::any_of(m_graph[id].inputs, [&](Endpoint input) {
                    return m_dependsOnArg[input.node] && carriesGradient(symbol(input).type());
                });
        }
    }

    Symbol totalGradient(Endpoint tensor) {
        const auto terms = m_terms.find(tensor);
        if (terms != m_terms.end()) {
            return terms->second.size() == 1 ? terms->second[0] : addOp(ops::AddN, terms->second);
        }
        Symbol value = symbol(tensor);
        if (value.type() == DataType::Resource) {
            // TensorFlow also takes a variable without a gradient to hold float32.
            value = addOp(ops::ReadVariableOp, {value}, AttrMap({{"dtype", AttrValue::ofType(DataType::Float32)}}));
        }
        return addOp(ops::ZerosLike, {value});
    }

    void differentiate(NodeId id) {
        if (const auto first = m_terms.lower_bound({.node = id}); first == m_terms.end() || first->first.node != id) {
            return;
        }
        Differentiated forward{.node = m_graph[id]};
        const bool isCall = forward.node.is(OpFamily::FunctionCall) || forward.node.is(OpFamily::PartitionedCall);
        const GradientRule rule = isCall ? throughCall : findGradientRule(forward.node.op);
        if (rule == nullptr || forward.node.inputs.size() != inputTypes(forward.node).size()) {
            m_unsupported.insert(forward.node.op.name());
        }
        for (const Endpoint input : forward.node.inputs) {
            forward.inputs.push_back(symbol(input));
        }
        for (int port = 0, count = outputCount(forward.node); port < count; ++port) {
            forward.outputs.push_back(symbol({id, port}));
            forward.gradients.push_back(totalGradient({id, port}));
        }
        // Going on past an op without a gradient finds the others for the same message.
        const Symbols gradients = m_unsupported.contains(forward.node.op.name()) ? forward.inputs : rule(forward);
        for (std::size_t i = 0; i < gradients.size(); ++i) {
            if (gradients[i] && carriesGradient(forward.inputs[i].type())) {
                m_terms[forward.node.inputs[i]].push_back(gradients[i]);
            }
        }
    }

    Instance m_instance;
    Graph& m_graph;
    PerNode<bool> m_dependsOnArg;
    /// What each reader of a tensor adds to its gradient.
    std::map<Endpoint, Symbols> m_terms;
    std::set<std::string> m_unsupported;
};

} // namespace

Instance gradientOf(const std::shared_ptr<const Library>& library, const FunctionRef& forward) {
    if (const std::string_view registered = library->gradientOf(forward.name); !registered.empty()) {
        return instantiate(library, {.name = std::string(registered), .attrs = forward.attrs});
    }
    const bool isFunction = library->findFunction(forward.name) != nullptr;
    return Differentiator(isFunction ? instantiate(library, forward) : wrapOp(library, forward)).run(forward.name);
}

} // namespace jitscope::runtime
