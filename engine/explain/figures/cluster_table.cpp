#include "engine/explain/figures/cluster_table.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/value_flow.h"
#include "engine/explain/findings/summary.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

void add(Estimate& sum, const Estimate& part, double factor) {
    sum.value += part.value * factor;
    sum.isLowerBound |= part.isLowerBound;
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
            row.work.isLowerBound = row.work.isLowerBound || workOf(graph, node, shapes).isLowerBound;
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
    for (const WrittenId id : prediction.fates.ids()) {
        const RewrittenId node = prediction.fates[id].node;
        if (isCountedOp(prediction, id) && clustering.clusterOf.contains(node) && clustering.clusterOf[node]) {
            ClusterRow& row = rows[clustering.clusterOf[node].index()];
            ++row.computeOps;
            row.work.value += workOf(prediction, id);
        }
    }
    return rows;
}

} // namespace jitscope
