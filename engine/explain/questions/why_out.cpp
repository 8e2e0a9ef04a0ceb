#include "engine/explain/questions/why_out.h"

#include "engine/cluster/codes.h"
#include "engine/explain/blockers/blockers.h"
#include "engine/explain/blockers/kernel_advice.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/whole_entry.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"

#include <algorithm>

namespace jitscope {
namespace {

CheckOptions autoOptions(const Prediction& prediction, RewrittenId id) {
    return CheckOptions::automatic(prediction.machine().deviceNamed(prediction.graph[id].device),
                                   !prediction.flags.excludedOps.empty());
}

std::string fusionClause(const Node& node) {
    std::vector<std::string> parts = node.attrs["fused_ops"].asList().strings;
    const bool isContraction = node.op.name().ends_with("Conv2D") || node.op.name().ends_with("MatMul");
    if (!isContraction || parts.empty()) {
        return concat("Grappler fuses it into ", node.op, ", which XLA cannot compile");
    }
    parts.insert(parts.begin(), node.op.name().ends_with("MatMul") ? "MatMul" : "Conv2D");
    return concat("Grappler fuses ", listed(parts), " into ", node.op, ", which XLA cannot compile");
}

void explainMissingKernel(const Prediction& prediction, RewrittenId id, Reason& reason) {
    const Node& node = prediction.graph[id];
    if (isBoundaryOp(node)) {
        reason.clause = node.op == ops::VarHandleOp ? "a variable's handle stays outside; its reads can be clustered"
                                                    : reasonOf(codes::topLevelArg);
        reason.remedy.clear();
    } else if (node.op == ops::XlaLaunch) {
        reason.clause = "it runs a compile region, which is compiled on its own";
        reason.remedy.clear();
    } else {
        KernelAdvice advice = adviseOnKernel(node, autoOptions(prediction, id).table);
        reason.clause = std::move(advice.reason);
        reason.remedy = std::move(advice.remedy);
    }
}

void explainCallee(const Prediction& prediction, RewrittenId id, Reason& reason) {
    Checker checker(prediction.graph.sharedLibrary(), autoOptions(prediction, id));
    const std::vector<Uncompilable> faults = checker.distinctFindings(prediction.graph, id);
    if (!faults.empty()) {
        const Uncompilable& fault = faults.front();
        reason.clause = concat("it runs '", fault.stack.back().node, "' of ", fault.stack.back().function,
                               andOthers(faults.size(), "refused node"), ", and ", reasonOf(fault.code, fault.op));
    }
}

std::size_t groupSize(const Prediction& prediction, RewrittenId id, bool opsOnly) {
    const IdVector<RewrittenId, GroupId>& groupOf = prediction.clustering.groupOf;
    std::size_t size = 0;
    for (const RewrittenId other : groupOf.ids()) {
        const Node& node = prediction.graph[other];
        const bool weighs = !opsOnly || !(node.is(OpFamily::Identity) || node.is(OpFamily::Constant));
        size += weighs && groupOf[other] == groupOf[id] ? 1 : 0;
    }
    return size;
}

void explainCycle(const Prediction& prediction, RewrittenId producer, RewrittenId consumer, Reason& reason) {
    const Clustering& clustering = prediction.clustering;
    reason.path = clustering.evidence->detour(producer, consumer);
    const auto isBetween = [&](RewrittenId id) {
        const GroupId group = clustering.groupOf[id];
        return group != clustering.groupOf[producer] && group != clustering.groupOf[consumer];
    };
    auto culprit = std::ranges::find_if(reason.path, [&](RewrittenId id) { return !clustering.groupOf[id]; });
    if (culprit == reason.path.end()) {
        culprit = std::ranges::find_if(reason.path, isBetween);
    }
    if (culprit == reason.path.end()) {
        return;
    }
    reason.culprit = *culprit;
    reason.clause = concat("a cluster of both would form a cycle with ", originAndOp(prediction, *culprit),
                           ", which runs between them");
    if (!clustering.groupOf[*culprit]) {
        const Reason inner = whyLeftOut(prediction, *culprit);
        reason.clause += concat(". It is left out because ", inner.clause);
        reason.remedy = inner.remedy.empty() ? reason.remedy : inner.remedy;
    }
}

} // namespace

Reason whyLeftOut(const Prediction& prediction, RewrittenId id) {
    const Node& node = prediction.graph[id];
    const Code code = causeOf(prediction, id);
    const WrittenId origin = node.origin.written;
    Reason reason{.code = code, .clause = reasonOf(code, node.op.name()), .remedy = remedyOf(code, node.op.name())};
    if (code == codes::fuseContraction || code == codes::fuseOnednn) {
        reason.clause = fusionClause(node);
    } else if (code == codes::noXlaKernel) {
        explainMissingKernel(prediction, id, reason);
    } else if (code == codes::calleeNotCompilable) {
        explainCallee(prediction, id, reason);
    } else if (code == codes::compileAttrFalse && origin) {
        std::string paint = describePaint(prediction.painting, prediction.project, origin);
        if (paint.ends_with('.')) {
            paint.pop_back();
        }
        reason.clause += paint.empty() ? "" : ". " + paint;
    } else if (code == codes::noJitDevice) {
        reason.clause += ", " + node.device;
    } else if (code == codes::jitNotEnabled && compilesWholeEntry(prediction)) {
        reason.clause = "it only takes a value into or out of the entry, which has jit_compile=True";
        reason.remedy.clear();
    } else if (code == codes::jitNotEnabled && prediction.clustering.jitIsOn) {
        reason.clause = "auto-clustering skips the CPU without --tf_xla_cpu_global_jit";
        reason.remedy = "Add that flag, or paint the node into a scope.";
    } else if (code == codes::tooSmall) {
        reason.clause = concat("its group has ", counted(groupSize(prediction, id, true), "op"),
                               " and a cluster needs ", prediction.flags.minClusterSize);
    } else if (code == codes::statefulMustBeConstant && prediction.clustering.evidence) {
        reason.path = prediction.clustering.evidence->constantDemand(id);
        if (!reason.path.empty()) {
            reason.clause = concat(originAndOp(prediction, reason.path.back()),
                                   " needs its value at compile time, which a stateful op cannot give in a cluster");
        }
    }
    return reason;
}

Reason whyRefused(const Prediction& prediction, Code code, RewrittenId producer, RewrittenId consumer) {
    Reason reason{.code = code, .clause = reasonOf(code), .remedy = remedyOf(code)};
    const Evidence* evidence = prediction.clustering.evidence.get();
    if (!evidence) {
        return reason;
    }
    const auto name = [&](RewrittenId id) { return quotedOrigin(prediction, id); };
    const auto both = [&](std::string_view verb, const std::string& first, const std::string& second) {
        return concat(name(producer), verb, first, ", and ", name(consumer), verb, second);
    };
    if (code == codes::wouldCreateCycle) {
        explainCycle(prediction, producer, consumer, reason);
    } else if (code == codes::deadnessMismatch) {
        reason.clause = "a cluster runs whole or not at all: " +
                        both(" runs ", evidence->condition(producer, name), evidence->condition(consumer, name));
    } else if (code == codes::scopeMismatch) {
        reason.clause = both(" is in the scope ", evidence->scope(producer), evidence->scope(consumer));
        if (prediction.clustering.jitIsOn) {
            reason.remedy = "These scopes mark the stages of a pipeline. Remove the Stage and Unstage to join them.";
        }
    } else if (code == codes::deviceMismatch &&
               prediction.graph[producer].device != prediction.graph[consumer].device) {
        reason.clause += ": " + both(" is on ", prediction.graph[producer].device, prediction.graph[consumer].device);
    } else if (code == codes::maxClusterSize) {
        reason.clause = concat("their groups have ", groupSize(prediction, producer, false), " and ",
                               counted(groupSize(prediction, consumer, false), "node"),
                               ", and --tf_xla_max_cluster_size is ", prediction.flags.maxClusterSize);
    } else if (code == codes::resourceHazard) {
        reason.path = evidence->hazard(producer, consumer);
        if (!reason.path.empty()) {
            reason.culprit = reason.path.front();
            reason.clause = concat("the write ", originAndOp(prediction, reason.path.front()),
                                   " comes before the read ", originAndOp(prediction, reason.path.back()),
                                   ", and a cluster reads all its variables first. TensorFlow does not check whether "
                                   "the variable is the same");
            const auto isCall = [&](RewrittenId id) { return prediction.graph[id].is(OpFamily::PartitionedCall); };
            if (isCall(reason.path.front()) || isCall(reason.path.back())) {
                reason.clause += ", and takes any call that stays whole for a read and a write";
                reason.remedy = "Let TensorFlow inline the function, or give it jit_compile=True.";
            }
        }
    }
    return reason;
}

} // namespace jitscope
