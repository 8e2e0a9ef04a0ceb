// The axes along which an op does not accept a dynamic size. tests/explain/verdicts/probe_ops.py finds them.

#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/text.h"

#include <array>

namespace jitscope::rehearsal {
namespace {

/// One bounded size of an input.
struct Place {
    const Step& step;
    int input = 0;
    int axis = 0;

    [[nodiscard]] int fromEnd() const { return axis - step.in(input).rank(); }
    [[nodiscard]] bool isChannelsFirst() const { return step.node.attr("data_format").asString().starts_with("NC"); }
    [[nodiscard]] bool isChannel() const { return isChannelsFirst() ? axis == 1 : fromEnd() == -1; }
    [[nodiscard]] bool isAtMostOne() const { return step.in(input).dim(axis).number() == 1; }
    [[nodiscard]] bool isSpatial() const { return axis > 0 && !isChannel(); }
    /// XLA works the size of a window op's result out anew in a branch or a loop, and then stops on having two.
    [[nodiscard]] bool slidesInControlFlow() const { return input == 0 && isSpatial() && step.record.controlDepth > 0; }
};

struct Refusal {
    std::string_view ops;
    bool (*applies)(const Place&);
    bool isUnimplemented = false;
};

constexpr auto refusals = std::to_array<Refusal>({
    {"FFT IFFT FFT2D IFFT2D FFT3D IFFT3D RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D",
     [](const Place& at) { return !at.isAtMostOne(); }, true},
    {"Squeeze", [](const Place& at) { return at.step.node.attr("squeeze_dims").asList().ints.empty(); }},
    {"Bitcast",
     [](const Place& at) { return byteSize(at.step.in(0).type) != byteSize(at.step.node.attr("type").asType()); },
     true},
    {"MatrixInverse SelfAdjointEigV2 MatrixSolve MatrixTriangularSolve",
     [](const Place& at) { return at.input == 0 && at.fromEnd() >= -2 && !at.isAtMostOne(); }},
    {"Softmax LogSoftmax", [](const Place& at) { return at.fromEnd() != -1 && at.isAtMostOne(); }},

    {"Conv2D Conv3D",
     [](const Place& at) { return (at.input == 1 && at.fromEnd() != -2) || at.slidesInControlFlow(); }},
    {"DepthwiseConv2dNative", [](const Place& at) { return at.input == 1 || at.slidesInControlFlow(); }},
    {"AvgPool AvgPool3D", [](const Place& at) { return at.slidesInControlFlow(); }},
    {"Einsum", [](const Place& at) { return at.isAtMostOne() && at.fromEnd() != -1; }},
    {"ResizeBilinear", [](const Place& at) { return at.isAtMostOne(); }},
    {"Tile",
     [](const Place& at) {
         const Cells multiples = at.step.in(1).elements();
         return at.input == 0 && at.isAtMostOne() && at.axis < std::ssize(multiples) &&
                multiples[static_cast<std::size_t>(at.axis)].high != 1;
     }},
    {"Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput",
     [](const Place& at) { return at.input == 1 && at.fromEnd() != -1; }},
    {"Conv2DBackpropFilter Conv3DBackpropFilterV2",
     [](const Place& at) { return at.input == 0 ? at.isSpatial() : at.axis > 0; }},
    {"DepthwiseConv2dNativeBackpropFilter", [](const Place& at) { return at.axis > 0; }},
    {"MaxPool MaxPoolV2 MaxPool3D",
     [](const Place& at) {
         return at.slidesInControlFlow() || (at.isSpatial() && at.step.node.attr("padding").asString() == "SAME");
     }},
    {"ExtractImagePatches", [](const Place& at) { return at.isSpatial(); }, true},
    {"ResizeBilinearGrad",
     [](const Place& at) { return at.input == 0 && at.isSpatial() && at.step.node.attr("align_corners").isTrue(); },
     true},
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
     [](const Place& at) {
         return at.input == 1 || (at.input == 0 && at.isChannel() && at.step.node.attr("is_training").isTrue());
     }},
    {"FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
     [](const Place& at) { return at.input == 1 || at.input == 2; }},
    {"LRN LRNGrad", [](const Place& at) { return at.isChannel(); }},
    {"TridiagonalMatMul",
     [](const Place& at) {
         return at.input == 1 ? at.fromEnd() == -2 : at.input == 0 && at.axis > 1 && at.fromEnd() == -1;
     }},
});

} // namespace

void checkBoundedInputs(Step& step) {
    static const OpRules<const Refusal*> byOp = [] {
        OpRules<const Refusal*> table;
        for (const Refusal& refusal : refusals) {
            table.add(refusal.ops, &refusal);
        }
        return table;
    }();
    const Refusal* refusal = byOp.find(step.node.op);
    for (int input = 0; refusal != nullptr && input < step.inputCount(); ++input) {
        for (int axis = 0; axis < step.in(input).rank(); ++axis) {
            if (const Cell size = step.in(input).dim(axis); size.isBounded() && refusal->applies({step, input, axis})) {
                step.refuse({codes::dynamicSize, "keep-full-size",
                             concat("gets the shape ", step.in(input).shapeText(), " as input ", input,
                                    ", and XLA does not accept a dynamic size along axis ", axis, " there."),
                             refusal->isUnimplemented,
                             !isOneOf(step.node.op, {ops::Squeeze, ops::Tile, ops::Softmax, ops::LogSoftmax})},
                            size);
                return;
            }
        }
    }
}

} // namespace jitscope::rehearsal
