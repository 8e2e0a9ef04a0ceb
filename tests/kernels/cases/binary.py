import itertools

import tensorflow as tf

from recorder import ALL, FLOAT, FLOATS, INDICES, INF, INTEGERS, MOVED, NAN, NUMBERS, REALS, SIGNED, Typed, given, some

PLAIN = "AddV2 Sub Mul Maximum Minimum SquaredDifference MulNoNan Atan2 Less LessEqual Greater GreaterEqual".split()
DIVISIONS = "Div RealDiv FloorDiv FloorMod TruncateDiv TruncateMod Mod DivNoNan Xdivy".split()
GRADIENTS = """ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad SoftsignGrad LeakyReluGrad SigmoidGrad TanhGrad SqrtGrad
    RsqrtGrad ReciprocalGrad InvGrad""".split()
LEFT, RIGHT = zip(*itertools.product([NAN, INF, -INF, 0.0, -2.0, 2.5], repeat=2))
SHAPES = {
    "scalar": ((), (2, 3)), "row": ((4, 3), (3,)), "column": ((3, 1), (3, 50)), "outer": ((2, 1, 3), (4, 1)),
    "empty": ((0, 1), (1, 3)),
}


def cases(s):
    for op in PLAIN:
        s.op(op, some(2, 4), some(4), types=NUMBERS, floor=0.1)
    for op in ("Add", "Equal", "NotEqual"):
        s.op(op, some(2, 4, low=0, high=1), some(4, low=0, high=1))
    for op in DIVISIONS:
        s.op(op, given([7, -7, 7, -7, 0, 6, 1]), given([2, 2, -2, -2, 3, -3, 5]), types=NUMBERS)
    for op in ("Xlogy", "Xlog1py"):
        s.op(op, some(6), some(6, low=0.1), types=NUMBERS)
    s.op("Pow", some(8, low=0.5), some(8, low=0, high=3), types=NUMBERS)
    for exponent in (2, 3, 0.5):
        s.op("Pow", given([NAN, -1.5, 0, 3, INF]), given(exponent), case=f"by_{exponent}", types=FLOATS)
    for op in PLAIN + DIVISIONS + GRADIENTS + ["Pow", "Xlogy", "Xlog1py", "Equal", "NotEqual"]:
        s.op(op, given(LEFT), given(RIGHT), case="edges", types=["float32", "float64"])
    for op in GRADIENTS:
        s.op(op, some(8, low=0.25), some(8, low=-7, high=7), types=NUMBERS)
    for name, (left, right) in SHAPES.items():
        s.op("Sub", some(*left), some(*right), case=name, types=["float32", "int16"])
    s.op("Sub", some(2, 3), some(2), case="misfit", types=FLOAT, fails="Incompatible shapes: [2,3] vs. [2]")
    s.op("NotEqual", some(2, 3), some(2), incompatible_shape_error=False, case="any_shapes", types=FLOAT)

    extremes = Typed(lambda c: c.feed(c.array([c.dtype.max, c.dtype.max - 1, c.dtype.min])))
    for op in ("AddV2", "Mul"):
        s.op(op, extremes, given(3), case="wraps", types=INTEGERS)
    for op in ("Div", "FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod"):
        s.op(op, given([1, 2]), given([1, 0]), case="by_zero", types=INDICES, fails="Integer division by zero")
    s.op("FloorDiv", extremes, given(-1), case="by_minus_one", types=SIGNED)
    s.op("Pow", given([2]), given([-1]), case="negative", types=INDICES, fails="negative integer powers")
    for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        s.op(op, some(6, low=-100, high=100), some(6, low=-100, high=100), types=INTEGERS)
    for op in ("LeftShift", "RightShift"):
        s.op(op, given([[-77], [101]]), given([0, 1, 5, 7, 8, 31, 70, -1]), types=INTEGERS)
    for op in ("LogicalAnd", "LogicalOr"):
        s.op(op, given([[0], [1]]), given([0, 1]), types=["bool"])

    s.op("AddN", (some(2, 3), some(2, 3), some(2, 3)), types=NUMBERS)
    s.op("AddN", (some(2, 3), some(3)), case="misfit", types=FLOAT, fails="must have the shape")
    s.op("ApproximateEqual", given([1, 2, 3, NAN]), given([1.25, 2.5, 4, NAN]), tolerance=0.5, types=FLOATS)
    s.op("ClipByValue", some(9), given(1), given(3), types=REALS)
    s.op("ClipByValue", given([NAN, 5, -5]), given([0, 1, 2]), given([1, 2, 3]), case="by_tensors", types=FLOAT)
    s.op("Complex", some(2, 3), some(3), types=["float32", "float64"],
         Tout=Typed(lambda c: tf.complex64 if c.dtype == tf.float32 else tf.complex128))
    s.op("Select", some(2, 3, dtype="bool"), some(2, 3), some(2, 3), types=ALL)
    s.op("Select", given([1, 0], "bool"), some(2, 2), some(2, 2), case="rows", types=MOVED)
    s.op("SelectV2", some(3, 1, 4, dtype="bool"), some(2, 1), some(), types=MOVED)
    s.op("SelectV2", given(0, "bool"), some(2, 3), some(3), case="scalar", types=FLOAT)
