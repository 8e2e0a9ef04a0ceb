#pragma once

#include "ui/canvas/outline/edge_index.h"
#include "ui/canvas/outline/view_options.h"

#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace jitscope {

struct Prediction;
struct WrittenGraph;

/// The graph that one view mode shows: the written one, with its edges led through the bodies of calls, or the
/// rewritten one. Its own ids are called "shown" ids, against the "painted" ids that the rest of the window uses.
class ShownGraph {
public:
    ShownGraph(const std::shared_ptr<const Prediction>& prediction, ViewMode mode);

    /// Whether it is what that prediction would give in that mode.
    [[nodiscard]] bool shows(const Prediction& prediction, ViewMode mode) const;
    [[nodiscard]] ViewMode mode() const { return m_mode; }
    [[nodiscard]] const Graph& graph() const { return *m_graph; }
    [[nodiscard]] IdRange<ShownId> ids() const { return IdRange<ShownId>(m_graph->size()); }
    /// The graph that painted ids refer to, in every mode.
    [[nodiscard]] const std::shared_ptr<const WrittenGraph>& written() const { return m_written; }
    /// Null in the written view, which outlives its predictions.
    [[nodiscard]] const Prediction* prediction() const { return m_prediction.get(); }
    /// Whether the node is a call that opens in place: any that was written, or one that TensorFlow keeps whole.
    [[nodiscard]] bool hasBody(ShownId shown) const { return m_bodies.contains(shown); }
    /// The nearest such call around a node; may be invalid.
    [[nodiscard]] ShownId enclosingCall(ShownId shown) const;
    /// What the signature calls a result of the entry; empty for any other node.
    [[nodiscard]] std::string_view outputNameOf(ShownId shown) const;

    [[nodiscard]] const EdgeIndex& edges() const { return m_edges; }

    /// The node that is it or does its work; invalid when there is none.
    [[nodiscard]] ShownId shownOf(WrittenId painted) const;
    /// The node that it came from; may be invalid.
    [[nodiscard]] WrittenId paintedOf(ShownId shown) const;
    /// Invalid in the written view.
    [[nodiscard]] RewrittenId rewrittenOf(ShownId shown) const {
        return m_prediction ? sameIdIn<RewrittenId>(shown) : RewrittenId();
    }
    /// The nodes that these came from and those that they absorbed, without repeats.
    [[nodiscard]] std::vector<WrittenId> allPaintedOf(std::span<const ShownId> shown) const;
    /// The starts, with all that they depend on or all that depends on them.
    [[nodiscard]] std::vector<ShownId> reach(std::vector<ShownId> starts, TraceDirection direction) const;

private:
    /// Where values enter and leave one body of a call. Any of them may be invalid.
    struct Ports {
        int firstInput = 0;
        std::vector<ShownId> args;
        std::vector<ShownId> results;
    };

    void findWrittenBodies();
    void findWholeFunctions();
    void addEdges(ShownId consumer, std::vector<ShownEdge>& edges) const;

    ViewMode m_mode;
    std::shared_ptr<const WrittenGraph> m_written;
    std::shared_ptr<const Prediction> m_prediction;
    const Graph* m_graph;
    std::unordered_map<ShownId, std::vector<Ports>> m_bodies;
    EdgeIndex m_edges;
    /// By the name of a written node.
    std::map<std::string, std::string, std::less<>> m_outputNames;
};

} // namespace jitscope
