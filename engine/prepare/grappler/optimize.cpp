#include "engine/prepare/grappler/optimize.h"

#include "engine/prepare/grappler/gpu/gpu_rewrites.h"

#include <array>

namespace jitscope {
namespace {

struct Context {
    Draft& draft;
    const PrepareOptions& options;
    const std::function<void()>& inlineFunctions;
};

struct Optimizer {
    /// Of optimizerNames().
    const char* name = nullptr;
    void (*run)(const Context&) = nullptr;
    /// Another optimizer that TensorFlow turns it off with.
    const char* tiedTo = name;
    bool isFirstRoundOnly = false;
    /// Whether or not it ran, the list is sorted after it.
    bool isFollowedBySort = false;
};

template <void (*Rewrite)(Draft&)> void onDraft(const Context& context) { Rewrite(context.draft); }

/// One round, in Grappler's order.
constexpr auto optimizers = std::to_array<Optimizer>({
    {.name = "model_pruning", .run = onDraft<pruneModel>},
    {.name = "function_optimization",
     .run = [](const Context& context) { context.inlineFunctions(); },
     .isFollowedBySort = true},
    {.name = "common_subgraph_elimination", .run = onDraft<mergeDuplicates>, .tiedTo = "arithmetic_optimization"},
    {.name = "constant_folding", .run = onDraft<foldConstants>},
    {.name = "auto_mixed_precision",
     .run = [](const Context& context) { mixPrecision(context.draft, context.options); },
     .isFirstRoundOnly = true},
    {.name = "arithmetic_optimization", .run = onDraft<simplifyArithmetic>},
    {.name = "layout_optimizer", .run = onDraft<convertLayout>, .isFirstRoundOnly = true},
    {.name = "remapping", .run = [](const Context& context) { remap(context.draft, context.options); }},
    {.name = "loop_optimization", .run = onDraft<removeDeadBranches>, .isFirstRoundOnly = true},
    {.name = "dependency_optimization", .run = onDraft<simplifyDependencies>},
});

} // namespace

void optimize(Draft& draft, const PrepareOptions& options, const Job& job,
              const std::function<void()>& inlineFunctions) {
    constexpr std::size_t minNodes = 4;
    const std::set<std::string>& disabled = options.disabledOptimizers;
    if (draft.size() < minNodes || disabled.contains("meta_optimizer")) {
        return;
    }
    for (const bool isFirstRound : {true, false}) {
        for (const Optimizer& optimizer : optimizers) {
            job.throwIfStopped();
            if ((isFirstRound || !optimizer.isFirstRoundOnly) && !disabled.contains(optimizer.name) &&
                !disabled.contains(optimizer.tiedTo)) {
                optimizer.run({.draft = draft, .options = options, .inlineFunctions = inlineFunctions});
            }
            // The later rewrites would run round a cycle that no loop explains. Clustering reports it.
            if (optimizer.isFollowedBySort && !draft.sort()) {
                return;
            }
        }
    }
    draft.sort();
}

} // namespace jitscope
