#pragma once

#include "engine/graph/graph.h"

namespace jitscope {

/// One of the ordinary kernels of a CUDA build of TensorFlow 2.14.
struct GpuKernel {
    KernelDef def;
    /// The CPU's kernel has a higher priority, as those of iterators and optionals have.
    bool isSecondChoice = false;
};

/// Null when that build has none for the node. The table is decoded on first use. Safe to call from any thread.
const GpuKernel* findGpuKernel(const Node& node);

} // namespace jitscope
