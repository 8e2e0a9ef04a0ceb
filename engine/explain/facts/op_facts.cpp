#include "engine/explain/facts/op_facts.h"

#include "engine/graph/structure/signature.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace {

bool startsWithOneOf(std::string_view op, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return op.starts_with(prefix); });
}

Need needOf(std::string_view op, std::string_view input) {
    if (isOneOf(op, {"StridedSlice", "StridedSliceGrad"})) {
        return input == "strides" ? Need::Value : input == "shape" ? Need::Bound : Need::Nothing;
    }
    if (isOneOf(op, {"Slice", "TopKV2"})) {
        return Need::Nothing;
    }
    if (isOneOf(input, {"delta", "alg", "concat_dim"})) {
        return Need::Value;
    }
    const bool takesBound =
        startsWithOneOf(op, {"UnsortedSegment", "Segment", "Broadcast"}) ||
        isOneOf(op, {"Range", "Reshape", "Fill", "Tile", "Pad", "PadV2", "RandomUniform", "RandomStandardNormal",
                     "StatelessRandomUniformV2", "StatelessRandomNormalV2", "SparseToDense", "TensorListReserve",
                     "EmptyTensorList", "TensorListFromTensor", "ConcatOffset", "DynamicStitch",
                     "ParallelDynamicStitch", "Conv2DBackpropInput", "DepthwiseConv2dNativeBackpropInput"});
    return takesBound ? Need::Bound : Need::Value;
}

} // namespace

bool isDataflowControl(const Node& node) {
    using enum OpFamily;
    return node.is(Switch) || node.is(Merge) || node.is(Enter) || node.is(Exit) || node.is(NextIteration) ||
           node.op == "LoopCond";
}

bool isFunctionalControl(const Node& node) {
    return node.is(OpFamily::If) || node.is(OpFamily::Case) || node.is(OpFamily::While);
}

bool isFusedOp(const Node& node) { return startsWithOneOf(node.op, {"_Fused", "_Mkl"}); }

bool isFeed(const Node& node) { return node.is(OpFamily::Arg) || isOneOf(node.op, {"Placeholder", "PlaceholderV2"}); }

bool isBoundaryOp(const Node& node) {
    return isFeed(node) || node.is(OpFamily::Retval) || isOneOf(node.op, {"VarHandleOp", "XlaClusterOutput"});
}

bool isRandomOp(const Node& node) {
    const std::string_view op = node.op;
    if (op.starts_with("StatelessRandomGet")) {
        return false;
    }
    return startsWithOneOf(op, {"Random", "StatelessRandom", "StatefulUniform", "Rng", "XlaRng"}) ||
           op.ends_with("Normal") || op.ends_with("NormalV2") || op.ends_with("Multinomial");
}

bool hasDataDependentShape(const Node& node) {
    return startsWithOneOf(node.op, {"Unique", "StringSplit", "SparseSegment", "Ragged", "ParseExample"}) ||
           isOneOf(node.op,
                   {"Where", "DynamicPartition", "ListDiff", "NonMaxSuppression", "NonMaxSuppressionV2",
                    "NonMaxSuppressionV3", "SegmentSum", "SegmentMean", "SegmentMax", "SegmentMin", "SegmentProd",
                    "SparseFillEmptyRows", "DecodeJpeg", "DecodePng", "DecodeImage", "XlaSetDynamicDimensionSize"});
}

bool isOpaqueToEvaluation(const Node& node) {
    return startsWithOneOf(node.op, {"BatchMatMul", "Conv2D", "Conv3D", "DepthwiseConv", "MaxPool", "AvgPool", "Cum",
                                     "UnsortedSegment", "TensorScatter"}) ||
           isOneOf(node.op, {"MatMul", "Einsum", "ScatterNd", "Where"});
}

std::vector<ConstantInput> constantInputsOf(const Node& node) {
    std::vector<ConstantInput> inputs;
    for (const std::string& name : node.def->constantInputs) {
        const PortRange ports = portsOf(node, node.def->inputs, name);
        const int end = std::min(ports.first + ports.count, static_cast<int>(node.inputs.size()));
        for (int position = ports.first; position < end; ++position) {
            if (node.inputs[static_cast<std::size_t>(position)].node) {
                inputs.push_back({.position = position, .name = name, .need = needOf(node.op, name)});
            }
        }
    }
    std::ranges::sort(inputs, {}, &ConstantInput::position);
    return inputs;
}

} // namespace jitscope
