#pragma once

#include "engine/graph/ops/op_trait.h"

namespace jitscope::traits {

/// Replaces `unprobed`. It has a kernel, and we have not found out what that refuses.
inline constinit const OpTrait withoutXlaRule{
    "XlaAll* XlaBroadcastHelper XlaCallModule XlaConcatND XlaCustomCall* XlaDequantize XlaIf XlaRecv XlaReduceScatter "
    "XlaSelectAndScatter XlaSend XlaSp* XlaWhile Uniform* Collective* StochasticCastToInt Conv AssignVariableXla* "
    "ReadVariableXla* StatelessParameterizedTruncatedNormal SymbolicGradient"};
/// It is one of XLA's own operations, which takes any static shapes that tracing does.
inline constinit const OpTrait xlaPrimitive{
    "XlaConv* XlaDot* XlaGather XlaKeyValueSort XlaPad XlaReduce XlaReducePrecision XlaReduceWindow "
    "XlaRngBitGenerator XlaScatter XlaSelfAdjointEig XlaSort XlaSvd XlaVariadic*"};
/// Its kernel in XLA gives each dynamic size of its result anew, where others hand those of their inputs on.
inline constinit const OpTrait setsSizes{
    "Slice StridedSlice Range Fill Unique* DynamicPartition Where NonMaxSuppressionV3 XlaSetDynamicDimensionSize "
    "RandomUniform RandomStandardNormal StatelessRandomUniformV2 StatelessRandomNormalV2"};
/// The same, if the input that gives its sizes is not a constant.
inline constinit const OpTrait setsGivenSizes{"Tile BroadcastTo Pad PadV2 TopKV2"};

} // namespace jitscope::traits
