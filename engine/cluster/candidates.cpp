#include "engine/cluster/candidates.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_registry.h"
#include "engine/graph/xla_marks.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope::cluster {
namespace {

[[noreturn]] void refuseOp(std::string_view op, std::string_view flag) {
    throw PassFailure(codes::errorBadOpList,
                      concat("The operation '", op, "' passed to ", flag, " is not supported by XLA."));
}

std::unordered_set<std::string_view> allowedOps(const std::string& list) {
    std::unordered_set<std::string_view> ops;
    for (const std::string_view item : split(list, ',')) {
        if (item.empty()) {
            continue;
        }
        bool isCategory = false;
        for (const auto& [category, members] : opCategories()) {
            if (item == "FUSIBLE" || item == category) {
                ops.insert(members.begin(), members.end());
                isCategory = true;
            }
        }
        if (!isCategory) {
            if (const OpDef* op = findBuiltinOp(item); op == nullptr || !op->isKnownToXla) {
                refuseOp(item, "--tf_xla_ops_to_cluster");
            }
            ops.insert(item);
        }
    }
    return ops;
}

bool excludesWhere(const std::string& list) {
    bool excludes = false;
    for (const std::string_view item : split(list, ',')) {
        if (!item.empty() && item != OpType(ops::Where).name()) {
            refuseOp(item, "--tf_xla_cluster_exclude_ops");
        }
        excludes = excludes || !item.empty();
    }
    return excludes;
}

const AttrMap& calleeAttrs(const Node& node, const Library& library) {
    static const AttrMap none;
    const Function* callee = nullptr;
    if (node.is(OpFamily::FunctionCall)) {
        callee = library.findFunction(node.op.name());
    } else if (node.is(OpFamily::SymbolicGradient)) {
        const std::string& forward = node.attrs["f"].asFunction().name;
        const std::string_view gradient = library.gradientOf(forward);
        callee = library.findFunction(gradient.empty() ? forward : gradient);
    }
    return callee == nullptr ? none : callee->attrs;
}

/// The identity that ties a loop body's constants to the loop. In a cluster it would drag them all along.
bool isLoopPivot(const NumberedGraph& graph, VertexId id) {
    const Node& node = graph[id];
    if (!node.is(OpFamily::Identity) || node.inputs.empty() || !node.inputs[0].node || node.inputs[0].port != 1) {
        return false;
    }
    const Node& branch = graph.graph[node.inputs[0].node];
    return branch.is(OpFamily::Switch) && branch.inputs.size() > 1 && branch.inputs[1].node &&
           graph.graph[branch.inputs[1].node].op == ops::LoopCond &&
           std::ranges::any_of(graph.topology.outgoing(id), [&](const Edge& edge) {
               return edge.isControl() && graph.topology.is(edge.to, OpFamily::Constant);
           });
}

class CandidateChooser {
public:
    CandidateChooser(const NumberedGraph& graph, const Placement& placement, const ConstantDemand& demand,
                     const std::shared_ptr<FunctionBodies>& bodies, const ClusterOptions& options)
        : m_graph(graph), m_placement(placement), m_demand(demand), m_isLegacy(options.rules == Rules::Legacy),
          m_allowedOps(allowedOps(options.flags.opsToCluster)) {
        const bool excludeWhere = excludesWhere(options.flags.excludedOps);
        for (const Device& device : placement.devices) {
            m_checkers.add(std::make_unique<Checker>(bodies, CheckOptions::automatic(device.type, excludeWhere)));
        }
    }

    Candidacy judge(VertexId id) {
        const Node& node = m_graph[id];
        const AttrMap& callee = calleeAttrs(node, m_graph.graph.library());
        const AttrValue& own = node.attrs[paintAttrs::compile];
        const AttrValue& inherited = callee[paintAttrs::compile];
        if (own.kind() == AttrValue::Kind::Bool ? own.isFalse() : inherited.isFalse()) {
            return {.rejection = codes::compileAttrFalse};
        }
        const bool isRequested = own.isTrue() || inherited.isTrue() ||
                                 (m_placement.jitIsOn && (node.attrs[paintAttrs::mustCompile].isTrue() ||
                                                          callee[paintAttrs::mustCompile].isTrue()));
        return {.rejection = rejection(id, isRequested), .isRequested = isRequested};
    }

private:
    Code rejection(VertexId id, bool isRequested) {
        const Device& device = m_placement[id];
        if (!device.type.xlaKernels) {
            return codes::noJitDevice;
        }
        if (!isRequested && !device.clustersUnasked && !m_isLegacy) {
            return codes::jitNotEnabled;
        }
        Checker& checker = *m_checkers[m_placement.deviceOf[id]];
        if (const Code code = checker.verdict(m_graph.graph, m_graph.topology.nodeOf(id))) {
            return code;
        }
        const Node& node = m_graph[id];
        if (!m_allowedOps.empty() && !m_allowedOps.contains(node.op.name())) {
            return codes::notInOpsToCluster;
        }
        if (m_demand.isMarked(id) && node.def->isStateful && node.def->resource != ResourceKind::Stack &&
            node.def->resource != ResourceKind::TensorArray) {
            return codes::statefulMustBeConstant;
        }
        return isLoopPivot(m_graph, id) ? codes::loopPivotIdentity : Code();
    }

    NumberedGraph m_graph;
    const Placement& m_placement;
    const ConstantDemand& m_demand;
    bool m_isLegacy;
    std::unordered_set<std::string_view> m_allowedOps;
    IdVector<DeviceId, std::unique_ptr<Checker>> m_checkers;
};

} // namespace

PerVertex<Candidacy> chooseCandidates(const NumberedGraph& graph, const Placement& placement,
                                      const ConstantDemand& demand, const std::shared_ptr<FunctionBodies>& bodies,
                                      const ClusterOptions& options, const Job& job) {
    CandidateChooser chooser(graph, placement, demand, bodies, options);
    PerVertex<Candidacy> result(graph.topology.size(), {.rejection = codes::notMarked});
    std::int64_t fuel = options.flags.fuel;
    for (const VertexId id : graph.topology.ids()) {
        if (id > sink) {
            job.throwIfStopped();
            result[id] = fuel > 0 ? chooser.judge(id) : Candidacy{.rejection = codes::outOfFuel};
            fuel -= result[id].rejection ? 0 : 1;
        }
    }
    return result;
}

} // namespace jitscope::cluster
