#include "engine/explain/blockers/cluster_check.h"

#include "engine/explain/blockers/arguments.h"
#include "engine/explain/blockers/fault_findings.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/finding_groups.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/rehearsal/rehearsal.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/distinct.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/instantiate.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

using rehearsal::Fault;

constexpr std::size_t mostSeparateFaults = 6;

/// Most clusters hold nothing that could fail where plain TensorFlow does not, and are spared the rehearsal.
bool mayFail(const Prediction& prediction, ClusterId cluster) {
    const GraphOf<RewrittenId>& graph = prediction.graph;
    return std::ranges::any_of(prediction.clustering.clusters[cluster].nodes, [&](RewrittenId id) {
        const Node& node = graph[id];
        const auto isComputedInside = [&](const ConstantInput& input) {
            const RewrittenId from = inputAt(node, input.position).node;
            return prediction.clustering.clusterOf[from] == cluster && !graph[from].is(OpFamily::Constant);
        };
        return node.is(traits::dataDependentShape) || rehearsal::hasKernelCondition(node) || !calleesOf(node).empty() ||
               std::ranges::any_of(constantInputsOf(node), isComputedInside);
    });
}

/// The sources of the cluster's inputs that no op needs as a constant. XLA is not told their values.
std::set<WrittenId> parametersOf(const Prediction& prediction, ClusterId cluster) {
    const GraphOf<RewrittenId>& graph = prediction.graph;
    const auto isInside = [&](RewrittenId id) { return prediction.clustering.clusterOf[id] == cluster; };
    std::set<WrittenId> parameters;
    std::vector<Endpoint> open;
    for (const RewrittenId id : prediction.clustering.clusters[cluster].nodes) {
        const Node& node = graph[id];
        for (const Endpoint input : node.inputs) {
            if (input.node && !isInside(input.node)) {
                parameters.insert(graph[input.node].origin.written);
            }
        }
        for (const ConstantInput& input : constantInputsOf(node)) {
            open.push_back(inputAt(node, input.position));
        }
        if (!calleesOf(node).empty()) {
            open.insert(open.end(), node.inputs.begin(), node.inputs.end());
        }
    }
    for (std::set<RewrittenId> seen; !open.empty();) {
        const RewrittenId id = open.back().node;
        open.pop_back();
        if (!id || !seen.insert(id).second) {
            continue;
        }
        if (!isInside(id)) {
            parameters.erase(graph[id].origin.written);
        } else if (!graph[id].def->isMetadataOp) {
            open.insert(open.end(), graph[id].inputs.begin(), graph[id].inputs.end());
        }
    }
    return parameters;
}

/// A cut hands on real sizes, which would meet the upper bounds of the dynamic sizes that stay inside. So these go out
/// with the culprit, even those that are static only as long as the cluster is whole.
std::vector<WrittenId> sizeSourcesOf(const Prediction& prediction, ClusterId cluster, std::span<const WrittenId> seen) {
    std::vector<WrittenId> sources(seen.begin(), seen.end());
    for (const RewrittenId id : prediction.clustering.clusters[cluster].nodes) {
        if (prediction.graph[id].is(traits::dataDependentShape)) {
            sources.push_back(prediction.graph[id].origin.written);
        }
    }
    std::erase(sources, WrittenId());
    std::ranges::transform(sources, sources.begin(), [&](WrittenId id) { return clusterMemberFor(prediction, id); });
    return sources;
}

/// Adds the duplicates that Grappler merged into these nodes. It would no longer, and they would stay in the cluster.
std::vector<WrittenId> withDuplicates(const Prediction& prediction, std::vector<WrittenId> nodes) {
    const GraphOf<WrittenId>& painted = prediction.painting.painted->graph;
    std::set<RewrittenId> survivors;
    for (const WrittenId id : nodes) {
        survivors.insert(prediction.fates[id].node);
    }
    survivors.erase(RewrittenId());
    for (const WrittenId id : prediction.fates.ids()) {
        const RewrittenId node = prediction.fates[id].node;
        if (survivors.contains(node) && painted[id].op == prediction.graph[node].op) {
            nodes.push_back(id);
        }
    }
    return distinct(std::move(nodes));
}

} // namespace

