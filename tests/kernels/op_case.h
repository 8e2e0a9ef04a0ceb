#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jitscope::test {

/// A small graph and what TensorFlow made of it. recorder.py describes the files.
struct OpCase {
    struct Value {
        Endpoint tensor;
        Literal literal;
    };

    /// The case with NaN or an infinity in one feed.
    struct Variant {
        /// "nan@first:in_1"
        std::string name;
        std::size_t feed = 0;
        float value = 0;
        /// Empty for every element.
        std::vector<std::int64_t> positions;
        /// Nothing if TensorFlow refuses it.
        std::optional<std::vector<Literal>> results;
    };

    /// "Class.method", where the class is the file: "Unary.Exp_edges".
    std::string name;
    DataType type = DataType::Invalid;
    Graph graph;
    std::vector<Value> feeds;
    std::vector<Value> expected;
    std::vector<NodeId> targets;
    /// If set, the run must fail with a message that contains it.
    std::optional<std::string> failure;
    std::int64_t steps = 1;
    double slack = 1;
    double floor = 1;
    std::shared_ptr<const std::vector<Variant>> variants;

    [[nodiscard]] OpCase changedTo(const Variant& variant) const;
    /// With constants in place of the feeds from that one on.
    [[nodiscard]] OpCase withConstantsFrom(std::size_t feed) const;
};

/// Every case under expected/, read once.
const std::vector<OpCase>& opCases();

} // namespace jitscope::test
