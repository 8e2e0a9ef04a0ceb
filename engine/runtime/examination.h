#pragma once

#include "engine/runtime/inspection.h"
#include "engine/runtime/session.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jitscope::runtime {

/// A run from a freshly loaded model. Equal trials give equal values, so one can be repeated to look at another node.
struct Trial {
    std::shared_ptr<const Model> model;
    std::shared_ptr<const Project> project;
    FeedSources sources;
    SessionOptions options;
};

/// All that can be learnt from a trial, with the variables initialised if no checkpoint restores them.
/// The ids are those of `written`.
struct Examination {
    struct Failure {
        std::string message;
        WrittenId node;
    };

    std::shared_ptr<const WrittenGraph> written;
    std::vector<Input> inputs;
    Feeds feeds;
    /// The values of the graph without Grappler's rewrites, as far as it ran.
    std::shared_ptr<const Tracer> values;
    /// Set when an op failed; there are then no outputs and no times.
    std::optional<Failure> failure;
    std::vector<Output> outputs;
    /// Of the fastest of a few further steps of the rewritten graph.
    std::shared_ptr<const Profiler> profile;
    double stepSeconds = 0;
};

/// Runs nothing. Throws what the constructor of Session throws.
std::vector<Input> inputsOf(const Trial& trial, const Job& job = {});
/// Throws an Error for a model that cannot start and for a wrong feed, and Cancelled.
Examination examine(const Trial& trial, const Job& job = {});
/// Repeats the trial for the outputs of a node that were too large to keep with the others.
std::vector<Tensor> replayFor(WrittenId node, const Trial& trial, const Feeds& feeds, const Job& job = {});

} // namespace jitscope::runtime
