#pragma once

#include "engine/explain/findings/summary.h"
#include "engine/graph/basics/notice.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/edit.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace jitscope {

/// A line of the program that built the model.
struct SourceLine {
    std::string file;
    int line = 0;
    std::string function;
};

/// A remedy that Jitscope can apply: one click, one undo step.
struct Fix {
    /// Imperative and short, for a button: "Add --tf_xla_cpu_global_jit".
    std::string label;
    /// For applyEdits(), with the prediction that the finding was made for.
    Edits edits;
    /// What a prediction with the edit gave. Set only once gains are measured.
    std::optional<Summary> promised;
};

/// One answer for the user. Unless said otherwise, ids are those of the prediction's painted graph. All text is plain.
struct Finding {
    Code code;
    Severity severity = Severity::Remark;
    /// Invalid for a finding about the whole graph or the settings.
    WrittenId node;
    /// What, where and why, in whole sentences.
    std::string message;
    std::string remedy;
    /// From the outside in, ending with the node at fault. For the ids, follow WrittenGraph::enclosingCall().
    std::vector<StackFrame> stack;
    /// A cycle, a hazard or the way of a value, in the direction of the edges.
    std::vector<WrittenId> path;
    /// Other nodes that the message speaks of.
    std::vector<WrittenId> related;
    /// When one entry stands for several nodes: all of them, `node` first. Otherwise empty.
    std::vector<WrittenId> instances;
    /// `path` in ids of the rewritten graph, when it was found there.
    std::vector<RewrittenId> rewrittenPath;
    /// For splits-cluster: the code of what does the splitting.
    Code cause;
    /// Where the model has debug info.
    std::optional<SourceLine> source;
    /// Best first.
    std::vector<Fix> fixes;
    /// What clustering again without the cause gave. Set only once gains are measured.
    std::optional<Summary> gain;
    /// Whether that is what there is already.
    bool gainsNothing = false;
};

namespace codes {
inline constexpr Code notAConstant{"not-a-constant"};
inline constexpr Code splitsCluster{"splits-cluster"};
inline constexpr Code willRecompile{"will-recompile"};
inline constexpr Code flagHasNoEffect{"flag-has-no-effect"};
inline constexpr Code scopeHasNoEffect{"scope-has-no-effect"};
inline constexpr Code remapperUnderJit{"remapper-under-jit"};
inline constexpr Code controlFlow{"control-flow"};
inline constexpr Code unboundedList{"unbounded-list"};
inline constexpr Code shapeNotFixed{"shape-not-fixed"};
inline constexpr Code blocksJitCompile{"blocks-jit-compile"};
inline constexpr Code clusterFails{"cluster-fails"};
inline constexpr Code droppedByXla{"dropped-by-xla"};

// Answers about nodes that the user picks.
inline constexpr Code clustered{"clustered"};
inline constexpr Code mustCompile{"must-compile"};
inline constexpr Code compiledTogether{"compiled-together"};
inline constexpr Code notConnected{"not-connected"};
} // namespace codes

/// "error", "warning" or "remark".
std::string_view severityName(Severity severity);
/// The findings that are errors, counting each instance.
std::size_t errorCount(std::span<const Finding> findings);

} // namespace jitscope
