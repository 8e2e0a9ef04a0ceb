#include "engine/explain/causes.h"

#include "engine/cluster/codes.h"
#include "engine/explain/blockers.h"
#include "engine/explain/catalog.h"
#include "engine/explain/fixes.h"
#include "engine/explain/kernel_advice.h"
#include "engine/explain/why_out.h"
#include "engine/explain/wording.h"
#include "engine/graph/text.h"
#include "engine/prepare/codes.h"
#include "engine/scopes/edits.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isFusion(Code code) { return code == codes::fuseContraction || code == codes::fuseOnednn; }

/// "53 _FusedConv2D and 1 _FusedMatMul"
std::string opCounts(const Graph& graph, std::span<const NodeId> nodes) {
    std::map<std::string_view, std::size_t> counts;
    for (const NodeId id : nodes) {
        ++counts[graph[id].op];
    }
    std::vector<std::pair<std::string_view, std::size_t>> ranked(counts.begin(), counts.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    std::vector<std::string> parts;
    for (const auto& [op, count] : ranked) {
        parts.push_back(concat(count, ' ', op));
    }
    return listed(std::move(parts), 3);
}

std::string leftOutMessage(const Prediction& prediction, const Cause& cause, const Reason& reason) {
    const NodeId first = cause.nodes.front();
    const std::size_t count = cause.nodes.size();
    const std::string effect = cause.splits()
                                   ? (count == 1 ? " splits" : " split") + std::string(" the compiled code")
                                   : (count == 1 ? " stays" : " stay") + std::string(" out of every cluster");
    if (cause.code == codes::controlFlow) {
        return concat("Control flow", cause.splits() ? " splits the compiled code" : " stays out of every cluster",
                      ", at ", quotedOrigin(prediction, first),
                      andOthers(originsOf(prediction, cause.nodes).size(), "node"), ". ", reason.clause, '.');
    }
    if (cause.code == codes::tooSmall) {
        return concat(counted(count, "op"), " would compile, but ", count == 1 ? "is" : "are",
                      " in groups below the minimum of ", prediction.flags.minClusterSize, " ops for a cluster.");
    }
    if (count == 1) {
        return concat(originAndOp(prediction, first), effect, ". It is not clustered, because ", reason.clause, '.');
    }
    if (isFusion(cause.code)) {
        return concat(opCounts(prediction.graph, cause.nodes), " nodes", effect, ". Before clustering, ", reason.clause,
                      '.');
    }
    return concat(opCounts(prediction.graph, cause.nodes), " nodes", effect, ". The first, ",
                  quotedOrigin(prediction, first), ", is not clustered, because ", reason.clause, '.');
}

/// Names the direct edge that the detour through the cause keeps from being merged, if there is one.
std::string cycleSentence(const Prediction& prediction, const Cause& cause) {
    const Clustering& clustering = prediction.clustering;
    const auto refusal = std::ranges::find_if(clustering.refusals, [&](const Refusal& each) {
        return each.code == codes::wouldCreateCycle &&
               clustering.groupOf[each.producer] == clustering.groupOf[cause.bridge.front()] &&
               clustering.groupOf[each.consumer] == clustering.groupOf[cause.bridge.back()];
    });
    if (refusal == clustering.refusals.end() || cause.nodes.size() > 1) {
        return {};
    }
    return concat(
        " The edge from ", quotedOrigin(prediction, refusal->producer), " to ",
        quotedOrigin(prediction, refusal->consumer),
        " cannot join the two sides, because the path through it would leave the cluster and enter it again.");
}

/// The written nodes behind a cause. A fused op stands for its whole chain, which goes to `related`.
void addFusedChains(const Prediction& prediction, const Cause& cause, Finding& finding) {
    const std::unordered_set<NodeId> fused(cause.nodes.begin(), cause.nodes.end());
    for (const NodeId id : prediction.fates.ids()) {
        const Fate& fate = prediction.fates[id];
        if (fate.kind == Fate::Kind::Fused && fused.contains(fate.node) &&
            prediction.graph[fate.node].origin.written != id) {
            finding.related.push_back(id);
        }
    }
}

/// The innermost call around a node that would compile as a whole.
std::optional<Fix> compileCallAround(const Prediction& prediction, const LazyShapes& shapes, NodeId painted) {
    const WrittenGraph& written = *prediction.written;
    if (!prediction.passes.lower || !written.bodyOf.contains(painted)) {
        return std::nullopt;
    }
    NodeId call = written.enclosingCall(painted);
    while (call && !canJitCompile(written, call)) {
        call = written.enclosingCall(call);
    }
    if (!call || !wouldCompile(prediction, shapes, call)) {
        return std::nullopt;
    }
    return Fix{
        .label = concat("Give ", quotedName(prediction, call), " jit_compile=True"),
        .apply = [graph = prediction.written, call](Project& project) { setJitCompile(project, *graph, call, true); }};
}

std::optional<Fix> paintLike(const Prediction& prediction, NodeId model, std::vector<NodeId> nodes) {
    const Scope* scope = model ? prediction.project.findScope(prediction.painting.paints[model].scope) : nullptr;
    if (!scope || nodes.empty()) {
        return std::nullopt;
    }
    return Fix{.label = concat("Paint ", counted(nodes.size(), "node"), " into '", scope->name, '\''),
               .apply = [written = prediction.written, nodes = std::move(nodes), id = scope->id](Project& project) {
                   paintNodes(project, *written, nodes, id);
               }};
}

/// A fix that depends on where the cause lies.
std::optional<Fix> localFix(const Prediction& prediction, const LazyShapes& shapes, const Cause& cause) {
    const auto originOf = [&](NodeId id) { return prediction.graph[id].origin.written; };
    const NodeId first = originOf(cause.nodes.front());
    if (cause.code == codes::jitNotEnabled) {
        const AttrValue& scope = prediction.graph[cause.bridge.front()].attrs[paintAttrs::scope];
        const bool isOnlyScope = std::ranges::all_of(prediction.graph, [&](const Node& node) {
            return !node.attrs[paintAttrs::scope] || node.attrs[paintAttrs::scope] == scope;
        });
        return paintLike(prediction, originOf(cause.bridge.front()),
                         originsOf(prediction, isOnlyScope ? cause.nodes : cause.bridge));
    }
    if (cause.code == codes::scopeMismatch && originOf(cause.consumer) && !prediction.clustering.jitIsOn) {
        const ScopeId second = prediction.painting.paints[originOf(cause.consumer)].scope;
        return second ? paintLike(prediction, first, prediction.painting.nodesOf(second)) : std::nullopt;
    }
    if (cause.code == codes::controlFlow || cause.code == codes::variantTensor) {
        return compileCallAround(prediction, shapes, first);
    }
    return std::nullopt;
}

} // namespace

