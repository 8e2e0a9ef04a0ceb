#pragma once

#include "engine/measure/ways.h"

#include <optional>
#include <string>
#include <vector>

namespace jitscope::measure {

inline constexpr double defaultTolerance = 1e-4;

/// How far a tensor is from the one that was computed op by op.
struct Deviation {
    /// The largest |value - reference| / (|reference| + its root mean square, at least 0.01). It is infinite for
    /// another shape, for unequal integers, and for a NaN or an infinity on one side only.
    double error = 0;
    /// Where it is largest: "element 3 is 0.5 instead of 0.25". Empty when the tensors are equal.
    std::string worst;

    static Deviation between(const Tensor& value, const Tensor& reference);
};

struct Numerics {
    struct Output {
        std::string name;
        Deviation deviation;
        bool agrees = true;
    };
    struct Culprit {
        WrittenId node;
        Deviation deviation;
    };

    Way way = Way::Clusters;
    double tolerance = defaultTolerance;
    std::shared_ptr<const WrittenGraph> written;
    std::vector<Output> outputs;
    /// The first node, in the order of running op by op, that differs beyond the tolerance.
    std::optional<Culprit> firstDifferent;
    /// How many values of nodes were compared. It stops early when the reference values fill their share of memory.
    std::size_t comparedValues = 0;
    bool isPartial = false;
    /// An output without one finite value, whose being equal proves nothing.
    std::string incomparable;

    [[nodiscard]] bool agrees() const;
    /// A sentence or two.
    [[nodiscard]] std::string verdict() const;
};

/// Runs one step with and without the compiler. The outputs are those of the code that a step really runs; the nodes
/// are compared in a second pair of runs without Grappler, in which compiled code stores every value. 16-bit floats
/// are allowed at least a few units in their last place.
Numerics compareNumerics(const runtime::Trial& trial, Way way, double tolerance = defaultTolerance,
                         const Job& job = {});

} // namespace jitscope::measure
