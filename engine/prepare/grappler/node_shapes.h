#pragma once

#include "engine/prepare/shapes/infer_shapes.h"

#include <utility>
#include <vector>

/// What Grappler infers for one node. It knows less than inferShapes(): it computes no values, and does no arithmetic
/// on sizes that it does not know.
namespace jitscope {

/// A size below Shape::unknownDim is a symbol: it is unknown, but equal to every other with that number.
constexpr bool isSymbol(std::int64_t size) { return size < Shape::unknownDim; }

struct InferredInput {
    const TensorInfo* tensor = nullptr;
    /// Its elements, where it is used as a shape; without a rank if they are not known.
    const Shape* held = nullptr;
};

struct Inferred {
    /// An unknown size that is no symbol is one that nothing else shares yet.
    std::vector<TensorInfo> outputs;
    /// As InferredInput::held, for each output or for none.
    std::vector<Shape> held;
    /// The pairs of sizes that the op needs to be equal.
    std::vector<std::pair<std::int64_t, std::int64_t>> equalities;
};

/// Not for a switch or a merge.
Inferred inferAsGrappler(const Node& node, std::span<const InferredInput> inputs);

/// By the op's rule alone, for inputs without symbols. There is always at least one.
std::vector<TensorInfo> plainOutputs(const Node& node, std::span<const TensorInfo> inputs);

} // namespace jitscope