Finding wordCause(const Prediction& prediction, const LazyShapes& shapes, const Cause& cause) {
    const NodeId first = cause.nodes.front();
    const Reason reason =
        cause.consumer ? whyRefused(prediction, cause.code, first, cause.consumer) : whyLeftOut(prediction, first);
    const std::vector<NodeId> origins = originsOf(prediction, cause.nodes);
    Finding finding = findingAt(prediction, cause.splits() ? codes::splitsCluster : cause.code,
                                cause.splits() ? Severity::Warning : Severity::Remark, origins);
    finding.cause = cause.code;
    finding.remedy = reason.remedy.empty() ? remedyOf(codes::splitsCluster) : reason.remedy;
    if (cause.consumer) {
        finding.message = concat(titleOf(cause.code), ": the compiled code is split in ",
                                 counted(cause.nodes.size(), "place"), ". ", quotedOrigin(prediction, first), " and ",
                                 quotedOrigin(prediction, cause.consumer), " are apart, because ", reason.clause, '.');
        setRewrittenPath(finding, prediction, reason.path.empty() ? std::vector{first, cause.consumer} : reason.path);
        finding.related = originsOf(prediction, {&cause.consumer, 1});
        finding.related.insert(finding.related.end(), finding.path.begin(), finding.path.end());
    } else {
        const Reason told = cause.code == codes::controlFlow ? Reason{.clause = reasonOf(cause.code)} : reason;
        finding.message = leftOutMessage(prediction, cause, told);
        finding.message += cause.splits() ? cycleSentence(prediction, cause) : "";
        setRewrittenPath(finding, prediction, cause.bridge);
    }
    if (cause.code == codes::controlFlow) {
        finding.remedy = remedyOf(cause.code);
    } else if (isFusion(cause.code)) {
        addFusedChains(prediction, cause, finding);
    } else if (const NodeId forward = finding.node && cause.code == codes::noXlaKernel
                                          ? forwardOpOf(*prediction.painting.painted, finding.node)
                                          : NodeId()) {
        finding.message += concat(" It is the generated gradient of ", nameAndOp(prediction, forward), '.');
        finding.related.push_back(forward);
    }
    if (std::optional<Fix> fix = localFix(prediction, shapes, cause)) {
        finding.fixes.push_back(std::move(*fix));
    } else if (cause.code != codes::jitNotEnabled) {
        finding.fixes = fixesFor(prediction, cause.code, origins);
    }
    return finding;
}

Finding wordOtherCauses(const Prediction& prediction, std::span<const Cause> causes) {
    std::vector<NodeId> nodes;
    for (const Cause& cause : causes) {
        nodes.insert(nodes.end(), cause.nodes.begin(), cause.nodes.end());
    }
    Finding finding = findingAt(prediction, codes::splitsCluster, Severity::Remark, originsOf(prediction, nodes));
    finding.message = concat(counted(causes.size(), "lesser cause"), " keep ops apart or out of clusters, at ",
                             opCounts(prediction.graph, nodes), '.');
    finding.remedy = "Ask about any of these nodes for its reason and remedy.";
    return finding;
}

} // namespace jitscope
