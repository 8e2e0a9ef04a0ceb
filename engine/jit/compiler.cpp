#include "engine/jit/compiler.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/jit/outline.h"
#include "engine/jit/unit.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

/// How the executor runs a unit.
class LaunchKernel final : public kernels::Kernel {
public:
    explicit LaunchKernel(std::shared_ptr<Unit> unit) : m_unit(std::move(unit)) {}

    void compute(kernels::Context& context) override {
        m_values.assign(std::move_iterator(context.inputs.begin()), std::move_iterator(context.inputs.end()));
        m_unit->run(m_values, {.resources = context.resources, .job = context.job});
        std::ranges::move(m_values, context.outputs.begin());
        m_values.clear();
    }

private:
    std::shared_ptr<Unit> m_unit;
    std::vector<Tensor> m_values;
};

bool mustBeCompiled(const Node& call) {
    return call.attrs[paintAttrs::mustCompile].isTrue() || call.is(traits::xlaLaunch);
}

/// TensorFlow compiles such a node on its own when no cluster takes it.
bool isCompiledByPlacement(const Node& node) {
    return node.device.find("XLA_CPU") != std::string::npos && isComputeOp(node) && !mustBeCompiled(node) &&
           findKernel(node, KernelTable::XlaCpuJit) != nullptr;
}

bool holdsVariable(const Node& node) { return node.is(traits::variable) && node.controlInputs.empty(); }

/// The entry as the user wrote it, in which loops and branches are still single nodes.
runtime::Program writtenProgram(const Prediction& prediction) {
    const std::shared_ptr<const WrittenGraph>& written = prediction.painting.painted;
    const Body& entry = written->bodies[WrittenGraph::entry];
    const NameIndex names(written->graph);
    runtime::Program program{
        .graph = {written, &written->graph}, .ports = {.targets = entry.controlResults}, .written = written};
    for (const NodeId argument : entry.args) {
        program.ports.feeds.push_back({.node = argument});
    }
    if (prediction.entry.function.empty()) {
        program.ports.feeds.clear();
        for (const Entry::Tensor& feed : prediction.entry.feeds) {
            program.ports.feeds.push_back(names.findTensor(feed.tensor));
        }
    }
    for (const Entry::Tensor& fetch : prediction.entry.fetches) {
        program.ports.fetches.push_back(names.findTensor(fetch.tensor));
    }
    for (const std::string& target : prediction.entry.targets) {
        program.ports.targets.push_back(names.findTensor(target).node);
    }
    return program;
}

} // namespace

struct Compiler::State : std::enable_shared_from_this<State> {
    CompilerOptions options;
    std::optional<Shared> shared;
    std::vector<std::unique_ptr<Unit>> units;

    runtime::Program compile(runtime::Program program, const std::vector<Part>& parts,
                             const std::vector<bool>& mustCompile) {
        const Graph& graph = *program.graph;
        kernels::Resources unused;
        program.missing = runtime::Executable(program, unused).missingKernels();
        shared.emplace(
            Shared{.options = options, .bodies = Subgraphs(graph.sharedLibrary()), .written = program.written});

        Outlined outlined = outline(graph, program.ports, parts);
        std::vector<NodeId> folded;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            UnitReport report{.name = parts[i].name, .mustCompile = mustCompile[i]};
            for (const NodeId id : parts[i].nodes) {
                if (graph[id].origin.written) {
                    report.written.push_back(graph[id].origin.written);
                }
                if (const AttrValue& value = graph[id].attrs[foldedAttr]) {
                    folded.emplace_back(value.asInt());
                }
            }
            units.push_back(std::make_unique<Unit>(*shared, std::move(outlined.bodies[i]), std::move(report)));
        }
        shared->bodies.folded = runtime::FoldedConstants(program.folded, folded);
        program.graph = std::make_shared<const Graph>(std::move(outlined.graph));
        program.ports = std::move(outlined.ports);
        program.compileCall = [self = shared_from_this()](const Node& call) { return self->kernelFor(call); };
        return program;
    }

    std::unique_ptr<kernels::Kernel> kernelFor(const Node& call) {
        auto place = static_cast<std::size_t>(call.attrs[partAttr].asInt(-1));
        if (!call.attrs[partAttr] || !call.origin.rewrite || place >= units.size()) {
            if (!mustBeCompiled(call)) {
                return nullptr;
            }
            place = units.size();
            UnitReport report{.name = call.name, .mustCompile = true};
            report.written.assign(call.origin.written ? 1 : 0, call.origin.written);
            units.push_back(
                std::make_unique<Unit>(*shared, bodyAround(call, shared->bodies.library()), std::move(report)));
        }
        return std::make_unique<LaunchKernel>(std::shared_ptr<Unit>(shared_from_this(), units[place].get()));
    }

    /// The compiled ones and the interpreted ones. A node that is both, in two calls of its function, is interpreted.
    [[nodiscard]] std::pair<std::size_t, std::size_t> countNodes() const {
        std::unordered_set<const Node*> all;
        std::unordered_set<const Node*> interpreted;
        for (const auto& unit : units) {
            unit->collectNodes(all, interpreted);
        }
        all.insert(interpreted.begin(), interpreted.end());
        return {all.size() - interpreted.size(), interpreted.size()};
    }
};

