#pragma once

#include "engine/graph/basics/job.h"
#include "engine/runtime/inputs.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope {
struct Model;
struct Prediction;
struct Project;
} // namespace jitscope

namespace jitscope::runtime {

class Backend;
class Observer;

struct SessionOptions {
    /// Top-level nodes to run before the first step: those of `initNodes` together, then those of `runNodes`.
    std::vector<std::string> initNodes;
    std::vector<std::string> runNodes;
    /// Runs the initializers of the variables, if the model has no checkpoint.
    bool initializeVariables = false;
    /// Without Grappler's rewrites, every node computes the value that its author meant.
    bool optimize = true;
    /// For the random ops that have no seed of their own.
    std::uint64_t seed = 0;
    /// Compiles parts of the step; null to run it op by op. One backend serves one session.
    std::shared_ptr<Backend> backend;
};

struct Output {
    std::string name;
    Tensor value;
};

/// A model that is loaded to run the entry of a project, op by op. Variables, tables and random streams are kept from
/// one step to the next. Use it from one thread at a time.
class Session {
public:
    /// Plans everything and runs nothing. Throws an Error for an entry that cannot run, which lists every op that has
    /// no kernel.
    Session(const std::shared_ptr<const Model>& model, const Project& project, const SessionOptions& options = {},
            const Job& job = {});
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    /// The entry and the graph that a step runs.
    [[nodiscard]] const Prediction& prediction() const;
    [[nodiscard]] const std::vector<Input>& inputs() const;
    [[nodiscard]] std::size_t computeNodeCount() const;

    /// Restores the variables and runs the nodes of the options, unless that was done. step() calls it.
    void load(const Feeds& feeds, const Job& job = {});
    /// Needs a value for each of inputs(). Throws a Usage error for a wrong feed, an OpError, and Cancelled.
    std::vector<Output> step(const Feeds& feeds, const Job& job = {}, Observer* observer = nullptr);

private:
    class Stages;
    std::unique_ptr<Stages> m_stages;
};

/// What the entry is fed, for those who run it elsewhere.
std::vector<Input> entryInputs(const Prediction& prediction);

} // namespace jitscope::runtime
