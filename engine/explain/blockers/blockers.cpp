#include "engine/explain/blockers/blockers.h"

#include "engine/cluster/codes.h"
#include "engine/explain/blockers/argument_demand.h"
#include "engine/explain/blockers/boundary.h"
#include "engine/explain/blockers/fault_findings.h"
#include "engine/explain/blockers/kernel_advice.h"
#include "engine/explain/blockers/recompilation.h"
#include "engine/explain/facts/liveness.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/fixes.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/rehearsal/rehearsal.h"
#include "engine/explain/remarks/remarks.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/instantiate.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/edits.h"

#include "engine/explain/findings/source_line.h"
#include <algorithm>
#include <set>

namespace jitscope {
namespace {

using rehearsal::Sight;

constexpr std::size_t mostSeparateBlockers = 12;

class BlockerSearch {
public:
    BlockerSearch(const Prediction& prediction, const Shapes& shapes, std::span<const MustCompileUnit> units,
                  const BlockerOptions& options)
        : m_prediction(prediction), m_painted(*prediction.painting.painted), m_shapes(shapes), m_units(units),
          m_options(options.check), m_checker(m_painted.graph.sharedLibrary(), options.check), m_flow(m_painted),
          m_code(CompiledCode::asWritten(m_painted, units)), m_arguments(prediction, shapes, options.given, m_flow),
          m_groups(m_painted, mostSeparateBlockers), m_isDump(isClusteringDump(prediction.stored->graph)) {}

    void run(Blockers& blockers, const Job& job) {
        if (isForCompiler()) {
            // TensorFlow chooses the arguments that it passes as constants before it drops any node.
            m_demand.emplace(m_prediction, m_code, m_shapes, m_flow);
            m_code.keepReached(m_painted, m_units, fetchedTensors(), m_flow);
            rehearse(blockers, job);
        }
        for (const WrittenId id : m_code.nodes) {
            job.throwIfStopped();
            if (!isExempt(id) && !checkKernel(id)) {
                m_refused.insert(id);
            }
        }
        if (isForCompiler()) {
            checkListsAtBoundary(m_prediction, m_code, m_units, m_groups);
            checkDevices(m_prediction, m_code, m_units, m_arguments, m_flow, m_groups);
            addFaults();
            m_demand->addFindings(m_groups, [this](WrittenId consumer) { return unitOf(consumer).region.empty(); });
        }
        blockers.findings = m_groups.findings();
        if (errorCount(blockers.findings) == 0 && checkEntrySignature()) {
            blockers.findings = m_groups.findings();
        }
        if (errorCount(blockers.findings) > 0) {
            // What follows a fault is guesswork, and the verdict is certain.
            std::erase_if(blockers.findings, [](const Finding& finding) { return finding.code == codes::cannotTell; });
        }
        for (Finding& finding : blockers.findings) {
            if (finding.severity == Severity::Error) {
                offerToKeepOut(finding);
                offerToDropUnit(finding);
            }
        }
        std::ranges::stable_sort(blockers.findings, {}, &Finding::severity);
    }

    [[nodiscard]] std::span<const WrittenId> compiledNodes() const { return m_code.nodes; }

private:
    void rehearse(Blockers& blockers, const Job& job) {
        const auto isReached = [this](WrittenId id) { return std::ranges::binary_search(m_code.nodes, id); };
        m_rehearsal.emplace(
            m_painted, m_painted.graph,
            rehearsal::Surroundings{.table = m_options.table,
                                    .argument = [this](Endpoint tensor) { return argument(tensor); },
                                    .isReached = isReached,
                                    .isDemanded = [this](WrittenId id) { return m_demand->isDemanded(id); }},
            job);
        for (const MustCompileUnit& unit : m_units) {
            m_isInRegion = !unit.region.empty();
            const std::vector<rehearsal::Value> results = m_rehearsal->compile(idsAs<NodeId>(unit.members));
            if (unit.isCall()) {
                std::ranges::transform(results, std::back_inserter(blockers.resultShapes.emplace_back()),
                                       &rehearsal::Value::shapeText);
            }
        }
        std::erase_if(m_code.nodes, [this](WrittenId id) {
            return m_rehearsal->sightOf(id) == Sight::Folded || m_rehearsal->sightOf(id) == Sight::RuledOut;
        });
    }