Compiler::Compiler(CompilerOptions options) : m_state(std::make_shared<State>()) {
    m_state->options = std::move(options);
}

Settings Compiler::settingsFor(const Settings& user, Settings opByOp) const {
    if (m_state->options.mode == Mode::Whole) {
        opByOp.passes = Passes{.lower = true};
        return opByOp;
    }
    // All else is the user's, so that these are the clusters of the analysis.
    Settings settings = user;
    settings.showRecordedClusters = false;
    settings.passes = user.passes.value_or(Passes::all());
    settings.passes->lower = true;
    settings.passes->optimize = opByOp.passes->optimize;
    return settings;
}

runtime::Program Compiler::compile(const std::shared_ptr<const Prediction>& prediction, runtime::Program opByOp) {
    if (m_state->options.checkBlockers) {
        m_state->options.checkBlockers(*prediction);
    }
    if (m_state->options.mode == Mode::Whole) {
        return compileWhole(writtenProgram(*prediction));
    }
    const Graph& graph = *opByOp.graph;
    const Clustering& clustering = prediction->clustering;
    std::vector<Part> parts;
    std::vector<bool> mustCompile;
    std::map<ClusterId, std::size_t> partOf;
    for (const NodeId id : neededNodes(graph, opByOp.ports)) {
        if (const ClusterId cluster = clustering.clusterOf[id]) {
            const auto [part, isNew] = partOf.try_emplace(cluster, parts.size());
            if (isNew) {
                parts.push_back({.name = clustering.clusters[cluster].name});
                mustCompile.push_back(false);
            }
            parts[part->second].nodes.push_back(id);
        } else if (isCompiledByPlacement(graph[id])) {
            parts.push_back({.name = graph[id].name, .nodes = {id}});
            mustCompile.push_back(true);
        }
    }
    return m_state->compile(std::move(opByOp), parts, mustCompile);
}

runtime::Program Compiler::compileWhole(runtime::Program program) {
    Part entry{.name = "entry", .nodes = neededNodes(*program.graph, program.ports)};
    std::erase_if(entry.nodes, [&](NodeId id) { return holdsVariable((*program.graph)[id]); });
    return m_state->compile(std::move(program), std::vector(entry.nodes.empty() ? 0 : 1, entry), {true});
}

std::vector<UnitReport> Compiler::reports() const {
    std::vector<UnitReport> reports;
    for (const auto& unit : m_state->units) {
        reports.push_back(unit->report());
    }
    std::erase_if(reports, [](const UnitReport& report) { return report.calls == 0; });
    return reports;
}

std::size_t Compiler::compiledNodeCount() const { return m_state->countNodes().first; }
std::size_t Compiler::interpretedNodeCount() const { return m_state->countNodes().second; }

} // namespace jitscope::jit
