#pragma once

#include "engine/explain/findings/summary.h"
#include "engine/predict/prediction.h"

#include <string>
#include <vector>

namespace jitscope {

/// How the compiled code of two predictions differs. Compute ops are matched by their written names or, where those
/// fail, by the graph around them, so the two may come from different files. A "unit" is a cluster, a jit_compile call
/// or a compile region.
struct Comparison {
    struct Move {
        /// In the painted graphs of the two sides.
        WrittenId before;
        WrittenId after;
        /// The names of its units; empty for "not compiled".
        std::string from;
        std::string to;
    };
    /// One unit of one side, and the several of the other side that share its ops.
    struct Regrouping {
        std::string whole;
        std::vector<std::string> parts;
    };

    Summary before;
    Summary after;
    /// Ops that entered or left compiled code, or that did not follow the bulk of their unit.
    std::vector<Move> moved;
    std::vector<Regrouping> split;
    std::vector<Regrouping> joined;
    std::size_t commonOps = 0;
    /// Ops that run on one side only, in that side's painted graph.
    std::vector<WrittenId> onlyBefore;
    std::vector<WrittenId> onlyAfter;
    /// Those of `onlyAfter` that are not compiled.
    std::vector<WrittenId> addedUncompiled;
    /// Of the code that must be compiled.
    std::size_t blockersBefore = 0;
    std::size_t blockersAfter = 0;
    bool failsOnlyAfter = false;
    /// XLA refuses a cluster, and refused none before.
    bool isRefusedOnlyAfter = false;

    [[nodiscard]] std::size_t enteredCount() const;
    [[nodiscard]] std::size_t leftCount() const;
    /// TensorFlow would now fail, a unit was split or has more blockers, an op is no longer compiled, or new ops add to
    /// those that are left out or to the number of units.
    [[nodiscard]] bool isRegression() const;
    /// "12 ops newly compiled, 1 cluster split", or "no change".
    [[nodiscard]] std::string toString() const;
};

/// Linear in the size of the graphs; a few milliseconds when both have the same written graph.
Comparison compare(const Prediction& before, const Prediction& after);

} // namespace jitscope
