#pragma once

#include <jitscope/model.h>
#include <jitscope/options.h>

#include <memory>
#include <string>
#include <vector>

namespace jitscope::api {

// The members of these three structs are final, since compiled programs depend on their size.

/// Nodes are named as in the graph that TensorFlow runs, after inlining and Grappler.
struct Cluster {
    std::string name;
    std::string device;
    std::vector<std::string> nodes;
};

struct UnclusteredNode {
    std::string node;
    /// One of those that `jitscope codes` lists.
    std::string code;
    /// The same for people: a clause that can follow "because".
    std::string reason;
};

struct Finding {
    enum class Severity { Error, Warning, Remark };

    /// One of those that `jitscope codes` lists.
    std::string code;
    Severity severity = Severity::Remark;
    /// As named within its function. Empty for a finding about the whole graph or the options.
    std::string node;
    /// With the calls around it, as in "topics/hash/AsString". This tells two calls of a function apart.
    std::string fullNode;
    std::string op;
    /// The function that holds the node; empty at top level.
    std::string function;
    std::string message;
    std::string remedy;
};

/// The clusters that TensorFlow would form, and why. It is immutable, cheap to copy and safe to share between threads.
class Analysis {
public:
    /// Throws a Usage error for bad options, and a Model error if TensorFlow would fail.
    explicit Analysis(const Model& model, const Options& options = {});
    Analysis(const Analysis& other);
    Analysis& operator=(const Analysis& other);
    ~Analysis();

    [[nodiscard]] std::vector<Cluster> clusters() const;
    /// Every node that is in no cluster.
    [[nodiscard]] std::vector<UnclusteredNode> unclustered() const;
    /// The most important first.
    [[nodiscard]] std::vector<Finding> findings() const;
    /// The TF_XLA_FLAGS value that the answers hold for.
    [[nodiscard]] std::string xlaFlags() const;
    /// The object that `jitscope cluster --quick --json` prints. It has the stacks, paths and sizes too.
    [[nodiscard]] std::string json() const;

private:
    struct State;

    std::shared_ptr<const State> m_state;
};

} // namespace jitscope::api
