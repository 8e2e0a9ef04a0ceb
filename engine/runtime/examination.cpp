#include "engine/runtime/examination.h"

#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/tensors/tensor_memory.h"
#include "engine/predict/prediction.h"

#include <algorithm>

namespace jitscope::runtime {
namespace {

constexpr std::size_t maxKeptBytes = std::size_t{512} << 20U;
constexpr int maxTimedSteps = 20;
constexpr double secondsForTiming = 0.3;

Session open(const Trial& trial, bool optimize, const Job& job) {
    SessionOptions options = trial.options;
    options.initializeVariables = true;
    options.optimize = optimize;
    return {trial.model, *trial.project, options, job};
}

void trace(const Trial& trial, Examination& result, const Job& job) {
    Session session = open(trial, false, job);
    result.written = session.prediction().painting.painted;
    result.inputs = session.inputs();
    result.feeds = gatherFeeds(session.inputs(), trial.sources, job).feeds;
    const auto tracer = std::make_shared<Tracer>(result.written, std::min(maxKeptBytes, tensorMemory::limit() / 4));
    result.values = tracer;
    session.load(result.feeds, job);
    job.report("Computing every node");
    session.step(result.feeds, job, tracer.get());
}

void time(const Trial& trial, Examination& result, const Job& job) {
    Session session = open(trial, true, job);
    session.load(result.feeds, job);
    job.report("Timing");
    std::vector<Output> outputs = session.step(result.feeds, job);
    // One step alone may be slowed by whatever else the machine does.
    const Stopwatch all;
    for (int step = 0; step < maxTimedSteps && (step == 0 || all.seconds() < secondsForTiming); ++step) {
        const auto profiler = std::make_shared<Profiler>(result.written);
        const Stopwatch stopwatch;
        session.step(result.feeds, job, profiler.get());
        if (const double seconds = stopwatch.seconds(); step == 0 || seconds < result.stepSeconds) {
            result.stepSeconds = seconds;
            result.profile = profiler;
        }
    }
    result.outputs = std::move(outputs);
}

} // namespace

std::vector<Input> inputsOf(const Trial& trial, const Job& job) { return open(trial, false, job).inputs(); }

Examination examine(const Trial& trial, const Job& job) {
    Examination result;
    try {
        trace(trial, result, job);
        time(trial, result, job);
    } catch (const OpError& error) {
        result.failure = {error.what(), error.written()};
    }
    return result;
}

std::vector<Tensor> replayFor(WrittenId node, const Trial& trial, const Feeds& feeds, const Job& job) {
    Session session = open(trial, false, job);
    Tracer tracer(session.prediction().painting.painted, 0, node);
    try {
        session.step(feeds, job, &tracer);
    } catch (const OpError&) {
        // The examination has reported it, and the node may have run before it.
        return tracer.outputsOf(node);
    }
    return tracer.outputsOf(node);
}

} // namespace jitscope::runtime
