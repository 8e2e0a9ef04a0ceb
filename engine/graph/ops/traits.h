#pragma once

#include "engine/graph/ops/op_trait.h"

/// What an op is, beyond TensorFlow's tables and its OpFamily. Every layer asks here: node.is(traits::variable).
namespace jitscope::traits {

// Where values enter and leave.

inline constinit const OpTrait variable{"Variable VariableV2 VarHandleOp"};
/// Has to be fed.
inline constinit const OpTrait placeholder{"Placeholder PlaceholderV2"};
/// Is there to be fed, though it may have a default.
inline constinit const OpTrait feedPoint{"Placeholder*"};
/// A placeholder, or the argument of a function.
inline constinit const OpTrait feed{"Placeholder PlaceholderV2 _Arg _DeviceArg"};
/// Delivers tensors whose shapes nothing in the graph decides.
inline constinit const OpTrait externalSource{"_Recv _HostRecv IteratorGetNext* QueueDequeue* *PyFunc"};
/// Touches files, other programs or the process itself, so Jitscope never runs it.
inline constinit const OpTrait reachesOutside{
    "Save SaveV2 SaveSlices MergeV2Checkpoints WriteFile MatchingFiles PyFunc "
    "PyFuncStateless EagerPyFunc CreateSummaryFileWriter CreateSummaryDbWriter Rpc "
    "TryRpc RemoteCall Abort ImmutableConst"};
/// Saves, restores, initializes or logs.
inline constinit const OpTrait housekeeping{
    "*Summary* InitializeTable* LookupTableImport* Save SaveV2 SaveSlices Restore "
    "RestoreV2 RestoreSlice ShardedFilename MergeV2Checkpoints IsVariableInitialized "
    "VarIsInitializedOp"};
inline constinit const OpTrait summary{"*Summary*"};

// Structure.

/// Holds, names or passes on a value and computes nothing. Every other op is a compute op.
inline constinit const OpTrait plumbing{
    "Const HostConst Identity RefIdentity IdentityN NoOp _Arg _DeviceArg _Retval "
    "_DeviceRetval ReadVariableOp VarHandleOp Variable VariableV2 Placeholder PlaceholderV2 "
    "PlaceholderWithDefault XlaClusterOutput"};
/// What branches and loops are lowered to.
inline constinit const OpTrait dataflowControl{
    "Switch RefSwitch _SwitchN Merge RefMerge _XlaMerge Enter RefEnter Exit RefExit "
    "NextIteration RefNextIteration LoopCond"};
inline constinit const OpTrait functionalControl{"If StatelessIf Case StatelessCase While StatelessWhile"};
/// Runs a function as compiled code.
inline constinit const OpTrait xlaLaunch{"XlaLaunch XlaLaunchV2"};
/// Stops the run when a condition fails.
inline constinit const OpTrait check{"Assert CheckNumerics"};
/// Fails on the CPU for an index that is out of range. XLA clamps or skips that index.
inline constinit const OpTrait indexCheck{
    "Gather GatherV2 GatherNd ResourceGather ResourceGatherNd TensorScatter* ResourceScatter* UnsortedSegment* "
    "Segment* SparseSoftmaxCrossEntropyWithLogits StridedSlice Slice ScatterNd ResourceSparseApply* SparseSegment* "
    "*Bincount ReverseSequence DynamicPartition TensorListGetItem TensorListSetItem TensorListGather "
    "TensorListScatter* TensorArrayRead* TensorArrayWrite* TensorArrayGather* TensorArrayScatter*"};
inline constinit const OpTrait assignment{"Assign AssignVariableOp"};
inline constinit const OpTrait variableRead{"ReadVariableOp ResourceGather ResourceGatherNd"};
inline constinit const OpTrait inPlace{"InplaceUpdate InplaceAdd InplaceSub"};

// What it computes.

/// Gives its input another shape and moves no element.
inline constinit const OpTrait view{"Reshape ExpandDims Squeeze"};
/// Only moves elements, so an elementwise op can go before or after it.
inline constinit const OpTrait rearrangement{"Reshape ExpandDims Squeeze Transpose Reverse ReverseV2 Roll DepthToSpace "
                                             "SpaceToDepth Snapshot"};
/// Its result only repeats values.
inline constinit const OpTrait repetition{"Fill BroadcastTo ZerosLike OnesLike"};
/// Reads the shape of one tensor and none of its elements.
inline constinit const OpTrait shapeQuery{"Shape Rank Size"};
inline constinit const OpTrait sum{"Add AddV2 AddN"};
/// Folds the axes that its second input names.
inline constinit const OpTrait reduction{"Sum Prod Min Max Mean Any All"};
/// Its work goes with the size of its input, and not with that of its result.
inline constinit const OpTrait shrinking{"*Pool* Arg* Sum Prod Min Max Mean Any All BiasAddGrad"};
inline constinit const OpTrait matrixProduct{"*MatMul*"};
/// Fused forms and gradients too.
inline constinit const OpTrait convolution{"*Conv2* Conv3* DepthwiseConv*"};
/// A matrix product, a convolution or an Einsum: where the work of most models is.
inline constinit const OpTrait heavy{"*MatMul* *Conv2* Conv3* DepthwiseConv* *Einsum"};
inline constinit const OpTrait batchNorm{"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"};
inline constinit const OpTrait batchNormOrGradient{"FusedBatchNorm*"};
/// Elementwise, and never smaller for a larger input.
inline constinit const OpTrait increasing{
    "Acosh Asin Asinh Atan Atanh Ceil Elu Erf Exp Expm1 Floor Log Log1p Relu Relu6 Rint "
    "Selu Sigmoid Sign Sinh Softsign Softplus Sqrt Tanh"};
/// Draws random numbers, from a state or from a seed.
inline constinit const OpTrait random{
    "Random* StatelessRandomBinomial StatelessRandomGamma* StatelessRandomNormal* "
    "StatelessRandomPoisson StatelessRandomUniform* StatefulUniform* Rng* XlaRng* *Normal "
    "*NormalV2 *Multinomial"};
/// Turns a seed into the key, the counter or the algorithm of a random op.
inline constinit const OpTrait randomKey{"StatelessRandomGet*"};
/// Models work their shapes and axes out with it.
inline constinit const OpTrait shapeArithmetic{
    "Add AddV2 Sub Mul FloorDiv FloorMod Maximum Minimum Prod Cast Identity Pack Unpack ConcatV2 Slice StridedSlice "
    "GatherV2 Reshape ExpandDims Squeeze Range Fill InvertPermutation DynamicStitch BroadcastArgs "
    "BroadcastGradientArgs"};
/// The sizes of its results depend on the values of its data.
inline constinit const OpTrait dataDependentShape{
    "Unique* StringSplit* SparseSegment* Ragged* ParseExample* Where "
    "DynamicPartition ListDiff NonMaxSuppression NonMaxSuppressionV2 "
    "NonMaxSuppressionV3 SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd "
    "SparseFillEmptyRows DecodeJpeg DecodePng DecodeImage "
    "XlaSetDynamicDimensionSize"};

// To placement and Grappler.

inline constinit const OpTrait hostOnly{"*Table* *Dataset* *Queue* *Summary* *PyFunc*"};
/// Counts as having side effects, though it is not stateful.
inline constinit const OpTrait neverMoved{"Placeholder* *Queue* *Inplace*"};
inline constinit const OpTrait neverFolded{"Sparse* *Quantized* LoopCond FakeParam AccumulateNV2"};
/// Becomes a constant where shapes are known.
inline constinit const OpTrait foldedByShape{"Shape Size Rank ShapeN ZerosLike OnesLike Fill BroadcastGradientArgs"};
/// Can be part of a _UnaryOpsComposition of any float type, or only of float32 and float64.
inline constinit const OpTrait composable{
    "Abs Ceil Cos Expm1 Exp Floor Inv Log Log1p Neg Reciprocal Round Rsqrt Sigmoid Sin "
    "Sqrt Square Tanh Elu Relu Relu6 Selu"};
inline constinit const OpTrait composableWhenWide{"Acos Acosh Asin Asinh Atan Atanh Cosh Rint Sinh Tan"};
/// What a fusion starts with, and the activations that it takes on any CPU.
inline constinit const OpTrait contraction{"MatMul Conv2D Conv3D DepthwiseConv2dNative"};
inline constinit const OpTrait fusibleActivation{"Relu Relu6 Elu LeakyRelu"};
/// Only the remapper makes it.
inline constinit const OpTrait fused{"_Fused* _Mkl*"};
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

// To Grappler's inference of shapes.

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

// To clustering.

/// Its mere presence can lead to compilation.
inline constinit const OpTrait triggersXla{
    "XlaBroadcastHelper XlaCallModule XlaConv XlaConvV2 XlaDequantize XlaDot XlaDotV2 XlaDynamicSlice "
    "XlaDynamicUpdateSlice XlaEinsum XlaGather XlaIf XlaKeyValueSort XlaPad XlaRecv XlaReduce XlaReduceWindow "
    "XlaReplicaId XlaRngBitGenerator XlaScatter XlaSelectAndScatter XlaSelfAdjointEig XlaSend XlaSharding XlaSort "
    "XlaSpmdFullToShardShape XlaSpmdShardToFullShape XlaSvd XlaVariadicReduceV2 XlaVariadicSort XlaWhile"};
/// Auto-clustering leaves out these three kinds.
inline constinit const OpTrait statefulRandom{"RandomUniform RandomUniformInt RandomStandardNormal RandomShuffle "
                                              "TruncatedNormal Multinomial"};
inline constinit const OpTrait inaccurateInXla{"SelfAdjointEigV2 Svd"};
inline constinit const OpTrait slowInXla{"Qr MatrixInverse MatrixSolve ResizeBilinearGrad"};
/// xla.compile warns of it.
inline constinit const OpTrait unsupportedInRegion{
    "AudioSummary AudioSummaryV2 HistogramSummary ImageSummary MergeSummary "
    "Print ScalarSummary TensorSummary TensorSummaryV2"};

// To XLA's compiler. These were established with tests/explain/jit_compile_programs.py.

/// It is not evaluated while compiling, even when its inputs are known.
inline constinit const OpTrait opaqueToEvaluation{
    "BatchMatMul* Conv2D* Conv3D* DepthwiseConv* MaxPool* AvgPool* Cum* UnsortedSegment* TensorScatter* MatMul Einsum "
    "ScatterNd Where Unique* *Bincount NonMaxSuppression* *FFT* Cholesky MatrixInverse MatrixSolve "
    "MatrixTriangularSolve Resize* "
    "SparseToDense ClipByValue Relu6 Bitcast"};
/// Its result is known while compiling, whatever the values of its inputs.
inline constinit const OpTrait knownWhenCompiled{
    "Rank ZerosLike OnesLike StatelessRandomGetAlg DeviceIndex TensorListLength "
    "TensorListElementShape VariableShape TensorArraySizeV3"};
/// An upper bound will do for its compile-time constants.
inline constinit const OpTrait takesBounds{
    "UnsortedSegment* Segment* Broadcast* Range Reshape Fill Tile Pad PadV2 RandomUniform RandomStandardNormal "
    "StatelessRandomUniformV2 StatelessRandomNormalV2 SparseToDense TensorListReserve EmptyTensorList ConcatOffset "
    "ConcatV2 DynamicStitch ParallelDynamicStitch *Backprop* AvgPoolGrad AvgPool3DGrad Roll Multinomial "
    "StatelessMultinomial StridedSliceGrad MatrixSetDiag* SpaceToBatch* BatchToSpace*"};
/// It has a kernel, and we have not found out what that refuses.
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
/// It can give another result for a NaN.
inline constinit const OpTrait treatsNanOtherwise{
    "Max Min ArgMax ArgMin TopKV2 InTopKV2 UnsortedSegmentMax UnsortedSegmentMin Maximum Minimum Relu6 ClipByValue "
    "ReluGrad FakeQuantWithMinMax*"};
/// It loses a NaN that is anywhere in a row.
inline constinit const OpTrait reducesByOrder{"Max Min Arg* *TopKV2 UnsortedSegment*"};
/// It gives a result for an integer divided by 0, where TensorFlow fails.
inline constinit const OpTrait dividesIntegers{"Div FloorDiv TruncateDiv Mod FloorMod TruncateMod"};

// To Jitscope's engine.

/// Its kernel hands the work to oneDNN.
inline constinit const OpTrait libraryKernel{"*Conv2D* *Conv3D* *MatMul* *MaxPool* *AvgPool* *Einsum* *DepthwiseConv*"};

} // namespace jitscope::traits
