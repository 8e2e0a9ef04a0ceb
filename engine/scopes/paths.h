#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/project.h"

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// From the names in a project to the nodes of a written graph, and back.
namespace jitscope {

/// A session starts one call further out than tf.saved_model.load, so the same node has two paths. At most one of
/// these is set, and it ends in "/".
struct PathShift {
    /// What the project's paths have in front of the graph's.
    std::string inProject;
    /// What the graph's paths have in front of the project's.
    std::string inGraph;
};
PathShift pathShift(const WrittenGraph& written, const Project& project);

/// Rewrites the project, with an unchanged meaning, so that every node of the graph has a path in it. Returns what
/// to put in front of a node's name to get that path.
std::string rootPaths(Project& project, const WrittenGraph& written);

/// Visits every path and prefix that the project's edits name.
void forEachPathAndPrefix(const Project& project, const std::function<void(std::string_view, bool isPrefix)>& visit);
/// Replaces each of them. The anchors stay as they are.
void renamePaths(Project& project, const std::function<std::string(std::string_view, bool isPrefix)>& rename);

/// Looks up all of a project's paths and prefixes in one sweep. The project must outlive it, and lose no path.
class NodeFinder {
public:
    NodeFinder(const WrittenGraph& written, const Project& project, const PathShift& shift);

    /// The argument has to be one of the project's.
    [[nodiscard]] std::span<const WrittenId> atPath(std::string_view path) const;
    [[nodiscard]] std::span<const WrittenId> withPrefix(std::string_view prefix) const;

private:
    struct Tables;
    std::shared_ptr<const Tables> m_tables;
};

/// Calls `visit(WrittenId)` for the nodes of a call's bodies. It goes into an inner call only if that returns true.
template <typename Visit> void forEachNodeBelow(const WrittenGraph& written, WrittenId call, const Visit& visit) {
    if (!written.firstBodyOf[call]) {
        return;
    }
    std::vector<WrittenId> calls{call};
    while (!calls.empty()) {
        const std::vector<BodyId> bodies = written.bodiesOf(calls.back());
        calls.pop_back();
        for (const BodyId body : bodies) {
            for (const WrittenId id : written.bodies[body].nodes) {
                if (visit(id) && written.firstBodyOf[id]) {
                    calls.push_back(id);
                }
            }
        }
    }
}

} // namespace jitscope
