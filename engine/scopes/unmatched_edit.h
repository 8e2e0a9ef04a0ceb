#pragma once

#include "engine/graph/basics/notice.h"

#include <span>
#include <string>
#include <vector>

namespace jitscope {

struct Project;
struct WrittenGraph;

namespace codes {
inline constexpr Code editMatchesNothing{"edit-matches-nothing"};
} // namespace codes

/// An edit that names nothing in this graph. It stays in the project.
struct UnmatchedEdit {
    enum class Kind : std::uint8_t {
        Node,
        Prefix,
        Pattern,
        FileScope,
        Override,
        Erasure,
        RegionNode,
        JitCompile,
        Exception,
        ExcludedOp,
        PredicateOp,
    };

    Kind kind = Kind::Node;
    /// The name of its scope or region, if it has one.
    std::string owner;
    /// As the project holds it.
    std::string text;
    /// The name that was most likely meant, if any. Only the first few edits get one.
    std::string nearest;

    /// Whether it was made on an earlier model, and its node cannot be told in this one.
    [[nodiscard]] bool isStranded() const;
    bool operator==(const UnmatchedEdit&) const = default;
};

/// Adds the op types of a project that are neither TensorFlow's nor in the graph, and the nearest names. A real op that
/// this graph happens to lack is no mistake: a project may serve several models.
void completeUnmatched(std::vector<UnmatchedEdit>& edits, const WrittenGraph& written, const Project& project);

/// "prefix 'encodr/' of scope 'a' (did you mean 'encoder/'?)".
std::string describe(const UnmatchedEdit& edit);
/// All of them in one sentence. There has to be one.
Notice noticeOf(std::span<const UnmatchedEdit> edits);

} // namespace jitscope
