#pragma once

#include "engine/cluster/topology.h"
#include "engine/graph/functions/instantiate.h"

#include <memory>
#include <string>
#include <unordered_map>

namespace jitscope::cluster {

struct FunctionBody {
    explicit FunctionBody(Instance made) : instance(std::move(made)), topology(instance.graph) {}

    [[nodiscard]] NumberedGraph numbered() const { return {instance.graph, topology}; }

    Instance instance;
    Topology topology;
};

/// Instantiates each function once for all the analyses of a pass.
class FunctionBodies {
public:
    struct Entry {
        /// Null when the function is missing or malformed; `failure` then says how.
        std::unique_ptr<const FunctionBody> body;
        std::string failure;
    };

    explicit FunctionBodies(std::shared_ptr<const Library> library) : m_library(std::move(library)) {}

    /// The entry keeps its address, which identifies the instance.
    const Entry& operator[](const FunctionRef& reference);
    [[nodiscard]] const Library& library() const { return *m_library; }

private:
    std::shared_ptr<const Library> m_library;
    std::unordered_map<std::string, Entry> m_entries;
};

} // namespace jitscope::cluster
