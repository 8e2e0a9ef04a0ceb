#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/functions/instantiate.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace jitscope {

/// Real models nest a dozen calls. The limit bounds the length of paths and of every walk up them.
inline constexpr int maxOpenedDepth = 200;

/// Makes each instance of a library's functions once.
class InstanceCache {
public:
    explicit InstanceCache(std::shared_ptr<const Library> library) : m_library(std::move(library)) {}

    /// Null for a function that is missing or malformed. Valid while the cache lives.
    const Instance* find(const FunctionRef& function);

private:
    std::shared_ptr<const Library> m_library;
    std::map<std::string, std::unique_ptr<Instance>> m_instances;
};

/// Throws a Model error if `entry`, the body of `entryFunction` or a top-level graph, would be past a limit with its
/// calls opened. It copies no node, so calls that double at every level are refused at once and in little memory.
void checkOpenedSize(const Graph& entry, const std::string& entryFunction, InstanceCache& instances, const Job& job);
/// The limit on nodes alone, for calls that openCalls() leaves closed.
void checkOpenedNodeCount(std::size_t count);
/// Functions that hand each other ever new attributes have no last instance. Throws a Model error past the limit.
void checkInstanceCount(std::size_t count, const Library& library);

} // namespace jitscope
