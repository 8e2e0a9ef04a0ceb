#include "engine/graph/geometry/window.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope::shapes {
namespace {

void suppressCombined(Site& site) {
    const Dim images = dimAt(site.shape(0), 0);
    Dim kept = site.scalar(3).value_or(unknown);
    if (site.flag("pad_per_class")) {
        kept = std::min(kept, times(site.scalar(2).value_or(unknown), dimAt(site.shape(1), 2)));
    }
    kept = std::max(kept, unknown);
    site.out(0).shape = Shape::of({images, kept, 4});
    site.out(1).shape = site.out(2).shape = Shape::of({images, kept});
    site.out(3).shape = vectorOf(images);
}

void dilate(Site& site) {
    const Dims& strides = site.ints("strides");
    const Dims& rates = site.ints("rates");
    Shape shape = withRank(site.shape(0), 4);
    for (std::size_t axis = 1; axis <= 2 && strides.size() == 4 && rates.size() == 4; ++axis) {
        const geometry::Slide along{shape.dims[axis], withRank(site.shape(1), 3).dims[axis - 1], strides[axis],
                                    rates[axis]};
        shape.dims[axis] = site.node.attr("padding").asString() == "SAME" ? along.samePlaces() : along.places(0, 0);
        site.out().shape = shape;
    }
}

} // namespace

void addImageRules(RuleTable& table) {
    table.add("RGBToHSV HSVToRGB AdjustHue AdjustSaturation AdjustContrastv2 Dilation2DBackpropInput", shapedLike<0>);
    table.add("DrawBoundingBoxes DrawBoundingBoxesV2", shapedLike<0>);
    table.add("ExtractGlimpse ExtractGlimpseV2", [](Site& site) {
        const Shape size = withRank(site.asShape(1), 2);
        site.out().shape = Shape::of({dimAt(site.shape(0), 0), size.dims[0], size.dims[1], dimAt(site.shape(0), 3)});
    });
    table.add("Dilation2D", dilate);
    table.add("Dilation2DBackpropFilter", shapedLike<1>);
    table.add("CropAndResizeGradBoxes", shapedLike<2>);
    table.add("CropAndResizeGradImage", [](Site& site) { site.out().shape = withRank(site.asShape(3), 4); });
    table.add("HistogramFixedWidth",
              [](Site& site) { site.out().shape = vectorOf(std::max(site.scalar(2).value_or(unknown), unknown)); });
    table.add("NonMaxSuppressionWithOverlaps", [](Site& site) { site.out().shape = vectorOf(unknown); });
    table.add("CombinedNonMaxSuppression", suppressCombined);
}

} // namespace jitscope::shapes
