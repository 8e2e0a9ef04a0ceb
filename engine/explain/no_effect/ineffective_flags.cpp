#include "engine/cluster/codes.h"
#include "engine/explain/blockers/blockers.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/fixes.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/no_effect/ineffective.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope {
namespace {

constexpr std::string_view autoFlag = XlaFlags::autoJit;
constexpr std::string_view cpuFlag = XlaFlags::cpuJit;

class FlagReview {
public:
    explicit FlagReview(const Prediction& prediction)
        : m_prediction(prediction), m_flags(prediction.flags), m_clustering(prediction.clustering) {}

    std::vector<Finding> run() {
        reviewSpelling();
        reviewIgnoredText();
        if (!m_prediction.failure && m_prediction.passes.mark) {
            reviewSwitches();
            reviewLimits();
            reviewFusion();
        }
        return std::move(m_findings);
    }

private:
    Finding& report(Severity severity, std::string message, std::string remedy, std::vector<WrittenId> nodes = {}) {
        Finding& finding =
            m_findings.emplace_back(findingAt(m_prediction, codes::flagHasNoEffect, severity, std::move(nodes)));
        finding.message = std::move(message);
        finding.remedy = std::move(remedy);
        return finding;
    }

    void reviewSpelling() {
        constexpr std::size_t mostReported = 4;
        for (const std::string& word :
             std::span(m_flags.unknown).first(std::min(mostReported, m_flags.unknown.size()))) {
            const std::string_view name = flagName(word);
            const std::string_view meant = nearestName(name, XlaFlags::knownNames());
            const bool isForXla = name.starts_with("--xla_");
            Finding& finding = report(
                Severity::Error,
                concat(
                    name,
                    " is not a flag of TF_XLA_FLAGS. TensorFlow refuses to start with it; this prediction ignores it."),
                isForXla                         ? "Flags that start with --xla_ belong in XLA_FLAGS."
                : meant.empty() || meant == name ? "Remove it, or correct its form."
                                                 : concat("Did you mean ", meant, '?'));
            const bool corrects = !isForXla && !meant.empty() && meant != name;
            finding.fixes = {editFlags(m_prediction, name, corrects ? concat(meant, word.substr(name.size())) : "")};
        }
        std::set<std::string_view> told;
        for (const std::string& word : m_flags.words) {
            const std::string_view last = m_flags.find(flagName(word));
            if (last != word && told.insert(last).second) {
                report(Severity::Warning, concat(word, " has no effect, because ", last, " comes after it."),
                       "Give the flag once.");
            }
        }
    }

    void reviewIgnoredText() {
        constexpr std::size_t mostShown = 120;
        if (!m_flags.fileFailure.empty()) {
            report(
                Severity::Error,
                concat(
                    "The flags do not start with a dash, so TensorFlow takes them for the path of a file, and stops: ",
                    m_flags.fileFailure, '.'),
                "Start each flag with --, or correct the path.");
        }
        const std::string_view ignored = m_flags.ignored;
        if (ignored.empty()) {
            return;
        }
        // A project can name any file, so one that holds no flags is not quoted.
        if (m_flags.words.empty()) {
            report(Severity::Warning,
                   concat("TensorFlow reads no flag from the file ", m_flags.text,
                          ", because it does not start with one."),
                   "Put nothing but flags into the file, with no comments.");
            return;
        }
        const std::string_view stray = ignored.substr(0, std::min(ignored.find_first_of(" \t\r\n"), mostShown));
        Finding& finding =
            report(Severity::Warning,
                   concat("TensorFlow stops reading the flags at the stray word '", stray, "'. It ignores \"",
                          ignored.substr(0, mostShown), ignored.size() > mostShown ? "…\"." : "\"."),
                   "Remove the word. A value follows its flag after '=', with no space.");
        const std::size_t next =
            std::min({ignored.find(" -"), ignored.find("\t-"), ignored.find("\n-"), ignored.size()});
        finding.fixes = {{.label = concat("Remove '", stray, '\''),
                          .edits = {Edit::set("xla_flags", concat(m_flags.replacing({}, {}), ignored.substr(next)))}}};
    }

    /// The ops that only a switch keeps out.
    [[nodiscard]] std::vector<WrittenId> idleOps() const {
        const GraphOf<RewrittenId>& graph = m_prediction.graph;
        CheckOptions options = mustCompileOptions(m_prediction);
        options.filter = Filter::Strict;
        const Checker checker(graph.sharedLibrary(), options);
        std::vector<RewrittenId> nodes;
        for (const RewrittenId id : graph.ids()) {
            if (m_clustering.reasonOf[id] == codes::jitNotEnabled && isComputeOp(graph[id]) &&
                (graph[id].is(traits::fused) || !checker.ownVerdict(graph, id, false))) {
                nodes.push_back(id);
            }
        }
        const std::unordered_set<RewrittenId> idle(nodes.begin(), nodes.end());
        std::vector<WrittenId> written;
        for (const WrittenId id : m_prediction.fates.ids()) {
            if (idle.contains(m_prediction.fates[id].node) && isCountedOp(m_prediction, id)) {
                written.push_back(id);
            }
        }
        return written;
    }

