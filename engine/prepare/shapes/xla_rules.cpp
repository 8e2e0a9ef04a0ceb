#include "engine/formats/wire/xla_dimensions.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope::shapes {
namespace {

template <typename Axes> Shape without(const Shape& shape, const Axes& axes) {
    Dims kept;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (std::ranges::find(axes, axis) == axes.end()) {
            kept.push_back(dimAt(shape, axis));
        }
    }
    return shape.hasRank ? Shape::of(kept) : Shape();
}

void dot(Site& site) {
    const auto [left, right] = wire::DotDimensions::read(site.node.attr("dimension_numbers").asString());
    Dims batch;
    for (int i = 0; i < left.batch.rank(); ++i) {
        batch.push_back(std::max(dimAt(site.shape(0), left.batch[i]), dimAt(site.shape(1), right.batch[i])));
    }
    site.out().shape = joined(Shape::of(batch), joined(without(site.shape(0), left.batch + left.summed),
                                                       without(site.shape(1), right.batch + right.summed)));
}

void pad(Site& site) {
    const auto before = site.values(2);
    const auto after = site.values(3);
    const auto between = site.values(4);
    Shape shape = site.shape(0);
    for (std::size_t axis = 0; axis < shape.dims.size(); ++axis) {
        const auto isKnown = [&](const std::optional<Dims>& list) { return list && axis < list->size(); };
        Dim& size = shape.dims[axis];
        if (size >= 0 && isKnown(before) && isKnown(after) && isKnown(between)) {
            const Dim spread = sum(size, times(std::max<Dim>(size - 1, 0), (*between)[axis]));
            size = plus(plus(spread, std::max((*before)[axis], (*after)[axis])),
                        std::min((*before)[axis], (*after)[axis]));
        } else {
            size = unknown;
        }
    }
    site.out().shape = shape;
}

void reduce(Site& site) {
    Shape shape;
    for (int i = 0; i < site.outputCount(); ++i) {
        shape = refined(shape, site.shape(i));
    }
    shape = without(shape, site.ints("dimensions_to_reduce"));
    for (TensorInfo& output : site.outputs) {
        output.shape = site.node.op == ops::XlaVariadicReduceV2 ? shape : unknownOfRank(shape.rank());
    }
}

void gather(Site& site) {
    const auto numbers = wire::IndexingDimensions::read(site.node.attr("dimension_numbers").asString());
    const Shape window = without(site.asShape(2), numbers.collapsed + numbers.operandBatch);
    Shape shape = without(site.shape(1), std::array{numbers.entryAxis});
    if (!shape.hasRank || window.rank() != numbers.window.rank()) {
        return;
    }
    for (int i = 0; i < window.rank(); ++i) {
        shape.dims.insert(shape.dims.begin() + std::clamp<Dim>(numbers.window[i], 0, shape.rank()), dimAt(window, i));
    }
    site.out().shape = shape;
}

void eachLikeItsInput(Site& site) {
    for (int i = 0; i < site.outputCount(); ++i) {
        site.out(i).shape = site.shape(i);
    }
}

} // namespace

void addXlaRules(RuleTable& table) {
    table.add("XlaDot XlaDotV2", dot);
    table.add("XlaPad", pad);
    table.add("XlaDynamicSlice",
              [](Site& site) { site.out().shape = refined(site.asShape(2), unknownOfRank(site.shape(0).rank())); });
    table.add("XlaReduce XlaVariadicReduce XlaVariadicReduceV2", reduce);
    table.add("XlaSort XlaKeyValueSort XlaVariadicSort XlaScatter XlaReducePrecision", eachLikeItsInput);
    table.add("XlaGather", gather);
    // TensorFlow leaves the sizes of these to XLA.
    table.add("XlaConv XlaConvV2 XlaReduceWindow XlaSelectAndScatter",
              [](Site& site) { site.out().shape = unknownOfRank(site.shape(0).rank()); });
    table.add("XlaBroadcastHelper XlaSetBound XlaSetDynamicDimensionSize XlaSvd XlaSelfAdjointEig", dependsOnData);
}

} // namespace jitscope::shapes
