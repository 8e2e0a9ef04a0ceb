#include "engine/cluster/compilability.h"

#include "engine/cluster/codes.h"
#include "engine/cluster/function_bodies.h"
#include "engine/cluster/node_rules.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/xla_marks.h"
#include "engine/scopes/settings/machine.h"

#include <algorithm>
#include <limits>
#include <set>

namespace jitscope {
namespace {

using cluster::FunctionBody;

constexpr int maxCallDepth = 50;

/// One function of a node, or why it cannot be looked at. With neither, it is built into TensorFlow and passes.
struct OpenedCallee {
    const FunctionBody* body = nullptr;
    /// As stack traces show it.
    std::string function;
    Code failure;
    std::string reason;
};

/// What has been found below one node.
struct Report {
    /// Ends with the node that is being looked at.
    std::vector<StackFrame> stack;
    std::vector<Uncompilable> found;
    bool isDistinct = false;
    std::set<std::pair<const Node*, Code>> reported;
    std::set<std::pair<const FunctionBody*, int>> bodiesAtDepths;
};

bool triggersXla(OpType op, const AttrMap& attrs) {
    const auto isTrue = [&](std::string_view name) { return attrs[name].isTrue(); };
    return attrs[paintAttrs::region] || isTrue(paintAttrs::mustCompile) || isTrue(paintAttrs::compile) ||
           isTrue(paintAttrs::scope) || isTrue("_XlaInternalScope") || traits::triggersXla.holdsFor(op);
}

} // namespace

/// `depth` counts the bodies around a node. It stops at maxCallDepth, and so does the recursion here.
class Checker::Walker {
public:
    Walker(std::shared_ptr<cluster::FunctionBodies> bodies, CheckOptions options)
        : m_bodies(std::move(bodies)), m_rules(options), m_skipsCaseBranches(options.filter == Filter::Must) {}

    [[nodiscard]] const cluster::NodeRules& rules() const { return m_rules; }

    Code verdict(const Graph& graph, const Node& node, int depth) {
        if (const Code code = m_rules.beforeFunctions(graph, node, depth > 0)) {
            return code;
        }
        for (const OpenedCallee& callee : open(node, depth)) {
            if (callee.failure) {
                return callee.failure;
            }
            if (callee.body != nullptr && !passes(*callee.body, depth + 1)) {
                return codes::calleeNotCompilable;
            }
        }
        return m_rules.afterFunctions(node, depth > 0);
    }

    void collect(const Graph& graph, const Node& node, Report& report) {
        const int depth = static_cast<int>(report.stack.size()) - 1;
        bool isRefused = false;
        const auto refuse = [&](Code code, std::string reason) {
            isRefused = true;
            if (!report.isDistinct || report.reported.emplace(&node, code).second) {
                report.found.push_back(
                    {.code = code, .reason = std::move(reason), .op = node.op.name(), .stack = report.stack});
            }
        };
        if (const Code code = m_rules.beforeFunctions(graph, node, depth > 0)) {
            refuse(code, m_rules.wording(code, node));
            return;
        }
        for (const OpenedCallee& callee : open(node, depth)) {
            if (callee.failure) {
                refuse(callee.failure, callee.reason);
            } else if (callee.body != nullptr && !passes(*callee.body, depth + 1)) {
                isRefused = true;
                if (!report.isDistinct || report.bodiesAtDepths.emplace(callee.body, depth).second) {
                    collectInside(callee, report);
                }
            }
        }
        if (const Code code = m_rules.afterFunctions(node, depth > 0); code && !isRefused) {
            refuse(code, m_rules.wording(code, node));
        }
    }

private:
    /// A body that passes at one depth passes at any lesser one, and one that fails, at any greater.
    struct KnownDepths {
        int passesUpTo = 0;
        int failsFrom = std::numeric_limits<int>::max();
    };

    bool passes(const FunctionBody& body, int depth) {
        KnownDepths& known = m_known[&body];
        if (depth > known.passesUpTo && depth < known.failsFrom) {
            const Graph& graph = body.instance.graph;
            const bool refused =
                std::ranges::any_of(graph, [&](const Node& node) { return !!verdict(graph, node, depth); });
            (refused ? known.failsFrom : known.passesUpTo) = depth;
        }
        return depth <= known.passesUpTo;
    }

