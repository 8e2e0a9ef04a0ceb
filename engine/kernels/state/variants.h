#pragma once

#include "engine/graph/tensors/tensor.h"

#include <vector>

/// The values of variant tensors. They are never changed once two tensors share them.
namespace jitscope::kernels {

struct Container : Payload {
    /// Unset where a list has no element yet.
    std::vector<Tensor> items;
    /// How many containers lie inside one another here. It is limited, because they are freed recursively.
    int depth = 1;

    /// Call this for each item that is put in.
    void noteItem(const Tensor& item);
};

struct TensorList : Container {
    DataType elementType = DataType::Invalid;
    Shape elementShape;
    /// Negative for no limit.
    std::int64_t maxSize = -1;

    [[nodiscard]] std::string describe() const override;
};

struct Optional : Container {
    bool hasValue = false;

    [[nodiscard]] std::string describe() const override;
};

/// ZerosLike and Add for tensor lists and optionals, as the gradients of loops and branches use them.
Tensor zerosLikeVariant(const Tensor& x);
Tensor addVariants(const Tensor& a, const Tensor& b);

/// The shape that both allow. Throws an Error when there is none.
Shape mergedShape(const Shape& a, const Shape& b);

} // namespace jitscope::kernels
