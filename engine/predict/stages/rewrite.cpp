#include "engine/cluster/lowered_callee.h"
#include "engine/predict/stages/stages.h"
#include "engine/prepare/whole_functions.h"

namespace jitscope::stages {
namespace {

PrepareOptions prepareOptionsFor(const Work& work) {
    const Settings& settings = work.settings;
    const XlaFlags& flags = work.flags;
    return {.lower = work.passes.lower,
            .optimize = work.passes.optimize,
            .compilesEntry = work.round.painting->compilesEntry,
            .machine = machineOf(settings),
            .jitIsOn = flags.jitIsOn(settings.setJit, true) && flags.jitIsOn(settings.setJit, false),
            .remapperSeesCpuJit = flags.remapperSeesCpuJit(),
            .mixedPrecision = settings.mixedPrecision,
            .disabledOptimizers = settings.disabledOptimizers};
}

} // namespace

void rewrite(Work& work) {
    Round& round = work.round;
    PrepareOptions options = prepareOptionsFor(work);
    auto compiledCalls = work.passes.lower && work.passes.mark ? std::optional(round.compiledCalls) : std::nullopt;
    for (const auto& earlier : work.earlierRounds) {
        if (earlier->painting->painted == round.painting->painted && earlier->rewritten->options == options &&
            earlier->rewritten->compiledCalls == compiledCalls) {
            round.rewritten = earlier->rewritten;
            round.clustered = earlier->clustered;
            return;
        }
    }
    Prepared prepared = prepare(*round.painting->painted, work.entry, options, work.job);
    PrepareOptions ofFunctions = options;
    ofFunctions.isFromSessionLibrary = work.entry.loader == Loader::Session && options.lower && options.optimize &&
                                       !options.disabledOptimizers.contains("meta_optimizer");
    if (compiledCalls && !prepared.failure) {
        addWholeFunctions(*round.painting->painted, ofFunctions, *compiledCalls, prepared, work.job);
    }
    if (ofFunctions.isFromSessionLibrary) {
        markLoweredCallees(*round.painting->painted, prepared.graph);
    }
    work.newGraph = std::exchange(prepared.graph, {});
    round.rewritten =
        std::make_shared<const Rewritten>(Rewritten{std::move(options), std::move(compiledCalls), std::move(prepared)});
}

} // namespace jitscope::stages
