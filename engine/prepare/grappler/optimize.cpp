#include "engine/prepare/grappler/optimize.h"

namespace jitscope {

void optimize(Draft& draft, const PrepareOptions& options, const Job& job,
              const std::function<void()>& inlineFunctions) {
    constexpr std::size_t minNodes = 4;
    if (draft.size() < minNodes || options.disabledOptimizers.contains("meta_optimizer")) {
        return;
    }
    const auto run = [&](const char* optimizer, const auto& rewrite) {
        job.throwIfStopped();
        if (!options.disabledOptimizers.contains(optimizer)) {
            rewrite(draft);
        }
    };
    for (const bool isFirstRound : {true, false}) {
        run("model_pruning", pruneModel);
        run("function_optimization", [&](Draft&) { inlineFunctions(); });
        // The rewrites below would run round a cycle that no loop explains. Clustering reports it.
        if (!draft.sort()) {
            return;
        }
        // TensorFlow ties this optimizer to the arithmetic one.
        if (!options.disabledOptimizers.contains("arithmetic_optimization")) {
            run("common_subgraph_elimination", mergeDuplicates);
        }
        run("constant_folding", foldConstants);
        run("arithmetic_optimization", simplifyArithmetic);
        run("remapping", [&](Draft&) { remap(draft, options); });
        if (isFirstRound) {
            run("loop_optimization", removeDeadBranches);
        }
        run("dependency_optimization", simplifyDependencies);
    }
    draft.sort();
}

} // namespace jitscope
