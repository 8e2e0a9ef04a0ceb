#include "engine/explain/figures/cluster_table.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/value_flow.h"
#include "engine/explain/findings/summary.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <array>
#include <cstdio>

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

void add(Estimate& sum, const Estimate& part, double factor) {
    sum.value += part.value * factor;
    sum.isLowerBound |= part.isLowerBound;
}

/// The product of the dimensions from `first` up to `end`; both count from the back when negative.
Estimate productOf(const Shape& shape, int first = 0, int end = 0) {
    Estimate product{.value = 1, .isLowerBound = !shape.hasRank};
    const int rank = static_cast<int>(shape.dims.size());
    for (int i = std::max(0, first < 0 ? rank + first : first); i < (end <= 0 ? rank + end : end) && i < rank; ++i) {
        const std::int64_t size = shape.dims[static_cast<std::size_t>(i)];
        product.value *= size < 0 ? 1 : static_cast<double>(size);
        product.isLowerBound |= size < 0;
    }
    return product;
}

/// For each variable handle that does not say what it holds, a read of it, whose shape does.
using Reads = std::map<Endpoint, Endpoint>;

Estimate bytesOf(std::span<const Endpoint> tensors, const Shapes& shapes, const Reads& reads) {
    Estimate bytes;
    for (const Endpoint tensor : tensors) {
        const auto read = reads.find(tensor);
        const TensorInfo& info = shapes[read == reads.end() ? tensor : read->second];
        const bool isHandle = info.type == DataType::Resource || info.type == DataType::Variant;
        const std::size_t size = byteSize(baseType(isHandle ? info.heldType : info.type));
        add(bytes, productOf(isHandle ? info.heldShape : info.shape), static_cast<double>(size));
        bytes.isLowerBound |= size == 0 || info.type == DataType::Variant;
    }
    return bytes;
}

/// Two operations for each term of a contraction, and one for each element of anything else.
Estimate workOf(const GraphOf<RewrittenId>& graph, RewrittenId id, const Shapes& shapes) {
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
    if (node.def->isMetadataOp || node.is(traits::view)) {
        return {};
    }
    const Estimate results = outputCount(node) > 0 ? productOf(output) : Estimate();
    Estimate work = node.is(traits::shrinking) ? productOf(input(0)) : results;
    work.isLowerBound |=
        node.op == ops::Einsum || node.is(traits::functionalControl) || node.is(OpFamily::PartitionedCall);
    return work;
}

/// The first and the last of its ops, without the outer name scopes that the two share.
std::string extentOf(const Prediction& prediction, WrittenId first, WrittenId last) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const std::string_view from = painted.localName(first);
    const std::string_view to = painted.localName(last);
    const std::size_t start = std::min({sharedScope(from, to), lastTwoParts(from), lastTwoParts(to)});
    return first == last ? std::string(from.substr(start)) : concat(from.substr(start), " … ", to.substr(start));
}

void sortAndDropRepeats(std::vector<Endpoint>& tensors) {
    std::ranges::sort(tensors);
    tensors.erase(std::unique(tensors.begin(), tensors.end()), tensors.end());
}

} // namespace

std::string Estimate::asBytes() const {
    return scaled(*this, 1024, std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB"}));
}

std::string Estimate::asWork() const {
    return scaled(*this, 1000, std::to_array<std::string_view>({"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"}));
}

std::vector<ClusterRow> clusterTable(const Prediction& prediction, const LazyShapes& lazyShapes) {
    const Clustering& clustering = prediction.clustering;
    std::vector<ClusterRow> rows(clustering.clusters.size());
    if (rows.empty()) {
        return rows;
    }
    const GraphOf<RewrittenId>& graph = prediction.graph;
    const Shapes& shapes = lazyShapes.rewritten();
    Reads reads;
    for (const RewrittenId id : graph.ids()) {
        if (graph[id].op == ops::ReadVariableOp && !shapes[inputAt(graph[id], 0)].heldShape.hasRank) {
            reads.emplace(inputAt(graph[id], 0), Endpoint{id});
        }
        const ClusterId cluster = clustering.clusterOf[id];
        for (const Endpoint input : graph[id].inputs) {
            const ClusterId producer = input.node ? clustering.clusterOf[input.node] : cluster;
            if (cluster && producer != cluster) {
                rows[cluster.index()].inputs.push_back(input);
            }
            if (producer && producer != cluster) {
                rows[producer.index()].outputs.push_back(input);
            }
        }
    }
    auto keys = compilationKeys(prediction, shapes);
    for (const ClusterId id : clustering.clusters.ids()) {
        const Cluster& cluster = clustering.clusters[id];
        ClusterRow& row = rows[id.index()];
        row.id = id;
        row.name = cluster.name;
        row.nodes = cluster.nodes.size();
        WrittenId first;
        WrittenId last;
        for (const RewrittenId node : cluster.nodes) {
            if (!isComputeOp(graph[node])) {
                continue;
            }
            ++row.computeOps;
            add(row.work, workOf(graph, node, shapes), 1);
            if (const WrittenId origin = graph[node].origin.written) {
                first = first ? first : origin;
                last = origin;
            }
        }
        row.extent = first ? extentOf(prediction, first, last) : graph[cluster.nodes.front()].name;
        sortAndDropRepeats(row.inputs);
        sortAndDropRepeats(row.outputs);
        row.inputBytes = bytesOf(row.inputs, shapes, reads);
        row.outputBytes = bytesOf(row.outputs, shapes, reads);
        row.keys = std::move(keys[id]);
    }
    return rows;
}

} // namespace jitscope
