#pragma once

#include "engine/graph/ops/op_trait.h"

namespace jitscope::traits {

// To the layout optimizer.

inline constinit const OpTrait convolutionGradient{
    "Conv2DBackpropFilter Conv2DBackpropInput Conv3DBackpropFilterV2 Conv3DBackpropInputV2"};
/// The elementwise ops that it knows: with one operand, with two that broadcast, and with two of one shape.
inline constinit const OpTrait unaryInAnyLayout{
    "Abs Acos Acosh Angle Asin Asinh Atan Atanh Bitcast Cast Ceil CheckNumerics ComplexAbs Conj Cos Cosh Digamma "
    "Elu Enter Erf Erfc Exit Exp Expm1 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Floor GuaranteeConst "
    "Identity Imag Inv IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p LogicalNot Neg NextIteration OnesLike "
    "PreventGradient QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 Real Reciprocal Relu "
    "Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Snapshot Softplus Sqrt Square StopGradient Tan Tanh "
    "ZerosLike"};
inline constinit const OpTrait binaryInAnyLayout{
    "Add AddV2 ApproximateEqual Atan2 Complex Div Equal FloorDiv Greater GreaterEqual Igamma Igammac Less LessEqual "
    "LogicalAnd LogicalOr Maximum Minimum Mod Mul NotEqual Polygamma Pow RealDiv SquaredDifference Sub TruncateDiv "
    "TruncateMod Zeta"};
inline constinit const OpTrait gradientInAnyLayout{
    "EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad "
    "SoftsignGrad SqrtGrad TanhGrad"};

// To auto_mixed_precision.

/// Always runs in float16.
inline constinit const OpTrait gainsFromFloat16{
    "BatchMatMul BatchMatMulV2 BlockLSTM* Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D* CudnnRNN "
    "CudnnRNNBackprop* CudnnRNNV* DepthwiseConv2dNative* Einsum GRUBlockCell* LSTMBlockCell* MatMul"};
/// Runs in float16 between two ops that do, unless it follows one that is unsafe.
inline constinit const OpTrait safeInFloat16{
    "Add AddN AddV2 AvgPool* BiasAdd* Elu* Erf Erfc FloorDiv FusedBatchNormV* FusedBatchNormGradV* "
    "_FusedBatchNormEx Inv LeakyRelu* Log Log1p LogSoftmax Mul Prod RealDiv Reciprocal Selu* Sigmoid* Softmax "
    "Softplus* Softsign* Sqrt Sub Tanh*"};
inline constinit const OpTrait unsafeInFloat16{
    "Exp Expm1 L2Loss Mean Pow SaveV2 SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits Sum"};
/// Rounds nothing, so it takes the type of its neighbours.
inline constinit const OpTrait neutralToFloat16{
    "Abs ArgMax ArgMin BatchToSpace* BroadcastTo Ceil CheckNumerics ClipByValue Concat ConcatV2 DepthToSpace "
    "DynamicPartition DynamicStitch EnsureShape Enter Equal Exit ExpandDims Fill Floor Gather* Greater* Identity "
    "IdentityN IsFinite IsInf IsNan Less* Max MaxPool MaxPool3D* MaxPoolGrad MaxPoolGradGrad MaxPoolGradGradV2 "
    "MaxPoolGradV2 MaxPoolV2 Maximum Merge Min Minimum MirrorPad* Neg NextIteration NotEqual OneHot OnesLike Pack "
    "Pad PadV2 PreventGradient Rank Relu* Reshape ResizeNearestNeighbor* Reverse* Round Select SelectV2 Shape "
    "ShapeN Sign Size Slice Snapshot SpaceToBatch* SpaceToDepth Split SplitV Squeeze StopGradient StridedSlice "
    "StridedSliceGrad Switch TensorListConcat* TensorListFromTensor TensorListGather TensorListGetItem "
    "TensorListPopBack TensorListPushBack* TensorListScatter* TensorListSetItem TensorListSplit TensorListStack "
    "Tile TopK TopKV2 Transpose Unpack Where ZerosLike"};
inline constinit const OpTrait listReader{
    "TensorListConcat TensorListConcatV2 TensorListGather TensorListGetItem TensorListPopBack TensorListStack"};
/// A tensor list that passes through it has other users that cannot be seen.
inline constinit const OpTrait hidesLists{
    "_Arg _Retval OptionalFromValue OptionalGetValue PartitionedCall Placeholder StatefulPartitionedCall"};

} // namespace jitscope::traits