std::vector<Finding> clusterFindings(const Prediction& prediction, const LazyShapes& shapes, const Job& job) {
    const auto& clusters = prediction.clustering.clusters;
    const WrittenGraph& painted = *prediction.painting.painted;
    const auto argument = [&](Endpoint tensor) {
        return argumentOf(shapes.rewritten()[tensor], prediction.graph[tensor.node].origin.written);
    };
    std::set<WrittenId> parameters;
    const auto isDemanded = [&](WrittenId source) { return !parameters.contains(source); };
    std::map<KernelTable, rehearsal::Rehearsal> rehearsals;
    FindingGroups groups(painted, mostSeparateFaults);
    std::vector<WrittenId> culprits;
    for (const ClusterId id : clusters.ids()) {
        if (!mayFail(prediction, id)) {
            continue;
        }
        const KernelTable table =
            prediction.machine().deviceNamed(clusters[id].device).xlaKernels.value_or(KernelTable::XlaCpuJit);
        const rehearsal::Surroundings surroundings{.table = table, .argument = argument, .isDemanded = isDemanded};
        rehearsal::Rehearsal& own =
            rehearsals.try_emplace(table, painted, prediction.graph, surroundings, job).first->second;
        parameters = parametersOf(prediction, id);
        const std::size_t first = own.record().faults.size();
        const std::size_t firstSource = own.record().sizeSources.size();
        own.compile(idsAs<NodeId>(clusters[id].nodes));
        const std::span faults = std::span(own.record().faults).subspan(first);
        const bool fails = std::ranges::count(faults, Fault::Kind::Refusal, &Fault::kind) > 0;
        for (const Fault& fault : faults) {
            if (!fault.node || (fails && fault.kind == Fault::Kind::Doubt)) {
                continue;
            }
            if (fault.kind == Fault::Kind::Refusal) {
                culprits.push_back(clusterMemberFor(prediction, fault.node));
            }
            const std::string kind = fault.kind == Fault::Kind::Doubt ? "doubt" : kindOf(prediction, fault);
            groups.add(kind, fault.node, [&, id, fault] {
                Finding finding = wordFault(prediction, own.record(), fault);
                if (fault.kind == Fault::Kind::Refusal) {
                    const bool fallsBack = fault.objection.isUnimplemented;
                    finding.cause = std::exchange(finding.code, codes::clusterFails);
                    finding.severity = fallsBack ? Severity::Warning : Severity::Error;
                    finding.message = concat(
                        "XLA refuses ", clusters[id].name,
                        fallsBack ? ", so TensorFlow runs it op by op. " : ", which stops the run. ", finding.message);
                } else if (fault.kind == Fault::Kind::Doubt) {
                    finding.severity = Severity::Remark;
                    finding.message += concat(" It is in ", clusters[id].name, '.');
                    finding.remedy = "Run it in real TensorFlow, with verify.";
                }
                return finding;
            });
        }
        if (fails) {
            const std::span seen = std::span(own.record().sizeSources).subspan(firstSource);
            std::ranges::copy(sizeSourcesOf(prediction, id, seen), std::back_inserter(culprits));
        }
    }
    std::vector<Finding> findings = groups.findings();
    culprits = withDuplicates(prediction, std::move(culprits));
    for (Finding& finding : findings) {
        if (finding.code == codes::clusterFails) {
            finding.fixes.push_back({.label = concat("Keep ", quotedName(prediction, culprits.front()),
                                                     andOthers(culprits.size(), "op"), " out of the clusters"),
                                     .edits = {{.kind = Edit::Kind::Override, .value = false, .nodes = culprits}}});
        }
    }
    return findings;
}

} // namespace jitscope