    void reviewSwitches() {
        const bool setJit = m_prediction.project.settings.setJit;
        const bool asksForJit = setJit || m_flags.singleGpuLevel > 0 || m_flags.generalLevel > 0;
        const bool isAllOff = !asksForJit && !m_flags.cpuGlobalJit;
        if (isAllOff && (!m_clustering.clusters.empty() || !mustCompileUnits(m_prediction).empty())) {
            return;
        }
        std::vector<WrittenId> idle = idleOps();
        if (idle.empty()) {
            return;
        }
        const std::string loss = concat(counted(idle.size(), "op"), " that XLA can compile ",
                                        idle.size() == 1 ? "stays" : "stay", " unclustered");
        const std::string asked = m_flags.singleGpuLevel != 0 ? std::string(m_flags.find(autoFlag)) : "set_jit(True)";
        if (isAllOff && (!m_flags.unknown.empty() || !m_flags.ignored.empty() || !m_flags.fileFailure.empty())) {
            Finding& misspelt = m_findings.front();
            misspelt.message += concat(" Without it, ", loss, '.');
            misspelt.related = std::move(idle);
        } else if (isAllOff) {
            Finding& finding =
                report(Severity::Remark, concat("Nothing asks for compilation, so ", loss, ". Auto-clustering is off."),
                       "Paint a scope, or turn auto-clustering on.", std::move(idle));
            finding.code = codes::jitNotEnabled;
            finding.fixes = {switchToAutoClustering()};
        } else if (m_clustering.jitIsOn) {
            // On a GPU the few ops on the host are meant to stay out.
            const bool hasGpu = std::ranges::any_of(m_prediction.graph, [&](const Node& node) {
                return !node.device.empty() && m_prediction.machine().deviceNamed(node.device).hasGpuKernels();
            });
            report(hasGpu ? Severity::Remark : Severity::Warning,
                   concat(asked, " does nothing for the CPU without ", cpuFlag, ". ", loss, '.'),
                   concat("Add ", cpuFlag, " to TF_XLA_FLAGS."), std::move(idle))
                .fixes = {editFlags(m_prediction, cpuFlag, cpuFlag)};
        } else {
            const std::string why =
                m_flags.singleGpuLevel < 0
                    ? concat(asked, " turns the JIT off, so ", setJit ? "set_jit(True)" : cpuFlag, " does nothing")
                : asksForJit ? concat(asked, " applies only to a graph on exactly one GPU")
                             : concat(cpuFlag, " does nothing by itself: it only extends a JIT that is on");
            report(Severity::Warning, concat(why, ". ", loss, '.'), concat("Use ", Settings::autoClusteringFlags, '.'),
                   std::move(idle))
                .fixes = {switchToAutoClustering()};
        }
    }

    void reviewLimit(std::string_view flag, bool acts, std::string_view why) {
        if (const std::string_view word = m_flags.find(flag); !word.empty() && !acts) {
            report(Severity::Remark, concat(word, " has no effect, because ", why, '.'),
                   "It can be removed for this model.")
                .fixes = {editFlags(m_prediction, flag, {})};
        }
    }

    void reviewLimits() {
        if (!m_clustering.evidence) {
            return;
        }
        const auto leavesOut = [&](Code code) { return std::ranges::count(m_clustering.reasonOf, code) > 0; };
        const auto isWhere = [](const Node& node) { return node.op == ops::Where; };
        reviewLimit("--tf_xla_cluster_exclude_ops", std::ranges::any_of(m_prediction.painting.painted->graph, isWhere),
                    "the model has no Where");
        reviewLimit("--tf_xla_max_cluster_size",
                    std::ranges::count(m_clustering.refusals, codes::maxClusterSize, &Refusal::code) > 0,
                    "no cluster gets that big");
        reviewLimit("--tf_xla_clustering_fuel", leavesOut(codes::outOfFuel), "the fuel does not run out");
        reviewLimit("--tf_xla_ops_to_cluster", leavesOut(codes::notInOpsToCluster), "it lists every op that compiles");
        const bool hasUnaskedCandidates = std::ranges::any_of(m_prediction.graph.ids().toVector(), [&](RewrittenId id) {
            return m_clustering.groupOf[id] && !m_prediction.graph[id].attrs[paintAttrs::compile].isTrue();
        });
        reviewLimit("--tf_xla_min_cluster_size", hasUnaskedCandidates, "a scope is clustered whatever its size");
    }

    void reviewFusion() {
        if (!m_prediction.passes.optimize || !m_flags.cpuGlobalJit || !m_clustering.jitIsOn ||
            m_flags.remapperSeesCpuJit()) {
            return;
        }
        const GraphOf<RewrittenId>& graph = m_prediction.graph;
        std::vector<RewrittenId> fused;
        for (const RewrittenId id : graph.ids()) {
            if (graph[id].origin.rewrite && graph[id].is(traits::fused) && !m_clustering.clusterOf[id]) {
                fused.push_back(id);
            }
        }
        if (fused.empty()) {
            return;
        }
        Finding& finding = m_findings.emplace_back(
            findingAt(m_prediction, codes::remapperUnderJit, Severity::Remark, graph[fused.front()].origin.written));
        finding.related = originsOf(m_prediction, fused);
        finding.message = concat("This spelling of the flags leaves Grappler's CPU fusion on. The remapper stands back "
                                 "for XLA only when TF_XLA_FLAGS is ",
                                 cpuFlag, " and nothing else.");
        finding.fixes = fixesFor(m_prediction, causeOf(m_prediction, fused.front()), {});
        finding.fixes.resize(std::min<std::size_t>(finding.fixes.size(), 1));
    }

    const Prediction& m_prediction;
    const XlaFlags& m_flags;
    const Clustering& m_clustering;
    std::vector<Finding> m_findings;
};

} // namespace

std::vector<Finding> flagFindings(const Prediction& prediction) { return FlagReview(prediction).run(); }

} // namespace jitscope