    /// Unlike a function, a region is passed none of its inputs as a constant.
    rehearsal::Value argument(Endpoint tensor) {
        rehearsal::Value value = m_arguments.valueOf(tensor);
        if (m_isInRegion) {
            rehearsal::Value content = value.content ? *value.content : rehearsal::Value();
            content.setWhole({.source = rehearsal::Source::Effect});
            value.setWhole(content.whole);
            value.content = value.content ? std::make_shared<const rehearsal::Value>(std::move(content)) : nullptr;
        }
        return value;
    }

    void addFaults() {
        std::optional<Fanout> fanout;
        for (const rehearsal::Fault& fault : m_rehearsal->record().faults) {
            if (fault.objection.isLate && !fanout) {
                fanout.emplace(m_painted.graph);
            }
            if (fault.node && !m_refused.contains(fault.node) &&
                (!fault.objection.isLate ||
                 isLive(m_painted, m_code, *fanout, fault.node,
                        fault.cause.isBounded() && m_painted.graph[fault.node].op != ops::MaxPool))) {
                addFault(fault);
            }
        }
    }

    void addFault(rehearsal::Fault fault) {
        if (const rehearsal::Gap selector = m_rehearsal->doubtAbout(fault.node);
            selector && fault.kind == rehearsal::Fault::Kind::Refusal) {
            fault.kind = rehearsal::Fault::Kind::Doubt;
            fault.gap = selector;
        }
        m_groups.add(kindOf(m_prediction, fault), fault.node,
                     [this, fault] { return wordFault(m_prediction, m_rehearsal->record(), fault); });
    }

    /// Whether the question is what XLA's compiler accepts, rather than what auto-clustering hands to it.
    [[nodiscard]] bool isForCompiler() const { return m_options.filter == Filter::Must; }

    /// Of a top-level graph that is checked whole. No node reads them, unlike the results of a function or a region.
    [[nodiscard]] std::vector<Endpoint> fetchedTensors() const {
        std::vector<Endpoint> tensors;
        if (m_prediction.entry.function.empty() && !m_units.front().node && m_painted.bodies.size() > 1) {
            const NameIndex names(m_painted.graph);
            for (const Entry::Tensor& fetch : m_prediction.entry.fetches) {
                tensors.push_back(names.findTensor(fetch.tensor));
            }
        }
        return tensors;
    }

    [[nodiscard]] const MustCompileUnit& unitOf(WrittenId id) const {
        return m_units[static_cast<std::size_t>(m_code.unitOf[id])];
    }

    [[nodiscard]] bool isExempt(WrittenId id) const {
        const Node& node = m_painted.graph[id];
        if (node.is(OpFamily::Arg) || node.is(OpFamily::Retval)) {
            // Inlining removes the others, and the kernel of a branch or loop has the same limits as these.
            return !unitOf(id).isCall() || m_painted.enclosingCall(id) != unitOf(id).node;
        }
        if (isBoundaryOp(node) || m_flow.isPlainCall(id) || node.op == ops::XlaLaunch) {
            return true;
        }
        // A dump comes after Grappler, which would not have fused anything under jit_compile=True.
        if (isForCompiler() && m_isDump && node.is(traits::fused)) {
            return true;
        }
        // TensorFlow first removes identities, and turns Switch and Merge back into branches and loops.
        return isForCompiler() && (node.is(traits::dataflowControl) ||
                                   (node.is(OpFamily::Identity) && hasOutputOfType(node, DataType::String)));
    }

    /// Returns whether an argument or result of the entry function has a type that XLA refuses. That matters only where
    /// no op is refused, since the op that reads or makes the value is the better place to show.
    bool checkEntrySignature() {
        if (m_prediction.entry.function.empty() || m_units.front().node) {
            return false;
        }
        bool isRefused = false;
        for (const WrittenId id : m_code.nodes) {
            const Node& node = m_painted.graph[id];
            if ((node.is(OpFamily::Arg) || node.is(OpFamily::Retval)) && !m_painted.enclosingCall(id)) {
                isRefused = !checkKernel(id) || isRefused;
            }
        }
        return isRefused;
    }

