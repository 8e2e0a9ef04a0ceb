#include "engine/graph/geometry/slicing.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope::shapes {
namespace {

/// What is taken from one dimension: `count` elements from `first`, `step` apart.
struct Take {
    Dim first = 0;
    Dim count = unknown;
    Dim step = 1;
};

/// The chosen elements of a tensor, with one Take for each of its dimensions.
std::optional<Elements> taken(const TensorInfo& tensor, std::span<const Take> takes) {
    if (!tensor.elements || takes.size() != tensor.shape.dims.size()) {
        return std::nullopt;
    }
    Dims places{0};
    for (std::size_t axis = 0; axis < takes.size(); ++axis) {
        const Take take = takes[axis];
        const Dim size = tensor.shape.dims[axis];
        if (take.count < 0 || take.count > size || size > maxElements || take.first < -1 || take.first > size) {
            return std::nullopt;
        }
        Dims next;
        for (const Dim place : places) {
            for (Dim i = 0; i < take.count; ++i) {
                const Dim index = take.first + i * take.step;
                if (index < 0 || index >= size || std::ssize(next) > maxElements) {
                    return std::nullopt;
                }
                next.push_back(place * size + index);
            }
        }
        places = std::move(next);
    }
    Elements elements;
    for (const Dim place : places) {
        elements.push_back((*tensor.elements)[static_cast<std::size_t>(place)]);
    }
    return elements;
}

std::vector<Take> takeAll(const Shape& shape) {
    std::vector<Take> takes;
    for (const Dim dim : shape.dims) {
        takes.push_back({.count = dim});
    }
    return takes;
}

void slice(Site& site) {
    Shape shape = refined(site.shape(0), unknownOfRank(dimAt(site.shape(2), 0)));
    const Elements begin = elementsOf(site.in(1)).value_or(Elements(shape.dims.size()));
    const Elements size = elementsOf(site.in(2)).value_or(Elements(shape.dims.size()));
    if (begin.size() != shape.dims.size() || size.size() != shape.dims.size()) {
        return;
    }
    std::vector<Take> takes;
    for (std::size_t i = 0; i < shape.dims.size(); ++i) {
        shape.dims[i] = geometry::sliceLength(shape.dims[i], begin[i], size[i]);
        takes.push_back({.first = begin[i].value_or(0), .count = begin[i] ? shape.dims[i] : unknown});
    }
    site.out().shape = shape;
    site.out().elements = taken(site.in(0), takes);
}

void stridedSlice(Site& site) {
    const Shape& shape = site.shape(0);
    const auto begin = elementsOf(site.in(1));
    const auto end = elementsOf(site.in(2));
    const auto strides = elementsOf(site.in(3));
    if (!shape.hasRank || !begin || !end || !strides) {
        return;
    }
    const geometry::StridedSlice resolved =
        geometry::resolveStridedSlice(site.node, jitscope::Dims(shape.dims), *begin, *end, *strides);
    std::vector<Take> takes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        takes.push_back({resolved.first[axis], resolved.counts[axis], resolved.steps[axis]});
    }
    site.out().shape = resolved.resultDims.toShape();
    site.out().elements = taken(site.in(0), takes);
}

/// Cuts one axis into consecutive parts, one for each output.
void cut(Site& site, const TensorInfo& whole, Element axisIndex, const Dims& sizes) {
    const auto axis = axisIn(axisIndex, whole.shape.rank());
    std::vector<Take> takes = takeAll(whole.shape);
    Dim offset = 0;
    for (int i = 0; i < site.outputCount(); ++i) {
        site.out(i).shape = axis ? whole.shape : unknownOfRank(whole.shape.rank());
        if (axis) {
            const Dim size = i < std::ssize(sizes) ? sizes[static_cast<std::size_t>(i)] : unknown;
            site.out(i).shape.dims[*axis] = size;
            takes[*axis] = {.first = offset, .count = offset < 0 ? unknown : size};
            site.out(i).elements = taken(whole, takes);
            offset = sum(offset, size);
        }
    }
}

void splitEvenly(Site& site) {
    const Dim size = over(dimAt(site.shape(1), site.scalar(0).value_or(0)), site.outputCount());
    cut(site, site.in(1), site.scalar(0), Dims(site.outputs.size(), size));
}

void splitBySizes(Site& site) {
    Dims sizes = site.asShape(1).dims;
    if (std::ranges::count(sizes, unknown) == 1) {
        Dim others = 0;
        for (const Dim size : sizes) {
            others = sum(others, std::max<Dim>(size, 0));
        }
        *std::ranges::find(sizes, unknown) = plus(dimAt(site.shape(0), site.scalar(2).value_or(0)), -others);
    }
    cut(site, site.in(0), site.scalar(2), sizes);
}

