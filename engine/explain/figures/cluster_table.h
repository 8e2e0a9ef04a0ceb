#pragma once

#include "engine/explain/blockers/recompilation.h"
#include "engine/explain/facts/lazy_shapes.h"
#include "engine/explain/facts/work.h"
#include "engine/predict/prediction.h"

#include <string>
#include <vector>

namespace jitscope {

struct ClusterRow {
    ClusterId id;
    std::string name;
    /// Where it lies in the user's names: "conv2_block1_1_bn … conv2_block1_1_relu".
    std::string extent;
    std::size_t nodes = 0;
    /// These and the work are counted as in a Summary.
    std::size_t computeOps = 0;
    /// The distinct tensors of the rewritten graph that enter and leave it.
    std::vector<Endpoint> inputs;
    std::vector<Endpoint> outputs;
    /// A variable counts with its contents.
    Estimate inputBytes;
    Estimate outputBytes;
    /// Arithmetic operations in one run.
    Estimate work;
    /// One for each distinct text. Empty when the cluster is compiled once.
    std::vector<CompilationKey> keys;
};

/// One row for each cluster, in the order of their ids. Needs the rewritten shapes, so it belongs on a worker.
std::vector<ClusterRow> clusterTable(const Prediction& prediction, const LazyShapes& shapes);

} // namespace jitscope