    /// Returns whether XLA goes on to compile the node.
    bool checkKernel(WrittenId id) {
        const Node& node = m_painted.graph[id];
        if (!m_painted.firstBodyOf[id] && (node.is(OpFamily::SymbolicGradient) || !calleesOf(node).empty())) {
            return checkClosedCall(id);
        }
        const Code code = m_checker.ownVerdict(m_painted.graph, id, isBoundaryOp(node));
        if (code && m_rehearsal && m_rehearsal->doubtAbout(id)) {
            addFault(
                {.node = id, .objection = {code, {}, "is in the branch that is chosen, and it has no XLA kernel."}});
        } else if (code) {
            const std::string types = node.def->isKnownToXla ? adviseOnKernel(node, m_options.table).reason : "";
            m_groups.add(concat(code.name, node.op, types), id, [this, code, id] { return wordRefusal(code, id); });
        }
        return !code;
    }

    /// A gradient, or a call whose function is missing or recursive, has no body in the written graph.
    bool checkClosedCall(WrittenId id) {
        std::vector<Uncompilable> faults = m_checker.distinctFindings(m_painted.graph, id);
        std::set<std::pair<Code, std::string_view>> kinds;
        for (const Uncompilable& fault : faults) {
            if (!kinds.emplace(fault.code, fault.op).second) {
                continue;
            }
            m_groups.add(concat("closed ", fault.code.name, fault.op), id, [this, fault, id] {
                Finding finding = findingAt(m_prediction, fault.code, Severity::Error, id);
                finding.stack.insert(finding.stack.end(), fault.stack.begin() + 1, fault.stack.end());
                finding.message = concat(nameAndOp(m_prediction, id), " cannot be compiled, because ",
                                         reasonOf(fault.code, fault.op), '.');
                finding.remedy = remedyOf(fault.code, fault.op);
                return finding;
            });
        }
        return faults.empty();
    }

    Finding wordRefusal(Code code, WrittenId id) {
        const Node& node = m_painted.graph[id];
        Finding finding = findingAt(m_prediction, code, Severity::Error, id);
        if (!finding.source && (node.is(OpFamily::Arg) || node.is(OpFamily::Retval))) {
            finding.source = firstSource();
        }
        std::string reason = reasonOf(code, node.op.name());
        if (code == codes::noXlaKernel && node.is(traits::dataflowControl)) {
            reason = reasonOf(codes::controlFlow);
            finding.remedy = remedyOf(codes::controlFlow);
        } else if (code == codes::noXlaKernel) {
            KernelAdvice advice = adviseOnKernel(node, m_options.table);
            reason = std::move(advice.reason);
            finding.remedy = std::move(advice.remedy);
        }
        finding.message = concat(quotedName(m_prediction, id), " cannot be ",
                                 isForCompiler() ? "compiled" : "clustered", ", because ", reason, '.');
        if (const WrittenId forward = forwardOpOf(m_painted, id)) {
            const bool compiles = !m_checker.ownVerdict(m_painted.graph, forward, false);
            finding.message += concat(" It is the generated gradient of ", nameAndOp(m_prediction, forward),
                                      compiles ? ", which itself compiles." : ".");
            finding.related = {forward};
        }
        if (isForCompiler() && isOneOf(node.op, {ops::OptionalFromValue, ops::OptionalNone, ops::OptionalGetValue}) &&
            m_painted.enclosingCall(id) && m_painted.graph[m_painted.enclosingCall(id)].is(traits::functionalControl)) {
            noteSavedGradient(finding);
        }
        if (const WrittenId branch = isForCompiler() ? constantIfAround(id) : WrittenId()) {
            finding.message += concat(" The condition of ", quotedName(m_prediction, branch),
                                      " is constant, but XLA compiles both branches of an If. A Python if or a "
                                      "tf.switch_case drops the one that is not taken.");
        }
        return finding;
    }

    /// Stands for the function, whose arguments and results have no line of their own.
    [[nodiscard]] std::optional<SourceLine> firstSource() const {
        for (const WrittenId id : m_code.nodes) {
            if (std::optional<SourceLine> source = sourceOf(m_prediction, id)) {
                return source;
            }
        }
        return std::nullopt;
    }

