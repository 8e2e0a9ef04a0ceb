#include "engine/cluster/codes.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/fixes.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/no_effect/ineffective.h"
#include "engine/explain/questions/why_out.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"

#include <algorithm>

namespace jitscope {
namespace {

/// The compute ops and calls that do not opt out, by the name of their scope.
using ScopeNodes = std::map<std::string_view, std::vector<WrittenId>>;

ScopeNodes scopesOf(const GraphOf<WrittenId>& painted) {
    ScopeNodes scopes;
    for (const WrittenId id : painted.ids()) {
        const AttrMap& attrs = painted[id].attrs;
        if (!attrs[paintAttrs::compile].isFalse() && !attrs[paintAttrs::scope].asString().empty() &&
            isComputeOp(painted[id])) {
            scopes[attrs[paintAttrs::scope].asString()].push_back(id);
        }
    }
    return scopes;
}

/// One entry for several scopes that fail in the same way.
struct IdleScopes {
    std::vector<std::string> names;
    std::vector<WrittenId> nodes;

    void add(std::string_view name, std::span<const WrittenId> members) {
        names.push_back(concat('\'', name, '\''));
        nodes.insert(nodes.end(), members.begin(), members.end());
    }

    /// `one` and `several` are the verb phrase.
    [[nodiscard]] Finding word(const Prediction& prediction, std::string_view one, std::string_view several) const {
        Finding finding = findingAt(prediction, codes::scopeHasNoEffect, Severity::Warning, nodes);
        finding.message = concat(names.size() == 1 ? "The scope " : "The scopes ", listed(names, 3), ' ',
                                 names.size() == 1 ? one : several, ". ");
        return finding;
    }
};

/// For each cluster, whether its ops are not all of one scope.
IdVector<ClusterId, bool> mixedClusters(const Prediction& prediction) {
    IdVector<ClusterId, bool> mixed;
    for (const Cluster& cluster : prediction.clustering.clusters) {
        std::set<std::string_view> scopes;
        for (const RewrittenId id : cluster.nodes) {
            if (isComputeOp(prediction.graph[id])) {
                scopes.insert(prediction.graph[id].attrs[paintAttrs::scope].asString());
            }
        }
        mixed.add(scopes.size() > 1);
    }
    return mixed;
}

Finding wordIgnored(const Prediction& prediction, const IdleScopes& scopes) {
    Finding finding = scopes.word(prediction, "does not bound its cluster", "do not bound their clusters");
    finding.message += "Auto-clustering ignores scope names, and merges scoped ops with their neighbours.";
    finding.remedy = "Turn auto-clustering off to compile only the scopes, or mark the other ops _XlaCompile=false.";
    finding.fixes = {switchToScopesOnly()};
    return finding;
}

Finding wordEmpty(const Prediction& prediction, const IdleScopes& scopes) {
    const WrittenId first = scopes.nodes.front();
    const Fate& fate = prediction.fates[first];
    const std::string subject = nameAndOp(prediction, first);
    Finding finding = scopes.word(prediction, "compiles nothing", "compile nothing");
    finding.cause = fate.reason;
    if (fate.kind == Fate::Kind::MustCompile) {
        finding.message += concat(subject, " is in code that must be compiled, where scopes are ignored.");
        finding.remedy = "Remove the scope; the code is compiled without it.";
    } else if (fate.kind == Fate::Kind::Inlined) {
        finding.message +=
            concat("It marks only ", subject, ", and the body that replaces that node inherits nothing.");
        finding.remedy = "Open the scope inside the function, or give the function jit_compile=True.";
        finding.fixes = {{.label = "Paint the body", .edits = {{.kind = Edit::Kind::Paint, .nodes = scopes.nodes}}}};
    } else if (fate.reason == codes::jitNotEnabled) {
        finding.message += concat(subject, " has _XlaScope, but only _XlaCompile=true asks for compilation.");
        finding.remedy = "Set both attributes, as tf.xla.experimental.jit_scope does.";
    } else if (fate.node && (fate.kind == Fate::Kind::LeftOut || fate.kind == Fate::Kind::Fused)) {
        const Reason reason = whyLeftOut(prediction, fate.node);
        const bool isFused = fate.kind == Fate::Kind::Fused;
        finding.message +=
            concat(subject, " is not clustered, because ", isFused ? reasonOf(fate.reason) : reason.clause, '.');
        finding.remedy = isFused ? remedyOf(codes::paintLost) : reason.remedy.empty() ? finding.remedy : reason.remedy;
    } else {
        finding.message += concat(subject, " is gone before clustering, because ", reasonOf(fate.reason), '.');
    }
    return finding;
}

/// Only what the project paints is preserved, so the file's own scopes are painted again.
Fix preservePaint(const Prediction& prediction, std::vector<WrittenId> nodes) {
    std::erase_if(nodes, [&](WrittenId id) {
        return !prediction.written->bodyOf.contains(id) ||
               prediction.painting.painted->graph[id].attrs != prediction.written->graph[id].attrs;
    });
    return {.label = "Preserve the painted ops",
            .edits = {Edit::set("preserve_paint", true),
                      {.kind = Edit::Kind::RepaintFileScopes, .nodes = std::move(nodes)}}};
}

Finding wordLostPaint(const Prediction& prediction, const Notice& notice) {
    std::vector<WrittenId> nodes = notice.related;
    std::erase(nodes, notice.node);
    if (notice.node) {
        nodes.insert(nodes.begin(), notice.node);
    }
    Finding finding = findingAt(prediction, codes::scopeHasNoEffect, notice.severity, nodes);
    finding.cause = codes::paintLost;
    finding.message = asSentence(notice.message);
    finding.remedy = remedyOf(codes::paintLost);
    const auto isUnprotected = [&](WrittenId id) {
        const Node& node = prediction.painting.painted->graph[id];
        return isComputeOp(node) && !node.attrs[paintAttrs::preserve].isTrue() && !node.is(traits::batchNormOrGradient);
    };
    if (!prediction.settings.mixedPrecision && std::ranges::any_of(nodes, isUnprotected)) {
        finding.fixes.push_back(preservePaint(prediction, nodes));
    }
    if (std::ranges::any_of(nodes, [&](WrittenId id) {
            const Code rewrite = prediction.fates[id].reason;
            return rewrite == codes::fuseContraction || rewrite == codes::fuseOnednn ||
                   prediction.painting.painted->graph[id].is(traits::batchNormOrGradient);
        })) {
        finding.fixes.push_back(turnRemappingOff(prediction));
    }
    return finding;
}

} // namespace

std::vector<Finding> scopeFindings(const Prediction& prediction) {
    std::vector<Finding> findings;
    if (prediction.failure || !prediction.passes.mark) {
        return findings;
    }
    const ScopeNodes scopes = scopesOf(prediction.painting.painted->graph);
    const auto mixed = scopes.empty() ? IdVector<ClusterId, bool>() : mixedClusters(prediction);
    IdleScopes ignored;
    std::map<Fate::Kind, IdleScopes> empty;
    for (const auto& [name, nodes] : scopes) {
        bool compiles = false;
        bool leaks = false;
        for (const WrittenId id : nodes) {
            const Fate& fate = prediction.fates[id];
            const bool isOwnWork = fate.cluster && fate.kind != Fate::Kind::Inlined;
            compiles |= isOwnWork;
            leaks |= isOwnWork && mixed[fate.cluster];
        }
        if (leaks && prediction.clustering.jitIsOn) {
            ignored.add(name, nodes);
        } else if (!compiles) {
            // An op that still runs says more than a call around it.
            std::vector<WrittenId> members = nodes;
            std::ranges::stable_partition(members, [&](WrittenId id) { return isCountedOp(prediction, id); });
            empty[prediction.fates[members.front()].kind].add(name, members);
        }
    }
    if (!ignored.nodes.empty()) {
        findings.push_back(wordIgnored(prediction, ignored));
    }
    for (const auto& [kind, idle] : empty) {
        findings.push_back(wordEmpty(prediction, idle));
    }
    for (const Notice& notice : prediction.notices) {
        if (notice.code == codes::paintLost) {
            findings.push_back(wordLostPaint(prediction, notice));
        }
    }
    return findings;
}

} // namespace jitscope
