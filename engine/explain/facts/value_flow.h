#pragma once

#include "engine/graph/functions/written_graph.h"

#include <map>
#include <utility>

namespace jitscope {

/// The node's input at that position; invalid when it has none.
Endpoint inputAt(const Node& node, std::int64_t position);

/// Follows values across the bodies of a written graph, which no edge crosses. For one thread.
class ValueFlow {
public:
    explicit ValueFlow(const WrittenGraph& written) : m_written(written) {}

    /// Whether the node is a call that TensorFlow inlines before XLA sees it, as opposed to a branch or a loop.
    [[nodiscard]] bool isPlainCall(WrittenId id) const;
    /// The input of the call, branch or loop that an _Arg starts from; invalid in the entry.
    [[nodiscard]] Endpoint callerInput(WrittenId arg) const;
    /// The _Retval at that position of a body; invalid when there is none.
    [[nodiscard]] Endpoint resultOf(BodyId body, std::int64_t position) const;
    /// Whether the node is an _Arg of a loop that changes it.
    bool isLoopCarried(WrittenId id);
    /// The tensor that `tensor` merely hands on, in its own body or a neighbouring one; invalid when it is made here.
    Endpoint passedFrom(Endpoint tensor);
    /// Where passedFrom() ends.
    Endpoint rootOf(Endpoint tensor);

private:
    bool isInvariant(WrittenId loop, std::int64_t position);

    const WrittenGraph& m_written;
    std::map<std::pair<WrittenId, std::int64_t>, bool> m_invariants;
    std::map<Endpoint, Endpoint> m_roots;
};

} // namespace jitscope