    WrittenId constantIfAround(WrittenId id) {
        for (WrittenId call = m_painted.enclosingCall(id); call && m_code.unitOf[call] >= 0;
             call = m_painted.enclosingCall(call)) {
            if (m_painted.graph[call].is(OpFamily::If) && m_rehearsal->hasConstantCondition(call)) {
                return call;
            }
        }
        return {};
    }

    /// A region is made again without the nodes at fault, if it stays legal.
    void offerToKeepOut(Finding& finding) const {
        const MustCompileUnit& unit = unitOf(finding.node);
        if (std::optional<Fix> fix = shrinkRegion(
                m_prediction, unit.region, finding.instances.empty() ? std::vector{finding.node} : finding.instances)) {
            finding.fixes.push_back(std::move(*fix));
        }
    }

    void offerToDropUnit(Finding& finding) const {
        const MustCompileUnit& unit = unitOf(finding.node);
        const std::vector<CompileRegion>& regions = m_prediction.project.regions;
        if (std::ranges::find(regions, unit.region, &CompileRegion::name) != regions.end()) {
            finding.fixes.push_back({.label = concat("Remove the compile region '", unit.region, '\''),
                                     .edits = {{.kind = Edit::Kind::RemoveRegion, .subject = unit.region}}});
        } else if (unit.isCall() && canJitCompile(*m_prediction.written, unit.node)) {
            finding.fixes.push_back(
                {.label = concat("Take jit_compile off ", quotedName(m_prediction, unit.node)),
                 .edits = {{.kind = Edit::Kind::JitCompile, .value = false, .nodes = {unit.node}}}});
        }
    }

    const Prediction& m_prediction;
    const WrittenGraph& m_painted;
    const Shapes& m_shapes;
    std::span<const MustCompileUnit> m_units;
    CheckOptions m_options;
    Checker m_checker;
    ValueFlow m_flow;
    CompiledCode m_code;
    ArgumentSource m_arguments;
    std::optional<ArgumentDemand> m_demand;
    std::optional<rehearsal::Rehearsal> m_rehearsal;
    /// Nodes without a kernel.
    std::set<WrittenId> m_refused;
    FindingGroups m_groups;
    bool m_isDump;
    bool m_isInRegion = false;
};

} // namespace

CheckOptions mustCompileOptions(const Prediction& prediction) {
    return CheckOptions::must(prediction.machine().defaultDevice());
}

Blockers findBlockers(const Prediction& prediction, const BlockerOptions& options, const Job& job) {
    std::vector<MustCompileUnit> units = mustCompileUnits(prediction);
    if (options.wholeEntry || (units.empty() && options.orWholeEntry)) {
        units.clear();
        units.push_back(wholeEntry(prediction));
    }
    Blockers blockers;
    if (units.empty()) {
        return blockers;
    }
    for (const MustCompileUnit& unit : units) {
        if (unit.node) {
            blockers.units.push_back(unit.node);
        }
    }
    blockers.coversWholeEntry = blockers.units.empty();
    const Shapes own = options.given.empty() ? Shapes() : inferShapes(*prediction.written, options.given, job);
    const Shapes& shapes = options.given.empty() ? prediction.opened->shapes() : own;
    BlockerSearch search(prediction, shapes, units, options);
    search.run(blockers, job);
    std::ranges::move(unitShapeFindings(prediction, shapes, units), std::back_inserter(blockers.findings));
    if (options.withRemarks) {
        std::ranges::move(remarksOn(prediction, shapes, search.compiledNodes(), options.check.table),
                          std::back_inserter(blockers.findings));
    }
    return blockers;
}

std::vector<Finding> mustCompileFindings(const Prediction& prediction, const Job& job) {
    return findBlockers(prediction, {.check = mustCompileOptions(prediction)}, job).findings;
}

bool wouldCompile(const Prediction& prediction, WrittenId call) {
    const MustCompileUnit unit{.node = call, .members = {call}};
    const BlockerOptions options{.check = mustCompileOptions(prediction)};
    Blockers blockers;
    BlockerSearch(prediction, prediction.opened->shapes(), {&unit, 1}, options).run(blockers, {});
    return errorCount(blockers.findings) == 0;
}

} // namespace jitscope
