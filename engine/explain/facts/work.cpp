#include "engine/explain/facts/work.h"

#include "engine/explain/facts/value_flow.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/einsum.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

namespace jitscope {
namespace {

std::string scaled(const Estimate& estimate, double step, std::span<const std::string_view> units) {
    double value = estimate.value;
    std::size_t unit = 0;
    for (; value >= step && unit + 1 < units.size(); ++unit) {
        value /= step;
    }
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(),
                  value >= 1e6              ? "%.1e"
                  : unit > 0 && value < 100 ? "%.1f"
                                            : "%.0f",
                  value);
    return concat(estimate.isLowerBound ? "≥ " : "", digits.data(), ' ', units[unit]);
}

/// A term for each combination of its labels. Unset where the shapes do not tell.
std::optional<Estimate> termsOfEinsum(const Node& node, const Shapes& shapes) {
    std::vector<int> ranks;
    for (const Endpoint input : node.inputs) {
        if (!shapes[input].shape.hasRank) {
            return std::nullopt;
        }
        ranks.push_back(static_cast<int>(shapes[input].shape.dims.size()));
    }
    std::map<char, std::int64_t> sizes;
    try {
        const auto equation =
            geometry::Equation::parse(node.attr("equation").asString(), ranks.size()).spelledOut(ranks);
        for (std::size_t operand = 0; operand < ranks.size(); ++operand) {
            for (std::size_t axis = 0; const std::int64_t size : shapes[node.inputs[operand]].shape.dims) {
                std::int64_t& known = sizes.try_emplace(equation.operands[operand][axis++], size).first->second;
                known = std::max(known, size);
            }
        }
    } catch (const Error&) {
        return std::nullopt;
    }
    Estimate terms{.value = 1};
    for (const auto& [label, size] : sizes) {
        terms = {terms.value * (size < 0 ? 1 : static_cast<double>(size)), terms.isLowerBound || size < 0};
    }
    return terms;
}

} // namespace

std::string Estimate::asBytes() const {
    return scaled(*this, 1024, std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB"}));
}

std::string Estimate::asWork() const {
    return scaled(*this, 1000, std::to_array<std::string_view>({"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"}));
}

Estimate productOf(const Shape& shape, int first, int end) {
    Estimate product{.value = 1, .isLowerBound = !shape.hasRank};
    const int rank = static_cast<int>(shape.dims.size());
    for (int i = std::max(0, first < 0 ? rank + first : first); i < (end <= 0 ? rank + end : end) && i < rank; ++i) {
        const std::int64_t size = shape.dims[static_cast<std::size_t>(i)];
        product.value *= size < 0 ? 1 : static_cast<double>(size);
        product.isLowerBound |= size < 0;
    }
    return product;
}

Estimate workOf(const Graph& graph, NodeId id, const Shapes& shapes) {
    const Node& node = graph[id];
    const auto input = [&](int position) -> const Shape& { return shapes[inputAt(node, position)].shape; };
    const Shape& output = shapes[{id}].shape;
    const auto contraction = [](Estimate results, const Estimate& terms) {
        return Estimate{2 * results.value * terms.value, results.isLowerBound || terms.isLowerBound};
    };
    const std::string_view op = node.op.name();
    if (node.is(traits::matrixProduct)) {
        const bool transposed = node.attr("transpose_a").isTrue() || node.attr("adj_x").isTrue();
        return contraction(productOf(output), transposed ? productOf(input(0), -2, -1) : productOf(input(0), -1));
    }
    if (node.is(traits::convolution)) {
        const bool isGradient = op.find("Backprop") != std::string_view::npos;
        const Shape& filter = op.find("BackpropFilter") != std::string_view::npos ? output : input(1);
        return contraction(productOf(isGradient ? input(2) : output),
                           productOf(filter, 0, op.starts_with("Depthwise") ? -2 : -1));
    }
    if (const std::optional<Estimate> terms = node.op == ops::Einsum ? termsOfEinsum(node, shapes) : std::nullopt) {
        return contraction(*terms, {.value = 1});
    }
    if (node.def->isMetadataOp || node.is(traits::view)) {
        return {};
    }
    const Estimate results = outputCount(node) > 0 ? productOf(output) : Estimate();
    Estimate work = node.is(traits::shrinking) ? productOf(input(0)) : results;
    work.isLowerBound |=
        node.op == ops::Einsum || node.is(traits::functionalControl) || node.is(OpFamily::PartitionedCall);
    return work;
}

} // namespace jitscope
