#include "engine/graph/geometry/window.h"
#include "engine/prepare/shapes/shape_rule.h"

namespace jitscope::shapes {
namespace {

/// Where an op's data_format puts the channels and the spatial dimensions.
struct Layout {
    Layout(const Site& site, int spatialCount)
        : spatial(static_cast<std::size_t>(spatialCount)),
          isChannelsFirst(site.node.attr("data_format").asString().starts_with("NC")),
          shape(withRank(site.shape(0), spatialCount + 2)) {}

    [[nodiscard]] std::size_t axis(std::size_t i) const { return i + (isChannelsFirst ? 2 : 1); }
    Dim& channels() { return shape.dims[isChannelsFirst ? 1 : spatial + 1]; }

    std::size_t spatial;
    bool isChannelsFirst;
    Shape shape;
};

Dim entry(const Dims& list, std::size_t index, Dim fallback) { return index < list.size() ? list[index] : fallback; }

/// Replaces one spatial dimension by the number of places that a window takes along it.
void slide(const Site& site, Layout& layout, std::size_t i, Dim window, Dim stride,
           std::string_view dilations = "dilations") {
    const std::size_t axis = layout.axis(i);
    const geometry::Slide along{layout.shape.dims[axis], window, stride, entry(site.ints(dilations), axis, 1)};
    const Dims& paddings = site.ints("explicit_paddings");
    layout.shape.dims[axis] = site.node.attr("padding").asString() == "SAME"
                                  ? along.samePlaces()
                                  : along.places(entry(paddings, 2 * axis, 0), entry(paddings, 2 * axis + 1, 0));
}

void extractPatches(Site& site, int spatialCount) {
    Layout layout(site, spatialCount);
    for (std::size_t i = 0; i < layout.spatial; ++i) {
        const Dim window = entry(site.ints("ksizes"), layout.axis(i), unknown);
        slide(site, layout, i, window, entry(site.ints("strides"), layout.axis(i), unknown), "rates");
        layout.channels() = times(layout.channels(), window);
    }
    site.out().shape = layout.shape;
}

void convolve(Site& site, int spatialCount, bool isDepthwise) {
    Layout layout(site, spatialCount);
    const Shape filter = withRank(site.shape(1), spatialCount + 2);
    for (std::size_t i = 0; i < layout.spatial; ++i) {
        slide(site, layout, i, filter.dims[i], entry(site.ints("strides"), layout.axis(i), unknown));
    }
    layout.channels() = times(dimAt(filter, -1), isDepthwise ? dimAt(filter, -2) : 1);
    site.out().shape = layout.shape;
}

void pool(Site& site, int spatialCount, const Dims& window, const Dims& strides) {
    Layout layout(site, spatialCount);
    for (std::size_t i = 0; i < layout.spatial; ++i) {
        slide(site, layout, i, entry(window, layout.axis(i), unknown), entry(strides, layout.axis(i), unknown));
    }
    // MaxPool can also pool over channels.
    layout.channels() =
        over(layout.channels(), entry(strides, layout.isChannelsFirst ? 1 : layout.spatial + 1, unknown));
    site.out(0).shape = site.out(1).shape = layout.shape;
}

Dim channelCount(const Site& site) {
    return dimAt(site.shape(0), site.node.attr("data_format").asString().starts_with("NC") ? 1 : -1);
}

void batchNorm(Site& site, int lastStatistic, int scaleInput) {
    site.out().shape = site.shape(0);
    for (int i = 1; i <= lastStatistic; ++i) {
        site.out(i).shape = refined(Shape::of({channelCount(site)}), site.shape(scaleInput));
    }
}

template <int SizeInput> void resize(Site& site) {
    const Shape image = withRank(site.shape(0), 4);
    const Shape size = withRank(site.asShape(SizeInput), 2);
    site.out().shape = Shape::of({image.dims[0], size.dims[0], size.dims[1], image.dims[3]});
}

void moveDepth(Site& site, bool toSpace) {
    Layout layout(site, 2);
    const Dim block = site.node.attr("block_size").asInt();
    for (std::size_t i = 0; i < layout.spatial; ++i) {
        Dim& size = layout.shape.dims[layout.axis(i)];
        size = toSpace ? times(size, block) : over(size, block);
        layout.channels() = toSpace ? over(layout.channels(), block) : times(layout.channels(), block);
    }
    site.out().shape = layout.shape;
}

void moveBatch(Site& site, bool toSpace) {
    Shape shape = site.shape(0);
    // The ops that end in ND take the block as an input; the older ones have a square one as an attribute.
    const AttrValue& side = site.node.attr("block_size");
    const auto blocks = side ? Dims(2, side.asInt()) : site.values(1);
    const Dims margins = site.values(side ? 1 : 2).value_or(Dims());
    if (!blocks || blocks->size() >= shape.dims.size()) {
        site.out().shape = unknownOfRank(shape.rank());
        return;
    }
    for (std::size_t i = 0; i < blocks->size(); ++i) {
        const Dim block = (*blocks)[i];
        const Dim margin = sum(entry(margins, 2 * i, unknown), entry(margins, 2 * i + 1, unknown));
        Dim& size = shape.dims[i + 1];
        size = margin < 0 ? unknown : toSpace ? plus(times(size, block), -margin) : over(plus(size, margin), block);
        shape.dims[0] = toSpace ? over(shape.dims[0], block) : times(shape.dims[0], block);
    }
    site.out().shape = shape;
}

/// The later versions add the scores and, last, the number of boxes.
void suppressBoxes(Site& site) {
    const Dim count = site.flag("pad_to_max_output_size") ? site.scalar(2).value_or(unknown) : unknown;
    for (int i = 0; i < site.outputCount(); ++i) {
        site.out(i).shape = i > 0 && i == site.outputCount() - 1 ? Shape::scalar() : vectorOf(count);
    }
}

void crossEntropy(Site& site) {
    site.out(1).shape = withRank(site.shape(0), 2);
    site.out(0).shape = Shape::of({dimAt(site.out(1).shape, 0)});
}

} // namespace

void addNetworkRules(RuleTable& table) {
    table.add("Conv2D _FusedConv2D", [](Site& site) { convolve(site, 2, false); });
    table.add("Conv3D _FusedConv3D", [](Site& site) { convolve(site, 3, false); });
    table.add("DepthwiseConv2dNative _FusedDepthwiseConv2dNative", [](Site& site) { convolve(site, 2, true); });
    table.add("MaxPool AvgPool MaxPoolWithArgmax",
              [](Site& site) { pool(site, 2, site.ints("ksize"), site.ints("strides")); });
    table.add("MaxPool3D AvgPool3D", [](Site& site) { pool(site, 3, site.ints("ksize"), site.ints("strides")); });
    table.add("MaxPoolV2", [](Site& site) { pool(site, 2, site.asShape(1).dims, site.asShape(2).dims); });
    table.add("Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput AvgPoolGrad",
              [](Site& site) { site.out().shape = withRank(site.asShape(0), 4); });
    table.add("Conv3DBackpropInputV2 AvgPool3DGrad", shapedBy<0>);
    table.add("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter Conv3DBackpropFilterV2", shapedBy<1>);
    table.add("BiasAdd BiasAddV1 LRN MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax MaxPool3DGrad "
              "BatchNormWithGlobalNormalization",
              shapedLike<0>);
    table.add("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad", shapedLike<1>);
    table.add("FakeQuantWithMinMaxArgsGradient FakeQuantWithMinMaxVarsGradient "
              "FakeQuantWithMinMaxVarsPerChannelGradient",
              [](Site& site) {
                  site.out(0).shape = refined(site.shape(0), site.shape(1));
                  site.out(1).shape = site.out(2).shape = site.shape(2);
              });
    table.add("CTCLoss", [](Site& site) {
        site.out(0).shape = vectorOf(std::max(dimAt(site.shape(0), 1), dimAt(site.shape(3), 0)));
        site.out(1).shape = withRank(site.shape(0), 3);
    });
    table.add("CTCGreedyDecoder", [](Site& site) {
        site.out(0).shape = Shape::of({unknown, 2});
        site.out(1).shape = vectorOf(unknown);
        site.out(2).shape = vectorOf(2);
        site.out(3).shape = Shape::of({std::max(dimAt(site.shape(0), 1), dimAt(site.shape(1), 0)), 1});
    });
    table.add("ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad", shapedLike<1>);
    table.add("BiasAddGrad", [](Site& site) { site.out().shape = Shape::of({channelCount(site)}); });
    table.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx",
              [](Site& site) { batchNorm(site, 4, 1); });
    table.add("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", [](Site& site) {
        batchNorm(site, 2, 2);
        site.out(3).shape = site.out(4).shape = Shape::of({0});
    });
    table.add(
        "ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate",
        resize<1>);
    table.add("ImageProjectiveTransformV2 ImageProjectiveTransformV3", resize<2>);
    table.add("ExtractImagePatches", [](Site& site) { extractPatches(site, 2); });
    table.add("ExtractVolumePatches", [](Site& site) { extractPatches(site, 3); });
    table.add("CropAndResize", [](Site& site) {
        const Shape size = withRank(site.asShape(3), 2);
        site.out().shape = Shape::of({dimAt(site.shape(1), 0), size.dims[0], size.dims[1], dimAt(site.shape(0), 3)});
    });
    table.add("DepthToSpace", [](Site& site) { moveDepth(site, true); });
    table.add("SpaceToDepth", [](Site& site) { moveDepth(site, false); });
    table.add("BatchToSpace BatchToSpaceND", [](Site& site) { moveBatch(site, true); });
    table.add("SpaceToBatch SpaceToBatchND", [](Site& site) { moveBatch(site, false); });
    table.add("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", crossEntropy);
    table.add("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
              suppressBoxes);
}

} // namespace jitscope::shapes
