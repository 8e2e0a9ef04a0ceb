#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>

namespace jitscope::shapes {
namespace {

/// Rows of the first input, combined by segment ids that cover `idRank` of its dimensions.
void segments(Site& site, Dim count, int idRank) {
    site.out().shape = idRank < 0 ? Shape() : joined(Shape::of({count}), part(site.shape(0), idRank));
}

void countInBins(Site& site) {
    const Shape bins = vectorOf(site.scalar(1).value_or(unknown));
    const int rank = site.node.op == ops::Bincount ? 1 : site.shape(0).rank();
    site.out().shape = rank < 0 ? Shape() : rank == 2 ? joined(part(site.shape(0), 0, 1), bins) : bins;
}

void countSparselyInBins(Site& site) {
    const Element size = site.scalar(3);
    if (const std::optional<Dims> dims = site.values(2); dims && size) {
        site.out().shape = dims->size() == 2 ? Shape::of({dims->front(), *size}) : vectorOf(*size);
    }
}

void fillEmptyRows(Site& site) {
    site.out(0).shape = Shape::of({unknown, dimAt(site.shape(2), 0)});
    site.out(1).shape = vectorOf(unknown);
    site.out(2).shape = vectorOf(dimAt(site.asShape(2), 0));
    site.out(3).shape = vectorOf(dimAt(site.shape(0), 0));
}

void raggedGather(Site& site) {
    for (TensorInfo& output : site.outputs) {
        output.shape = vectorOf(unknown);
    }
    site.out(std::max(site.outputCount() - 1, 0)).shape =
        joined(vectorOf(unknown), part(site.shape(site.inputCount() - 2), 1));
}

void raggedRange(Site& site) {
    const Shape rows = broadcastShapes(site.shape(0), broadcastShapes(site.shape(1), site.shape(2)));
    site.out(0).shape = vectorOf(rows.rank() == 0 ? 2 : plus(dimAt(rows, 0), 1));
    site.out(1).shape = vectorOf(unknown);
}

void raggedToSparse(Site& site) {
    const Shape& values = site.shape(site.inputCount() - 1);
    const Dim count = values.elementCount().value_or(unknown);
    const Dim rank = plus(values.rank(), site.inputCount() - 1);
    site.out(0).shape = Shape::of({count, rank});
    site.out(1).shape = vectorOf(count);
    site.out(2).shape = vectorOf(rank);
}

void raggedToDense(Site& site) {
    const std::vector<std::string>& partitions = site.node.attr("row_partition_types").asList().strings;
    const Dim raggedRank = std::ssize(partitions) - std::ranges::count(partitions, "FIRST_DIM_SIZE");
    site.out().shape = refined(site.asShape(0), joined(unknownOfRank(raggedRank + 1), part(site.shape(1), 1)));
}

} // namespace

void addSparseRules(RuleTable& table) {
    table.add("SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd SparseSegmentSum SparseSegmentMean "
              "SparseSegmentSqrtN",
              [](Site& site) { segments(site, unknown, 1); });
    table.add("UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd",
              [](Site& site) { segments(site, site.scalar(2).value_or(unknown), site.shape(1).rank()); });
    table.add("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments "
              "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad",
              [](Site& site) { segments(site, site.scalar(3).value_or(unknown), 1); });
    table.add("SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2", [](Site& site) {
        segments(site, unknown, 1);
        site.out(1).shape = vectorOf(unknown);
    });
    table.add("Bincount DenseBincount", countInBins);
    table.add("SparseBincount", countSparselyInBins);
    table.add("RaggedBincount", [](Site& site) { site.out().shape = Shape(); });

    table.add("SparseToDense", shapedBy<1>);
    table.add("SparseReorder", [](Site& site) {
        site.out(0).shape = withRank(site.shape(0), 2);
        site.out(1).shape = withRank(site.shape(1), 1);
    });
    table.add("SparseReshape", [](Site& site) {
        site.out(0).shape = Shape::of({dimAt(site.shape(0), 0), dimAt(site.shape(2), 0)});
        site.out(1).shape = withRank(site.shape(2), 1);
    });
    table.add("SparseFillEmptyRows", fillEmptyRows);
    table.add("SparseFillEmptyRowsGrad", [](Site& site) {
        site.out(0).shape = withRank(site.shape(0), 1);
        site.out(1).shape = Shape::scalar();
    });
    table.add("SparseTensorDenseMatMul", [](Site& site) {
        site.out().shape = Shape::of({dimAt(site.asShape(2), site.flag("adjoint_a") ? 1 : 0),
                                      dimAt(site.shape(3), site.flag("adjoint_b") ? 0 : 1)});
    });

    table.add("RaggedGather", raggedGather);
    table.add("RaggedRange", raggedRange);
    table.add("RaggedTensorToSparse", raggedToSparse);
    table.add("RaggedTensorToTensor", raggedToDense);
}

} // namespace jitscope::shapes
