#include "engine/predict/stages/stages.h"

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
            .disabledOptimizers = settings.disabledOptimizers,
            .shapes = work.grapplerShapes.get()};
}

} // namespace

void rewrite(Work& work) {
    Round& round = work.round;
    PrepareOptions options = prepareOptionsFor(work);
    for (const auto& earlier : work.earlierRounds) {
        if (earlier->painting->painted == round.painting->painted && earlier->rewritten->options == options) {
            round.rewritten = earlier->rewritten;
            round.clustered = earlier->clustered;
            return;
        }
    }
    Prepared prepared = prepare(*round.painting->painted, work.entry, options, work.job);
    work.newGraph = std::exchange(prepared.graph, {});
    round.rewritten = std::make_shared<const Rewritten>(Rewritten{std::move(options), std::move(prepared)});
}

} // namespace jitscope::stages
