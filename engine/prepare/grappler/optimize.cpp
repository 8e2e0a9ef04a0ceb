#include "engine/prepare/grappler/optimize.h"

#include "engine/prepare/grappler/gpu/gpu_rewrites.h"
#include "engine/prepare/grappler/known_shapes.h"

#include <array>

namespace jitscope {
namespace {

struct Context {
    Draft& draft;
    const PrepareOptions& options;
    const std::function<void()>& inlineFunctions;
    KnownShapes& shapes;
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

template <void (*Rewrite)(Draft&)> void withShapes(const Context& context) {
    context.shapes.update();
    Rewrite(context.draft);
}

void runLayoutOptimizer(const Context& context) {
    if (context.options.machine.target == Target::Gpu) {
        context.shapes.update();
    }
    convertLayout(context.draft);
}

void runRemapper(const Context& context) {
    // The plain CPU's fusions ask for no shape.
    if (context.options.machine != Machine()) {
        context.shapes.update();
    }
    remap(context.draft, context.options);
}

/// One round, in Grappler's order.
constexpr auto optimizers = std::to_array<Optimizer>({
    {.name = "model_pruning", .run = onDraft<pruneModel>},
    {.name = "function_optimization",
     .run = [](const Context& context) { context.inlineFunctions(); },
     .isFollowedBySort = true},
    {.name = "common_subgraph_elimination", .run = onDraft<mergeDuplicates>, .tiedTo = "arithmetic_optimization"},
    {.name = "constant_folding", .run = withShapes<foldConstants>},
    {.name = "shape_optimization", .run = onDraft<simplifyShapes>},
    {.name = "auto_mixed_precision",
     .run = [](const Context& context) { mixPrecision(context.draft, context.options); },
     .isFirstRoundOnly = true},
    {.name = "arithmetic_optimization", .run = withShapes<simplifyArithmetic>},
    {.name = "layout_optimizer", .run = runLayoutOptimizer, .isFirstRoundOnly = true},
    {.name = "remapping", .run = runRemapper},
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
    KnownShapes shapes(draft);
    for (const bool isFirstRound : {true, false}) {
        for (const Optimizer& optimizer : optimizers) {
            job.throwIfStopped();
            if ((isFirstRound || !optimizer.isFirstRoundOnly) && !disabled.contains(optimizer.name) &&
                !disabled.contains(optimizer.tiedTo)) {
                optimizer.run(
                    {.draft = draft, .options = options, .inlineFunctions = inlineFunctions, .shapes = shapes});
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
