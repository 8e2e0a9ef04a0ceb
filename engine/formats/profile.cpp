#include "engine/formats/profile.h"

#include "engine/formats/xplane.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

/// By the name of the events.
using Totals = std::map<std::string_view, ProfiledOp>;

bool isCall(const TraceEvent& event) { return event.name == "ExecutorState::ProcessAsync::Start"; }

/// Each compilation has one such event: the first kind for a CPU, the second for a GPU.
bool isCompiling(const TraceEvent& event) {
    return event.name == "CpuCompiler::RunBackend" || event.name.starts_with("HLO Transforms:");
}

std::string_view nodeOf(const TraceEvent& event) {
    return isCall(event) ? event.subject : event.name.substr(0, event.name.find(':'));
}

struct Reading {
    Totals onGpu;
    Totals onHost;
    Totals calls;
    std::vector<ProfiledCompilation> compilations;

    void addThread(std::span<const TraceEvent> events, bool isGpu) {
        std::vector<const TraceEvent*> runs;
        std::vector<const TraceEvent*> compiling;
        for (const TraceEvent& event : events) {
            if (isCompiling(event)) {
                compiling.push_back(&event);
            } else if (event.isOp() || isCall(event)) {
                runs.push_back(&event);
            }
        }
        std::ranges::stable_sort(runs, {}, &TraceEvent::startMilliseconds);
        std::vector<bool> hasCompiled(runs.size());
        for (const TraceEvent* event : compiling) {
            const auto next =
                std::ranges::upper_bound(runs, event->startMilliseconds, {}, &TraceEvent::startMilliseconds);
            const TraceEvent* last = next == runs.begin() ? nullptr : *std::prev(next);
            if (last == nullptr || last->startMilliseconds + last->milliseconds < event->startMilliseconds) {
                const std::string_view module =
                    event->subject.empty() ? event->name.substr(event->name.rfind(':') + 1) : event->subject;
                compilations.push_back({std::string(module), event->startMilliseconds, event->milliseconds});
            } else if (const auto index = std::size_t(next - runs.begin() - 1); !hasCompiled[index]) {
                hasCompiled[index] = true;
                compilations.push_back({std::string(nodeOf(*last)), last->startMilliseconds, last->milliseconds});
            }
        }
        for (std::size_t index = 0; index < runs.size(); ++index) {
            if (const TraceEvent& run = *runs[index]; !hasCompiled[index]) {
                ProfiledOp& total = isCall(run) ? calls[run.subject] : (isGpu ? onGpu : onHost)[run.name];
                if (total.runs == 0) {
                    total.node = nodeOf(run);
                    total.op = isCall(run) ? "" : run.name.substr(total.node.size() + 1);
                }
                total.milliseconds += run.milliseconds;
                total.runs += 1;
            }
        }
    }
};

std::vector<ProfiledOp> listOf(Totals totals) {
    std::vector<ProfiledOp> list;
    std::ranges::transform(totals, std::back_inserter(list), [](auto& entry) { return std::move(entry.second); });
    return list;
}

} // namespace

Profile parseProfile(std::string_view bytes) {
    Reading reading;
    forEachThread(bytes, [&](std::span<const TraceEvent> events, bool isGpu) { reading.addThread(events, isGpu); });
    reading.onGpu.merge(reading.onHost);
    std::ranges::stable_sort(reading.compilations, {}, &ProfiledCompilation::startMilliseconds);
    return {listOf(std::move(reading.onGpu)), listOf(std::move(reading.calls)), std::move(reading.compilations)};
}

} // namespace jitscope
