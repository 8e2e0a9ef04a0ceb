#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/basics/notice.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/prepare/entry.h"
#include "engine/prepare/shapes/infer_shapes.h"
#include "engine/scopes/settings/machine.h"

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

struct PrepareOptions {
    bool lower = true;
    bool optimize = true;
    /// As Painting::compilesEntry.
    bool compilesEntry = false;
    Machine machine;
    /// Grappler's own view: both JIT levels are on.
    bool jitIsOn = false;
    /// TF_XLA_FLAGS is --tf_xla_cpu_global_jit and nothing else, the one spelling that the remapper recognises.
    bool remapperSeesCpuJit = false;
    /// As Settings::mixedPrecision.
    bool mixedPrecision = false;
    /// The entry is a function that a session calls. Grappler has then been over it once before, without devices.
    bool isFromSessionLibrary = false;
    /// Of optimizerNames().
    std::set<std::string> disabledOptimizers;

    bool operator==(const PrepareOptions&) const = default;
};

enum class OutcomeKind : std::uint8_t { Kept, Compiled, Fused, Folded, Merged, Bypassed, Inlined, Pruned };

/// How the rewrites disposed of a node.
template <typename IdType> struct OutcomeIn {
    using Kind = OutcomeKind;

    Kind kind = Kind::Pruned;
    /// The node that is it or does its work, if there is one.
    IdType node;
    Code rewrite;
};
using Outcome = OutcomeIn<RewrittenId>;

/// Where values enter and leave a rewritten graph. Empty when it was not lowered.
template <typename IdType> struct BoundaryIn {
    /// By the `index` of their _Arg; invalid for one that is unused and gone. They follow Entry::feeds in a session,
    /// and the function's arguments otherwise.
    std::vector<IdType> args;
    /// A _Retval for each of Entry::fetches.
    std::vector<IdType> results;
    /// What must run besides: targets or control results.
    std::vector<IdType> targets;
};

/// The graph that TensorFlow hands to its clustering passes.
struct Prepared {
    GraphOf<RewrittenId> graph;
    BoundaryIn<RewrittenId> boundary;
    /// Pure ops over stored constants, producers first; see foldedAttr.
    GraphOf<FoldedId> folded;
    IdVector<WrittenId, Outcome> outcomes;
    std::vector<Notice> notices;
    /// Set when TensorFlow would fail. The graph is then as far as it got.
    std::optional<Notice> failure;
};

/// Lowers and optimizes the entry of a written graph. Throws a Usage error for an unknown optimizer.
Prepared prepare(const WrittenGraph& written, const Entry& entry, const PrepareOptions& options, const Job& job = {});

} // namespace jitscope
