#include "engine/cluster/frames.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"

#include <unordered_map>

namespace jitscope::cluster {
namespace {

class FrameFinder {
public:
    explicit FrameFinder(const NumberedGraph& graph) : m_graph(graph), m_topology(graph.topology) {
        m_result.frames.add({.parent = LoopFrames::root, .outermost = LoopFrames::root});
        m_result.frameOf = PerVertex<FrameId>(m_topology.size(), LoopFrames::root);
    }

    LoopFrames run() {
        if (m_topology.has(OpFamily::Enter)) {
            spreadFromSource();
            checkLoopConditions();
        }
        return std::move(m_result);
    }

private:
    [[noreturn]] void fail(VertexId id, const std::string& message) const {
        throw PassFailure(codes::errorBadFrames, message, m_topology.nodeOf(id));
    }

    [[nodiscard]] std::string mention(VertexId id) const { return concat("{{node ", m_graph[id].name, "}}"); }
    [[nodiscard]] const std::string& nameOf(FrameId id) const { return m_result.frames[id].name; }

    [[nodiscard]] FrameId deliveredBy(VertexId id) const {
        const FrameId own = m_result.frameOf[id];
        return m_topology.is(id, OpFamily::Exit) ? m_result.frames[own].parent : own;
    }

    void spreadFromSource() {
        PerVertex<VertexId> firstInput(m_topology.size());
        std::vector<VertexId> queue{source};
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const VertexId from = queue[next];
            const FrameId delivered = deliveredBy(from);
            for (const Edge& edge : m_topology.outgoing(from)) {
                const VertexId earlier = firstInput[edge.to];
                if (edge.to == sink || (earlier && deliveredBy(earlier) == delivered)) {
                    continue;
                }
                if (earlier) {
                    fail(edge.to, concat(mention(edge.to), " has inputs from different frames. The input ",
                                         mention(from), " is in frame '", nameOf(delivered), "'. The input ",
                                         mention(earlier), " is in frame '", nameOf(deliveredBy(earlier)), "'."));
                }
                firstInput[edge.to] = from;
                m_result.frameOf[edge.to] =
                    m_topology.is(edge.to, OpFamily::Enter) ? frameEnteredBy(edge.to, delivered) : delivered;
                queue.push_back(edge.to);
            }
        }
    }

    FrameId frameEnteredBy(VertexId enter, FrameId parent) {
        const std::string& name = m_graph[enter].attrs["frame_name"].asString();
        if (name.empty()) {
            fail(enter, concat("The Enter ", mention(enter), " must have a frame name."));
        }
        FrameId& frame = m_byName[name];
        if (!frame) {
            frame = m_result.frames.add({.name = name, .parent = parent});
            m_result.frames[frame].outermost = parent == LoopFrames::root ? frame : m_result.frames[parent].outermost;
        } else if (m_result.frames[frame].parent != parent) {
            fail(enter, concat("Invalid loop structure: Mismatched parent frames for \"", name, "\": \"",
                               nameOf(parent), "\" vs \"", nameOf(m_result.frames[frame].parent), "\"."));
        }
        return frame;
    }

    void checkLoopConditions() const {
        // The gradient of a loop counts iterations with a second condition.
        const auto isCounter = [&](VertexId id) { return m_graph[id].name.find("LoopCounter") != std::string::npos; };
        IdVector<FrameId, VertexId> conditionOf(m_result.frames.size());
        for (const VertexId id : m_topology.ids()) {
            if (m_graph[id].op != ops::LoopCond) {
                continue;
            }
            const VertexId other = std::exchange(conditionOf[m_result.frameOf[id]], id);
            if (other && !isCounter(other) && !isCounter(id)) {
                fail(id, concat("Invalid loop structure: Loop \"", nameOf(m_result.frameOf[id]),
                                "\" has more than one LoopCond node: ", mention(id), " and ", mention(other), "."));
            }
        }
    }

    NumberedGraph m_graph;
    const Topology& m_topology;
    LoopFrames m_result;
    std::unordered_map<std::string_view, FrameId> m_byName;
};

} // namespace

LoopFrames findLoopFrames(const NumberedGraph& graph) { return FrameFinder(graph).run(); }

} // namespace jitscope::cluster
