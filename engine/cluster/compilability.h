#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/graph/graph.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope {

namespace cluster {
class FunctionBodies;
}

struct DeviceType;

enum class Filter : std::uint8_t {
    Strict,  ///< Auto-clustering on CPU and GPU.
    Lenient, ///< Auto-clustering on XLA_CPU and XLA_GPU.
    Must,    ///< Code that has to be compiled.
};

struct CheckOptions {
    KernelTable table = KernelTable::XlaCpuJit;
    Filter filter = Filter::Must;
    /// --tf_xla_cluster_exclude_ops=Where
    bool excludeWhere = false;

    /// For code that must be compiled, and for auto-clustering.
    static CheckOptions must(const DeviceType& device);
    static CheckOptions automatic(const DeviceType& device, bool excludeWhere);
};

/// A node that XLA's checker refuses, perhaps deep inside the node that was asked about.
struct Uncompilable {
    Code code;
    /// TensorFlow's wording.
    std::string reason;
    std::string op;
    /// From the node that was asked about down to the one at fault.
    std::vector<StackFrame> stack;
};

/// Decides whether XLA can compile nodes, as TensorFlow's checker does. Remembers its verdicts on functions, so use
/// one for a whole graph, from one thread.
class Checker {
public:
    /// A function reached along many routes is reported for each; one node's report stops at this many.
    static constexpr std::size_t maxFindings = 10'000;

    Checker(std::shared_ptr<const Library> library, CheckOptions options);
    /// Shares instantiated functions with other analyses.
    Checker(std::shared_ptr<cluster::FunctionBodies> bodies, CheckOptions options);
    Checker(const Checker&) = delete;
    Checker& operator=(const Checker&) = delete;
    ~Checker();

    /// The first rule that refuses a top-level node, or no code.
    Code verdict(const Graph& graph, NodeId id);
    /// Every node at fault. Empty exactly when there is no verdict.
    std::vector<Uncompilable> findings(const Graph& graph, NodeId id);
    /// The same with each node once, by its first route. The work does not grow with the number of routes.
    std::vector<Uncompilable> distinctFindings(const Graph& graph, NodeId id);
    /// The verdict on the node alone, taking its functions to be compilable. For callers that walk bodies themselves.
    [[nodiscard]] Code ownVerdict(const Graph& graph, NodeId id, bool insideFunction) const;

private:
    class Walker;
    std::unique_ptr<Walker> m_walker;
};

/// TensorFlow's CanTriggerXlaCompilation, over the graph and every function of its library.
bool canTriggerXla(const Graph& graph);

} // namespace jitscope
