import tensorflow as tf

from recorder import FLOAT, FLOATS, INDICES, MOVED, NAN, NUMBERS, REALS, Typed, compiled, given, raw, some

SORTED = ["float32", "float16", "int32", "uint64"]


def wide(values):
    return given(values, "int64")


def cases(s):
    gathering(s)
    diagonals(s)
    searching(s)
    sparse(s)
    ragged(s)


def gathering(s):
    s.op("Gather", some(3, 2), wide([2, 0, 2]), types=FLOAT)
    s.op("GatherV2", some(2, 3, 2), wide([[2, 0], [1, 1]]), 1)
    s.op("GatherV2", some(2, 2, 3), wide([[2, 0], [1, 1]]), -1, batch_dims=1, case="batched", types=FLOAT)
    s.op("GatherV2", some(3, 2), wide([]), 0, case="empty", types=FLOAT)
    for name, index in (("past_the_end", 3), ("negative", -1)):
        s.op("GatherV2", some(3), wide([0, index]), 0, case=name, types=FLOAT, fails=f"= {index} is not in [0, 3)")
    s.op("GatherNd", some(2, 3, 2), wide([[[1, 2]], [[0, 0]]]), types=MOVED)
    s.op("GatherNd", some(2, 3), wide([[], []]), case="whole", types=FLOAT)
    s.op("GatherNd", some(2, 3), wide([[0, 3]]), case="outside", types=FLOAT, fails="[0,3] does not index")
    s.op("ScatterNd", wide([[1], [3], [1]]), some(3, 2), wide([4, 2]), types=NUMBERS + ["bool"])
    s.op("ScatterNd", wide([[4]]), some(1), wide([4]), case="outside", types=FLOAT, fails="does not index")
    s.op("TensorScatterUpdate", some(2, 3), wide([[1, 2], [0, 0]]), some(2), types=MOVED)
    for op in ("Add", "Sub", "Min", "Max"):
        s.op(f"TensorScatter{op}", some(3, 2), wide([[2], [0], [2]]), some(3, 2), types=SORTED)
    s.op("OneHot", wide([[0, -1], [2, 3]]), 3, given(1), given(0), types=MOVED)
    s.op("OneHot", given([[0, 1], [2, 1]], "uint8"), 3, some(), some(), axis=1, case="axis", types=FLOAT)
    s.op("Where", given([[0, 1, 0], [2, 0, 1]]), types=["bool", "float32", "int64", "complex64"])
    s.op("DynamicPartition", some(2, 2, 2), [[0, 2], [2, 0]], num_partitions=3, types=MOVED)
    s.op("DynamicPartition", some(2), [0, 2], num_partitions=2, case="outside", types=FLOAT, fails="not in [0, 2)")
    s.op("DynamicStitch", [1, [2, 0, 1]], (some(2), some(3, 2)), types=MOVED)
    s.op("ParallelDynamicStitch", [[1], [2, 0]], (some(1), some(2)), types=FLOAT)
    s.op("InvertPermutation", given([2, 0, 3, 1]), types=INDICES)
    s.op("InvertPermutation", given([1, 1]), case="repeated", types=INDICES, fails="duplicated")
    s.op("UnravelIndex", given([0, 7, 23]), given([2, 3, 4]), types=INDICES)


def diagonals(s):
    s.op("Diag", some(2, 2), types=MOVED)
    s.op("DiagPart", some(2, 3, 2, 3), types=MOVED)
    s.op("MatrixDiag", some(2, 3), types=FLOAT)
    s.op("MatrixDiagPart", some(2, 3, 4), types=FLOAT)
    s.op("MatrixSetDiag", some(2, 3, 2), some(2, 2), types=FLOAT)
    for version, attrs in (("V2", {}), ("V3", {}), ("V3", {"align": "LEFT_RIGHT"})):
        common = {"types": ["float32", "int64"], "case": attrs.get("align", ""), **attrs}
        s.op(f"MatrixDiag{version}", some(2, 4, 3), [-1, 2], 3, -1, given(9), **common)
        s.op(f"MatrixDiagPart{version}", some(2, 3, 4), [-2, 2], given(9), **common)
        s.op(f"MatrixSetDiag{version}", some(4, 3), some(2, 3), [-2, -1], **common)
    s.op("MatrixDiagV3", some(2), 1, -1, -1, given(0), case="above", types=FLOAT)
    s.op("MatrixDiagPartV3", some(2, 2), 2, given(0), case="outside", types=FLOAT, fails="do not lie in")
    s.op("MatrixBandPart", some(2, 3, 4), -1, 0, types=MOVED[:-1])
    s.op("MatrixBandPart", some(4, 4), 1, 2, case="band", types=FLOAT)


