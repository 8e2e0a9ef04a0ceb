#pragma once

#include "engine/jit/ir/module.h"

#include <vector>

namespace jitscope::jit {

using TermId = Id<struct LoopTermTag>;
using AccessId = Id<struct AccessTag>;

/// Elementwise ops and reductions that run as one loop over `space`. A row is what the reduced axes span; with none,
/// each element is a row.
struct FusedLoop {
    struct Access {
        ValueId value;
        std::int64_t offset = 0;
        /// One for each axis of the space.
        Dims strides;
    };

    struct Term {
        enum class Kind : std::uint8_t { Literal, Load, Elementwise, Reduction };

        Kind kind = Kind::Elementwise;
        DataType type = DataType::Invalid;
        /// For a reduction, what combines two elements.
        Opcode opcode = Opcode::Copy;
        std::vector<TermId> inputs;
        AccessId access;
        /// The bytes of a literal.
        std::uint64_t bits = 0;
    };

    struct Store {
        TermId term;
        AccessId access;
    };

    /// No size is 1, unless it is the only one.
    Dims space;
    /// 1 for each reduced axis, else 0.
    Dims isReduced;
    IdVector<AccessId, Access> accesses;
    /// Each after its inputs.
    IdVector<TermId, Term> terms;
    std::vector<Store> stores;
};

/// Ops that run together, by their places in the module. Either it has loops, or it is one op of another kind.
struct Stage {
    std::vector<std::size_t> ops;
    std::vector<FusedLoop> loops;
};

/// Divides a module into stages, in an order in which they can run.
std::vector<Stage> fuse(const Module& module);

} // namespace jitscope::jit
