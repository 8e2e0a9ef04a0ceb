from recorder import FLOAT, FLOATS, INDICES, INF, NAN, NUMBERS, REALS, given, some

FEW = ["float32", "float16", "int32", "complex64"]


def cases(s):
    for op in ("Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm"):
        s.op(op, some(2, 3, 2, low=-2, high=2), [0, -1], types=NUMBERS)
        s.op(op, some(2, 3, 2), 1, keep_dims=True, case="keep_dims", types=FLOAT)
        s.op(op, some(0, 2), [0], case="empty", types=["float32", "int32", "uint8"])
        s.op(op, given([[1, NAN, 2], [NAN, 1, 2], [INF, -INF, 0], [-INF] * 3]), [1], case="edges", types=FLOAT)
    s.op("Sum", some(2, 75), [1], case="long_rows", types=FLOAT)
    s.op("Sum", some(2, 3), given([], "int32"), case="no_axes", types=FLOAT)
    s.op("Sum", some(2, 3), [2], case="no_such_axis", types=FLOAT, fails="axis 2 is not in [-2, 2)")
    s.op("Sum", some(2, 3), [1, -1], case="repeated_axis", types=FLOAT, fails="duplicate")
    s.op("Mean", given([100, 120, 127, -9]), [0], case="no_overflow", types=["int8", "int32"])
    for op in ("All", "Any"):
        s.op(op, given([[1, 1], [0, 1], [0, 0]]), [1], types=["bool"])
        s.op(op, some(2, 0), [1], case="empty", types=["bool"])
    s.op("L2Loss", some(2, 5), types=FLOATS)
    for op in ("Cumsum", "Cumprod", "CumulativeLogsumexp"):
        s.op(op, some(2, 3, 2, low=-2, high=2), 1, types=NUMBERS)
        s.op(op, some(2, 4), -1, exclusive=True, reverse=True, case="exclusive_reverse", types=FLOAT)
        s.op(op, some(2, 0), 1, case="empty", types=FLOAT)

    for op in ("Sum", "Mean", "Prod", "Max", "Min"):
        s.op(f"Segment{op}", some(5, 2, low=-2, high=2), [0, 0, 2, 3, 3], types=NUMBERS if op == "Sum" else FEW)
    s.op("SegmentSum", some(0, 2), given([], "int32"), case="empty", types=FLOAT)
    s.op("SegmentSum", some(2), [1, 0], case="unordered", types=FLOAT, fails="not increasing")
    for op in ("Sum", "Prod", "Max", "Min"):
        s.op(f"UnsortedSegment{op}", some(2, 2, 2), [[2, -1], [0, 2]], 4, types=REALS if op == "Max" else FEW)
    s.op("UnsortedSegmentSum", some(2), [0, 2], 2, case="outside", types=FLOAT, fails="out of range")
    for op in ("Sum", "Mean", "SqrtN"):
        s.op(f"SparseSegment{op}", some(4, 2), [3, 0, 3], [0, 2, 2], types=FLOATS)
        s.op(f"SparseSegment{op}WithNumSegments", some(4, 2), [3, 0, 3], [0, 2, 2], 5, types=FLOAT)
        s.op(f"SparseSegment{op}Grad", some(3, 2), [3, 0, 3], [0, 2, 2], 4, types=FLOAT)
        s.op(f"SparseSegment{op}GradV2", some(3, 2), [3, 0, 3], [0, 2, 2], 5, types=FLOAT)
    s.op("SparseSegmentSum", some(2, 2), [2], [0], case="outside", types=FLOAT, fails="not in [0, 2)")
    s.op("Bincount", [1, 1, 3, 9], 5, given([]), types=INDICES)
    s.op("Bincount", [1, 1, 3, 9], 5, some(4), case="weights", types=FLOAT)
    s.op("SparseBincount", [[0, 0], [0, 2], [2, 1], [2, 2]], [1, 1, 3, 9], [3, 3], 4, some(4), types=FLOAT)
    s.op("SparseBincount", [[0], [2], [3]], [1, 1, 3], [5], 4, given([]), binary_output=True, case="list",
         types=INDICES)
    s.op("RaggedBincount", [0, 2, 2, 5], [1, 1, 3, 9, 0], 4, some(5), types=FLOAT)
    s.op("RaggedBincount", [0, 2, 7], [1, 1, 3], 4, some(3), case="misfit", types=FLOAT, fails="splits must ascend")
    s.op("DenseBincount", [[1, 1, 3], [0, 9, 2]], 4, some(2, 3), types=FLOAT)
    s.op("DenseBincount", [1, 1, 3], 4, given([]), binary_output=True, case="binary", types=INDICES)