def searching(s):
    for op in ("ArgMax", "ArgMin"):
        s.op(op, some(2, 5, 3), 1, types=REALS + ["bool"])
        s.op(op, given([[1, NAN, 3, 0], [NAN, 2, 1, 2]]), -1, output_type=tf.int32, case="nan", types=FLOAT)
    s.op("ArgMax", some(2, 0), 1, case="empty", types=FLOAT, fails="is empty")
    s.op("TopKV2", some(2, 9), 4, types=REALS)
    s.op("TopKV2", given([1, 3, 1, 3, -0.0, 0.0]), 6, index_type=tf.int64, case="ties", types=FLOAT)
    s.op("TopKV2", some(2, 3), 0, case="none", types=FLOAT)
    s.op("TopKV2", some(3), 4, case="too_many", types=FLOAT, fails="cannot take 4 of 3")
    for name, attrs in (("", {"k": 2}), ("smallest", {"k": 2, "is_max_k": False, "reduction_dimension": 0})):
        matrix = Typed(lambda c: c.feed(c.array([[4, 1, 7], [2, 9, 3], [8, 0, 5]]), shaped=True))
        s.op("ApproxTopK", matrix, case=name, like=compiled("ApproxTopK", **attrs), types=FLOAT, **attrs)
    s.op("NthElement", some(2, 6), 2, types=SORTED)
    s.op("NthElement", some(6), 1, reverse=True, case="reverse", types=FLOAT)
    scores = given([[1, 3, 3, 0], [4, 3, 2, 1], [1, NAN, 0, 0], [1, 2, 3, 4]], "float32")
    s.op("InTopK", scores, given([2, 2, 0, 7]), k=2, types=INDICES)
    s.op("InTopKV2", scores, given([2, 2, 0, 3]), given(1), types=INDICES)
    for op in ("LowerBound", "UpperBound"):
        s.op(op, given([[0, 2, 2, 5], [1, 1, 3, 9]]), given([[2, 6, 0], [1, 4, 0]]), types=SORTED)
    s.op("Bucketize", some(3, 4), boundaries=[-2, 0, 0.5, 3], types=REALS)
    s.op("Unique", given([3, 1, 3, 0, 1]), types=SORTED + ["string", "bool"])
    s.op("UniqueWithCounts", given([0.0, NAN, -0.0, NAN, 2]), out_idx=tf.int64, types=FLOAT)
    for op in ("UniqueV2", "UniqueWithCountsV2"):
        s.op(op, given([[1, 2, 1], [0, 2, 0]]), wide([1]), types=["int32", "string"])
    s.op("ListDiff", given([1, 2, 3, 2, 5]), given([5, 3, 7]), types=["float32", "int32", "string"])


def sparse(s):
    indices = wide([[0, 1], [0, 3], [3, 0]])
    s.op("SparseToDense", indices, wide([5, 4]), some(3), some(), types=MOVED)
    s.op("SparseToDense", wide([3, 1]), wide([4]), some(), some(), validate_indices=False, case="vector", types=FLOAT)
    s.op("SparseToDense", wide([3, 1]), wide([4]), some(), some(), case="unordered", types=FLOAT, fails="out of order")
    s.op("SparseToDense", indices, wide([5, 3]), some(3), some(), case="outside", types=FLOAT, fails="out of bounds")
    s.op("SparseReshape", indices, wide([5, 4]), wide([2, -1, 2]), types=["int64"])
    s.op("SparseReorder", wide([[2, 1], [0, 3], [2, 0]]), some(3), wide([3, 4]), types=MOVED)
    s.op("SparseFillEmptyRows", indices, some(3), wide([5, 4]), some(), types=MOVED)
    s.op("SparseFillEmptyRowsGrad", wide([0, 3, 1]), some(5), types=FLOAT)
    for op in ("InplaceUpdate", "InplaceAdd", "InplaceSub"):
        s.graph(op, ["float32", "int64"])(
            lambda c, op=op: raw(op, -c.resolve(some(4, 2)), [2, -1, 4], c.resolve(some(3, 2))))
    s.op("SparseTensorDenseMatMul", indices, some(3), wide([5, 4]), some(4, 2), types=FLOATS + ["int32"])
    s.op("SparseTensorDenseMatMul", indices, some(3), wide([5, 4]), some(2, 5), adjoint_a=True, adjoint_b=True,
         case="adjoint", types=["float32", "complex64"])


def ragged(s):
    outer, inner = wide([0, 2, 2, 3]), wide([0, 1, 4, 6])
    splits = {"row_partition_types": ["ROW_SPLITS"] * 2}
    s.op("RaggedTensorToTensor", wide(-1), some(6), some(), (outer, inner), types=MOVED, **splits)
    s.op("RaggedTensorToTensor", wide([2, -1, 2, 2]), some(6, 2), some(2), (outer, inner), case="cropped", types=FLOAT,
         **splits)
    s.op("RaggedTensorToTensor", wide([-1, 4]), some(3), some(), (wide(4), wide([0, 2, 2])), case="row_ids",
         row_partition_types=["FIRST_DIM_SIZE", "VALUE_ROWIDS"], types=FLOAT)
    s.op("RaggedTensorToSparse", (outer, inner), some(6, 2), types=["float32", "string"])
    s.op("RaggedTensorToSparse", (inner,), some(5), case="misfit", types=FLOAT, fails="must rise from 0 to 5")
    s.op("RaggedGather", (outer, inner), some(6), wide([[2, 0], [1, 2]]), OUTPUT_RAGGED_RANK=3, types=MOVED)
    s.op("RaggedGather", (inner,), some(6), wide([3]), OUTPUT_RAGGED_RANK=1, case="outside", types=FLOAT,
         fails="not in [0, 3)")
    s.op("RaggedRange", given([1, 5, 9]), given(4), given([2, 1, -2]), Tsplits=tf.int32, types=FLOAT + INDICES)
