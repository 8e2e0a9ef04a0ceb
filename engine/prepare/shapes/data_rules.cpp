#include "engine/prepare/shapes/shape_rule.h"

#include <bit>
#include <utility>

namespace jitscope::shapes {
namespace {

/// Scalars are repeated, and all other inputs have one shape.
void joinStrings(Site& site) {
    bool areScalars = true;
    Shape shape;
    for (int i = 0; i < site.inputCount(); ++i) {
        areScalars = areScalars && site.shape(i).rank() == 0;
        shape = site.shape(i).rank() > 0 ? refined(shape, site.shape(i)) : shape;
    }
    site.out().shape = areScalars ? Shape::scalar() : shape;
}

/// The outputs are the indices, the values and the shapes of the sparse features, the dense features, and then the
/// values and the row splits of the ragged ones.
void parseExamples(Site& site) {
    const Shape records = site.node.op == ops::ParseExample ? withRank(site.shape(0), 1) : site.shape(0);
    const std::size_t sparse = site.node.attr("sparse_types").asList().types.size();
    const std::size_t ragged = site.node.attr("ragged_value_types").asList().types.size();
    const Dim rank = plus(records.rank(), 1);
    std::vector<Shape> shapes(sparse, Shape::of({unknown, rank}));
    shapes.insert(shapes.end(), sparse, vectorOf(unknown));
    shapes.insert(shapes.end(), sparse, vectorOf(rank));
    for (const Shape& feature : site.node.attr("dense_shapes").asList().shapes) {
        shapes.push_back(joined(records, feature));
    }
    shapes.insert(shapes.end(), ragged, vectorOf(unknown));
    shapes.insert(shapes.end(), ragged, vectorOf(plus(dimAt(records, 0), 1)));
    for (int i = 0; i < std::ssize(shapes); ++i) {
        site.out(i).shape = shapes[i];
    }
}

void spectrogram(Site& site) {
    const Dim window = site.node.attr("window_size").asInt();
    if (window < 1 || !std::in_range<std::int32_t>(window)) {
        return;
    }
    const Dim samples = dimAt(site.shape(0), 0);
    const Dim frames =
        samples >= 0 && samples < window ? 0 : plus(over(plus(samples, -window), site.node.attr("stride").asInt()), 1);
    const auto bins = static_cast<Dim>(std::bit_ceil(static_cast<std::uint64_t>(window)) / 2 + 1);
    site.out().shape = Shape::of({dimAt(site.shape(0), 1), frames, bins});
}

} // namespace

void addDataRules(RuleTable& table) {
    table.add("AsString StringLower StringUpper StringStrip StringLength StringToNumber StringToHashBucket "
              "StringToHashBucketFast StringToHashBucketStrong StaticRegexReplace StaticRegexFullMatch RegexReplace "
              "RegexFullMatch _TensorToHashBucketFast",
              shapedLike<0>);
    table.add("StringSplit StringSplitV2", [](Site& site) {
        site.out(0).shape = Shape::of({unknown, 2});
        site.out(1).shape = Shape::of({unknown});
        site.out(2).shape = Shape::of({2});
    });
    table.add("StringJoin", joinStrings);
    table.add("Substr", [](Site& site) { site.out().shape = broadcastShapes(site.shape(0), site.shape(1)); });
    table.add("DecodeRaw", [](Site& site) { site.out().shape = joined(site.shape(0), vectorOf(unknown)); });
    table.add("ParseExample ParseExampleV2", parseExamples);
    table.add("ReadFile", allScalars);
    table.add("RestoreV2", dependsOnData);

    table.add("DecodeWav", [](Site& site) {
        site.out(0).shape =
            Shape::of({site.node.attr("desired_samples").asInt(), site.node.attr("desired_channels").asInt()});
        site.out(1).shape = Shape::scalar();
    });
    table.add("AudioSpectrogram", spectrogram);
    table.add("Mfcc", [](Site& site) {
        site.out().shape =
            joined(part(withRank(site.shape(0), 3), 0, 2), vectorOf(site.node.attr("dct_coefficient_count").asInt()));
    });
}

} // namespace jitscope::shapes
