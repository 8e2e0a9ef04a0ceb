#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/graph.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

using BodyId = Id<struct BodyTag>;

/// The entry, or one function as one call runs it. A function called twice has two bodies.
struct Body {
    /// The call, if, while or case node that runs it; invalid for the entry.
    WrittenId call;
    /// An empty name for the top-level graph.
    FunctionRef function;
    /// As in Callee.
    std::string attribute;
    std::string role;
    int firstInput = 0;
    /// What the names of its nodes start with: "call/", "loop/body/"; empty for the entry.
    std::string prefix;
    /// In stored order, the _Arg and _Retval nodes of a function included.
    std::vector<WrittenId> nodes;
    std::vector<WrittenId> args;
    std::vector<WrittenId> results;
    std::vector<WrittenId> controlResults;
};

struct StackFrame {
    /// Empty at top level.
    std::string function;
    std::string node;
    bool operator==(const StackFrame&) const = default;
};

/// The graph as the user wrote it: the entry with every call opened in place, and nothing rewritten. Users paint
/// these nodes, and origins lead back to them.
///
/// A node's name is its path: the names of the enclosing calls and its own, joined by "/". Call nodes stay, and no
/// edge crosses between bodies. The entry's nodes come first, so a top-level node has its id of the stored graph.
/// Each node's origin is itself. A call has no body when its function is missing, malformed or already open around it.
struct WrittenGraph {
    static constexpr BodyId entry{0};

    GraphOf<WrittenId> graph;
    IdVector<BodyId, Body> bodies;
    IdVector<WrittenId, BodyId> bodyOf;
    /// The first body of a call; its others follow that one.
    IdVector<WrittenId, BodyId> firstBodyOf;

    /// Adds a node to a body. `node.name` is its name within that body.
    WrittenId add(BodyId body, Node node);

    /// The node's name in the file.
    [[nodiscard]] std::string_view localName(WrittenId id) const;
    [[nodiscard]] const std::string& functionOf(WrittenId id) const { return bodies[bodyOf[id]].function.name; }
    [[nodiscard]] WrittenId enclosingCall(WrittenId id) const { return bodies[bodyOf[id]].call; }
    /// In the order of calleesOf(); empty unless every callee could be opened.
    [[nodiscard]] std::vector<BodyId> bodiesOf(WrittenId call) const;
    /// The enclosing calls from the outside in, then the node itself.
    [[nodiscard]] std::vector<StackFrame> stackOf(WrittenId id) const;
};

namespace codes {
inline constexpr Code tooManyNodes{"too-many-nodes"};
} // namespace codes

/// Calls that double at every level would fill any memory; opening stops with a Model error past these limits.
inline constexpr std::size_t maxWrittenNodes = 4'000'000;
inline constexpr std::size_t maxWrittenNameBytes = std::size_t{1} << 30U;

/// Opens the top-level graph or, when `entryFunction` is not empty, that function of its library.
WrittenGraph openCalls(const Graph& stored, std::string_view entryFunction = {}, const Job& job = {});

} // namespace jitscope
