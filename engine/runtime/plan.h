#pragma once

#include "engine/graph/graph.h"

#include <cstdint>
#include <vector>

namespace jitscope::runtime {

namespace codes {
inline constexpr Code cannotRun{"cannot-run"};
} // namespace codes

/// Where values enter and leave a graph, and what must run besides.
struct Ports {
    /// The value given for an invalid endpoint is dropped.
    std::vector<Endpoint> feeds;
    std::vector<Endpoint> fetches;
    std::vector<NodeId> targets;
};

/// Holds one value from its producer to its last reader. An empty slot is a dead tensor.
using SlotId = Id<struct SlotTag>;
using LoopId = Id<struct LoopTag>;

struct Operand {
    SlotId slot;
    /// Nothing reads the slot after this, so the value is moved out and its buffer may be reused.
    bool isLastRead = false;
    /// An old-style variable is passed on as such, and not read.
    bool keepsReference = false;
};

struct Instruction {
    enum class Kind : std::uint8_t {
        Kernel,
        Constant,
        Call,    ///< Runs functions: a call, if, while, case, launch or gradient node.
        Forward, ///< Each input becomes the output of the same position.
        Switch,
        Merge,
        Exit,
        Trigger, ///< Runs even when it waits for dead nodes.
        LoopBegin,
        LoopEnd,
    };

    Kind kind = Kind::Forward;
    /// Invalid for the begin and the end of a loop, which have `loop` instead.
    NodeId node;
    LoopId loop;
    std::vector<Operand> inputs;
    /// Invalid where nothing reads an output.
    std::vector<SlotId> outputs;
    /// The control inputs that can be dead.
    std::vector<NodeId> conditions;
};

/// One frame of TF1 control flow. Its instructions lie together, and repeat while a NextIteration node is alive.
struct Loop {
    struct Carried {
        NodeId node;
        /// Where the node writes, and where the next iteration reads.
        SlotId next;
        SlotId current;
    };

    std::size_t firstInstruction = 0;
    std::vector<Carried> carried;
    /// Enter nodes that feed only the first iteration.
    std::vector<NodeId> entries;
    /// Slots that every iteration reads.
    std::vector<SlotId> invariants;
    std::vector<NodeId> exits;
};

/// The nodes that a step needs, in one fixed order. As the order is known, so is the last reader of each value, and
/// a step needs no queue and no counters.
struct Plan {
    std::vector<Instruction> instructions;
    IdVector<LoopId, Loop> loops;
    std::size_t slotCount = 0;
    /// For Ports::feeds and then `placeholders`; invalid for a value that nothing reads.
    std::vector<SlotId> feeds;
    std::vector<SlotId> fetches;
    /// The placeholders that are needed, though Ports::feeds does not name them.
    std::vector<NodeId> placeholders;
};

/// Throws a Model error for a missing input, a cycle, or an edge between two frames.
Plan makePlan(const Graph& graph, const Ports& ports);

} // namespace jitscope::runtime
