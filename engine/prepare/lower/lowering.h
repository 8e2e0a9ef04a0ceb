#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/prepare/draft.h"

#include <string>
#include <unordered_map>
#include <vector>

namespace jitscope {

/// What stays under the name of a node that has been opened.
enum class Remains : std::uint8_t { Nothing, Target, Fetchable };

/// Who opens calls and control flow. They differ in what they open and in the edges they add.
enum class Opener : std::uint8_t {
    Function, ///< The runtime, as it instantiates a function.
    Session,  ///< A session before placement: control flow only.
    Grappler, ///< The function optimizer.
};

/// Brings the bodies of a written graph into a draft.
class Lowering {
public:
    /// `recordsShapes` says that nodes inside functions still have their _output_shapes.
    Lowering(Draft& draft, const WrittenGraph& written, bool recordsShapes);

    /// Copies the entry's nodes. False if they have a cycle that no loop explains.
    bool copyEntry();
    /// Opens everything that `opener` would, breadth first. True if there was anything.
    bool openAll(Opener opener, const Job& job);

private:
    [[nodiscard]] std::vector<BodyId> bodiesToOpen(DraftId id, Opener opener) const;
    void makeStrict(DraftId id);
    void copyNode(WrittenId written, std::string name);
    void copyEdges(WrittenId written);

    void inlineCall(DraftId call, BodyId body, Remains remains);
    void copyBody(DraftId call, BodyId body, DraftId start);
    void lowerBranches(DraftId node, const std::vector<BodyId>& bodies, Remains remains);
    void lowerWhile(DraftId loop, BodyId condition, BodyId body, Remains remains);

    /// TensorFlow's "PREFIX/_N", with one counter for the whole graph.
    std::string newName(std::string_view prefix);
    /// A call to a branch, a condition or a loop's body, to be inlined in its turn.
    DraftId addCall(DraftId source, Code rewrite, std::string name, BodyId body, std::vector<Endpoint> inputs);
    /// A node that hands on its first input.
    DraftId addRelay(DraftId source, Code rewrite, std::string name, OpType op, std::vector<Endpoint> inputs,
                     DataType type);
    /// Moves the consumers of an opened node to its outputs and to `done`.
    void replace(DraftId node, Code rewrite, const std::vector<Endpoint>& outputs, DraftId done, Remains remains);
    [[nodiscard]] DataType typeOf(WrittenId argOrResult) const {
        return m_written.graph[argOrResult].attr("T").asType();
    }

    Draft& m_draft;
    const WrittenGraph& m_written;

    bool m_recordsShapes;
    /// The nodes of each body in the order in which TensorFlow numbers them.
    IdVector<BodyId, std::vector<WrittenId>> m_loadOrders;
    bool m_entryHasCycle = false;
    std::unordered_map<DraftId, BodyId> m_addedCalls;
    std::size_t m_nameCounter = 0;
};

/// Whether XLA has to compile a call, branch or loop as one unit.
bool mustCompile(const Node& node);

} // namespace jitscope
