#include "engine/measure/benchmark.h"

#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope::measure {
namespace {

constexpr int warmUpSteps = 2;
constexpr std::size_t minSteps = 5;
constexpr std::size_t maxSteps = 1'000'000;

/// A compiler may drop a target whose value nobody reads. A fetch leaves through a node that is never compiled.
std::shared_ptr<const Project> withTargetsFetched(const runtime::Trial& trial) {
    auto project = std::make_shared<Project>(*trial.project);
    EntryRequest& entry = project->settings.entry;
    if (entry.function.empty() && entry.signature.empty() && !entry.targets.empty()) {
        const GraphOf<StoredId>& graph = chooseGraph(*trial.model, entry.graph).graph;
        const NameIndex names(graph);
        for (const std::string& target : entry.targets) {
            const StoredId id = names.findTensor(target).node;
            if (id && byteSize(baseType(outputType(graph[id], 0))) > 0) {
                entry.fetches.push_back({.tensor = graph[id].name});
            }
        }
    }
    return project;
}

Timing timeWay(const runtime::Trial& trial, Way way, double seconds, const Job& job) {
    const Stopwatch planning;
    Runner runner(trial, way, job);
    Timing timing{.way = way, .firstCallSeconds = planning.seconds()};
    runtime::Session& session = runner.session();
    const runtime::Feeds feeds = gatherFeeds(session.inputs(), trial.sources, job).feeds;
    session.load(feeds, job);
    const auto step = [&] {
        const Stopwatch stopwatch;
        session.step(feeds, job);
        return stopwatch.seconds();
    };
    job.report(concat("Timing: ", titleOf(way)));
    timing.firstCallSeconds += step();
    for (int i = 0; i < warmUpSteps; ++i) {
        step();
    }
    std::vector<double> times;
    for (const Stopwatch all; times.size() < minSteps || (all.seconds() < seconds && times.size() < maxSteps);) {
        times.push_back(step());
    }
    timing.steps = Spread::of(std::move(times));
    timing.compiledNodes = runner.compiledNodeCount();
    timing.interpretedNodes = runner.interpretedNodeCount();
    timing.units = runner.units();
    return timing;
}

} // namespace

Spread Spread::of(std::vector<double> seconds) {
    std::ranges::sort(seconds);
    const std::size_t last = seconds.size() - 1;
    return {.min = seconds[0],
            .low = seconds[last / 10],
            .median = (seconds[last / 2] + seconds[(last + 1) / 2]) / 2,
            .high = seconds[last - last / 10],
            .count = seconds.size()};
}

std::vector<Timing> benchmark(runtime::Trial trial, std::vector<Way> ways, double seconds, const Job& job) {
    trial.project = withTargetsFetched(trial);
    trial.options.initializeVariables = true;
    // The first to compile pays for starting LLVM. That is the whole entry, whose first call is compared with XLA's.
    std::ranges::sort(ways, std::greater());
    ways.erase(std::unique(ways.begin(), ways.end()), ways.end());
    std::vector<Timing> timings;
    for (const Way way : ways) {
        try {
            timings.push_back(timeWay(trial, way, seconds, job));
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::Model) {
                throw;
            }
            timings.push_back({.way = way, .error = error.what()});
        }
    }
    std::ranges::reverse(timings);
    return timings;
}

} // namespace jitscope::measure
