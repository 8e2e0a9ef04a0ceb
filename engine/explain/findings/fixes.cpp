#include "engine/explain/findings/fixes.h"

#include "engine/cluster/codes.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/scopes/edits.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr std::string_view cpuFlag = "--tf_xla_cpu_global_jit";

std::vector<Fix> fusionFixes(const Prediction& prediction, Code cause) {
    const XlaFlags& flags = prediction.flags;
    if (!prediction.passes.optimize) {
        return {};
    }
    std::vector<Fix> fixes;
    if (cause == codes::fuseOnednn) {
        fixes.push_back({.label = "Set TF_ENABLE_ONEDNN_OPTS=0",
                         .apply = [](Project& project) { project.settings.onednn = false; }});
    }
    // Any other flag would be lost, because the remapper recognises this one only when it stands alone.
    const bool onlyTurnsJitOn = flags.generalLevel > 0 && flags.cpuGlobalJit && flags.opsToCluster.empty() &&
                                std::ranges::all_of(flags.words, [](const std::string& word) {
                                    return isOneOf(flagName(word), {"--tf_xla_auto_jit", cpuFlag});
                                });
    if (onlyTurnsJitOn) {
        fixes.push_back({.label = concat("Use ", cpuFlag, " alone, with set_jit(True)"), .apply = [](Project& project) {
                             project.settings.xlaFlags = std::string(cpuFlag);
                             project.settings.setJit = true;
                         }});
    }
    fixes.push_back(turnRemappingOff());
    return fixes;
}

std::vector<Fix> optOutFixes(const Prediction& prediction, std::span<const NodeId> nodes) {
    const NodeId first = nodes.front();
    const std::string& op = prediction.painting.painted->graph[first].op.name();
    if (prediction.painting.paints[first].rule == PaintRule::OpType) {
        return {{.label = concat("Compile ", op, " again"),
                 .apply = [op](Project& project) { setOpCompiled(project, op, true); }}};
    }
    // Without the flags pinned, a first node that asks to be compiled would turn auto-clustering off.
    return {{.label = concat("Always compile ", quotedName(prediction, first), andOthers(nodes.size(), "node")),
             .apply = [written = prediction.written, flags = prediction.flags.text,
                       ids = std::vector(nodes.begin(), nodes.end())](Project& project) {
                 project.settings.xlaFlags = flags;
                 overrideNodes(project, *written, ids, true);
             }}};
}

std::vector<Fix> allowOpFixes(const Prediction& prediction, NodeId node) {
    constexpr std::string_view flag = "--tf_xla_ops_to_cluster";
    const std::string& op = prediction.painting.painted->graph[node].op.name();
    if (findFlag(prediction.flags, flag).empty()) {
        return {editFlags(prediction, "--tf_xla_auto_jit", "--tf_xla_auto_jit=2")};
    }
    std::vector<Fix> fixes;
    if (prediction.painting.painted->graph[node].def->isKnownToXla) {
        fixes.push_back(editFlags(prediction, flag, concat(flag, '=', prediction.flags.opsToCluster, ',', op)));
        fixes.back().label = concat("Add ", op, " to ", flag);
    }
    fixes.push_back(editFlags(prediction, flag, {}));
    return fixes;
}

} // namespace

std::string_view flagName(std::string_view word) { return word.substr(0, word.find('=')); }

std::string_view findFlag(const XlaFlags& flags, std::string_view name) {
    const auto found = std::find_if(flags.words.rbegin(), flags.words.rend(),
                                    [&](const std::string& word) { return flagName(word) == name; });
    return found == flags.words.rend() ? std::string_view() : *found;
}

Fix editFlags(const Prediction& prediction, std::string_view removed, std::string_view added) {
    std::vector<std::string> words;
    for (const std::string& word : prediction.flags.words) {
        const std::string_view name = flagName(word);
        if (name == removed) {
            continue;
        }
        const bool needsQuotes = word.find(' ') != std::string::npos && name.size() < word.size();
        words.push_back(needsQuotes ? concat(name, "='", word.substr(name.size() + 1), '\'') : word);
    }
    if (!added.empty()) {
        words.emplace_back(added);
    }
    const std::string label = added.empty()                                 ? concat("Remove ", removed)
                              : findFlag(prediction.flags, removed).empty() ? concat("Add ", added)
                                                                            : concat("Change it to ", added);
    return {.label = label, .apply = [text = join(words, " ")](Project& project) { project.settings.xlaFlags = text; }};
}

Fix switchToScopesOnly() {
    return {.label = "Switch to scopes only",
            .apply = [](Project& project) { setClusteringMode(project, ClusteringMode::ScopesOnly); }};
}

Fix switchToAutoClustering() {
    return {.label = "Turn auto-clustering on", .apply = [](Project& project) {
                // This clears a half-way setting, such as single-gpu(2), which would count as on.
                setClusteringMode(project, ClusteringMode::ScopesOnly);
                setClusteringMode(project, ClusteringMode::Auto);
            }};
}

Fix turnRemappingOff() {
    return {.label = "Turn Grappler's remapping off",
            .apply = [](Project& project) { project.settings.disabledOptimizers.emplace("remapping"); }};
}

std::vector<Fix> fixesFor(const Prediction& prediction, Code cause, std::span<const NodeId> nodes) {
    const std::map<Code, std::string_view> flagsAtFault{{codes::whereOp, "--tf_xla_cluster_exclude_ops"},
                                                        {codes::maxClusterSize, "--tf_xla_max_cluster_size"},
                                                        {codes::outOfFuel, "--tf_xla_clustering_fuel"}};
    if (const auto flag = flagsAtFault.find(cause); flag != flagsAtFault.end()) {
        return {editFlags(prediction, flag->second, {})};
    }
    if (cause == codes::fuseContraction || cause == codes::fuseOnednn) {
        return fusionFixes(prediction, cause);
    }
    if (cause == codes::compileAttrFalse && !nodes.empty()) {
        return optOutFixes(prediction, nodes);
    }
    if (cause == codes::notInOpsToCluster && !nodes.empty()) {
        return allowOpFixes(prediction, nodes.front());
    }
    if (cause == codes::tooSmall) {
        return {editFlags(prediction, "--tf_xla_min_cluster_size", "--tf_xla_min_cluster_size=1")};
    }
    if (cause == codes::jitNotEnabled) {
        return {switchToAutoClustering()};
    }
    if (cause == codes::alreadyClustered) {
        return {{.label = "Show the recorded clusters",
                 .apply = [](Project& project) { project.settings.showRecordedClusters = true; }}};
    }
    if (cause == codes::shapeOpFirst || cause == codes::neitherRequested || cause == codes::notRetried) {
        return {{.label = "Use the rules of 2.19",
                 .apply = [](Project& project) { project.settings.rules = Rules::Current; }}};
    }
    return {};
}

} // namespace jitscope
