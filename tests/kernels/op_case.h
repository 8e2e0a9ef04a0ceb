#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope::test {

/// A small graph and what TensorFlow made of it. recorder.py describes the files.
struct OpCase {
    struct Value {
        Endpoint tensor;
        Literal literal;
    };

    /// "Class.method", where the class is the file: "Unary.Exp_edges".
    std::string name;
    DataType type = DataType::Invalid;
    Graph graph;
    std::vector<Value> feeds;
    std::vector<Value> expected;
    std::vector<NodeId> targets;
    /// If not empty, the run must fail with a message that contains it.
    std::string failure;
    std::int64_t steps = 1;
    double slack = 1;
    double floor = 1;
};

/// Every case under expected/, read once.
const std::vector<OpCase>& opCases();

} // namespace jitscope::test