void unpack(Site& site) {
    const Dim index = site.node.attr("axis").asInt();
    if (const auto axis = axisIn(index, site.shape(0).rank())) {
        cut(site, site.in(0), index, Dims(site.outputs.size(), 1));
        for (TensorInfo& output : site.outputs) {
            output.shape.dims.erase(output.shape.dims.begin() + static_cast<std::ptrdiff_t>(*axis));
        }
    }
}

void gather(Site& site, const Shape& params, Element axisIndex) {
    const auto axis = axisIn(axisIndex, params.rank());
    if (!axis) {
        return;
    }
    const auto place = static_cast<Dim>(*axis);
    const Shape picked = part(site.shape(1), site.node.attr("batch_dims").asInt());
    site.out().shape = joined(joined(part(params, 0, place), picked), part(params, place + 1));

    const auto& source = site.in(0).elements;
    if (const auto& indices = site.in(1).elements; source && indices && params.rank() == 1) {
        site.out().elements.emplace();
        for (const Element& index : *indices) {
            const bool isInside = index >= 0 && index < std::ssize(*source);
            site.out().elements->push_back(isInside ? (*source)[static_cast<std::size_t>(*index)] : std::nullopt);
        }
    }
}

void gatherNd(Site& site, const Shape& params) {
    if (const Dim depth = dimAt(site.shape(1), -1); depth >= 0) {
        site.out().shape = joined(part(site.shape(1), 0, -1), part(params, depth));
    }
}

void dynamicStitch(Site& site) {
    const int count = site.inputCount() / 2;
    Shape row;
    Dim length = 0;
    Elements stitched(maxElements);
    for (int i = 0; i < count; ++i) {
        if (site.shape(i).hasRank) {
            row = refined(row, part(site.shape(count + i), site.shape(i).rank()));
        }
        const auto indices = site.values(i);
        const auto& data = site.in(count + i).elements;
        length = indices ? length : unknown;
        for (std::size_t k = 0; length >= 0 && k < indices->size(); ++k) {
            const Dim index = (*indices)[k];
            length = plus(index, 1) < 0 ? unknown : std::max(length, index + 1);
            if (length >= 0 && index < maxElements) {
                stitched[static_cast<std::size_t>(index)] = data && k < data->size() ? (*data)[k] : std::nullopt;
            }
        }
    }
    site.out().shape = joined(Shape::of({length}), row);
    if (row.rank() == 0 && length >= 0 && length <= maxElements) {
        stitched.resize(static_cast<std::size_t>(length));
        site.out().elements = stitched;
    }
}

void pickAlong(Site& site, Dim axisIndex, Dim count) {
    Shape shape = site.shape(0);
    if (const auto axis = axisIn(axisIndex, shape.rank())) {
        shape.dims[*axis] = count;
    }
    site.out(0).shape = site.out(1).shape = shape;
}

} // namespace

void addSliceRules(RuleTable& table) {
    table.add("Slice", slice);
    table.add("StridedSlice", stridedSlice);
    table.add("Split", splitEvenly);
    table.add("SplitV", splitBySizes);
    table.add("Unpack", unpack);
    table.add("Gather", [](Site& site) { gather(site, site.shape(0), 0); });
    table.add("GatherV2", [](Site& site) { gather(site, site.shape(0), site.scalar(2)); });
    table.add("ResourceGather",
              [](Site& site) { gather(site, site.in(0).heldShape, site.node.attr("batch_dims").asInt()); });
    table.add("GatherNd", [](Site& site) { gatherNd(site, site.shape(0)); });
    table.add("ResourceGatherNd", [](Site& site) { gatherNd(site, site.in(0).heldShape); });
    table.add("DynamicStitch ParallelDynamicStitch", dynamicStitch);
    table.add("TopKV2", [](Site& site) { pickAlong(site, -1, site.scalar(1).value_or(unknown)); });
    table.add("ApproxTopK", [](Site& site) {
        pickAlong(site, site.node.attr("reduction_dimension").asInt(),
                  site.flag("aggregate_to_topk") ? site.node.attr("k").asInt() : unknown);
    });
    table.add("DynamicPartition", [](Site& site) {
        const Shape row = site.shape(1).hasRank ? part(site.shape(0), site.shape(1).rank()) : Shape();
        for (TensorInfo& output : site.outputs) {
            output.shape = joined(vectorOf(unknown), row);
        }
    });
}

} // namespace jitscope::shapes