    void collectInside(const OpenedCallee& callee, Report& report) {
        const cluster::NumberedGraph body = callee.body->numbered();
        for (const cluster::VertexId id : body.topology.ids()) {
            if (id > cluster::sink && report.found.size() < maxFindings) {
                report.stack.push_back({.function = callee.function, .node = body[id].name});
                collect(body.graph, body[id], report);
                report.stack.pop_back();
            }
        }
    }

    std::vector<OpenedCallee> open(const Node& node, int depth) {
        if (node.is(OpFamily::SymbolicGradient)) {
            return {depth >= maxCallDepth ? tooDeep() : openGradient(node.attrs["f"].asFunction())};
        }
        std::vector<OpenedCallee> opened;
        if (node.is(OpFamily::Case) && m_skipsCaseBranches) {
            return opened;
        }
        for (const Callee& callee : calleesOf(node)) {
            if (!callee.role.empty() && !node.attrs[callee.attribute]) {
                opened.push_back(
                    {.failure = codes::missingFunctionAttr,
                     .reason = concat("missing '", callee.attribute, "' attribute from node ", node.name)});
            } else {
                opened.push_back(depth >= maxCallDepth ? tooDeep()
                                                       : openFunction(callee.function, callee.function.name));
            }
        }
        return opened;
    }

    static OpenedCallee tooDeep() { return {.failure = codes::callTooDeep, .reason = "function depth limit exceeded"}; }

    OpenedCallee openFunction(const FunctionRef& function, const std::string& shownAs) {
        if (const FunctionBody* body = (*m_bodies)[function].body.get()) {
            return {.body = body, .function = shownAs};
        }
        return {.failure = codes::cannotInstantiate, .reason = concat("could not instantiate call: '", shownAs, "'")};
    }

    /// Without a registered gradient, the function's own body stands in for the one that TensorFlow would generate.
    OpenedCallee openGradient(FunctionRef function) {
        const Library& library = m_bodies->library();
        if (const std::string_view gradient = library.gradientOf(function.name); !gradient.empty()) {
            function.name = gradient;
        } else if (library.findOp(function.name).hasBuiltinGradient) {
            return {};
        }
        return openFunction(function, "SymbolicGradient");
    }

    std::shared_ptr<cluster::FunctionBodies> m_bodies;
    cluster::NodeRules m_rules;
    bool m_skipsCaseBranches;
    std::unordered_map<const FunctionBody*, KnownDepths> m_known;
};

Checker::Checker(std::shared_ptr<const Library> library, CheckOptions options)
    : Checker(std::make_shared<cluster::FunctionBodies>(std::move(library)), options) {}

Checker::Checker(std::shared_ptr<cluster::FunctionBodies> bodies, CheckOptions options)
    : m_walker(std::make_unique<Walker>(std::move(bodies), options)) {}

Checker::~Checker() = default;

Code Checker::verdict(const Graph& graph, NodeId id) { return m_walker->verdict(graph, graph[id], 0); }

std::vector<Uncompilable> Checker::findings(const Graph& graph, NodeId id) {
    Report report{.stack = {{.node = graph[id].name}}};
    m_walker->collect(graph, graph[id], report);
    return std::move(report.found);
}

std::vector<Uncompilable> Checker::distinctFindings(const Graph& graph, NodeId id) {
    Report report{.stack = {{.node = graph[id].name}}, .isDistinct = true};
    m_walker->collect(graph, graph[id], report);
    return std::move(report.found);
}

Code Checker::ownVerdict(const Graph& graph, NodeId id, bool insideFunction) const {
    const Code code = m_walker->rules().beforeFunctions(graph, graph[id], insideFunction);
    return code ? code : m_walker->rules().afterFunctions(graph[id], insideFunction);
}

CheckOptions CheckOptions::must(const DeviceType& device) {
    return {.table = device.xlaKernels.value_or(KernelTable::XlaCpuJit)};
}

CheckOptions CheckOptions::automatic(const DeviceType& device, bool excludeWhere) {
    return {.table = must(device).table,
            .filter = device.isXlaDevice ? Filter::Lenient : Filter::Strict,
            .excludeWhere = excludeWhere};
}

bool canTriggerXla(const Graph& graph) {
    const auto triggers = [](const auto& node) { return triggersXla(node.op, node.attrs); };
    return std::ranges::any_of(graph, triggers) ||
           std::ranges::any_of(graph.library().functions(),
                               [&](const auto& entry) { return std::ranges::any_of(entry.second->nodes, triggers); });
}

} // namespace jitscope
