#pragma once

/// Each of these adds the ops of one source file: registerValueOps() those of array/value_ops.cpp.
namespace jitscope::kernels {

class Registry;

void registerValueOps(Registry& registry);
void registerLayoutOps(Registry& registry);
void registerBlockOps(Registry& registry);
void registerIndexOps(Registry& registry);
void registerDiagonalOps(Registry& registry);
void registerSearchOps(Registry& registry);
void registerSparseOps(Registry& registry);
void registerRaggedOps(Registry& registry);
void registerElementwiseOps(Registry& registry);
void registerBitOps(Registry& registry);
void registerQuantizingOps(Registry& registry);
void registerReductionOps(Registry& registry);
void registerSegmentOps(Registry& registry);
void registerMatrixOps(Registry& registry);
void registerFourierOps(Registry& registry);
void registerConvolutionOps(Registry& registry);
void registerPoolingOps(Registry& registry);
void registerNormalizationOps(Registry& registry);
void registerSoftmaxOps(Registry& registry);
void registerCtcOps(Registry& registry);
void registerResizeOps(Registry& registry);
void registerWarpOps(Registry& registry);
void registerBoxImageOps(Registry& registry);
void registerColourOps(Registry& registry);
void registerMorphologyOps(Registry& registry);
void registerSpecialOps(Registry& registry);
void registerSolverOps(Registry& registry);
void registerDecompositionOps(Registry& registry);
void registerXlaArrayOps(Registry& registry);
void registerXlaProductOps(Registry& registry);
void registerXlaFunctionOps(Registry& registry);

} // namespace jitscope::kernels
