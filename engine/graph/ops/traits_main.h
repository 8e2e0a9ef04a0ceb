#pragma once

#include "engine/graph/ops/op_trait.h"

namespace jitscope::traits {

/// Grappler follows an unknown size through it, from the Shape that read it to the op that uses it.
inline constinit const OpTrait carriesSizes{"Shape ShapeN Pack ConcatV2 Slice StridedSlice Identity"};
/// It reads an input as a shape, of which some sizes will do.
inline constinit const OpTrait takesShape{
    "Fill BroadcastTo Tile Slice Empty ScatterNd SparseToDense StridedSliceGrad AvgPoolGrad AvgPool3DGrad *Backprop* "
    "Random* StatelessRandom* *TruncatedNormal* TensorList* EmptyTensorList"};
/// Grappler's inference knows the value of its result, as it does of no other op.
inline constinit const OpTrait givesValue{"Const HostConst Identity Rank Size"};
/// Elementwise, with operands that are broadcast against each other.
inline constinit const OpTrait broadcasts{
    "Add AddV2 Sub Mul MulNoNan Div DivNoNan RealDiv FloorDiv FloorMod Mod Pow Maximum Minimum SquaredDifference "
    "Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr SelectV2 Xlogy Xlog1py Xdivy Atan2"};
/// Grappler cannot tell that an unknown size of its result is one that it has met.
inline constinit const OpTrait forgetsSizes{"StridedSlice TensorList*"};
/// Its operands have one shape, but for the axis that it joins them along.
inline constinit const OpTrait takesEqualShapes{
    "AddN Pack ConcatV2 Select SoftmaxCrossEntropyWithLogits ReluGrad Relu6Grad EluGrad SeluGrad LeakyReluGrad "
    "SoftplusGrad SoftsignGrad"};
/// Like a `rearrangement`, as far as Grappler is concerned.
inline constinit const OpTrait otherMovement{"Identity StopGradient PreventGradient BatchToSpace* SpaceToBatch*"};
/// Elementwise, with a result of another type.
inline constinit const OpTrait conversion{"Cast IsFinite IsInf IsNan Real Imag Angle Bucketize"};
/// Elementwise with one operand, besides those that are `increasing` or `composable`.
inline constinit const OpTrait otherUnary{
    "Acos Cosh Tan Erfc Digamma Lgamma IsFinite IsInf IsNan LogicalNot Invert Conj ComplexAbs Real Imag Identity "
    "Snapshot StopGradient CheckNumerics"};
inline constinit const OpTrait sparseSegmentReduction{
    "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN "
    "SparseSegmentSumWith* SparseSegmentMeanWith* SparseSegmentSqrtNWith*"};

} // namespace jitscope::traits
