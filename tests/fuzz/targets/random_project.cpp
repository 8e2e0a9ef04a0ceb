#include "tests/fuzz/targets/random_project.h"

#include "engine/graph/basics/text.h"
#include "engine/prepare/prepare.h"
#include "engine/scopes/predicate.h"
#include "tests/fuzz/targets/target.h"

namespace jitscope::fuzz {
namespace {

std::string randomFlags(Random& random) {
    static const Inputs extras =
        wordsIn("min_cluster_size=0 min_cluster_size=1 min_cluster_size=2 min_cluster_size=-2147483648 "
                "max_cluster_size=3 max_cluster_size=0 clustering_fuel=2 clustering_fuel=-1 auto_jit=fusible "
                "auto_jit=single-gpu(2) auto_jit=-1 ops_to_cluster=PW,MatMul cluster_exclude_ops=Where,Relu "
                "compile_on_demand disable_deadness_safety_checks_for_debugging cpu_global_jit cpu_globl_jit "
                "disable_resource_variable_safety_checks_for_debugging");
    std::string flags(random.oneIn(4) ? "" : Settings::autoClusteringFlags);
    while (!random.oneIn(2)) {
        flags += " --tf_xla_" + random.among(extras);
    }
    return flags;
}

EntryRequest randomEntry(const Graph& stored, Random& random) {
    EntryRequest entry;
    if (!stored.library().functions().empty() && random.oneIn(2)) {
        entry.function = random.among(stored.library().functions()).first;
    } else if (stored.size() > 0) {
        entry.loader = random.oneOf({Loader::Session, Loader::Session, Loader::Function});
        while (!random.oneIn(3)) {
            const std::string& node = random.among(stored).name;
            const std::string tensor = random.oneIn(6) ? concat(node, ':', random.number()) : node;
            if (random.oneIn(2)) {
                entry.fetches.push_back({.tensor = tensor});
            } else {
                (random.oneIn(2) ? entry.feeds : entry.targets).push_back(tensor);
            }
        }
    }
    return entry;
}

/// Mostly neighbours, as under a brush.
NodePaths randomNodes(const Graph& graph, Random& random) {
    NodePaths paths;
    std::size_t at = random.below(graph.size());
    do {
        paths.insert(graph[NodeId(at % graph.size())].name);
        at += random.oneIn(4) ? random.below(5U) : 1;
    } while (!random.oneIn(6));
    return paths;
}

void addScope(Project& project, const Graph& graph, Random& random) {
    const std::size_t number = project.scopes.size();
    const std::span<const PredicatePreset> presets = predicatePresets();
    Scope scope{.id = ScopeId(number),
                .name = concat("jit_scope_", number),
                .colour = unusedColour(project),
                .parent = number > 0 && random.oneIn(2) ? ScopeId(number - 1) : ScopeId(),
                .nodes = randomNodes(graph, random),
                .compileOps = std::string(random.oneIn(2) ? "True" : random.among(presets).text),
                .separateGradients = random.oneIn(4)};
    if (random.oneIn(2)) {
        const std::string& name = random.among(graph).name;
        scope.prefixes = {name.substr(0, random.below(name.size()))};
    }
    if (random.oneIn(6)) {
        scope.patterns = {"[a-m]$"};
        scope.exceptNodes = randomNodes(graph, random);
        scope.fromFile = {{.scope = "jit_scope_0"}};
    }
    project.scopes.push_back(std::move(scope));
}

} // namespace

Settings randomSettings(const Graph& stored, Random& random) {
    Settings settings{.setJit = random.oneIn(4),
                      .onednn = random.oneIn(4),
                      .rules = random.oneIn(6) ? Rules::Legacy : Rules::Current,
                      .target = random.oneIn(4) ? jitscope::Target::Gpu : jitscope::Target::Cpu,
                      .showRecordedClusters = random.oneIn(16),
                      .preservePaint = !random.oneIn(3)};
    if (random.oneIn(2)) {
        settings.xlaFlags = randomFlags(random);
    }
    if (random.oneIn(3)) {
        const auto mostly = [&] { return !random.oneIn(4); };
        settings.passes = Passes{random.oneIn(2), random.oneIn(2), mostly(), mostly(), mostly(), mostly()};
    }
    for (const std::span<const std::string_view> names = optimizerNames(); random.oneIn(3);) {
        settings.disabledOptimizers.emplace(random.among(names));
    }
    if (random.oneIn(3)) {
        settings.entry = randomEntry(stored, random);
    }
    return settings;
}

void addRandomEdits(Project& project, const WrittenGraph& written, Random& random) {
    const GraphOf<WrittenId>& graph = written.graph;
    for (int count = graph.size() == 0 ? 0 : 1 + random.below(4); count > 0; --count) {
        const Node& node = random.among(graph);
        const WrittenId call = random.among(written.bodies).call;
        switch (random.below(8)) {
        case 0:
            project.overrides[node.name] = random.oneIn(2);
            break;
        case 1:
            project.excludedOps.insert(node.op.name());
            project.erasedNodes = randomNodes(graph, random);
            break;
        case 2:
            project.jitCompileCalls[call ? graph[call].name : node.name] = !random.oneIn(3);
            break;
        case 3:
        case 4:
            project.regions.push_back({concat("region", count), randomNodes(graph, random)});
            break;
        default:
            addScope(project, graph, random);
        }
    }
}

} // namespace jitscope::fuzz
