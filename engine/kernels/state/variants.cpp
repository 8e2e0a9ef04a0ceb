#include "engine/kernels/state/variants.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/state/handles.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

constexpr int maxDepth = 64;

const Container& containerOf(const Tensor& variant) {
    return payloadAs<Container>(variant, "a tensor list or an optional");
}

std::shared_ptr<Container> copyOf(const Container& container) {
    if (const auto* list = dynamic_cast<const TensorList*>(&container)) {
        return std::make_shared<TensorList>(*list);
    }
    return std::make_shared<Optional>(static_cast<const Optional&>(container));
}

} // namespace

void Container::noteItem(const Tensor& item) {
    require(item.type() != DataType::Resource || dynamic_cast<const TensorList*>(this) == nullptr,
            "a tensor list cannot hold resources");
    if (item.type() == DataType::Variant) {
        for (const PayloadPtr& payload : item.payloads()) {
            if (const auto* inner = dynamic_cast<const Container*>(payload.get())) {
                depth = std::max(depth, inner->depth + 1);
            }
        }
        require(depth <= maxDepth, "lists are nested more than ", maxDepth, " deep");
    }
}

std::string TensorList::describe() const {
    return concat("a list of ", counted(items.size(), typeName(elementType) + " tensor"));
}

std::string Optional::describe() const {
    return hasValue ? concat("an optional of ", counted(items.size(), "tensor")) : "an empty optional";
}

Tensor zerosLikeVariant(const Tensor& x) {
    const std::shared_ptr<Container> zeros = copyOf(containerOf(x));
    for (Tensor& item : zeros->items) {
        if (item) {
            item = item.type() == DataType::Variant ? zerosLikeVariant(item) : Tensor::zeros(item.type(), item.dims());
        }
    }
    return Tensor::ofPayload(DataType::Variant, zeros);
}

Tensor addVariants(const Tensor& a, const Tensor& b) {
    const Container& other = containerOf(b);
    const std::shared_ptr<Container> sum = copyOf(containerOf(a));
    require(typeid(*sum) == typeid(other) && sum->items.size() == other.items.size(), "cannot add ", sum->describe(),
            " and ", other.describe());
    for (std::size_t i = 0; i < other.items.size(); ++i) {
        Tensor& item = sum->items[i];
        const Tensor& term = other.items[i];
        if (!item) {
            item = term;
        } else if (term) {
            requireDims(term, item.dims(), "the element to add");
            item = item.type() == DataType::Variant ? addVariants(item, term) : item + term;
        }
    }
    sum->depth = std::max(sum->depth, other.depth);
    return Tensor::ofPayload(DataType::Variant, sum);
}

Shape mergedShape(const Shape& a, const Shape& b) {
    if (!a.hasRank || !b.hasRank) {
        return a.hasRank ? a : b;
    }
    Shape merged = a;
    bool agree = a.rank() == b.rank();
    for (std::size_t i = 0; agree && i < a.dims.size(); ++i) {
        agree = a.dims[i] < 0 || b.dims[i] < 0 || a.dims[i] == b.dims[i];
        merged.dims[i] = std::max(a.dims[i], b.dims[i]);
    }
    if (!agree) {
        fail("the element shapes ", a.toString(), " and ", b.toString(), " do not agree");
    }
    return merged;
}

} // namespace jitscope::kernels
