#include "engine/explain/splits/causes.h"

#include "engine/cluster/codes.h"
#include "engine/explain/blockers/blockers.h"
#include "engine/explain/blockers/kernel_advice.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/fixes.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/questions/why_out.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/scopes/edits.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope {
namespace {

bool isFusion(Code code) { return code == codes::fuseContraction || code == codes::fuseOnednn; }

/// "4 Where nodes", "54 nodes (53 _FusedConv2D and 1 _FusedMatMul)"
std::string nodeCounts(const GraphOf<RewrittenId>& graph, std::span<const RewrittenId> nodes) {
    std::map<std::string_view, std::size_t> counts;
    for (const RewrittenId id : nodes) {
        ++counts[graph[id].op.name()];
    }
    if (counts.size() == 1) {
        return counted(nodes.size(), graph[nodes.front()].op.name() + " node");
    }
    std::vector<std::pair<std::string_view, std::size_t>> ranked(counts.begin(), counts.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    std::vector<std::string> parts;
    for (const auto& [op, count] : ranked) {
        parts.push_back(counts.size() == nodes.size() ? std::string(op) : concat(count, ' ', op));
    }
    if (parts.size() > 4) {
        parts.resize(3);
        parts.emplace_back("others");
    }
    return concat(counted(nodes.size(), "node"), " (", listed(std::move(parts)), ')');
}

std::string leftOutMessage(const Prediction& prediction, const Cause& cause, const Reason& reason) {
    const RewrittenId first = cause.nodes.front();
    const std::size_t count = cause.nodes.size();
    const bool isOne = count == 1 || cause.code == codes::controlFlow;
    const std::string effect = concat(cause.splits() ? " split" : " stay", isOne ? "s" : "",
                                      cause.splits() ? " the compiled code" : " out of every cluster");
    if (cause.code == codes::controlFlow) {
        return concat("Control flow", effect, ", at ", quotedOrigin(prediction, first),
                      andOthers(originsOf(prediction, cause.nodes).size(), "node"), ". ", reasonOf(cause.code), '.');
    }
    if (cause.code == codes::tooSmall) {
        return concat(counted(count, "op"), " would compile, but ", isOne ? "is in a group" : "are in groups",
                      " of fewer than ", prediction.flags.minClusterSize, " ops, the minimum for a cluster.");
    }
    const std::string subject = isOne ? originAndOp(prediction, first) : nodeCounts(prediction.graph, cause.nodes);
    if (isFusion(cause.code)) {
        return concat(subject, effect, ". Before clustering, ", reason.clause, '.');
    }
    return concat(subject, effect, ". ", isOne ? "It" : quotedOrigin(prediction, first), " is not clustered, because ",
                  reason.clause, '.');
}

/// A hazard is about the write and the read, wherever the refused edge lies.
void wordRefusals(Finding& finding, const Prediction& prediction, const Cause& cause, const Reason& reason) {
    const RewrittenId first = cause.nodes.front();
    const bool isHazard = cause.code == codes::resourceHazard;
    const std::string pair = concat(quotedOrigin(prediction, first), " and ", quotedOrigin(prediction, cause.consumer));
    finding.message =
        concat(titleOf(cause.code), ": the compiled code is split in ", counted(cause.nodes.size(), "place"), ". ",
               isHazard ? asSentence(reason.clause) : concat(pair, " are apart, because ", reason.clause, '.'));
    setRewrittenPath(finding, prediction, reason.path.empty() ? std::vector{first, cause.consumer} : reason.path);
    std::vector<RewrittenId> related = cause.nodes;
    related.push_back(cause.consumer);
    related.insert(related.end(), reason.path.begin(), reason.path.end());
    finding.related = originsOf(prediction, related);
}

/// Names the direct edge that the detour through the cause keeps from being merged, if there is one.
std::string cycleSentence(const Prediction& prediction, const Cause& cause) {
    const Clustering& clustering = prediction.clustering;
    const auto refusal = std::ranges::find_if(clustering.refusals, [&](const Refusal& each) {
        return each.code == codes::wouldCreateCycle && isComputeOp(prediction.graph[each.producer]) &&
               isComputeOp(prediction.graph[each.consumer]) &&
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

/// A fused op has the name of the last of its chain; the others go to `related`.
void addFusedChains(const Prediction& prediction, const Cause& cause, Finding& finding) {
    const std::unordered_set<RewrittenId> fused(cause.nodes.begin(), cause.nodes.end());
    for (const WrittenId id : prediction.fates.ids()) {
        const Fate& fate = prediction.fates[id];
        if (fate.kind == Fate::Kind::Fused && fused.contains(fate.node) &&
            prediction.graph[fate.node].origin.written != id) {
            finding.related.push_back(id);
        }
    }
}

/// The innermost call around a node that would compile as a whole.
std::optional<Fix> compileCallAround(const Prediction& prediction, WrittenId painted) {
    const WrittenGraph& written = *prediction.written;
    if (!prediction.passes.lower || !written.bodyOf.contains(painted)) {
        return std::nullopt;
    }
    WrittenId call = written.enclosingCall(painted);
    while (call && !canJitCompile(written, call)) {
        call = written.enclosingCall(call);
    }
    if (!call || !wouldCompile(prediction, call)) {
        return std::nullopt;
    }
    return Fix{.label = concat("Give ", quotedName(prediction, call), " jit_compile=True"),
               .edits = {{.kind = Edit::Kind::JitCompile, .value = true, .nodes = {call}}}};
}

std::optional<Fix> paintLike(const Prediction& prediction, WrittenId model, std::vector<WrittenId> nodes) {
    const Scope* scope = model ? prediction.project.findScope(prediction.painting.paints[model].scope) : nullptr;
    if (!scope || nodes.empty()) {
        return std::nullopt;
    }
    return Fix{.label = concat("Paint ", counted(nodes.size(), "node"), " into '", scope->name, '\''),
               .edits = {{.kind = Edit::Kind::Paint, .subject = scope->name, .nodes = std::move(nodes)}}};
}

/// A fix that depends on where the cause lies.
std::optional<Fix> localFix(const Prediction& prediction, const Cause& cause) {
    const auto originOf = [&](RewrittenId id) { return prediction.graph[id].origin.written; };
    const WrittenId first = originOf(cause.nodes.front());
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
        return compileCallAround(prediction, first);
    }
    return std::nullopt;
}

} // namespace

Finding wordCause(const Prediction& prediction, const Cause& cause) {
    const RewrittenId first = cause.nodes.front();
    const Reason reason =
        cause.consumer ? whyRefused(prediction, cause.code, first, cause.consumer) : whyLeftOut(prediction, first);
    const bool isHazard = cause.code == codes::resourceHazard && !reason.path.empty();
    const std::vector<WrittenId> origins =
        originsOf(prediction, isHazard ? std::vector{reason.path.back()} : cause.nodes);
    Finding finding = findingAt(prediction, cause.splits() ? codes::splitsCluster : cause.code,
                                cause.splits() ? Severity::Warning : Severity::Remark, origins);
    finding.cause = cause.code;
    finding.remedy = reason.remedy.empty() ? remedyOf(codes::splitsCluster) : reason.remedy;
    if (cause.consumer) {
        wordRefusals(finding, prediction, cause, reason);
    } else {
        finding.message = leftOutMessage(prediction, cause, reason);
        finding.message += cause.splits() ? cycleSentence(prediction, cause) : "";
        setRewrittenPath(finding, prediction, cause.bridge);
    }
    if (cause.code == codes::controlFlow) {
        finding.remedy = remedyOf(cause.code);
    } else if (isFusion(cause.code)) {
        addFusedChains(prediction, cause, finding);
    } else if (const WrittenId forward = finding.node && cause.code == codes::noXlaKernel
                                             ? forwardOpOf(*prediction.painting.painted, finding.node)
                                             : WrittenId()) {
        finding.message += concat(" It is the generated gradient of ", nameAndOp(prediction, forward), '.');
        finding.related.push_back(forward);
    }
    if (std::optional<Fix> fix = localFix(prediction, cause)) {
        finding.fixes.push_back(std::move(*fix));
    } else if (cause.code != codes::jitNotEnabled) {
        finding.fixes = fixesFor(prediction, cause.code, origins);
    }
    return finding;
}

Finding wordOtherCauses(const Prediction& prediction, std::span<const Cause> causes) {
    std::vector<RewrittenId> nodes;
    for (const Cause& cause : causes) {
        nodes.insert(nodes.end(), cause.nodes.begin(), cause.nodes.end());
    }
    Finding finding = findingAt(prediction, codes::splitsCluster, Severity::Remark, originsOf(prediction, nodes));
    finding.message = concat(counted(causes.size(), "lesser cause"), " keep ops apart or out of clusters, at ",
                             nodeCounts(prediction.graph, nodes), '.');
    finding.remedy = "Ask about any of these nodes for its reason and remedy.";
    return finding;
}

} // namespace jitscope
